//! From a number to its users, from a user to their events, and from an event to its line in the log.

use egui::{Frame, Label, Modal, RichText, ScrollArea, Sides, Ui, vec2};

use super::ResultInput;
use super::drill_list::{List, Subject};
use crate::app::job::Job;
use crate::app::theme::{self, WIDE, icon};
use crate::app::widgets;
use crate::chart::Tip;
use crate::data::{Error, Result, Table, Value};
use crate::engine::{Control, Engine};
use crate::graph::{Cell, Graph};
use crate::logs::{POSITION, RawRecord};
use crate::notebook::{Behind, drill_down, user_details};

/// The share of the width that the users keep once the events of one are shown.
const USERS_SHARE: f32 = 0.42;
const MOST_RECORDS: usize = 50_000;
const RAW_HEIGHT: f32 = 120.0;

pub struct Drill {
    title: String,
    /// The analysis whose number was clicked.
    cell: Cell,
    /// `None` for a number that counts records, which are then listed in the place of a user's events.
    users: Option<Pending<List>>,
    timeline: Option<(Option<Value>, Pending<List>)>,
    record: Option<Pending<RawRecord>>,
}

struct Pending<T> {
    job: Option<Job<T>>,
    outcome: Option<Result<T>>,
}

impl<T: Send + 'static> Pending<T> {
    fn start(
        ctx: &egui::Context,
        input: &ResultInput,
        work: impl FnOnce(&Engine, &Graph, &Control) -> Result<T> + Send + 'static,
    ) -> Self {
        let engine = input.engine.clone();
        let graph = input.graph.clone();
        let job = Job::spawn(ctx, move |cancel| work(&engine, &graph, &Control::cancelled_by(cancel)));
        Self { job: Some(job), outcome: None }
    }

    /// The outcome, or else `None` after showing why there is none.
    fn ready(&mut self, ui: &mut Ui) -> Option<&mut T> {
        self.outcome = Job::finished(&mut self.job).or(self.outcome.take());
        match &mut self.outcome {
            Some(Ok(outcome)) => return Some(outcome),
            Some(Err(error)) => widgets::error_notice(ui, error),
            None => widgets::empty_state(ui, icon::HOURGLASS_MEDIUM, "Reading the logs…"),
        }
        None
    }
}

impl Drill {
    /// `tip` is that of the clicked mark of a chart of `table`, which `cell` made.
    pub fn open(ctx: &egui::Context, input: &ResultInput, cell: &Cell, table: &Table, tip: &Tip) -> Option<Self> {
        let target = tip.target.as_ref()?;
        let cells = drill_down::users_behind(input.graph, cell, table, target)?;
        Some(Self::of(ctx, input, tip, Behind { reader: cell.clone(), cells, lists_users: true }))
    }

    pub fn of(ctx: &egui::Context, input: &ResultInput, tip: &Tip, behind: Behind) -> Self {
        let Behind { reader, cells, lists_users } = behind;
        let cell = reader.clone();
        let list = Pending::start(ctx, input, move |engine, graph, control| match lists_users {
            true => List::run(engine, graph, user_details::added_to(cells, engine, graph, &reader, control)?, control),
            false => List::run_up_to(MOST_RECORDS, engine, graph, cells, control),
        });
        let series =
            tip.lines.first().filter(|line| line.series_color.is_some()).map(|line| format!(" · {}", line.label));
        let (users, timeline) = if lists_users { (Some(list), None) } else { (None, Some((None, list))) };
        Self { title: tip.title.clone() + &series.unwrap_or_default(), cell, users, timeline, record: None }
    }

