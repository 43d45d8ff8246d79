//! The whole window, a frame at a time: draw the panels, then do what they asked for.

pub mod files;
mod tour;

use std::path::PathBuf;

use egui::{Align2, CentralPanel, Context, Frame, Id, LayerId, Order, Panel, Ui, ViewportCommand, vec2};

use self::files::{Files, PathPurpose};
use self::tour::Tour;
use super::action::Action;
use super::command::Command;
use super::dialogs::palette::CommandPalette;
use super::dialogs::path::PathPrompt;
use super::dialogs::pattern::PatternDialog;
use super::dialogs::place::{Chosen, PlaceDialog};
use super::dialogs::table::{LookUp, TableDialog};
use super::dialogs::{self, Answer};
use super::home::Home;
use super::manual::Manual;
use super::panels::start;
use super::panels::toolbar::{self, Commands};
use super::preferences::Preferences;
use super::results::TableQuestion;
use super::runner::Effect;
use super::theme::{self, GAP, PAD, icon};
use super::workbench::Workbench;
use super::{filters, forms, widgets};
use crate::data::{Error, Result};
use crate::engine::Engine;
use crate::graph::{Cell, Goal};
use crate::notebook::Edit;

pub enum Dialog {
    Palette(CommandPalette),
    Path(Box<PathPrompt>, PathPurpose),
    Place(Box<PlaceDialog>),
    /// Asks whether to save before this action.
    Unsaved(Action),
    Consent(Vec<Effect>, Goal),
    Pattern(Box<PatternDialog>),
    Table(Box<TableDialog>),
}

pub struct MainWindow {
    pub engine: Engine,
    /// `None` on the start page.
    pub workbench: Option<Workbench>,
    pub dialog: Option<Dialog>,
    pub preferences: Preferences,
    pub files: Files,
    /// The last thing that the user asked for and that could not be done.
    pub failure: Option<Error>,
    manual: Manual,
    /// While the tour is open.
    tour: Option<Tour>,
    actions: Vec<Action>,
    title: String,
}

impl MainWindow {
    /// The very first launch opens the tour.
    pub fn new(ctx: &Context, engine: Engine, home: Home, paths: Vec<PathBuf>) -> Self {
        theme::install(ctx);
        ctx.options_mut(|options| options.zoom_with_keyboard = false);
        let Home { folder, mut preferences, drafts, autosave } = home;
        let failure = autosave.as_ref().err().cloned();
        let files = Files::new(ctx, folder, drafts, autosave);
        preferences.apply(ctx);
        let is_new_here = preferences.recent.is_empty() && files.drafts.is_empty();
        let first = if paths.is_empty() {
            is_new_here.then_some(Action::Command(Command::Tour))
        } else {
            Some(Action::Open(paths))
        };
        let mut window = Self {
            engine,
            workbench: None,
            dialog: None,
            preferences,
            files,
            failure,
            manual: Manual::default(),
            tour: None,
            actions: Vec::new(),
            title: String::new(),
        };
        if let Some(Err(error)) = first.map(|action| window.perform(ctx, action)) {
            window.failure = Some(error);
        }
        window
    }

    fn draw(&mut self, ui: &mut Ui) {
        let colors = theme::colors(ui);
        let ctx = ui.ctx().clone();
        let bar = Frame::new().fill(colors.surface).inner_margin(vec2(PAD, 6.0));
        let session = self.workbench.as_ref().map(|workbench| &workbench.session);
        let chosen = Panel::top("toolbar").frame(bar).show(ui, |ui| toolbar::show(ui, self, session)).inner;
        self.actions.extend(chosen.map(Action::Command));
        if let Some((tour, session)) = self.tour.as_mut().zip(session)
            && !Panel::top("tour").frame(bar).show(ui, |ui| tour.show(ui, session)).inner
        {
            self.tour = None;
        }
        if self.failure.is_some() || self.files.conflict.is_some() || self.files.newer_draft().is_some() {
            Panel::top("notices").frame(bar).show(ui, |ui| self.notices(ui));
        }
        match &mut self.workbench {
            Some(workbench) => {
                ui.scope_builder(egui::UiBuilder::new().id(Id::new("workbench")), |ui| workbench.show(ui));
                self.actions.extend(workbench.session.take_actions());
            }
            None if self.files.is_opening() => {
                let page = |ui: &mut Ui| widgets::empty_state(ui, icon::HOURGLASS, "Opening…");
                CentralPanel::no_frame().frame(Frame::new().fill(colors.ground)).show(ui, page);
            }
            None => {
                let page =
                    |ui: &mut Ui| start::show(ui, &self.preferences.recent, &self.files.drafts, &mut self.actions);
                CentralPanel::no_frame().frame(Frame::new().fill(colors.ground)).show(ui, page);
            }
        }
        self.manual.show(&ctx);
        if ctx.input(|input| !input.raw.hovered_files.is_empty()) {
            let veil = ctx.layer_painter(LayerId::new(Order::Tooltip, Id::new("drop")));
            let area = ctx.content_rect();
            veil.rect_filled(area, 0, colors.accent_soft.gamma_multiply(0.9));
            veil.text(area.center(), Align2::CENTER_CENTER, "Drop to open", theme::strong(28.0), colors.accent);
        }
    }

