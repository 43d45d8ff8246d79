//! From a number to the users behind it, and from a user to their events, as ordinary cells.
//!
//! The cells are not added to the graph. The last one is the result, and they can be kept as they are.

use super::chain::chain;
use crate::chart::Target;
use crate::data::{Error, Number, Result, Schema, Table, Value, Zone};
use crate::engine::{Control, Engine};
use crate::expr::{all_of, equals, quote_field};
use crate::graph::{Cell, Goal, Graph};
use crate::lang;
use crate::logs::{POSITION, RawRecord};
use crate::ops::{DrillDown, JOIN, Purpose};
use crate::steps::Step;

/// Cells that list, in the column `user`, exactly those counted in one number of `result`.
///
/// `cell` is an analytics cell or a query that is one. The column matters where a row holds several counts, such as
/// a funnel's `dropped` and `waiting`. `None` if the number is not one of a set of users.
pub fn users_behind(graph: &Graph, cell: &Cell, result: &Table, target: &Target) -> Option<Vec<Cell>> {
    let mut analysis = lang::plain_cell(cell)?;
    if analysis.is_on("per_user") {
        return None;
    }
    let DrillDown { keys, condition, without, with } = (analysis.operator()?.drill_down)(&analysis, &target.column)?;
    let has = |key: &str, value: &Value| equals(&quote_field(key), value, &result.zone);
    let in_row = |key: &&str| match &target.except_groups {
        Some(groups) if *key == "group" => {
            let drawn = Vec::from_iter(groups.iter().map(|group| has(key, group)));
            Some(format!("NOT coalesce({}, false)", drawn.join(" OR ")))
        }
        _ => Some(has(key, &result.value(target.row, result.position(key)?))),
    };
    let conditions: Vec<String> = keys.iter().filter_map(in_row).chain(condition).collect();
    analysis.settings.retain(|key, _| !without.contains(&key));
    analysis.settings.extend(with.into_iter().map(|(key, value)| (key.into(), value)));
    let mut cells = vec![
        Cell { id: format!("{}_per_user", cell.id), ..analysis.with("per_user", true) },
        Cell::new("selected", "filter").with("where", all_of(conditions).unwrap_or_default()),
        Cell::new("users", "project").with("columns", vec!["user"]),
    ];
    // A user may be in several of the groups.
    cells.extend(target.except_groups.is_some().then(|| Cell::new("each_once", "unique")));
    Some(chain(graph, cell.from.first()?, cells))
}

/// Cells that list, in order, all the events of one user in the input of an analytics cell, whose fields are `input`.
/// Where the rows still know their lines, the last column is `#position`.
pub fn timeline(graph: &Graph, cell: &Cell, input: &Schema, user: &Value, zone: &Zone) -> Option<Vec<Cell>> {
    let analysis = lang::plain_cell(cell)?;
    let role = |name| role(&analysis, name);
    let field = |name| input.get(name).map(|_| quote_field(name));
    let columns = [
        Some(format!("CAST({} AS TIMESTAMP) AS time", role("time"))),
        field("event"),
        Some("*".into()),
        field(POSITION),
    ];
    let cells = vec![
        Cell::new("one_user", "filter").with("where", equals(&role("user"), user, zone)),
        Cell::new("user_events", "project").with("columns", Vec::from_iter(columns.into_iter().flatten())),
        Cell::new("timeline", "sort").with("by", vec!["time"]),
    ];
    Some(chain(graph, cell.from.first()?, cells))
}

/// The expression that plays a role in an analysis.
pub(super) fn role(analysis: &Cell, name: &str) -> String {
    match analysis.settings.get(name).and_then(toml::Value::as_str) {
        Some(expression) if !expression.trim().is_empty() => format!("({expression})"),
        _ => name.into(),
    }
}

/// The fields of the rows that `cell` reads.
pub fn input_schema(engine: &Engine, graph: &Graph, cell: &Cell, control: &Control) -> Result<Schema> {
    let wire = cell.from.first().map_or("", String::as_str);
    let source = graph.source_of(wire).ok_or_else(|| Error::usage(format!("`{}` has no input", cell.id)))?;
    // The outputs of a cell that has several all have the same fields.
    let schemas = engine.check(graph, control)?.remove(&source.id).transpose()?;
    Ok(schemas.into_iter().flatten().next().unwrap_or_default())
}

/// The line of a log that a row of `cell`'s input was read from, by the row's `#position`.
pub fn raw_record(
    engine: &Engine,
    graph: &Graph,
    cell: &Cell,
    position: &Value,
    control: &Control,
) -> Result<RawRecord> {
    let untraced = || {
        Error::usage("this row does not lead back to one line")
            .with_help("rows lose their lines in a summary, and where several `read` cells are put together")
    };
    // A position counts within one `read` cell, and a join keeps that of its left input.
    let path: Vec<&Cell> = graph.upstream(cell).collect();
    let mixes_inputs = |cell: &&Cell| cell.from.len() > 1 && !cell.is(&JOIN);
    let (Value::Number(Number::Int(position)), false) = (position, path.iter().skip(1).any(mixes_inputs)) else {
        return Err(untraced());
    };
    let plan = engine.plan(graph, &Goal::show(&path[path.len() - 1].id), Purpose::Preview, control)?;
    for node in &plan.flow.nodes {
        if let Step::Scan { source, .. } = &node.step
            && let Some(record) = source.raw_records(&[*position])?.pop()
        {
            return Ok(record);
        }
    }
    Err(untraced())
}
