//! Sessions that map tasks sum up in fragments, against a plain sort of the events.

use fastrand::Rng;

use super::sweep::Fixture;
use crate::graph::Cell;

const GAP: u32 = 5;

struct Event {
    user: u8,
    minute: u32,
    page: Option<u32>,
    amount: u32,
}

fn time(minute: u32) -> String {
    format!("2026-01-05T{:02}:{:02}:00Z", minute / 60, minute % 60)
}

fn spelt(page: Option<u32>) -> String {
    page.map(|page| format!("p{page}")).unwrap_or_default()
}

fn naive(mut events: Vec<Event>) -> Vec<String> {
    events.sort_by_key(|event| (event.user, event.minute));
    let of_user = |events: &[Event]| {
        let sessions = events.chunk_by(|event, next| next.minute - event.minute <= GAP);
        Vec::from_iter(sessions.zip(1..).map(|(own, number)| {
            let (first, last) = (&own[0], &own[own.len() - 1]);
            let pages = || own.iter().filter_map(|event| event.page);
            let [entry, exit] = [pages().next(), pages().next_back()].map(spelt);
            let (start, seconds) = (time(first.minute), (last.minute - first.minute) * 60);
            let total: u32 = own.iter().map(|event| event.amount).sum();
            let (user, count, paid, big) = (first.user, own.len(), last.amount, own.iter().any(|it| it.amount > 900));
            format!("u{user},{number},{start},{count},{seconds},{entry},{exit},{paid},{big},{total}")
        }))
    };
    events.chunk_by(|event, next| event.user == next.user).flat_map(of_user).collect()
}

#[test]
fn sessions_are_the_same_however_their_events_are_ordered_and_divided() {
    let mut rng = Rng::with_seed(1);
    // One server's log, the logs of several end to end, and no order at all.
    let logs = [(1, 600), (3, 600), (4, 40), (2, 200), (400, 300)].map(|log| (log, "all", "sum(amount)"));
    // Neither rows that were reordered nor a measure of `session` can be summed up in fragments.
    let others = [((3, 40), "reordered", "sum(amount)"), ((3, 600), "all", "sum(amount + 0 * session)")];
    for ((servers, minutes), input, total) in logs.into_iter().chain(others) {
        let event = |id| {
            let page = (rng.u8(..4) > 0).then_some(id);
            Event { user: rng.u8(..4), minute: rng.u32(1..minutes), page, amount: rng.u32(..1000) }
        };
        let mut events = Vec::from_iter((0..400).map(event));
        events.chunks_mut(400 / servers).for_each(|log| log.sort_by_key(|event| event.minute));
        let line = |it: &Event| format!("u{},{},{},{}\n", it.user, time(it.minute), spelt(it.page), it.amount);
        let csv = format!("user,time,page,amount\n{}", String::from_iter(events.iter().map(line)));
        let total = format!("{total} AS total");
        let ends = ["first(page) AS entry", "last(page) AS exit", "last(amount) AS paid"];
        let measures = [&ends[..], &["bool_or(amount > 900) AS big", &total]].concat();
        let visits =
            Cell::new("visits", "sessions").reading(input).with("summary", "session").with("compute", measures);
        let mut cells = vec![Cell::new("all", "read").with("path", "a.csv")];
        if input == "reordered" {
            cells.push(Cell::new(input, "sort").reading("all").with("by", "amount"));
            events.sort_by_key(|event| event.amount);
        }
        cells.push(visits.with("gap", format!("{GAP} minutes")));
        Fixture::new(&[("a.csv", &csv)], cells).assert_rows(&naive(events));
    }
}
