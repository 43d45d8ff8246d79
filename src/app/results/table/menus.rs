//! What a right-click on a table offers: copying, and the cells that carry a question further.

use egui::Ui;

use super::TableEvent;
use crate::data::{Field, Table, Value};
use crate::expr::{equals, quote_field};
use crate::graph::Cell;

pub fn of_value(ui: &mut Ui, table: &Table, field: &Field, value: &Value) -> Option<TableEvent> {
    let name = quote_field(&field.name);
    let is = equals(&name, value, &table.zone);
    // `NOT` alone would drop the null rows as well.
    let is_not =
        if *value == Value::Null { format!("{name} IS NOT NULL") } else { format!("NOT {is} OR {name} IS NULL") };
    let filter = |condition: String| Cell::new("filtered", "filter").with("where", condition);
    offer(
        ui,
        [
            ("Filter to this value", filter(is)),
            ("Exclude this value", filter(is_not)),
            ("Group by this", grouped(field)),
        ],
    )
}

pub fn of_column(ui: &mut Ui, field: &Field, descends: bool) -> Option<TableEvent> {
    let key = quote_field(&field.name) + if descends { " DESC" } else { "" };
    let chart = Cell::new("chart", "chart").with("x", field.name.as_str());
    let sort = Cell::new("sorted", "sort").with("by", vec![key]);
    offer(ui, [("Group by this", grouped(field)), ("Chart this", chart), ("Add a sort cell", sort)])
}

fn grouped(field: &Field) -> Cell {
    let count = if field.name == "rows" { "count(*) AS count" } else { "count(*) AS rows" };
    Cell::new("grouped", "aggregate").with("by", vec![quote_field(&field.name)]).with("compute", vec![count])
}

fn offer(ui: &mut Ui, choices: [(&str, Cell); 3]) -> Option<TableEvent> {
    let chosen = choices.map(|(name, cell)| ui.button(name).clicked().then_some(cell));
    chosen.into_iter().flatten().next().map(TableEvent::Add)
}
