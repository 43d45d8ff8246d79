//! What a list of users says of each: when they were last seen, and the fields that describe them.

use std::collections::{HashMap, HashSet};

use super::chain::chain;
use super::drill_down::{input_schema, role};
use crate::data::{ROLES, Result, Table, Value};
use crate::engine::{Control, Engine};
use crate::expr::quote_field;
use crate::graph::{Cell, Goal, Graph, View};
use crate::lang;
use crate::ops::{Purpose, is_amount};

const SAMPLED_ROWS: usize = 10_000;
const MOST_CANDIDATES: usize = 100;
const MOST_PROPERTIES: usize = 12;
const OWN_COLUMNS: [&str; 3] = ["last_visit", "first_visit", "events"];

/// Adds to `users`, which are the cells that list the users behind a number of `cell`, those that describe them.
/// The details cover all of the cell's input, whatever its event and time range, and the last seen come first.
pub fn added_to(users: Vec<Cell>, engine: &Engine, graph: &Graph, cell: &Cell, control: &Control) -> Result<Vec<Cell>> {
    let (Some(analysis), Some(input), Some(listed)) = (lang::plain_cell(cell), cell.from.first(), users.last()) else {
        return Ok(users);
    };
    let user = role(&analysis, "user");
    let time = format!("CAST({} AS TIMESTAMP)", role(&analysis, "time"));
    let schema = input_schema(engine, graph, cell, control)?;
    let names = schema.listed().map(|field| field.name.as_str());
    // The latest amount would be read as the user's total.
    let names = names.filter(|name| !ROLES.contains(name) && !OWN_COLUMNS.contains(name) && !is_amount(name));
    let candidates = Vec::from_iter(names.take(MOST_CANDIDATES).map(quote_field));
    let sample = sample(engine, graph, input, &user, &candidates, control)?;
    let properties = candidates.iter().zip(1..).filter(|(_, column)| describes_users(&sample, *column));

    let own = [format!("max({time})"), format!("min({time})"), "count(*)".into()];
    let own = own.iter().zip(OWN_COLUMNS).map(|(measure, name)| format!("{measure} AS {name}"));
    let latest = |(name, _)| format!("arg_max({name}, {time}) FILTER (WHERE {name} IS NOT NULL) AS {name}");
    let measures = Vec::from_iter(own.chain(properties.take(MOST_PROPERTIES).map(latest)));
    let mut cells = chain(
        &Graph::of([&graph.cells[..], &users].concat()),
        input,
        vec![
            Cell::new("user_details", "aggregate").with("by", format!("{user} AS user")).with("compute", measures),
            Cell::new("described", "join").with("on", "user").with("how", "left").with("warn", false),
            Cell::new("user_list", "sort").with("by", vec!["last_visit DESC"]),
        ],
    );
    cells[1].from.insert(0, listed.id.clone());
    Ok([users, cells].concat())
}

/// The first rows, with the user and then each of `fields`.
fn sample(
    engine: &Engine,
    graph: &Graph,
    input: &str,
    user: &str,
    fields: &[String],
    control: &Control,
) -> Result<Table> {
    let columns = [user].into_iter().chain(fields.iter().map(String::as_str));
    let columns = Vec::from_iter(columns.enumerate().map(|(index, column)| format!("{column} AS c{index}")));
    let mut graph = graph.clone();
    graph.cells.push(Cell::new("#sample", "project").reading(input).with("columns", columns));
    let goal = Goal { sinks: Vec::new(), views: vec![View { wire: "#sample".into(), limit: Some(SAMPLED_ROWS) }] };
    let plan = engine.plan(&graph, &goal, Purpose::Preview, control)?;
    Ok(engine.collect(&plan, control)?.0.remove(0))
}

/// Whether a column seldom changes between one user's rows, as a country does and a page does not.
fn describes_users(sample: &Table, column: usize) -> bool {
    let mut users = HashMap::<String, (usize, HashSet<String>)>::new();
    let mut is_only_the_user = true;
    for row in (0..sample.rows()).filter(|row| sample.value(*row, 0) != Value::Null) {
        let [user, value] = [0, column].map(|column| sample.value(row, column).to_text(&sample.zone));
        is_only_the_user &= value.is_empty() || value == user;
        let (rows, values) = users.entry(user).or_default();
        *rows += 1;
        values.extend((!value.is_empty()).then_some(value));
    }
    // A user who has one row cannot show a change.
    let counts = users.values().filter(|(rows, values)| *rows > 1 && !values.is_empty());
    let counts = Vec::from_iter(counts.map(|(_, values)| values.len()));
    !is_only_the_user && 2 * counts.iter().sum::<usize>() <= 3 * counts.len()
}
