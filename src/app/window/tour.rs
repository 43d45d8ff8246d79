//! The things that the tour asks its reader to try, each ticked off once it is done.

use egui::{Button, RichText, Sides, Ui};

use crate::app::action::Action;
use crate::app::session::OpenNotebook;
use crate::app::theme::{self, BODY, ROW, icon};
use crate::app::widgets;
use crate::notebook::Edit;

struct Task {
    name: &'static str,
    advice: &'static str,
    /// The cell of the tour's notebook to try it on.
    cell: &'static str,
}

const EXPLAIN: usize = 0;
const DRILL_DOWN: usize = 1;
const SETTING: usize = 2;
const NEW_CELL: usize = 3;
const TASKS: [Task; 4] = [
    Task { name: "Explain a dip", advice: "Click the ringed dip of 11 March, then “Explain”.", cell: "dau" },
    Task {
        name: "See who is behind a number",
        advice: "Click a square of the retention chart to list its people.",
        cell: "retention",
    },
    Task { name: "Change a setting", advice: "On the right, change “Period” to 1 week.", cell: "dau" },
    Task { name: "Add a cell", advice: "On the left, click “Lifecycle”.", cell: "people" },
];

#[derive(Default)]
pub struct Tour {
    is_done: [bool; TASKS.len()],
    /// The task whose advice is on show.
    started: Option<usize>,
}

impl Tour {
    pub fn observe(&mut self, action: &Action) {
        match action {
            Action::Edit(edits) => self.is_done[SETTING] |= edits.iter().any(|edit| matches!(edit, Edit::Set { .. })),
            Action::Insert(..) => self.is_done[NEW_CELL] = true,
            _ => {}
        }
    }

    /// Says whether it is to stay.
    pub fn show(&mut self, ui: &mut Ui, session: &OpenNotebook) -> bool {
        self.is_done[EXPLAIN] |= session.result_views.values().any(|view| view.is_explaining());
        self.is_done[DRILL_DOWN] |= session.result_views.values().any(|view| view.is_listing_users());
        self.started.take_if(|task| self.is_done[*task]);
        let colors = theme::colors(ui);
        let tasks = |ui: &mut Ui| {
            let heading = format!("{}  Try it", icon::COMPASS);
            ui.label(RichText::new(heading).font(theme::strong(BODY)).color(colors.accent));
            for (index, task) in TASKS.iter().enumerate() {
                let (sign, name) = match self.is_done[index] {
                    true => (RichText::new(icon::CHECK_CIRCLE).color(colors.good), format!("Done: {}", task.name)),
                    false => (RichText::new(icon::CIRCLE).color(colors.muted), format!("Try: {}", task.name)),
                };
                let button = Button::new((sign, task.name)).selected(self.started == Some(index));
                if widgets::named(ui.add(button), &name).on_hover_text(task.advice).clicked() {
                    self.started = Some(index);
                    session.ask(Action::Reveal(task.cell.into()));
                }
            }
            match self.started {
                Some(task) => ui.label(TASKS[task].advice),
                None if self.is_done.contains(&false) => ui.weak("Click one to be shown where."),
                None => ui.label("That is all it takes. Now drop a log of your own on this window."),
            };
        };
        let close = |ui: &mut Ui| widgets::icon_button(ui, icon::X, "Hide the tour's tasks");
        !Sides::new().height(ROW).shrink_left().truncate().show(ui, tasks, close).1.clicked()
    }
}
