//! A table's row of totals. The engine adds them up, since the table may be only the first rows.

use std::sync::Arc;

use crate::app::job::Job;
use crate::app::results::ResultInput;
use crate::chart::spelling;
use crate::data::{Field, Result, Table};
use crate::engine::Control;
use crate::graph::Cell;
use crate::ops::Presentation;

#[derive(Default)]
pub struct Totals {
    /// The columns that have one.
    pub columns: Vec<String>,
    /// The result, and the cell that adds it up.
    asked: Option<(Arc<Table>, Cell)>,
    adding: Option<Job<Table>>,
    pub row: Option<Result<Table>>,
}

impl Totals {
    pub fn update(&mut self, ctx: &egui::Context, input: &ResultInput, presentation: &Presentation) {
        let Some(cell) = presentation.totals_cell(input.wire, &input.table.fields) else {
            *self = Self::default();
            return;
        };
        if !self.asked.as_ref().is_some_and(|(table, asked)| Arc::ptr_eq(table, input.table) && *asked == cell) {
            *self = Self { columns: presentation.totals.clone(), ..Self::default() };
            if input.is_final() && input.may_rerun {
                self.asked = Some((input.table.clone(), cell.clone()));
                let engine = input.engine.clone();
                let mut graph = input.graph.clone();
                graph.cells.push(cell.clone());
                let add_up = move |cancel: &_| Ok(engine.show(&graph, &cell.id, &Control::cancelled_by(cancel))?.0);
                self.adding = Some(Job::spawn(ctx, add_up));
            }
        }
        self.row = Job::finished(&mut self.adding).or(self.row.take());
    }

    /// `None` for a column that has no total.
    pub fn text(&self, field: &Field) -> Option<String> {
        let row = self.row.as_ref().and_then(|row| row.as_ref().ok());
        let total = row
            .and_then(|row| Some(spelling::field_value(&row.value(0, row.position(&field.name)?), field, &row.zone)));
        (field.holds_numbers() && self.columns.contains(&field.name)).then(|| total.unwrap_or_else(|| "…".into()))
    }
}
