//! Keeping the few records whose clock was wrong out of all that goes by time. They would stretch a chart, become "the
//! latest day", and make everyone look gone for the weeks up to theirs.

use super::query::{BoardQuery, DAYS, Results, SPAN, table_of};
use crate::data::{Clock, Result, Value, Warning};
use crate::engine::Report;
use crate::expr::syntax::Form;
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::{AGGREGATE, ATTRIBUTE, FILTER, READ, SESSIONS};

/// A date, and how many records it has.
type Day = (i32, f64);

/// The first and the last day of the other records, each only if there are strays beyond it to leave out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UsualDays([Option<i32>; 2]);

struct Strays {
    /// The first and the last day of the other records.
    days: [i32; 2],
    left_out: UsualDays,
    /// Those that are left out although the range holds them.
    records: f64,
}

impl BoardQuery {
    /// Calls `run` for the views' results, and again if the strays that those show are not the `expected` ones.
    pub fn run(
        &self,
        expected: UsualDays,
        mut run: impl FnMut(&Graph) -> Result<(Results, Report)>,
    ) -> Result<(Results, Report)> {
        let (results, report) = run(&self.within(expected))?;
        let found = self.usual_days(&results);
        if found == expected { Ok((results, report)) } else { run(&self.within(found)) }
    }

    pub fn usual_days(&self, results: &Results) -> UsualDays {
        self.strays(results).map(|strays| strays.left_out).unwrap_or_default()
    }

    fn strays(&self, results: &Results) -> Option<Strays> {
        let table = table_of(results, DAYS)?;
        let day = |row| match (table.value(row, 0), table.value(row, 1)) {
            (Value::Date(date), Value::Number(records)) => Some((date, records.as_float())),
            _ => None,
        };
        let days = Vec::from_iter((0..table.rows()).filter_map(day));
        let (rest, late) = days.split_at(days.len() - strays_at_end(&days));
        let (early, usual) = rest.split_at(strays_at_end(&Vec::from_iter(rest.iter().rev().copied())));
        let [first, last] = [usual.first()?.0, usual.last()?.0];

        // A range that names the strays' days, or has none of the others, asks for them.
        let mut clock = Clock::new(&table.zone);
        let since = self.range.start.map(|start| clock.date(start));
        let until = self.range.end.map(|end| clock.date(end - 1));
        let is_in_range =
            |(day, _): &&Day| since.is_none_or(|since| since <= *day) && until.is_none_or(|until| *day <= until);
        let has_usual = usual.iter().any(|day| is_in_range(&day));
        let mut records = 0.0;
        let mut leaves_out = |strays: &[Day], end: Option<i32>| {
            let held = total(&Vec::from_iter(strays.iter().filter(is_in_range).copied()));
            let is_left_out = !strays.is_empty() && (held == 0.0 || end.is_none() && has_usual);
            records += if is_left_out { held } else { 0.0 };
            is_left_out
        };
        let left_out = UsualDays([leaves_out(early, since).then_some(first), leaves_out(late, until).then_some(last)]);
        Some(Strays { days: [first, last], left_out, records })
    }

    /// The graph with a filter before each cell that goes by the source's time.
    fn within(&self, UsualDays(days): UsualDays) -> Graph {
        let mut graph = self.graph.clone();
        let test = |(day, comparison): (&Option<i32>, &str)| {
            Some(format!("date(time) {comparison} '{}'", Value::Date((*day)?).to_text(&self.env.zone)))
        };
        let tests = Vec::from_iter(days.iter().zip([">=", "<="]).filter_map(test));
        let Some(source) = self.graph.cell(SPAN).filter(|_| !tests.is_empty()).map(|span| &span.from[0]) else {
            return graph;
        };
        let has_own_times = |wire: &String| {
            let keeps_times = |cell: &Cell| match cell.is(&READ) {
                true => cell.id == *source,
                false => {
                    [&FILTER, &ATTRIBUTE, &SESSIONS].iter().any(|it| cell.is(it)) && !cell.settings.contains_key("time")
                }
            };
            self.graph.source_of(wire).is_some_and(|input| self.graph.upstream(input).all(keeps_times))
        };
        let mut filters: Vec<Cell> = Vec::new();
        for cell in graph.cells.iter_mut().filter(|cell| cell.id != DAYS && (cell.id == SPAN || goes_by_time(cell))) {
            for wire in cell.from.iter_mut().take(1).filter(|wire| has_own_times(wire)) {
                let filter = Cell::new(format!("{wire} (usual days)"), FILTER.name).reading(&*wire);
                wire.clone_from(&filter.id);
                if filters.iter().all(|own| own.id != filter.id) {
                    filters.push(filter.with("where", format!("coalesce({}, true)", tests.join(" AND "))));
                }
            }
        }
        graph.cells.extend(filters);
        graph
    }

