//! The runs so far, each with its times and counters.

use egui::{CollapsingHeader, Color32, RichText, ScrollArea, Ui};
use indicatif::DecimalBytes;

use super::{split_row, title};
use crate::app::runner::Record;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, icon};
use crate::app::widgets::{self, count};
use crate::data::Fault;
use crate::engine::Report;
use crate::graph::Graph;

pub fn show(ui: &mut Ui, session: &OpenNotebook) {
    title(ui, "Runs");
    if session.runner.history.is_empty() {
        return widgets::empty_state(ui, icon::CLOCK_COUNTER_CLOCKWISE, "Select a cell to run it.");
    }
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
        for record in &session.runner.history {
            let heading = format!(
                "{} {}  {}, {}",
                sign(ui, record).0,
                record.ended.strftime("%T"),
                session.runner.outline.name(&record.name),
                duration(record.seconds)
            );
            let header = CollapsingHeader::new(heading).id_salt(record.ended.timestamp());
            header.show_unindented(ui, |ui| match &record.result {
                Ok(report) => counters(ui, report, session.document.graph()),
                Err(error) => widgets::error_notice(ui, error),
            });
        }
    });
}

pub fn sign(ui: &Ui, record: &Record) -> (&'static str, Color32) {
    let colors = theme::colors(ui);
    match &record.result {
        Ok(_) => (icon::CHECK_CIRCLE, colors.good),
        Err(error) if error.fault == Fault::Cancelled => (icon::STOP_CIRCLE, colors.muted),
        Err(_) => (icon::WARNING_CIRCLE, colors.error),
    }
}

pub fn outcome(record: &Record) -> String {
    let took = duration(record.seconds);
    match &record.result {
        Ok(report) if report.written.is_empty() => format!("{} records in {took}", count(report.tally.counts.records)),
        Ok(report) => format!("wrote {} in {took}", report.written.join(", ")),
        Err(error) if error.fault == Fault::Cancelled => format!("stopped after {took}"),
        Err(error) => crate::app::wording::sentence(&error.message),
    }
}

fn duration(seconds: f64) -> String {
    if seconds < 1.0 { format!("{:.0} ms", seconds * 1000.0) } else { format!("{seconds:.1} s") }
}

fn counters(ui: &mut Ui, report: &Report, graph: &Graph) {
    let line = |ui: &mut Ui, name: &str, value: String| {
        split_row(ui, |ui| _ = ui.label(RichText::new(name).weak()), |ui| _ = ui.label(value));
    };
    let counts = report.tally.counts;
    line(ui, "Records", count(counts.records));
    line(ui, "Rejected lines", count(counts.rejected));
    line(ui, "Skipped lines", count(counts.skipped));
    line(ui, "Read from files", DecimalBytes(counts.bytes_read).to_string());
    line(ui, "Spilled", DecimalBytes(counts.spilled_bytes).to_string());
    line(ui, "Retries", count(counts.retries));
    report.tally.counters.iter().for_each(|(name, value)| line(ui, name, value.to_string()));
    widgets::section(
        ui,
        if report.tally.stopped_early { "Rows in and out, until it had enough" } else { "Rows in and out" },
    );
    for (wire, rows) in &report.tally.cell_rows {
        let inputs = graph.source_of(wire).map(|cell| &cell.from).filter(|inputs| !inputs.is_empty());
        let rows_in = inputs.map(|inputs| format!("{} → ", count(report.rows_in(inputs))));
        line(ui, wire, rows_in.unwrap_or_default() + &count(*rows));
    }
    widgets::section(ui, "Stages: time, bytes handed on");
    for stage in &report.stages {
        line(
            ui,
            &stage.cells.join(", "),
            format!("{}, {}", duration(stage.seconds), DecimalBytes(stage.shuffled_bytes)),
        );
    }
    ui.separator();
}
