//! The one-click questions that a log can answer.

use super::session::OpenNotebook;
use crate::graph::Cell;
use crate::notebook::templates;
use crate::ops::{READ, Template, TemplateInput};

/// Each with the cells to add. There are none unless `cell` reads files, nor until its rows have been looked at:
/// a funnel would have no steps. Where nothing may be read unasked, the names of the fields have to do.
pub fn about(ctx: &egui::Context, session: &OpenNotebook, cell: &Cell) -> Vec<(&'static Template, Vec<Cell>)> {
    let runner = &session.runner;
    let Some(schema) = runner.graph_check.schema(&runner.outline, &cell.id).filter(|_| cell.is(&READ)) else {
        return Vec::new();
    };
    let profile = session.profile(ctx, &cell.id);
    if profile.is_none() && !runner.is_held(&cell.id) && !runner.is_paused {
        return Vec::new();
    }
    let input = profile.as_ref().map_or_else(|| TemplateInput::new(schema), |profile| profile.template_input());
    templates::offered(session.document.graph(), &cell.id, &input)
}
