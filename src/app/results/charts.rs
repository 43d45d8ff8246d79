//! Keeps a result's charts up to date, making them on other threads: at once from the table, then with the details
//! that take another run.

use std::sync::Arc;

use super::ResultInput;
use crate::app::job::Job;
use crate::chart::{Chart, ChartData};
use crate::data::{Error, Result, Table};
use crate::engine::Control;
use crate::ops::Presentation;
use crate::render::CellCharts;

type Drawn = (Arc<Table>, Vec<Chart>, Option<String>);

#[derive(Default)]
pub struct ResultCharts {
    pub subject: Option<CellCharts>,
    pub list: Vec<Arc<Chart>>,
    /// The table whose rows the charts point at.
    pub table: Option<Arc<Table>>,
    /// The result in one sentence.
    pub reading: Option<String>,
    pub error: Option<Error>,
    /// The result that was last asked for, and whether it was final.
    asked: Option<(Arc<Table>, bool)>,
    /// The title and the sort that they were drawn with, which change without a new result.
    drawn_as: (Option<String>, Option<(String, bool)>),
    sketching: Option<Job<Drawn>>,
    refining: Option<Job<Drawn>>,
}

impl ResultCharts {
    pub fn update(&mut self, ctx: &egui::Context, input: &ResultInput) {
        let is_known = |(table, was_final): &(Arc<Table>, bool)| {
            Arc::ptr_eq(table, input.table) && (*was_final || !input.is_final())
        };
        let Presentation { title, sort, .. } =
            input.graph.source_of(input.wire).map(Presentation::of).unwrap_or_default();
        let wanted = (title, sort);
        if !self.asked.as_ref().is_some_and(is_known) || wanted != self.drawn_as {
            self.drawn_as = wanted;
            self.start(ctx, input);
        }
        match Job::finished(&mut self.sketching) {
            Some(Ok(drawn)) => self.adopt(drawn),
            Some(Err(error)) => (self.list, self.error) = (Vec::new(), Some(error)),
            None => {}
        }
        // After the sketch, which stays if this fails.
        match self.sketching.is_none().then(|| Job::finished(&mut self.refining)).flatten() {
            Some(Ok(drawn)) => self.adopt(drawn),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
    }

    fn adopt(&mut self, (table, charts, reading): Drawn) {
        self.reading = reading;
        self.table = Some(table);
        self.list = charts.into_iter().map(Arc::new).collect();
        self.error = None;
    }

    fn start(&mut self, ctx: &egui::Context, input: &ResultInput) {
        self.asked = Some((input.table.clone(), input.is_final()));
        // Settings that cannot be read are reported on their cell.
        self.subject = input.engine.env(input.graph).and_then(|env| CellCharts::of(input.graph, input.wire, env)).ok();
        self.sketching = None;
        self.refining = None;
        let Some(subject) = self.subject.clone() else { return self.list.clear() };
        if input.is_final() && input.may_rerun && subject.may_gather() {
            let subject = subject.clone();
            let engine = input.engine.clone();
            let graph = input.graph.clone();
            let table = input.table.clone();
            self.refining = Some(Job::spawn(ctx, move |cancel| {
                let numbers = subject.gather(&engine, &graph, table, &Control::cancelled_by(cancel))?;
                draw(&subject, numbers)
            }));
        }
        let table = input.table.clone();
        self.sketching = Some(Job::spawn(ctx, move |_| draw(&subject, ChartData::from(table))));
    }

    pub fn is_meant_as_chart(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.is_meant_as_chart)
    }

    /// Whether a first chart is moments away, so that a table shown now would only flash by.
    pub fn is_awaited(&self) -> bool {
        self.is_meant_as_chart() && self.sketching.is_some() && self.error.is_none()
    }

    pub fn is_refining(&self) -> bool {
        self.refining.is_some()
    }
}

fn draw(subject: &CellCharts, numbers: ChartData) -> Result<Drawn> {
    let charts = subject.charts(&numbers)?;
    let reading = subject.reading(&numbers.table);
    Ok((numbers.table, charts, reading))
}
