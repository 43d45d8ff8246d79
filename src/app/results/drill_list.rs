//! One list of a drill-down: its rows, the cells that give them, and saving it.

use std::path::PathBuf;
use std::sync::Arc;

use egui::{Label, RichText, Sides, Ui};

use super::ResultInput;
use super::table::{TableEvent, TableView};
use crate::app::job::Job;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::chart::spelling;
use crate::data::{Result, Table};
use crate::engine::{Control, Engine};
use crate::expr::{escape_parameters, quote_field};
use crate::graph::{Cell, Goal, Graph, View};
use crate::logs::POSITION;
use crate::notebook;
use crate::ops::Purpose;

/// A longer list is cut, and says so. Its export and its cell have every row.
const MOST_ROWS: usize = 1_000_000;

pub struct List {
    cells: Vec<Cell>,
    is_cut: bool,
    pub table: Arc<Table>,
    /// The same rows without the column that leads to their lines.
    shown: Arc<Table>,
    view: TableView,
    saving: Option<Job<PathBuf>>,
    saved: Option<Result<PathBuf>>,
}

/// What a list is of.
pub struct Subject<'a> {
    /// What one row is, such as `user`.
    pub noun: &'a str,
    /// What follows the count in its heading.
    pub whose: &'a str,
    /// What tells its file from those of other lists.
    pub name: &'a str,
}

impl List {
    pub fn run(engine: &Engine, graph: &Graph, cells: Vec<Cell>, control: &Control) -> Result<Self> {
        Self::run_up_to(MOST_ROWS, engine, graph, cells, control)
    }

    pub fn run_up_to(most: usize, engine: &Engine, graph: &Graph, cells: Vec<Cell>, control: &Control) -> Result<Self> {
        let graph = Graph { cells: [&graph.cells[..], &cells].concat(), ..graph.clone() };
        let view = View { wire: cells[cells.len() - 1].id.clone(), limit: Some(most + 1) };
        let plan = engine.plan(&graph, &Goal { sinks: Vec::new(), views: vec![view] }, Purpose::Run, control)?;
        let mut table = engine.collect(&plan, control)?.0.remove(0);
        let is_cut = table.rows() > most;
        table.truncate(most);
        let mut shown = table.clone();
        shown.fields.retain(|field| field.name != POSITION);
        let view = TableView::of_clickable_rows();
        Ok(Self { cells, is_cut, table: Arc::new(table), shown: Arc::new(shown), view, saving: None, saved: None })
    }

    /// Returns the row that was clicked. `kept` gets the cells if the user wants them in the notebook.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        input: &ResultInput,
        subject: Subject,
        kept: &mut Option<Vec<Cell>>,
    ) -> Option<usize> {
        let Subject { noun, whose, name } = subject;
        let cut = if self.is_cut { "The first " } else { "" };
        let heading = format!("{cut}{}{whose}", spelling::counted(self.table.rows(), noun));
        let heading = |ui: &mut Ui| ui.label(RichText::new(heading).font(theme::strong(theme::BODY)));
        let buttons = |ui: &mut Ui| {
            let export = ui.button(format!("{}  Export", icon::DOWNLOAD_SIMPLE));
            let export = export.on_hover_text("Saves the whole list as a CSV file beside the notebook.");
            let keep = ui.button(format!("{}  Add as cell", icon::PLUS));
            let export = widgets::named(export, &format!("Export the {noun}s"));
            [export, widgets::named(keep, &format!("Add the {noun}s as a cell"))].map(|button| button.clicked())
        };
        let [exports, keeps] = Sides::new().shrink_left().truncate().show(ui, heading, buttons).1;
        if exports && self.saving.is_none() {
            self.saving = Some(self.save(ui.ctx(), input, &format!("{noun}s {name}")));
        }
        if keeps {
            *kept = Some(self.cells.clone());
        }
        self.saved = Job::finished(&mut self.saving).or(self.saved.take());
        ui.horizontal(|ui| self.view.search_box(ui, &self.shown));
        widgets::optional(ui, |ui| match &self.saved {
            _ if self.saving.is_some() => _ = ui.weak("Writing…"),
            Some(Ok(path)) => {
                let text = RichText::new(format!("Saved {}", path.display())).color(theme::colors(ui).good);
                ui.add(Label::new(text).wrap().selectable(true));
            }
            Some(Err(error)) => {
                let help = "to save it in another folder, add it as a cell and export that";
                widgets::error_notice(ui, &error.clone().with_help(help));
            }
            None => {}
        });
        if let TableEvent::Clicked(row) = self.view.show(ui, &self.shown, None)? { Some(row) } else { None }
    }

    /// Nothing is asked, so it takes a name that no file has.
    fn save(&self, ctx: &egui::Context, input: &ResultInput, title: &str) -> Job<PathBuf> {
        const MOST_WORDS: usize = 10;
        let words = title.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        let stem = Vec::from_iter(words.take(MOST_WORDS)).join("-").to_lowercase();
        let stem = stem[..stem.floor_char_boundary(100)].to_owned();
        let engine = input.engine.clone();
        let mut graph = Graph { cells: [&input.graph.cells[..], &self.cells].concat(), ..input.graph.clone() };
        let columns = Vec::from_iter(self.shown.fields.iter().map(|field| quote_field(&field.name)));
        Job::spawn(ctx, move |cancel| {
            let names = [format!("{stem}.csv")].into_iter().chain((2..).map(|number| format!("{stem}-{number}.csv")));
            let path = names.map(|name| graph.folder.join(name)).find(|path| !path.exists());
            let path = path.expect("the numbers outlast the files");
            let cells = vec![
                Cell::new("shown", "project").with("columns", columns),
                Cell::new("export", "write").with("path", escape_parameters(&path.to_string_lossy())),
            ];
            let cells = notebook::chain(&graph, &graph.cells[graph.cells.len() - 1].id, cells);
            let goal = Goal { sinks: vec![cells[1].id.clone()], views: Vec::new() };
            graph.cells.extend(cells);
            engine.run_goal(&graph, &goal, Purpose::Run, &Control::cancelled_by(cancel)).map(|_| path)
        })
    }
}
