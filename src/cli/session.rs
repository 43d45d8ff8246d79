//! Running a graph for a command: results to standard output, and all else to standard error.

use std::path::Path;
use std::sync::LazyLock;

use super::flags::RunFlags;
use super::{bars, messages, progress, reading, results};
use crate::data::{Result, Table};
use crate::engine::{Control, Engine, Report};
use crate::graph::{Goal, Graph, View};
use crate::ops::Purpose;
use crate::plan::Plan;
use crate::render;
use crate::steps::Cancel;
use crate::store::{self, Sink};

/// The first interrupt cancels the run, which then removes its drafts and ends its children. A second does not wait.
static INTERRUPT: LazyLock<Cancel> = LazyLock::new(|| {
    // Without a handler an interrupt still ends the process, and still harms no finished file.
    _ = ctrlc::set_handler(|| if was_interrupted() { std::process::exit(130) } else { INTERRUPT.cancel() });
    Cancel::default()
});

pub fn was_interrupted() -> bool {
    INTERRUPT.check().is_err()
}

/// Cancels the run as an interrupt would.
pub fn interrupt() {
    INTERRUPT.cancel();
}

/// One that an interrupt cancels.
pub fn control() -> Control {
    Control::cancelled_by(&INTERRUPT)
}

pub fn run(engine: &Engine, graph: &Graph, goal: &Goal) -> Result<Report> {
    let mut report = Report::default();
    for goal in goal.split_into_runs(graph) {
        let control = control();
        let plan = progress::shown_while(&control, || engine.plan(graph, &goal, Purpose::Run, &control))?;
        report.absorb(run_plan(engine, &plan, &control)?);
    }
    announce(&report);
    Ok(report)
}

/// Prints its views.
pub fn run_plan(engine: &Engine, plan: &Plan, control: &Control) -> Result<Report> {
    let printer = |(table, view): (Table, &View)| {
        let is_summary = bars::is_summary(&plan.origin.graph, &view.wire);
        let printer = results::printer(table.clone(), engine.options.verbatim, is_summary);
        reading::after(printer, table, engine, &plan.origin.graph, &view.wire)
    };
    let mut printers = Vec::from_iter(plan.empty_views().into_iter().zip(&plan.origin.goal.views).map(printer));
    let views = printers.iter_mut().map(|printer| &mut **printer as &mut dyn Sink).collect();
    progress::shown_while(control, || engine.run(plan, views, control))
}

pub fn announce(report: &Report) {
    notes(report).iter().for_each(|note| messages::note(note));
}

/// What to say of a run on standard error.
pub fn notes(report: &Report) -> Vec<String> {
    let warnings = report.warnings().into_iter();
    let written = report.written.iter().map(|name| format!("wrote {name}"));
    warnings.map(|warning| format!("warning: {warning}")).chain(written).collect()
}

/// Runs a graph's sinks, and writes all that it shows as HTML.
pub fn run_to_page(flags: &RunFlags, trusted: bool, graph: &Graph, title: &str, path: &Path) -> Result<()> {
    let engine = flags.engine(graph, trusted)?;
    let control = control();
    let (page, mut report) =
        progress::shown_while(&control, || render::report(&engine, graph, title, graph.sinks(), &control))?;
    store::save(path, page.as_bytes())?;
    report.written.push(path.display().to_string());
    announce(&report);
    save_report(flags, graph, &report)
}

/// Runs `sinks`, and writes all that a graph shows as a workbook.
pub fn run_to_workbook(flags: &RunFlags, trusted: bool, graph: &Graph, sinks: Vec<String>, path: &Path) -> Result<()> {
    let engine = flags.engine(graph, trusted)?;
    let control = control();
    let wires = render::shown_wires(graph, &engine.env(graph)?)?;
    let (bytes, mut report) =
        progress::shown_while(&control, || render::workbook(&engine, graph, &wires, sinks, &control))?;
    store::save(path, &bytes)?;
    report.written.push(path.display().to_string());
    announce(&report);
    save_report(flags, graph, &report)
}

pub fn save_report(flags: &RunFlags, graph: &Graph, report: &Report) -> Result<()> {
    let Some(path) = &flags.report else { return Ok(()) };
    store::save(path, format!("{:#}\n", report_json(graph, report)).as_bytes())
}

pub fn report_json(graph: &Graph, report: &Report) -> serde_json::Value {
    report.to_json(|wire| graph.source_of(wire).map_or(&[], |cell| &cell.from))
}
