//! Keeping records with a wrong clock out of all that goes by time. They would stretch a chart, become "the latest day",
//! and make everyone look gone for the weeks up to theirs.

use std::collections::BTreeMap;

use super::query::{BoardQuery, Results, SPAN, StrayFilters, days_wire};
use crate::data::{Result, Value, Zone};
use crate::engine::{Control, Engine, Report};
use crate::expr::syntax::Form;
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::{AGGREGATE, FILTER, SESSIONS};

/// By source, its first and its last day, each only if there are strays beyond it to leave out.
#[derive(Clone, Debug, Default)]
pub struct UsualDays(BTreeMap<String, [Option<i32>; 2]>);

impl UsualDays {
    /// Takes over what a later run found of its sources.
    #[cfg(feature = "gui")]
    pub fn update(&mut self, later: Self) {
        self.0.extend(later.0);
    }

    fn of(&self, source: &str) -> [Option<i32>; 2] {
        self.0.get(source).copied().unwrap_or_default()
    }

    /// What the source's other records meet, if it has strays.
    fn condition(&self, source: &str) -> Option<String> {
        let test = |(day, comparison): (Option<i32>, &str)| {
            Some(format!("date(time) {comparison} '{}'", Value::Date(day?).to_text(&Zone::UTC)))
        };
        let tests = Vec::from_iter(self.of(source).into_iter().zip([">=", "<="]).filter_map(test));
        (!tests.is_empty()).then(|| format!("coalesce({}, true)", tests.join(" AND ")))
    }
}

impl BoardQuery {
    /// Calls `run` for the views' results, and again if the strays that those show are not the `expected` ones.
    pub fn run(
        &mut self,
        engine: &Engine,
        expected: &UsualDays,
        control: &Control,
        mut run: impl FnMut(&Self, &Graph) -> Result<(Results, Report)>,
    ) -> Result<(Results, Report)> {
        let graph = self.keep_to(expected, engine, control)?;
        let (results, report) = run(self, &graph)?;
        let found = self.usual_days(&results);
        if self.timed_sources.iter().all(|source| found.of(source) == expected.of(source)) {
            return Ok((results, report));
        }
        let graph = self.keep_to(&found, engine, control)?;
        run(self, &graph)
    }

    pub fn usual_days(&self, results: &Results) -> UsualDays {
        let limits = |source: &String| self.strays(source, results).map(|strays| strays.limits).unwrap_or_default();
        UsualDays(self.timed_sources.iter().map(|source| (source.clone(), limits(source))).collect())
    }

    /// Sets `stray_filters`, and gives the graph to run: the query's, with those filters as cells.
    pub fn keep_to(&mut self, days: &UsualDays, engine: &Engine, control: &Control) -> Result<Graph> {
        self.stray_filters = self.stray_filters_for(days, engine, control)?;
        let mut graph = self.graph.clone();
        if self.drops_all_strays() {
            self.condition_for_all = self.timed_sources.first().and_then(|source| days.condition(source));
            graph.filters.conditions.extend(self.condition_for_all.clone());
        }
        let mut filters = BTreeMap::new();
        for cell in &mut graph.cells {
            if let Some(condition) = self.stray_filters.get(&cell.id) {
                let filter = Cell::new(format!("{} (usual days)", cell.from[0]), FILTER.name).reading(&cell.from[0]);
                cell.from[0].clone_from(&filter.id);
                filters.insert(filter.id.clone(), filter.with("where", condition.as_str()));
            }
        }
        graph.cells.extend(filters.into_values());
        Ok(graph)
    }

    /// What kept the strays out of a wire's result.
    #[cfg(feature = "gui")]
    pub fn stray_condition(&self, wire: &str) -> Option<&String> {
        self.condition_for_all.as_ref().or(self.stray_filters.get(wire))
    }

    fn stray_filters_for(&self, days: &UsualDays, engine: &Engine, control: &Control) -> Result<StrayFilters> {
        let conditions = self.timed_sources.iter().filter_map(|source| Some((source, days.condition(source)?)));
        let conditions = Vec::from_iter(conditions);
        if conditions.is_empty() {
            return Ok(StrayFilters::new());
        }
        let checked = engine.check(&self.graph, control)?;
        let time_of = |wire: &str| {
            // A session's time is that of its first event.
            let is_sessions = |cell: &&Cell| cell.is(&SESSIONS) && !cell.settings.contains_key("time");
            let own = self.graph.source_of(wire)?;
            let cell = self.graph.upstream(own).find(|cell| !is_sessions(cell))?;
            Some(&checked.get(&cell.id)?.as_ref().ok()?.first()?.get("time")?.column)
        };
        let filter = |cell: &Cell| {
            let time = time_of(cell.from.first()?)?;
            let (source, condition) = conditions.iter().find(|(source, _)| time_of(source) == Some(time))?;
            (cell.id != days_wire(source)).then(|| (cell.id.clone(), condition.clone()))
        };
        Ok(self.graph.cells.iter().filter(|cell| cell.id == SPAN || goes_by_time(cell)).filter_map(filter).collect())
    }
}

/// Whether it is an analysis over time, or groups by something of the time.
fn goes_by_time(cell: &Cell) -> bool {
    let Some(cell) = lang::plain_cell(cell) else { return false };
    let is_time = |form: &Form| matches!(form, Form::Path(steps) if steps == &["time"]);
    match cell.is(&AGGREGATE) {
        true => cell.terms("by").iter().any(|key| key.ast.contains(&|part| is_time(&part.form))),
        false => cell.operator().is_some_and(|it| it.setting("since").is_some()) && !cell.settings.contains_key("time"),
    }
}