    /// Shows the dialog in `slot` until it is closed. Returns the cells that the user wants to keep.
    pub fn show(slot: &mut Option<Self>, ui: &Ui, input: &ResultInput) -> Option<Vec<Cell>> {
        let drill = slot.as_mut()?;
        let mut kept = None;
        let size = (ui.ctx().content_rect().size() - vec2(4.0 * WIDE, 4.0 * WIDE)).min(vec2(1120.0, 720.0));
        let dialog = Modal::new(ui.id().with("drill")).frame(Frame::window(ui.style())).show(ui.ctx(), |ui| {
            ui.set_width(size.x);
            let close = |ui: &mut Ui| widgets::icon_button(ui, icon::X, "Close the list of users");
            if Sides::new().shrink_left().truncate().show(ui, |ui| ui.heading(&drill.title), close).1.clicked() {
                ui.close();
            }
            if drill.users.is_some() {
                ui.weak("Click a user to see everything they did.");
            }
            ui.separator();
            ui.horizontal_top(|ui| {
                let height = size.y - 3.0 * WIDE;
                if drill.timeline.is_none() {
                    pane(ui, "users", [size.x, height], |ui| drill.show_users(ui, input, &mut kept));
                    return;
                }
                if drill.users.is_some() {
                    pane(ui, "users", [size.x * USERS_SHARE, height], |ui| drill.show_users(ui, input, &mut kept));
                    ui.add_space(theme::GAP);
                }
                ui.vertical(|ui| {
                    let width = ui.available_width();
                    pane(ui, "events", [width, height - RAW_HEIGHT], |ui| drill.show_timeline(ui, input, &mut kept));
                    pane(ui, "raw", [width, RAW_HEIGHT - theme::GAP], |ui| drill.show_record(ui));
                });
            });
        });
        if dialog.should_close() || kept.is_some() {
            *slot = None;
        }
        kept
    }

    fn show_users(&mut self, ui: &mut Ui, input: &ResultInput, kept: &mut Option<Vec<Cell>>) {
        let Some(users) = self.users.as_mut().and_then(|users| users.ready(ui)) else { return };
        let subject = Subject { noun: "user", whose: "", name: &self.title };
        let Some(user) = users.show(ui, input, subject, kept).map(|row| users.table.value(row, 0)) else { return };
        let cell = self.cell.clone();
        let whose = user.clone();
        let timeline = Pending::start(ui.ctx(), input, move |engine, graph, control| {
            let schema = drill_down::input_schema(engine, graph, &cell, control)?;
            let zone = engine.env(graph)?.zone;
            let cells = drill_down::timeline(graph, &cell, &schema, &whose, &zone);
            List::run(engine, graph, cells.ok_or_else(|| Error::usage("this cell has no events"))?, control)
        });
        self.timeline = Some((Some(user), timeline));
        self.record = None;
    }

    fn show_timeline(&mut self, ui: &mut Ui, input: &ResultInput, kept: &mut Option<Vec<Cell>>) {
        let Some((user, timeline)) = &mut self.timeline else { return };
        let Some(events) = timeline.ready(ui) else { return };
        let name = user.as_ref().map(|user| user.to_text(&events.table.zone));
        let subject = match &name {
            Some(name) => Subject { noun: "event", whose: &format!(" of {name}"), name },
            None => Subject { noun: "record", whose: "", name: &self.title },
        };
        let Some(row) = events.show(ui, input, subject, kept) else { return };
        let position = events.table.position(POSITION).map_or(Value::Null, |column| events.table.value(row, column));
        let cell = self.cell.clone();
        self.record = Some(Pending::start(ui.ctx(), input, move |engine, graph, control| {
            drill_down::raw_record(engine, graph, &cell, &position, control)
        }));
    }

    fn show_record(&mut self, ui: &mut Ui) {
        ui.separator();
        let Some(pending) = &mut self.record else {
            ui.weak("Click a row to see its line in the log.");
            return;
        };
        let Some(record) = pending.ready(ui) else { return };
        let place = |ui: &mut Ui| ui.weak(format!("{}:{}", record.file, record.line));
        if Sides::new()
            .shrink_left()
            .truncate()
            .show(ui, place, |ui| widgets::icon_button(ui, icon::COPY, "Copy the line"))
            .1
            .clicked()
        {
            ui.ctx().copy_text(record.text.clone());
        }
        const LONGEST_SHOWN: usize = 20_000;
        let text = RichText::new(&record.text[..record.text.floor_char_boundary(LONGEST_SHOWN)]).monospace();
        ScrollArea::vertical().show(ui, |ui| ui.add(Label::new(text).wrap().selectable(true)));
    }
}

/// A region of a fixed size, so that the dialog does not jump as its lists arrive.
fn pane(ui: &mut Ui, name: &str, size: [f32; 2], contents: impl FnOnce(&mut Ui)) {
    let (_, rect) = ui.allocate_space(size.into());
    contents(&mut ui.new_child(
        egui::UiBuilder::new().id_salt(name).max_rect(rect).layout(egui::Layout::top_down(egui::Align::Min)),
    ));
}