    /// `None` if none are left out that the range holds.
    pub(super) fn stray_warning(&self, results: &Results) -> Option<Warning> {
        let Strays { days, records, .. } = self.strays(results).filter(|strays| strays.records > 0.0)?;
        let [first, last] = days.map(|day| Value::Date(day).to_text(&self.env.zone));
        let subject = if records == 1.0 { "record lies" } else { "records lie" };
        Some(Warning::new(format!(
            "{records} {subject} far from the rest, which are from {first} to {last}, as if a clock was wrong. Totals \
             and lists count such records, but all that goes by time leaves them out, unless the range names their days"
        )))
    }
}

/// Whether it is an analysis over time, or groups by something of the time.
fn goes_by_time(cell: &Cell) -> bool {
    let plain = lang::plain_cell(cell);
    let cell = plain.as_ref().unwrap_or(cell);
    let is_time = |form: &Form| matches!(form, Form::Path(steps) if steps == &["time"]);
    match cell.is(&AGGREGATE) {
        true => cell.terms("by").iter().any(|key| key.ast.contains(&|part| is_time(&part.form))),
        false => cell.operator().is_some_and(|it| it.setting("since").is_some()) && !cell.settings.contains_key("time"),
    }
}

fn total(days: &[Day]) -> f64 {
    days.iter().map(|(_, records)| records).sum()
}

/// How many of the last days are strays: they come after a day with no record, reach a week or more past the rest, and
/// have at most a hundredth of the records, at a hundredth of the usual rate.
fn strays_at_end(days: &[Day]) -> usize {
    const FEWEST_DAYS: u32 = 7;
    const TIMES_RARER: f64 = 100.0;
    let all = total(days);
    let mut rest = 0.0;
    let is_cut = |kept: &usize| {
        let (last, records) = days[kept - 1];
        rest += records;
        let (strays, reach) = (all - rest, days[days.len() - 1].0.abs_diff(last));
        let expected = rest / *kept as f64 * f64::from(reach);
        days[*kept].0.abs_diff(last) > 1 && reach >= FEWEST_DAYS && strays * TIMES_RARER <= rest.min(expected)
    };
    (1..days.len()).find(is_cut).map_or(0, |kept| days.len() - kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_few_records_long_after_the_rest_are_strays() {
        let after_a_month =
            |more: &[Day]| strays_at_end(&Vec::from_iter((0..30).map(|day| (day, 500.0)).chain(more.iter().copied())));
        assert_eq!(after_a_month(&[]), 0);
        assert_eq!(after_a_month(&[(30, 12.0), (240, 1.0)]), 1);
        assert_eq!(after_a_month(&[(32, 1.0), (35, 2.0), (60, 1.0)]), 3);
        // The first minutes after a weekend, and a log that goes on after a pause.
        assert_eq!(after_a_month(&[(32, 3.0)]), 0);
        assert_eq!(after_a_month(&[(90, 400.0)]), 0);
        assert_eq!(strays_at_end(&[(0, 3.0), (50, 1.0)]), 0);
        assert_eq!(strays_at_end(&[]), 0);
    }
}
