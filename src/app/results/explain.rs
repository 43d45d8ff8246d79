//! The dialog that explains a point or a range of a time chart: each slice with a small chart, and a way to filter by it.

use std::ops::Range;

use egui::{Frame, Label, Modal, RichText, ScrollArea, Sense, Sides, Ui, vec2};

use super::ResultInput;
use super::paint::{self, ChartCorner};
use crate::app::job::Job;
use crate::app::theme::{self, GAP, SMALL, WIDE, icon};
use crate::app::{widgets, wording};
use crate::chart::figure::Plot;
use crate::chart::{ChartRows, Extent, Figure, Scale, Tip, Viewport};
use crate::data::{Clock, DAY, Result, Zone};
use crate::engine::Control;
use crate::graph::Cell;
use crate::ops::analytics::rounded;
use crate::render::explain::{Explanation, Question, explain};

const WIDTH: f32 = 860.0;
const CHART_SIZE: [f32; 2] = [420.0, 140.0];

/// What to explain.
pub struct ExplainRequest {
    pub question: Question,
    pub selected: Range<i64>,
    /// All the times on the chart.
    pub charted: Range<i64>,
}

impl ExplainRequest {
    /// For the periods of `plot` that start from the first to the last of `places`. `tip` is that of a clicked point.
    pub fn of(input: &ResultInput, cell: &Cell, plot: &Plot, places: Extent, tip: Option<&Tip>) -> Option<Self> {
        // An interval is a result of a test, and not something that the records add up to.
        let line = plot.series.iter().find(|series| !series.is_reference).filter(|series| series.band.is_empty())?;
        let clicked = tip.and_then(|tip| tip.target.as_ref());
        let row = clicked.filter(|target| target.except_groups.is_none() && target.row < input.table.rows());
        let row = row.map(|target| (&**input.table, target.row));
        let target = clicked.or_else(|| line.data.first()?.target.as_ref());
        let name = tip.and_then(|tip| tip.lines.first()).map_or(&line.name, |own| &own.label);
        let columns = target.map(|target| &target.column).into_iter().chain([name, &plot.y_title]);
        let questions = columns.filter_map(|column| Question::about(input.graph, cell, column, row));
        let of_funnel = Question::about_funnel(cell, row, plot.y == Scale::Percent);
        Some(Self {
            question: of_funnel.or_else(|| questions.min_by_key(|question| !question.is_exact))?,
            selected: times(plot, places, &input.table.zone)?,
            charted: times(plot, plot.places_within([f64::MIN, f64::MAX])?, &input.table.zone)?,
        })
    }
}

/// From the start of one period to the end of another.
fn times(plot: &Plot, [first, last]: Extent, zone: &Zone) -> Option<Range<i64>> {
    let time = |place: f64| match plot.x {
        Scale::Date => Clock::new(zone).start_of(Scale::micros(place).div_euclid(DAY) as i32),
        _ => Scale::micros(place),
    };
    Some(time(first)..time(plot.end_of_period(last)?))
}

pub enum ExplainAction {
    AddCells(Vec<Cell>),
    /// A condition for the whole notebook.
    Filter(String),
}

pub struct Explain {
    is_exact: bool,
    job: Option<Job<Explanation>>,
    outcome: Option<Result<Explanation>>,
}

impl Explain {
    pub fn open(ctx: &egui::Context, input: &ResultInput, request: ExplainRequest) -> Self {
        let engine = input.engine.clone();
        let graph = input.graph.clone();
        let is_exact = request.question.is_exact;
        let job = Job::spawn(ctx, move |cancel| {
            let ExplainRequest { question, selected, charted } = &request;
            explain(&engine, &graph, question, selected, charted, &Control::cancelled_by(cancel))
        });
        Self { is_exact, job: Some(job), outcome: None }
    }

    /// Shows the dialog in `slot` until it is closed, or something is chosen in it.
    pub fn show(slot: &mut Option<Self>, ui: &Ui) -> Option<ExplainAction> {
        let own = slot.as_mut()?;
        own.outcome = Job::finished(&mut own.job).or(own.outcome.take());
        let room = ui.ctx().content_rect().size() - vec2(4.0 * WIDE, 4.0 * WIDE);
        let dialog = Modal::new(ui.id().with("explain")).frame(Frame::window(ui.style())).show(ui.ctx(), |ui| {
            ui.set_width(room.x.min(WIDTH));
            let explanation = own.outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
            let kept = heading(ui, explanation);
            ui.separator();
            match &own.outcome {
                Some(Ok(explanation)) => {
                    let list =
                        ScrollArea::vertical().max_height(room.y - 2.0 * WIDE).min_scrolled_height(room.y - 2.0 * WIDE);
                    return kept.or(list.show(ui, |ui| contents(ui, explanation, own.is_exact)).inner);
                }
                Some(Err(error)) => widgets::error_notice(ui, error),
                None => _ = ui.weak(format!("{}  Searching the slices…", icon::HOURGLASS_MEDIUM)),
            }
            None
        });
        if dialog.should_close() || dialog.inner.is_some() {
            *slot = None;
        }
        dialog.inner
    }
}

