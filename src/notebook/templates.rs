//! Adding a one-click question to a notebook, so that it shares what the notebook has decided already.

use super::Edit;
use super::chain::chain;
use crate::data::Schema;
use crate::expr::quote_field;
use crate::expr::syntax::{Form, parse};
use crate::graph::{Cell, Graph};
use crate::ops::{ATTRIBUTE, OPERATORS, PROPERTY, QUESTIONS, READ, Template, TemplateInput};

/// Each template that suits the rows on `wire`, with the cells to add to `graph`. The last of them is the answer.
pub fn offered(graph: &Graph, wire: &str, input: &TemplateInput) -> Vec<(&'static Template, Vec<Cell>)> {
    let offer = |template: &'static Template| {
        let mut cells = (template.build)(input)?;
        cells.last_mut()?.settings.entry("title").or_insert(template.title.into());
        Some((template, wired(graph, wire, cells)))
    };
    let of_operators = OPERATORS.iter().flat_map(|operator| operator.templates);
    QUESTIONS.iter().copied().flatten().chain(of_operators).filter_map(offer).collect()
}

/// Wires `cells` to `wire`. If they start with the identity or with every request, the notebook's own is used.
fn wired(graph: &Graph, wire: &str, mut cells: Vec<Cell>) -> Vec<Cell> {
    let source = graph.source_of(wire);
    if cells[0].is(&ATTRIBUTE) {
        let shared = graph.cells.iter().find(|cell| cell.is(&ATTRIBUTE) && cell.from == [wire]);
        if shared.is_some() || source.is_some_and(has_chosen_user) {
            return chain(graph, shared.map_or(wire, |shared| &shared.id), cells.split_off(1));
        }
    }
    if cells[0].is(&READ) {
        let Some(settings) = source.and_then(without_exclusions) else { return chain(graph, wire, cells.split_off(1)) };
        if let Some(shared) = graph.cells.iter().find(|cell| cell.is(&READ) && cell.settings == settings) {
            return chain(graph, &shared.id, cells.split_off(1));
        }
        cells[0].settings = settings;
    }
    let mut cells = chain(graph, wire, cells);
    cells.iter_mut().filter(|cell| cell.is(&READ)).for_each(|cell| cell.from.clear());
    cells
}

fn has_chosen_user(cell: &Cell) -> bool {
    cell.settings.contains_key("user")
}

/// A source's settings with its bots and assets let in, if it leaves them out.
fn without_exclusions(source: &Cell) -> Option<toml::Table> {
    let excluded = source.settings.get("exclude")?;
    let mut kinds = excluded.as_array().cloned().unwrap_or_else(|| vec![excluded.clone()]);
    let count = kinds.len();
    kinds.retain(|kind| kind.as_str().is_some_and(|kind| kind.eq_ignore_ascii_case("duplicates")));
    let mut settings = source.settings.clone();
    settings.retain(|key, _| !["exclude", "title"].contains(&key));
    let is_changed = kinds.len() < count;
    settings.extend((!kinds.is_empty()).then(|| ("exclude".into(), kinds.into())));
    is_changed.then_some(settings)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UserValue {
    First,
    Last,
}

/// The edits that break an analysis down by each user's first or last value of `expression`. `input` has the fields
/// of the rows that it reads.
pub fn break_down_by_user(
    graph: &Graph,
    analysis: &str,
    input: &Schema,
    expression: &str,
    end: UserValue,
) -> Vec<Edit> {
    let Some(cell) = graph.cell(analysis) else { return Vec::new() };
    let Some(wire) = cell.from.first() else { return Vec::new() };
    let pick = if end == UserValue::First { "first" } else { "last" };
    let name = format!("{pick}_{}", stem(expression));
    let mut property =
        Cell::new(&name, PROPERTY.name).with("name", &*name).with("value", expression).with("pick", pick);
    property.settings.extend(cell.settings.clone().into_iter().filter(|(key, _)| key == "user" || key == "time"));
    let is_identified = graph.upstream(cell).any(|cell| cell.is(&ATTRIBUTE) || has_chosen_user(cell));
    let identity = TemplateInput::new(input).identity().filter(|_| !is_identified);
    let cells = wired(graph, wire, identity.into_iter().chain([property]).collect());
    let from = Vec::from_iter(cells.last().map(|last| last.id.clone()));
    let after = graph.cells.iter().take_while(|other| other.id != analysis).last().map(|before| before.id.clone());
    vec![
        Edit::Add { cells, after },
        Edit::Wire { cell: analysis.into(), from },
        Edit::Set { cell: analysis.into(), key: "by".into(), value: Some(quote_field(&name).into()) },
    ]
}

/// A word for an expression: its field, the parameter that it takes from a URL, or its function.
fn stem(expression: &str) -> String {
    let named = parse(expression).ok().and_then(|ast| match (&ast.form, ast.children.last().map(|last| &last.form)) {
        (Form::Path(steps), _) => steps.last().cloned(),
        (_, Some(Form::Text(key))) if ast.is_call("url_param") => Some(key.clone()),
        (Form::Call { name, .. }, _) => Some(name.clone()),
        _ => None,
    });
    named.unwrap_or_else(|| "value".into()).replace(|letter: char| !letter.is_alphanumeric(), "_")
}
