//! The one-click questions that a log can answer.

use super::session::OpenNotebook;
use crate::graph::Cell;
use crate::notebook::templates;
use crate::ops::{READ, Template, TemplateInput};

/// Each with the cells to add. There are none unless `cell` reads files.
pub fn about(ctx: &egui::Context, session: &OpenNotebook, cell: &Cell) -> Vec<(&'static Template, Vec<Cell>)> {
    let runner = &session.runner;
    let Some(schema) = runner.graph_check.schema(&runner.outline, &cell.id).filter(|_| cell.is(&READ)) else {
        return Vec::new();
    };
    let profile = session.profile(ctx, &cell.id);
    let input = profile.as_ref().map_or_else(|| TemplateInput::new(schema), |profile| profile.template_input());
    templates::offered(session.document.graph(), &cell.id, &input)
}
