//! Adding columns from the matching row of another table, with the key proposed.

use egui::{Button, Context, ScrollArea, Ui};

use crate::app::action::{Action, InsertionPoint};
use crate::app::dialogs::{Answer, buttons_if, modal};
use crate::app::forms::{self, FormContext, Offer, Picker};
use crate::app::session::OpenNotebook;
use crate::app::theme::icon;
use crate::app::{cell_summary, widgets};
use crate::data::Schema;
use crate::expr::quote_field;
use crate::graph::{Cell, Graph};
use crate::notebook::chain;
use crate::notebook::profile::likely_keys;
use crate::ops::{JOIN, Kind};

#[derive(Default)]
pub struct LookUp {
    /// The wire to look in.
    pub other: Option<String>,
    /// `None` until both tables have been sampled.
    key: Option<String>,
    /// With none, every column is added.
    columns: Vec<String>,
}

impl LookUp {
    pub fn of(other: Option<String>) -> Self {
        Self { other, ..Self::default() }
    }

    /// The last source that the rows on `wire` do not come from.
    pub fn likely_table(session: &OpenNotebook, wire: &str) -> Option<String> {
        let outline = session.outline();
        let cells = outline.graph.cells.iter().zip(outline.upstream(outline.index(wire)));
        let sources = cells.filter(|(cell, is_upstream)| cell.from.is_empty() && !is_upstream);
        sources.flat_map(|(cell, _)| cell.output_wires()).next_back()
    }

    /// `context` has the fields of `wire`, and then those of the other table once they are known.
    pub fn show(&mut self, ctx: &Context, session: &OpenNotebook, wire: &str, context: &FormContext) -> Answer<Action> {
        let outline = session.outline();
        let other_profile = self.other.as_ref().and_then(|other| session.profile(ctx, other));
        if let (None, Some(left), Some(right)) = (&self.key, context.profile, other_profile)
            && left.sampled > 0
            && right.sampled > 0
        {
            self.key = Some(likely_keys(left, &right).into_iter().next().unwrap_or_default());
        }
        modal(ctx, "Look up in another table", 520.0, |ui| {
            ui.weak(format!("Each row of “{}” stays, and gets the columns of its first match.", outline.name(wire)));
            widgets::section(ui, "Look in");
            let shown = self.other.as_deref().map(|other| outline.name(other)).unwrap_or_default();
            match Picker::CLOSED.select(ui, "Look in", &shown, "Choose a table", || tables(session, wire)) {
                Some(other) if other.is_empty() => return Answer::Given(Action::LookUpInFile(wire.into())),
                Some(other) => {
                    *self = Self::of(Some(other));
                    return Answer::Waiting;
                }
                None => {}
            }
            let (Some(other), [left, right]) = (self.other.clone(), context.inputs) else {
                self.other
                    .iter()
                    .filter_map(|other| session.runner.error(other))
                    .for_each(|it| widgets::error_notice(ui, it));
                return buttons_if(ui, false, &[("Add the columns", ())]).map(|()| Action::Edit(Vec::new()));
            };
            widgets::section(ui, &format!("Match a column of “{}” with one of “{shown}”", outline.name(wire)));
            let mut key = self.key.clone().unwrap_or_default();
            forms::lone_control(ui, "Key", "", Kind::JoinKey, context, &mut key);
            if !key.is_empty() {
                self.key = Some(key.clone());
            }
            widgets::section(ui, if self.columns.is_empty() { "Add all of its columns, or only" } else { "Add only" });
            ScrollArea::vertical().max_height(180.0).show(ui, |ui| self.column_toggles(ui, right, &key));
            buttons_if(ui, !key.is_empty(), &[("Add the columns", ())]).map(|()| {
                Action::Insert(self.cells(&outline.graph, [wire, &other], &key, left), InsertionPoint::default())
            })
        })
    }

    fn column_toggles(&mut self, ui: &mut Ui, right: &Schema, key: &str) {
        let [_, right_key] = forms::key_sides(key);
        self.columns.retain(|name| quote_field(name) != right_key);
        ui.horizontal_wrapped(|ui| {
            for name in right.listed().map(|field| &field.name).filter(|name| quote_field(name) != right_key) {
                let is_on = self.columns.contains(name);
                let text = format!("{}  {name}", if is_on { icon::CHECK_SQUARE } else { icon::SQUARE });
                let button = Button::new(text).selected(is_on).wrap_mode(egui::TextWrapMode::Extend);
                if widgets::named(ui.add(button), &format!("Add {name}")).clicked() {
                    self.columns.retain(|other| other != name);
                    self.columns.extend((!is_on).then(|| name.clone()));
                }
            }
        });
    }

    /// A join, after a `project` cell if only some columns are wanted. A name that is taken gets its table's before it.
    fn cells(&self, graph: &Graph, [wire, other]: [&str; 2], key: &str, left: &Schema) -> Vec<Cell> {
        let join = Cell::new("looked_up", JOIN.name).with("how", "lookup");
        let mut cells = vec![join.clone().with("on", vec![key])];
        if !self.columns.is_empty() {
            let [left_key, right_key] = forms::key_sides(key);
            let column = |name: &String| match left.get(name) {
                Some(_) => format!("{} AS {}", quote_field(name), quote_field(&format!("{other}_{name}"))),
                None => quote_field(name),
            };
            // A key may be a member of an object, which has no name of its own.
            let is_field = |key: &str| !key.contains('.');
            let name = if is_field(&right_key) { right_key.as_str() } else { "key" };
            let kept = if is_field(&right_key) { right_key.clone() } else { format!("{right_key} AS {name}") };
            let columns = Vec::from_iter([kept].into_iter().chain(self.columns.iter().map(column)));
            let on = if left_key == name { left_key.clone() } else { format!("{left_key} = {name}") };
            cells = vec![
                Cell::new(format!("{other}_columns").replace('.', "_"), "project").with("columns", columns),
                join.with("on", vec![on]),
            ];
        }
        let mut cells = chain(graph, other, cells);
        cells.last_mut().into_iter().for_each(|join| join.from.insert(0, wire.into()));
        cells
    }
}

/// Every other result of the notebook, after an empty offer that stands for a file.
fn tables(session: &OpenNotebook, wire: &str) -> Vec<Offer> {
    let outline = session.outline();
    let mut offers = vec![Offer::new("").labelled("Another file…").with_icon(icon::FOLDER_OPEN)];
    for cell in &outline.graph.cells {
        let others = cell.output_wires().into_iter().filter(|other| other != wire);
        offers.extend(
            others.map(|other| {
                Offer::new(&other).labelled(outline.name(&other)).with_icon(cell_summary::cell_icon(cell))
            }),
        );
    }
    offers
}