    fn notices(&mut self, ui: &mut Ui) {
        if let Some(error) = self.failure.clone() {
            ui.with_layout(egui::Layout::right_to_left(egui::Align::Min), |ui| {
                self.failure.take_if(|_| widgets::icon_button(ui, icon::X, "Dismiss").clicked());
                ui.vertical(|ui| widgets::error_notice(ui, &error));
            });
        }
        if let Some(index) = self.files.newer_draft() {
            start::offer_draft(ui, index, &self.files.drafts[index], &mut self.actions);
        }
        if self.files.conflict.is_some() {
            let choice = |ui: &mut Ui| {
                ui.label("Another program changed this notebook's file, and you have changes of your own.");
                ui.add_space(GAP);
                self.actions.extend(ui.button("Reload the file").clicked().then_some(Action::Reload(true)));
                self.actions.extend(ui.button("Keep my changes").clicked().then_some(Action::Reload(false)));
            };
            widgets::notice(ui, theme::colors(ui).warning, |ui| ui.horizontal_wrapped(choice));
        }
    }

    /// Takes in what comes from outside the panels: shortcuts, dropped files and the close button.
    /// Gives the shortcuts' commands, which are to follow the edits of this frame.
    fn listen(&mut self, ctx: &Context) -> Vec<Command> {
        let is_free = self.dialog.is_none() && ctx.memory(|memory| memory.top_modal_layer().is_none());
        let mut pressed = if is_free { Command::pressed(ctx) } else { Vec::new() };
        pressed.retain(|command| self.is_enabled(*command));
        if pressed.iter().any(|command| matches!(command, Command::Save | Command::SaveAs)) {
            widgets::settle_typing(ctx);
        }
        if let Some(Err(error)) = self.workbench.as_mut().filter(|_| is_free).map(|it| it.use_clipboard(ctx)) {
            self.failure = Some(error);
        }
        let dropped = ctx.input(|input| Vec::from_iter(input.raw.dropped_files.iter().map(|it| it.path().to_owned())));
        if !dropped.is_empty() {
            self.dialog = None;
            self.actions.push(self.on_drop(dropped));
        }
        if ctx.input(|input| input.viewport().close_requested()) && self.has_unsaved_changes() {
            ctx.send_viewport_cmd(ViewportCommand::CancelClose);
            self.actions.push(Action::Command(Command::Quit));
        }
        pressed
    }

    fn ask(&mut self, ctx: &Context) -> Result<()> {
        let Some(mut dialog) = self.dialog.take() else { return Ok(()) };
        let name = self.workbench.as_ref().map_or("", |workbench| workbench.session.document.name());
        let answer = match &mut dialog {
            Dialog::Palette(palette) => {
                let answer = palette.show(ctx, self.workbench.as_ref().map(|workbench| &workbench.session));
                answer.map(|action| self.perform(ctx, action))
            }
            Dialog::Path(prompt, purpose) => prompt.show(ctx).map(|paths| self.use_paths(ctx, purpose.clone(), paths)),
            Dialog::Place(places) => {
                let answer = places.show(ctx);
                if places.places != self.preferences.places {
                    self.prefer(ctx, |preferences| preferences.places.clone_from(&places.places));
                }
                answer.map(|Chosen { place, joins }| {
                    self.use_paths(ctx, if joins { PathPurpose::AddLog } else { PathPurpose::Open }, vec![place.into()])
                })
            }
            Dialog::Pattern(pattern) => {
                pattern.show(ctx).map(|actions| actions.into_iter().try_for_each(|action| self.perform(ctx, action)))
            }
            Dialog::Table(table) => {
                let answer = self.workbench.as_ref().map_or(Answer::Cancelled, |it| table.show(ctx, &it.session));
                answer.map(|action| self.perform(ctx, action))
            }
            Dialog::Unsaved(then) => dialogs::unsaved_changes(ctx, name).map(|saves| match saves {
                true => self.save(ctx, Some(then.clone())),
                false => {
                    self.leave_for(ctx, then.clone());
                    Ok(())
                }
            }),
            Dialog::Consent(effects, goal) => dialogs::consent(ctx, effects).map(|()| {
                self.workbench.iter_mut().for_each(|workbench| workbench.session.runner.agree(ctx, effects.clone()));
                self.perform(ctx, Action::Run(goal.clone()))
            }),
        };
        match answer {
            Answer::Waiting => self.dialog = Some(dialog),
            Answer::Cancelled => ctx.request_repaint(),
            Answer::Given(result) => return result,
        }
        Ok(())
    }

