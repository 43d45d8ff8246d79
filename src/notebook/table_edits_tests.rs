//! A spreadsheet's moves, from the edit to the table that they give.

use super::table_edits::{TableChange, TableEdit, adds_up, edits, hidden};
use super::{Document, Edit};
use crate::chart::spelling;
use crate::data::Table;
use crate::engine::{Control, Engine, Options};
use crate::graph::{Cell, Graph};
use crate::ops::Presentation;

struct Sheet {
    document: Document,
    wire: String,
    _folder: tempfile::TempDir,
}

impl Sheet {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.csv"), "user,price,n\nana,1200.5,2\nbo,0.125,4\n").unwrap();
        let read = Cell::new("rows", "read").with("path", "a.csv");
        let graph = Graph { folder: folder.path().into(), ..Graph::of(vec![read]) };
        Self { document: Document::untitled(&graph).unwrap(), wire: "rows".into(), _folder: folder }
    }

    fn apply(&mut self, edit: TableEdit) {
        let steps = match edits(self.document.graph(), &self.wire, edit) {
            TableChange::Set { cell, settings } => settings
                .into_iter()
                .map(|(key, value)| Edit::Set { cell: cell.clone(), key: key.into(), value })
                .collect(),
            TableChange::Add(cells) => {
                self.wire.clone_from(&cells[0].id);
                vec![Edit::Add { cells, after: None }]
            }
        };
        self.document.edit(&steps).unwrap();
    }

    fn cell(&self) -> &Cell {
        self.document.graph().cell(&self.wire).unwrap()
    }

    fn run(&self, extra: Option<Cell>) -> Table {
        let mut graph = Graph::clone(self.document.graph());
        let wire = extra.as_ref().map_or(&self.wire, |cell| &cell.id).clone();
        graph.cells.extend(extra);
        Engine::new(Options::default()).show(&graph, &wire, &Control::default()).unwrap().0
    }
}

fn first_row(table: &Table) -> Vec<String> {
    let spell = |(field, value)| (spelling::field_value(&value, field, &table.zone), field);
    table.fields.iter().zip(table.row(0)).map(spell).map(|(text, field)| format!("{}={text}", field.name)).collect()
}

#[test]
fn moves_gather_in_one_cell_and_formats_sorts_and_totals_follow_a_rename() {
    let mut sheet = Sheet::new();
    let add = |name: &str, expression: &str| TableEdit::AddColumn { name: name.into(), expression: expression.into() };
    sheet.apply(TableEdit::Format { column: "price".into(), format: "money €".parse().ok() });
    sheet.apply(TableEdit::Total { column: "price".into(), is_on: true });
    sheet.apply(TableEdit::Sort(Some(("price".into(), false))));
    sheet.apply(add("paid", "price * n"));
    sheet.apply(TableEdit::Rename { column: "price".into(), to: "Unit price".into() });
    sheet.apply(TableEdit::Hide("n".into()));
    assert_eq!(sheet.document.graph().cells.len(), 2);
    assert_eq!(hidden(sheet.cell()), ["n"]);
    let table = sheet.run(None);
    assert_eq!(first_row(&table), ["user=ana", "Unit price=€1,200.50", "paid=2,401"]);
    assert_eq!(table.value(1, 1).to_text(&table.zone), "0.125", "a format changes no value");

    let presentation = Presentation::of(sheet.cell());
    assert_eq!(first_row(&sheet.run(presentation.sort_cell(&sheet.wire, &table.fields)))[0], "user=bo");
    assert_eq!(first_row(&sheet.run(presentation.totals_cell(&sheet.wire, &table.fields))), ["Unit price=€1,200.63"]);

    sheet.apply(TableEdit::ShowHidden);
    sheet.apply(TableEdit::Format { column: "Unit price".into(), format: None });
    sheet.apply(add("twice", "2 * paid"));
    assert_eq!(first_row(&sheet.run(None)), ["user=ana", "Unit price=1200.5", "n=2", "paid=2,401", "twice=4,802"]);
}

#[test]
fn only_sums_and_counts_add_up() {
    let measures = vec!["sum(a) / 100 AS money", "count(DISTINCT user) AS users", "sum(a) / count(*) AS mean"];
    let graph = Graph::of(vec![
        Cell::new("rows", "read"),
        Cell::new("sums", "aggregate").reading("rows").with("compute", measures),
        Cell::new("named", "project").reading("sums").with("rename", "users AS people"),
        Cell::new("dau", "segment").reading("rows").with("unique", true),
        Cell::new("count", "segment").reading("rows"),
    ]);
    let asked = [("named", "money"), ("named", "people"), ("named", "mean"), ("dau", "value"), ("count", "value")];
    assert_eq!(asked.map(|(wire, column)| adds_up(&graph, wire, column)), [true, false, false, false, true]);
}