fn heading(ui: &mut Ui, explanation: Option<&Explanation>) -> Option<ExplainAction> {
    let title = |ui: &mut Ui| ui.heading(explanation.map_or("Explain", |explanation| &explanation.title));
    let buttons = |ui: &mut Ui| {
        if widgets::icon_button(ui, icon::X, "Close the explanation").clicked() {
            ui.close();
        }
        let cells = &explanation?.cells;
        let add = widgets::button(ui, icon::PLUS, "Add as a cell")
            .on_hover_text("To keep it, or to change its periods and fields");
        add.clicked().then(|| ExplainAction::AddCells(cells.clone()))
    };
    Sides::new().shrink_left().truncate().show(ui, title, buttons).1
}

fn contents(ui: &mut Ui, explanation: &Explanation, is_exact: bool) -> Option<ExplainAction> {
    if !is_exact {
        let text = "The chart's own measure cannot be divided among slices, so this explains the activity behind it.";
        widgets::notice(ui, theme::colors(ui).warning, |ui| ui.label(text));
    }
    if let Some(reading) = &explanation.reading {
        ui.add(Label::new(reading).wrap().selectable(true));
    }
    ui.add_space(GAP);
    let mut chosen = None;
    for (row, figure) in explanation.figures.iter().enumerate() {
        widgets::card(ui).show(ui, |ui| {
            ui.horizontal_top(|ui| {
                let chart_width = CHART_SIZE[0].min(ui.available_width() / 2.0);
                ui.vertical(|ui| {
                    ui.set_width(ui.available_width() - chart_width - ui.spacing().item_spacing.x - GAP);
                    chosen = chosen.take().or(slice(ui, ChartRows(&explanation.table), row));
                });
                if let Some(figure) = figure {
                    small_chart(ui, figure, [chart_width, CHART_SIZE[1]]);
                }
            });
        });
    }
    for warning in &explanation.warnings {
        ui.add(
            Label::new(
                RichText::new(format!("{}  {}", icon::INFO, wording::sentence(&warning.text))).size(SMALL).weak(),
            )
            .wrap(),
        );
    }
    chosen.map(ExplainAction::Filter)
}

/// Gives the slice's condition if the user wants to filter by it.
fn slice(ui: &mut Ui, rows: ChartRows, row: usize) -> Option<String> {
    let condition = rows.label(row, "condition");
    ui.add(Label::new(RichText::new(&condition).font(theme::strong(theme::BODY))).wrap());
    let [before, after] = ["before", "after"].map(|column| rows.number(row, column).map_or("nothing".into(), rounded));
    let share = rows.number(row, "share").map(|share| format!(", {share:.0}% of the change"));
    let share = share.unwrap_or_default();
    let [moved, kind] = match rows.label(row, "kind").as_str() {
        "mix" => {
            let [first, last] = ["weight_before", "weight_after"].map(|column| rounded(rows.count(row, column)));
            [
                format!("From {first}% to {last}% of the whole{share}"),
                format!(
                    "A change of mix: the chart shows its percentage of the records. Its own value went from {before} to {after}."
                ),
            ]
        }
        kind => {
            let how = match kind {
                "rate" => "A change of rate: its own value per user or record moved.",
                _ => "A change of size: it has more or fewer users or records.",
            };
            [format!("From {before} to {after}{share}"), how.into()]
        }
    };
    ui.label(moved);
    ui.add(Label::new(RichText::new(kind).weak()).wrap());
    ui.add_space(GAP);
    let filter = ui.button(format!("{}  Filter by this", icon::FUNNEL_SIMPLE));
    widgets::named(filter, &format!("Filter by {condition}")).clicked().then_some(condition)
}

fn small_chart(ui: &mut Ui, figure: &Figure, size: [f32; 2]) {
    let (rect, _) = ui.allocate_exact_size(size.into(), Sense::hover());
    let scene = figure.draw(&Viewport::whole(size, paint::palette(ui)));
    let corner = ChartCorner(rect.min);
    corner.paint(ui.painter(), &scene.shapes);
    corner.paint(ui.painter(), &Vec::from_iter(scene.plotted.map(|plotted| plotted.to_shape())));
}
