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
            format!("u{},{number},{start},{},{seconds},{entry},{exit},{},{total}", first.user, own.len(), last.amount)
        }))
    };
    events.chunk_by(|event, next| event.user == next.user).flat_map(of_user).collect()
}

#[test]
fn sessions_are_the_same_however_their_events_are_ordered_and_divided() {
    let mut rng = Rng::with_seed(1);
    // One server's log, the logs of several end to end, and no order at all.
    for (servers, minutes) in [(1, 600), (3, 600), (4, 40), (2, 200), (400, 300)] {
        let event = |id| {
            let page = (rng.u8(..4) > 0).then_some(id);
            Event { user: rng.u8(..4), minute: rng.u32(1..minutes), page, amount: rng.u32(..1000) }
        };
        let mut events = Vec::from_iter((0..400).map(event));
        events.chunks_mut(400 / servers).for_each(|log| log.sort_by_key(|event| event.minute));
        let line = |it: &Event| format!("u{},{},{},{}\n", it.user, time(it.minute), spelt(it.page), it.amount);
        let csv = format!("user,time,page,amount\n{}", String::from_iter(events.iter().map(line)));
        let measures =
            vec!["first(page) AS entry", "last(page) AS exit", "last(amount) AS paid", "sum(amount) AS total"];
        let visits =
            Cell::new("visits", "sessions").reading("all").with("summary", "session").with("compute", measures);
        let cells = vec![Cell::new("all", "read").with("path", "a.csv"), visits.with("gap", format!("{GAP} minutes"))];
        Fixture::new(&[("a.csv", &csv)], cells).assert_rows(&naive(events));
    }
}
