//! What a spreadsheet's moves on a result mean for the notebook: each is an ordinary setting or cell.

use super::chain::chain;
use crate::data::NumberFormat;
use crate::expr::syntax::{Arithmetic, Ast, Form, Term};
use crate::expr::{escape_parameters, quote_field};
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::ops::{Kind, PROJECT, Presentation, WINDOW_FUNCTIONS};

#[derive(Clone, Debug, PartialEq)]
pub enum TableEdit {
    /// Keeps the other columns.
    AddColumn {
        name: String,
        expression: String,
    },
    Rename {
        column: String,
        to: String,
    },
    Hide(String),
    /// Those that `hidden` lists.
    ShowHidden,
    Format {
        column: String,
        format: Option<NumberFormat>,
    },
    Total {
        column: String,
        is_on: bool,
    },
    /// A column, and whether it descends.
    Sort(Option<(String, bool)>),
    /// `Table`, or the name of a chart.
    Show(Option<String>),
}

/// Keys with their new values. `None` removes one.
type Changes = Vec<(&'static str, Option<toml::Value>)>;

/// One step to undo.
#[derive(Clone, Debug, PartialEq)]
pub enum TableChange {
    Set {
        cell: String,
        settings: Changes,
    },
    /// They are wired already, and their ids are free.
    Add(Vec<Cell>),
}

/// What makes `edit` on the result of `wire`.
pub fn edits(graph: &Graph, wire: &str, edit: TableEdit) -> TableChange {
    let shown = graph.source_of(wire).cloned().unwrap_or_default();
    if let TableEdit::AddColumn { name, expression } = &edit
        && let Some(term) = Term::parse(expression).ok().filter(|term| uses_other_rows(&term.ast))
    {
        let mut added = Cell::new("columns", "window").with("show", "Table");
        added = added.with("compute", vec![format!("{expression} AS {}", quote_field(name))]);
        // A running total follows the order on screen.
        added.settings.extend(Presentation::of(&shown).sort_key().map(|key| ("order".into(), vec![key].into())));
        let percent = toml::Table::from_iter([(name.clone(), "percent 1".into())]);
        added.settings.extend(term.ast.is_call("share").then(|| ("formats".into(), percent.into())));
        return TableChange::Add(chain(graph, wire, vec![shown_like(&shown, added)]));
    }
    let needs_cell = match &edit {
        TableEdit::AddColumn { name, expression } => !shown.is(&PROJECT) || !can_compute(&shown, name, expression),
        TableEdit::Rename { .. } | TableEdit::Hide(_) => !shown.is(&PROJECT),
        _ => false,
    };
    if !needs_cell {
        return TableChange::Set { settings: changes(&shown, edit), cell: shown.id };
    }
    let added = Cell::new("columns", PROJECT.name).with("columns", vec!["*"]).with("show", "Table");
    let mut added = shown_like(&shown, added);
    for (key, value) in changes(&added, edit) {
        added.settings.remove(key);
        added.settings.extend(value.map(|value| (key.into(), value)));
    }
    TableChange::Add(chain(graph, wire, vec![added]))
}

/// `cell` with the title, the order and the totals of the one that it reads. Formats flow on by themselves.
pub fn shown_like(shown: &Cell, mut cell: Cell) -> Cell {
    // A source's title is the name of its file.
    let settings = shown.settings.clone().into_iter().filter(|(key, _)| key != "title" || !shown.from.is_empty());
    cell.settings.extend(settings.filter(|(key, _)| ["title", "sort", "totals"].contains(&key.as_str())));
    cell
}

/// Whether a formula looks beyond its own row, as `amount / sum(amount)` and `lag(amount)` do.
pub fn uses_other_rows(formula: &Ast) -> bool {
    formula.contains(&|part| crate::expr::is_aggregate(part) || is_window_call(part))
}

fn is_window_call(ast: &Ast) -> bool {
    WINDOW_FUNCTIONS.iter().filter_map(|(signature, _)| signature.split('(').next()).any(|name| ast.is_call(name))
}

fn changes(cell: &Cell, edit: TableEdit) -> Changes {
    let listed = |items: Vec<String>| (!items.is_empty()).then(|| toml::Value::from(items));
    let appended = |key: &'static str, item: String| (key, listed([list(cell, key), vec![item]].concat()));
    let mut presentation = Presentation::of(cell);
    match edit {
        TableEdit::AddColumn { name, expression } => {
            let mut columns = columns(cell);
            columns.push(format!("{expression} AS {}", quote_field(&name)));
            vec![("columns", listed(columns))]
        }
        TableEdit::Rename { column, to } => {
            let sorted = presentation.sort.iter_mut().map(|(name, _)| name);
            let formatted = presentation.formats.iter_mut().map(|(name, _)| name);
            let named = sorted.chain(formatted).chain(&mut presentation.totals);
            named.filter(|name| **name == column).for_each(|name| name.clone_from(&to));
            vec![
                appended("rename", format!("{} AS {}", quote_field(&column), quote_field(&to))),
                ("sort", presentation.sort_key().map(Into::into)),
                ("formats", formats(&presentation)),
                ("totals", listed(presentation.totals)),
            ]
        }
        TableEdit::Hide(column) => vec![appended("hide", escape_parameters(&column))],
        TableEdit::ShowHidden => vec![("hide", None)],
        TableEdit::Format { column, format } => {
            presentation.formats.retain(|(name, _)| *name != column);
            presentation.formats.push((column, format));
            vec![("formats", formats(&presentation))]
        }
        TableEdit::Total { column, is_on } => {
            presentation.totals.retain(|name| *name != column);
            presentation.totals.extend(is_on.then_some(column));
            vec![("totals", listed(presentation.totals))]
        }
        TableEdit::Sort(sort) => vec![("sort", Presentation { sort, ..presentation }.sort_key().map(Into::into))],
        TableEdit::Show(name) => vec![("show", name.map(Into::into))],
    }
}

fn formats(presentation: &Presentation) -> Option<toml::Value> {
    let written = presentation.formats.iter().map(|(column, format)| {
        (column.clone(), format.map_or(Presentation::NO_FORMAT.into(), |format| format.to_string()).into())
    });
    Some(toml::Table::from_iter(written)).filter(|table| !table.is_empty()).map(Into::into)
}

fn list(cell: &Cell, key: &str) -> Vec<String> {
    let items = cell.settings.get(key).map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
    items.unwrap_or_default().iter().filter_map(toml::Value::as_str).map(String::from).collect()
}

fn columns(project: &Cell) -> Vec<String> {
    Some(list(project, "columns")).filter(|columns| !columns.is_empty()).unwrap_or_else(|| vec!["*".into()])
}

/// A `project` cell's expressions see its input, and not the columns that it makes.
fn can_compute(project: &Cell, name: &str, expression: &str) -> bool {
    let items = [list(project, "columns"), list(project, "rename"), list(project, "hide")].concat();
    let made = Vec::from_iter(items.iter().filter_map(|item| Term::parse_column(item).ok()).map(|term| term.name));
    let is_made = |name: &str| made.iter().any(|own| own.eq_ignore_ascii_case(name));
    let names_made = |ast: &Ast| matches!(&ast.form, Form::Path(steps) if is_made(&steps[0]));
    !is_made(name) && Term::parse(expression).is_ok_and(|term| !term.ast.contains(&names_made))
}

/// The columns that this cell hides.
pub fn hidden(cell: &Cell) -> Vec<String> {
    if cell.is(&PROJECT) { list(cell, "hide") } else { Vec::new() }
}

/// Whether a total of the column means something. One of distinct users, of averages or of rates does not.
pub fn adds_up(graph: &Graph, wire: &str, column: &str) -> bool {
    let mut wire = wire;
    let mut column = column.to_owned();
    // The bound ends a cycle.
    for _ in &graph.cells {
        let Some(source) = graph.source_of(wire) else { break };
        let cell = lang::plain_cell(source).unwrap_or_else(|| source.clone());
        let Some(operator) = cell.operator() else { break };
        let makes_columns = |kind| matches!(kind, Kind::List(Kind::Column | Kind::Measure | Kind::WindowMeasure));
        let lists = operator.settings.iter().filter(|setting| makes_columns(setting.kind));
        let items = Vec::from_iter(lists.flat_map(|setting| list(&cell, setting.key)));
        for term in items.iter().rev().filter_map(|item| Term::parse_column(item).ok()) {
            match &term.ast.form {
                _ if term.name != column => {}
                Form::Path(steps) => column = steps.join("."),
                _ => return is_additive(&term.ast),
            }
        }
        if operator.charts.is_some() {
            let measure = list(&cell, "measure").pop().and_then(|text| Term::parse_column(&text).ok());
            let overlaps = cell.is_on("unique") || cell.is_on("cumulative") || cell.settings.contains_key("span");
            let is_count = ["sessions", "events", "new"].contains(&column.as_str());
            return is_count || column == "value" && !overlaps && measure.is_none_or(|term| is_additive(&term.ast));
        }
        let Some(input) = source.from.first() else { break };
        wire = input;
    }
    true
}

fn is_additive(ast: &Ast) -> bool {
    let is_constant = |ast: &Ast| matches!(ast.form, Form::Number(_));
    !ast.contains(&|part| match &part.form {
        Form::Call { name, distinct } if crate::expr::is_aggregate(part) => {
            *distinct || !["sum", "count", "count_if"].contains(&name.as_str())
        }
        Form::Chain(operators) => {
            let mut operands = operators.iter().zip(&part.children[1..]);
            operands.any(|(operator, operand)| *operator == Arithmetic::Divide && !is_constant(operand))
        }
        Form::Call { .. } => !part.is_call("share") && is_window_call(part),
        Form::Over(_) => true,
        _ => false,
    })
}
