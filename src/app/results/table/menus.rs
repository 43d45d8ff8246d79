//! The moves that a table's menus and buttons offer. Each becomes a setting or a cell of the notebook.

use egui::{Button, Response, RichText, Ui};

use super::{TableEvent, TableQuestion};
use crate::app::results::ResultInput;
use crate::app::theme::{self, icon};
use crate::app::widgets;
use crate::data::{Field, NumberFormat, Table, Value};
use crate::expr::{equals, quote_field};
use crate::graph::Cell;
use crate::notebook::table_edits::{self, TableEdit};

/// Collects the one event that a menu's lines give.
#[derive(Default)]
struct Menu(Option<TableEvent>);

impl Menu {
    fn item(&mut self, ui: &mut Ui, sign: &str, name: &str, event: TableEvent) -> Response {
        let button = Button::new((RichText::new(sign).color(theme::colors(ui).muted), name)).gap(theme::GAP);
        let response = widgets::named(ui.add(button.truncate()), name);
        if response.clicked() {
            self.0 = Some(event);
        }
        response
    }

    fn edit(&mut self, ui: &mut Ui, sign: &str, name: &str, edit: TableEdit) -> Response {
        self.item(ui, sign, name, TableEvent::Edit(edit))
    }
}

/// For a toolbar that is filled from the right.
pub fn buttons(ui: &mut Ui, input: &ResultInput) -> Option<TableEvent> {
    let hidden = input.graph.source_of(input.wire).map(table_edits::hidden).unwrap_or_default();
    let mut event = None;
    let mut offer = |sign, name: &str, help: &str, offered| {
        if widgets::button(ui, sign, name).on_hover_text(help).clicked() {
            event = Some(offered);
        }
    };
    let look_up = "Adds columns from the matching row of another table or file.";
    offer(icon::LINK_SIMPLE, "Look up", look_up, TableEvent::Ask(TableQuestion::LookUp));
    offer(
        icon::PLUS,
        "Column",
        "Adds a column that is computed from the others.",
        TableEvent::Ask(TableQuestion::AddColumn),
    );
    if !hidden.is_empty() {
        offer(
            icon::EYE,
            &format!("Show {} hidden", hidden.len()),
            &hidden.join(", "),
            TableEvent::Edit(TableEdit::ShowHidden),
        );
    }
    event
}

pub fn of_value(ui: &mut Ui, table: &Table, field: &Field, value: &Value) -> Option<TableEvent> {
    let name = quote_field(&field.name);
    let is = equals(&name, value, &table.zone);
    // `NOT` alone would drop the null rows as well.
    let is_not =
        if *value == Value::Null { format!("{name} IS NOT NULL") } else { format!("NOT {is} OR {name} IS NULL") };
    let mut menu = Menu::default();
    menu.item(ui, icon::FUNNEL, "Filter to this value", TableEvent::Filter(is));
    menu.item(ui, icon::FUNNEL_X, "Exclude this value", TableEvent::Filter(is_not));
    menu.item(ui, icon::SIGMA, "Group by this", TableEvent::Add(counted(field)));
    menu.0
}

pub fn of_column(ui: &mut Ui, input: &ResultInput, field: &Field, has_total: bool) -> Option<TableEvent> {
    let column = || field.name.clone();
    let mut menu = Menu::default();
    menu.edit(ui, icon::ARROW_UP, "Sort ascending", TableEdit::Sort(Some((column(), false))));
    menu.edit(ui, icon::ARROW_DOWN, "Sort descending", TableEdit::Sort(Some((column(), true))));
    menu.item(ui, icon::FUNNEL, "Filter…", TableEvent::Ask(TableQuestion::Filter(column())));
    menu.item(ui, icon::PENCIL_SIMPLE, "Rename…", TableEvent::Ask(TableQuestion::Rename(column())));
    ui.add_enabled_ui(input.table.fields.len() > 1, |ui| {
        menu.edit(ui, icon::EYE_SLASH, "Hide", TableEdit::Hide(column()))
    });
    if field.holds_numbers() {
        ui.separator();
        submenu(ui, icon::CURRENCY_DOLLAR, "Format", |ui| formats(ui, &mut menu, field));
        let sign = if has_total { icon::CHECK } else { icon::SIGMA };
        let total = TableEdit::Total { column: column(), is_on: !has_total };
        let adds_up = table_edits::adds_up(input.graph, input.wire, &field.name);
        let mut item = |is_enabled, sign, name, edit| {
            ui.add_enabled_ui(is_enabled, |ui| {
                menu.edit(ui, sign, name, edit)
                    .on_disabled_hover_text("Distinct counts, averages and rates do not add up.")
            });
        };
        item(has_total || adds_up, sign, "Total", total);
        let share = format!("{}_share", field.name);
        let is_new = input.table.position(&share).is_none();
        let expression = format!("share({})", quote_field(&field.name));
        if is_new {
            item(
                adds_up,
                icon::PERCENT,
                "Add its share of the total",
                TableEdit::AddColumn { name: share, expression },
            );
        }
    }
    ui.separator();
    summaries(ui, &mut menu, input, field);
    menu.item(ui, icon::CHART_BAR, "Chart this", TableEvent::Add(Cell::new("chart", "chart").with("x", column())));
    menu.0
}

