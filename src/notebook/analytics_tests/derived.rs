//! Numbers that are made from others: comparisons, moving averages and pooled cohorts.

use std::collections::BTreeSet;

use super::log::pick;
use super::{column, for_random_logs, lines};
use crate::chart::Target;
use crate::graph::Cell;
use crate::notebook::drill_down::users_behind;

#[test]
fn a_count_of_users_lists_as_many() {
    for_random_logs(40, |log, bench, random| {
        let segment = Cell::new("cell", "segment").with("unique", true).with("compare", "2 days");
        let retention =
            Cell::new("cell", "retention").with("pooled", true).with("mode", pick(random, &["on", "on-or-after"]));
        let since = (log.first_day + jiff::Span::new().days(3)).to_string();
        let questions = [
            (segment.clone().with("span", "3 days").with("ratio", true), ["previous", "active"]),
            (segment.with("step", "all").with("until", since.as_str()), ["previous", "value"]),
            (retention, ["users", "cohort_size"]),
        ];
        let (cell, columns) = random.choice(questions).unwrap();
        let cell = cell.reading("logs").with("since", since).with("by", pick(random, &["", "plan"]));
        let table = bench.run(std::slice::from_ref(&cell));
        for name in columns {
            let counts = column(&table, name);
            for row in random.choose_multiple(0..table.rows(), 2) {
                let listed =
                    lines(&bench.run(&users_behind(&bench.graph, &cell, &table, &Target::new(row, name)).unwrap()));
                assert_eq!(
                    listed.len(),
                    counts[row].parse().unwrap_or(0),
                    "`{name}` in row {row} of {cell:?}\n{}",
                    log.csv()
                );
                assert_eq!(BTreeSet::from_iter(&listed).len(), listed.len());
            }
        }
    });
}

#[test]
fn a_moving_average_is_the_mean_of_complete_periods() {
    for_random_logs(15, |log, bench, _| {
        let cell =
            Cell::new("cell", "segment").reading("logs").with("by", "plan").with("average", 3).with("partial", "mark");
        let table = bench.run(std::slice::from_ref(&cell));
        let [days, groups, values, averages, partial] =
            ["period", "group", "value", "average", "partial"].map(|name| column(&table, name));
        for row in 0..table.rows() {
            let last: Vec<usize> = (0..=row).rev().filter(|other| groups[*other] == groups[row]).take(3).collect();
            let is_whole = last.len() == 3 && last.iter().all(|row| partial[*row] == "false");
            let mean = last.iter().map(|row| values[*row].parse::<f64>().unwrap()).sum::<f64>() / 3.0;
            assert_eq!(
                averages[row].parse().ok().map(|found: f64| (found - mean).abs() < 1e-9),
                is_whole.then_some(true)
            );
            if is_whole && row % 7 == 0 {
                let day = |time| crate::data::Value::Time(time).to_text(&log.zone)[..10].to_owned();
                let events = log
                    .by_user(|event| event.plan == groups[row] && last.iter().any(|row| days[*row] == day(event.time)));
                let listed = lines(
                    &bench.run(&users_behind(&bench.graph, &cell, &table, &Target::new(row, "average")).unwrap()),
                );
                assert_eq!(BTreeSet::from_iter(listed), events.iter().map(|own| own[0].user.to_owned()).collect());
            }
        }
    });
}