    pub fn perform(&mut self, ctx: &Context, action: Action) -> Result<()> {
        use Command::{Close, New, Quit, Tour};
        ctx.request_repaint();
        self.tour.iter_mut().for_each(|tour| tour.observe(&action));
        match action {
            Action::Command(New | Tour | Close | Quit) | Action::Open(_) | Action::Recover(_) => {
                match self.has_unsaved_changes() {
                    true => self.dialog = Some(Dialog::Unsaved(action)),
                    false => self.leave_for(ctx, action),
                }
            }
            Action::Command(command) => self.run_command(ctx, command)?,
            Action::ChooseOperator(insertion) => {
                self.dialog = Some(Dialog::Palette(CommandPalette::of_operators(&insertion)))
            }
            Action::AddLogs(paths) => self.use_paths(ctx, PathPurpose::AddLog, paths)?,
            Action::LookUpInFile(wire) => self.ask_for_path(PathPurpose::LookUp(wire)),
            Action::FindLog(cell) => self.ask_for_path(PathPurpose::FindLog(cell)),
            Action::DiscardDraft(index) => self.files.discard(self.files.drafts[index].clone()),
            Action::Reload(takes_theirs) => self.settle_conflict(takes_theirs)?,
            Action::ShowManual(link) => self.manual.open(&link),
            Action::Edit(_)
            | Action::ToggleFilter(_)
            | Action::GoToSetting(..)
            | Action::Export(..)
            | Action::AskAboutTable(..)
            | Action::CopyPicture(_)
            | Action::Insert(..)
            | Action::Reveal(_)
            | Action::Run(_)
            | Action::RunOn(_)
            | Action::MarkFields(_) => self.act_on_cells(ctx, action)?,
        }
        Ok(())
    }

    fn act_on_cells(&mut self, ctx: &Context, action: Action) -> Result<()> {
        let Some(Workbench { session, .. }) = &mut self.workbench else { return Ok(()) };
        session.update(ctx);
        match action {
            Action::Edit(edits) => session.apply(&edits)?,
            Action::ToggleFilter(condition) => {
                let toggled = filters::toggled(&session.document.graph().filters, condition);
                session.apply(&[Edit::Filters(toggled)])?;
            }
            Action::Insert(cells, insertion) => {
                // A move in a table adds a cell that is complete, and leaves the keyboard where it is.
                let has_charts = |cell: &Cell| cell.operator().is_some_and(|operator| operator.charts.is_some());
                let is_to_fill_in = cells.last().is_some_and(|cell| cell.from.is_empty() || has_charts(cell));
                session.insert(cells, &insertion)?;
                if let Some(id) = session.selection.last().filter(|_| is_to_fill_in) {
                    forms::focus::ask(ctx, id, None);
                }
            }
            Action::AskAboutTable(wire, TableQuestion::LookUp) => match LookUp::likely_table(session, &wire) {
                None => self.ask_for_path(PathPurpose::LookUp(wire)),
                other => self.ask_about_table(wire, TableQuestion::LookUp, other),
            },
            Action::AskAboutTable(wire, question) => self.ask_about_table(wire, question, None),
            Action::GoToSetting(id, key) => forms::focus::ask(ctx, &id, Some(key)),
            Action::CopyPicture(wire) => session.result_views.entry(wire).or_default().copy_picture(),
            Action::Export(wire, format) => {
                session.outline().cell(&wire).into_iter().for_each(|cell| session.reveal(&cell.id));
                session.result_views.entry(wire).or_default().export_as(format);
            }
            Action::Reveal(id) => session.reveal(&id),
            Action::MarkFields(id) => {
                self.dialog = PatternDialog::new(ctx, session, &id).map(|it| Dialog::Pattern(it.into()))
            }
            Action::RunOn(spark) => session.runner.run_on(spark),
            Action::Run(goal) => match session.runner.missing_consent(&goal) {
                effects if effects.is_empty() => session.runner.request(goal),
                effects => self.dialog = Some(Dialog::Consent(effects, goal)),
            },
            _ => {}
        }
        Ok(())
    }

    /// `other` is the wire that a look-up starts with.
    fn ask_about_table(&mut self, wire: String, question: TableQuestion, other: Option<String>) {
        self.dialog = Some(Dialog::Table(Box::new(TableDialog::new(wire, question, LookUp::of(other)))));
    }