fn submenu(ui: &mut Ui, sign: &str, name: &str, contents: impl FnOnce(&mut Ui)) {
    let sign = RichText::new(sign).color(theme::colors(ui).muted);
    let button = Button::new((sign, name)).gap(theme::GAP).right_text(RichText::new(icon::CARET_RIGHT).weak());
    widgets::named(egui::containers::menu::SubMenuButton::from_button(button).ui(ui, contents).0, name);
}

fn formats(ui: &mut Ui, menu: &mut Menu, field: &Field) {
    const MOST_DECIMALS: u8 = 4;
    ui.set_width(210.0);
    let current = field.reading.format;
    let edit = |format| TableEdit::Format { column: field.name.clone(), format };
    let choices = NumberFormat::CHOICES.iter().map(|(label, text)| (*label, text.parse().ok()));
    for (label, format) in [("Plain", None)].into_iter().chain(choices) {
        menu.edit(ui, if format == current { icon::CHECK } else { icon::DOT_OUTLINE }, label, edit(format));
    }
    ui.separator();
    let Some(format) = current.or_else(|| "decimals".parse().ok()) else { return };
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        ui.weak("Decimals  ");
        for decimals in 0..=MOST_DECIMALS {
            let is_current = current.is_some_and(|format| format.decimals() == decimals);
            let button = ui.add(Button::selectable(is_current, decimals.to_string()));
            if widgets::named(button, &format!("{decimals} decimals")).clicked() {
                menu.0 = Some(TableEvent::Edit(edit(Some(format.with_decimals(decimals)))));
            }
        }
    });
}

fn summaries(ui: &mut Ui, menu: &mut Menu, input: &ResultInput, key: &Field) {
    const MOST_IN_MENU: usize = 2;
    menu.item(ui, icon::SIGMA, "Group by this", TableEvent::Add(counted(key)));
    let is_amount = |field: &&Field| {
        field.holds_numbers() && field.name != key.name && table_edits::adds_up(input.graph, input.wire, &field.name)
    };
    let amounts = Vec::from_iter(input.table.fields.iter().filter(is_amount));
    let mut items = |ui: &mut Ui| {
        for amount in &amounts {
            let total = summary(key, &format!("sum({})", quote_field(&amount.name)), &amount.name);
            menu.item(ui, icon::SIGMA, &format!("Sum {} by this", amount.name), TableEvent::Add(total));
        }
    };
    if amounts.len() <= MOST_IN_MENU {
        return items(ui);
    }
    submenu(ui, icon::SIGMA, "Sum by this", |ui| _ = egui::ScrollArea::vertical().max_height(320.0).show(ui, items));
}

fn counted(key: &Field) -> Cell {
    summary(key, "count(*)", if key.name == "rows" { "count" } else { "rows" })
}

/// One row for each value of `key`, the largest first, with a total.
fn summary(key: &Field, measure: &str, name: &str) -> Cell {
    let quoted = quote_field(name);
    Cell::new("grouped", "aggregate")
        .with("by", vec![quote_field(&key.name)])
        .with("compute", vec![format!("{measure} AS {quoted}")])
        .with("title", crate::chart::captions::capitalised(&format!("{name} by {}", key.name).replace('_', " ")))
        .with("sort", format!("{quoted} DESC"))
        .with("totals", vec![name])
}
