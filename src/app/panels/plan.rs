//! The MapReduce plan of the whole notebook, a card for each stage.

use egui::{RichText, ScrollArea, Ui};

use super::{split_row, title};
use crate::app::action::Action;
use crate::app::canvas::stages::{stage_color, stage_name};
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, BODY, icon};
use crate::app::{cell_summary, widgets};
use crate::plan::StageSummary;

pub fn show(ui: &mut Ui, session: &OpenNotebook) {
    let stages = &session.runner.graph_check.stages;
    title(ui, "Plan");
    if stages.is_empty() {
        return widgets::empty_state(ui, icon::STACK, "Add a log to see its stages.");
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for index in 0..stages.len() {
            widgets::card(ui).inner_margin(theme::GAP).show(ui, |ui| stage(ui, session, stages, index));
        }
    });
}

fn stage(ui: &mut Ui, session: &OpenNotebook, stages: &[StageSummary], index: usize) {
    let stage = &stages[index];
    ui.spacing_mut().item_spacing.y = 0.0;
    let name = RichText::new(stage_name(index, stage)).font(theme::strong(BODY)).color(stage_color(ui, stage.kind));
    let after = Vec::from_iter(stage.after.iter().map(|earlier| (earlier + 1).to_string())).join(", ");
    let source = if after.is_empty() { "one pass".into() } else { format!("after {after}") };
    split_row(ui, |ui| _ = ui.label(name), |ui| _ = ui.label(RichText::new(source).small().weak()));
    if !stage.fields.is_empty() {
        ui.label(RichText::new(format!("Extracts {}", stage.fields.join(", "))).small().weak());
        ui.add_space(theme::TIGHT);
    }
    let outline = &session.runner.outline;
    for cell in &stage.cells {
        let mut steps =
            Vec::from_iter(stage.steps.iter().filter(|(own, _)| own == cell).map(|(_, step)| step.as_str()));
        steps.dedup();
        let sign = outline.cell(cell).map_or("", cell_summary::cell_icon);
        let steps = steps.join(", ");
        let row = widgets::list_row(ui, sign, cell, &steps, false);
        if if steps.is_empty() { row } else { row.on_hover_text(steps) }.clicked() {
            session.ask(Action::Reveal(cell.clone()));
        }
    }
}