    fn run_command(&mut self, ctx: &Context, command: Command) -> Result<()> {
        let session = self.workbench.as_ref().map(|workbench| &workbench.session);
        let next = match command {
            Command::AddCell => session.map(|session| Action::ChooseOperator(session.after_selected())),
            Command::RunCell => session.and_then(|session| session.goal_of(session.selected()?)).map(Action::Run),
            Command::RunSinks => {
                session.map(|it| Action::Run(Goal { sinks: it.document.graph().sinks(), views: vec![] }))
            }
            _ => None,
        };
        let scale = self.preferences.scale;
        match (command, next) {
            (_, Some(action)) => self.perform(ctx, action)?,
            (Command::Open, _) => self.ask_for_path(PathPurpose::Open),
            (Command::OpenFrom, _) => {
                let dialog = PlaceDialog::new(self.preferences.places.clone(), self.workbench.is_some());
                self.dialog = Some(Dialog::Place(dialog.into()));
            }
            (Command::AddLog, _) => self.ask_for_path(PathPurpose::AddLog),
            (Command::Save, _) => self.save(ctx, None)?,
            (Command::SaveAs, _) => self.ask_for_path(PathPurpose::Save(None)),
            (Command::Palette, _) => {
                self.dialog =
                    Some(Dialog::Palette(CommandPalette::of_everything(ctx, session, |it| self.is_enabled(it))));
            }
            (Command::Manual, _) => self.manual.open("README.md"),
            (Command::Shortcuts, _) => self.manual.open("window.md#use-the-keyboard"),
            (Command::NotebookSettings, _) => self.workbench.iter_mut().for_each(|it| it.session.selection.clear()),
            (Command::Theme(theme), _) => self.prefer(ctx, |preferences| preferences.set_theme(theme)),
            (Command::ToggleOverview, _) => self.prefer(ctx, |preferences| preferences.opens_overview ^= true),
            (Command::Larger, _) => self.prefer(ctx, |preferences| preferences.scale = scale + 0.1),
            (Command::Smaller, _) => self.prefer(ctx, |preferences| preferences.scale = scale - 0.1),
            (Command::ActualSize, _) => self.prefer(ctx, |preferences| preferences.scale = 1.0),
            _ => self.workbench.iter_mut().try_for_each(|workbench| workbench.perform(ctx, command))?,
        }
        Ok(())
    }

    fn prefer(&mut self, ctx: &Context, change: impl FnOnce(&mut Preferences)) {
        change(&mut self.preferences);
        self.preferences.apply(ctx);
        self.files.queue.push(self.preferences_to_save());
    }

    fn retitle(&mut self, ctx: &Context) {
        let title = self.workbench.as_ref().map_or("Felucca".into(), |workbench| {
            let document = &workbench.session.document;
            format!("{}{} — Felucca", if document.is_modified() { "• " } else { "" }, document.name())
        });
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl Commands for MainWindow {
    fn is_enabled(&self, command: Command) -> bool {
        use Command::{ActualSize, Larger, New, Open, Palette, Quit, Smaller, Theme, Tour};
        matches!(command, New | Open | Tour | Quit | Palette | Theme(_) | Larger | Smaller | ActualSize)
            || matches!(command, Command::OpenFrom | Command::Manual | Command::Shortcuts)
            || command == Command::ToggleOverview
            || self.workbench.as_ref().is_some_and(|workbench| workbench.is_enabled(command))
    }

    fn is_checked(&self, command: Command) -> bool {
        command == Command::Theme(self.preferences.theme())
            || command == Command::ToggleOverview && self.preferences.opens_overview
            || self.workbench.as_ref().is_some_and(|workbench| workbench.is_checked(command))
    }
}

impl eframe::App for MainWindow {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        let started = std::time::Instant::now();
        let ctx = &ui.ctx().clone();
        let pressed = self.listen(ctx);
        self.workbench.iter_mut().for_each(|workbench| workbench.session.update(ctx));
        self.draw(ui);
        self.actions.extend(pressed.into_iter().map(Action::Command));
        self.workbench.iter_mut().for_each(|workbench| workbench.session.runner.schedule(ctx));
        let mut results = vec![self.ask(ctx)];
        results.extend(std::mem::take(&mut self.actions).into_iter().map(|action| self.perform(ctx, action)));
        if let Some(Workbench { session, .. }) = &mut self.workbench {
            session.runner.start_filtering(ctx, session.document.graph());
        }
        results.push(self.keep_in_step_with_disk(ctx));
        if let Some(error) = results.into_iter().find_map(Result::err) {
            self.failure = Some(error);
            ctx.request_repaint();
        }
        self.retitle(ctx);
        let milliseconds = started.elapsed().as_secs_f64() * 1000.0;
        if milliseconds > 8.0 {
            tracing::debug!(milliseconds, "slow frame");
        }
    }
}
