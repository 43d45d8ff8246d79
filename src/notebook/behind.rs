//! What is behind any number on a board: its users if it counts users, and otherwise its records, as ordinary cells.

use super::chain::chain;
use super::drill_down::users_behind;
use crate::chart::Target;
use crate::data::{Clock, Periods, Schema, Table, Value};
use crate::expr::syntax::{Arithmetic, Ast, Form, Term, parse};
use crate::expr::{all_of, equals, quote_field, quote_text};
use crate::graph::{Cell, Graph};
use crate::lang;
use crate::logs::POSITION;
use crate::ops::{AGGREGATE, CHART, FILTER, PROJECT, SEGMENT, SORT, TAKE, TOP};

/// One number of a result.
#[derive(Clone, Copy)]
pub struct ClickedNumber<'a> {
    pub wire: &'a str,
    pub table: &'a Table,
    pub target: &'a Target,
    /// What the records of its row meet, if the row is of one value.
    pub condition: Option<&'a str>,
}

pub struct Behind {
    /// The nearest cell whose input still knows its lines.
    pub reader: Cell,
    /// The last of them is the list.
    pub cells: Vec<Cell>,
    pub lists_users: bool,
}

/// `fields` gives those on a wire. `None` if the records cannot be told.
pub fn behind<'a>(graph: &Graph, number: ClickedNumber, fields: impl Fn(&str) -> Option<&'a Schema>) -> Option<Behind> {
    let ClickedNumber { table, target, .. } = number;
    let shown = graph.source_of(number.wire)?;
    let only_adds = |cell: &Cell| {
        let columns = cell.settings.get("columns").and_then(toml::Value::as_array);
        cell.is(&PROJECT) && columns.and_then(|columns| columns.first()?.as_str()) == Some("*")
    };
    let keeps_columns =
        |cell: &&Cell| only_adds(cell) || [&CHART, &FILTER, &SORT, &TAKE].iter().any(|operator| cell.is(operator));
    let path = match &target.rows_where {
        Some(condition) => Vec::from_iter(graph.upstream(widest_reader(graph, shown, condition)?)),
        None => Vec::from_iter(graph.upstream(shown).skip_while(keeps_columns)),
    };
    let reads = |cell: &Cell, name: &str| {
        let fields = cell.from.first().and_then(|wire| fields(wire));
        fields.is_some_and(|fields| fields.has_role(name))
    };
    let summary = *path.first()?;
    let reader = path.iter().copied().find(|cell| reads(cell, POSITION)).unwrap_or(summary);
    let found = |cells, lists_users| Some(Behind { reader: reader.clone(), cells, lists_users });

    let lacks_users = table.position("users").is_some_and(|column| table.value(target.row, column) == Value::Null);
    let has_users = reads(summary, "user") && !lacks_users;
    if let Some(cells) = users_behind(graph, summary, table, target).filter(|_| has_users) {
        return found(cells, true);
    }
    let (summary, conditions) =
        match target.rows_where.clone().map(|it| vec![it]).or_else(|| conditions_of(summary, number)) {
            Some(conditions) => (summary, conditions),
            None => (reader, vec![number.condition.filter(|_| reader.id != summary.id)?.to_owned()]),
        };
    let counts_users = measure_of(summary, &target.column).is_some_and(|measure| is_count_of_users(&measure));
    let lists_users = reads(summary, "user") && (counts_users || !reads(summary, POSITION));
    let all = all_of(conditions.into_iter().chain(lists_users.then(|| "user IS NOT NULL".into())));
    let mut cells = Vec::from_iter(all.map(|all| Cell::new("selected", "filter").with("where", all)));
    cells.push(match lists_users {
        true => Cell::new("users", "aggregate").with("by", vec!["user"]),
        false => {
            let position = reads(summary, POSITION).then(|| quote_field(POSITION));
            Cell::new("records", "project").with("columns", Vec::from_iter(["*".into()].into_iter().chain(position)))
        }
    });
    found(chain(graph, summary.from.first()?, cells), lists_users)
}

/// What the rows that `summary` counts in the number all meet.
fn conditions_of(summary: &Cell, number: ClickedNumber) -> Option<Vec<String>> {
    let ClickedNumber { table, target, condition, .. } = number;
    let summary = lang::plain_or_aggregate(summary)?;
    let text = |key: &str| summary.settings.get(key).and_then(toml::Value::as_str);
    if summary.is(&AGGREGATE) {
        let in_row = |key: Term| {
            let value = table.value(target.row, table.position(&key.name)?);
            Some(equals(&format!("({})", key.ast), &value, &table.zone))
        };
        let counted = measure_of(&summary, &target.column).and_then(|measure| counted_if(&measure));
        let others = text("where").map(String::from).into_iter().chain(counted);
        return summary.terms("by").into_iter().map(in_row).chain(others.map(Some)).collect();
    }
    let is_plain = ["since", "until", "span", "series", "time"].iter().all(|key| !summary.settings.contains_key(*key));
    if !is_plain || !(summary.is(&TOP) || summary.is(&SEGMENT)) {
        return None;
    }
    let mut conditions = Vec::from_iter(text("where").map(String::from));
    conditions
        .extend(text("event").filter(|event| *event != "*").map(|event| format!("event = {}", quote_text(event))));
    if summary.is(&TOP) || text("by").is_some() {
        conditions.push(condition?.into());
    }
    if summary.is(&SEGMENT) && text("step") != Some("all") {
        let start = match table.value(target.row, table.position("period")?) {
            Value::Date(date) => Clock::new(&table.zone).start_of(date),
            Value::Time(time) => time,
            _ => return None,
        };
        let step = text("step").or(SEGMENT.setting("step")?.default)?.parse().ok()?;
        let mut calendar = Periods { step, zone: table.zone.clone() }.calendar();
        let next = calendar.period(start) + 1;
        let [start, end] = [start, calendar.start(next)].map(|time| Value::Time(time).to_text(&table.zone));
        conditions.push(format!("time >= '{start}' AND time < '{end}'"));
    }
    Some(conditions)
}

/// The cell before which a chart's rows still have the most fields, while `condition` means the same there.
fn widest_reader<'g>(graph: &'g Graph, chart: &'g Cell, condition: &str) -> Option<&'g Cell> {
    let condition = parse(condition).ok()?;
    let is_unchanged = |term: &Term| match &term.ast.form {
        Form::Path(steps) => steps[..] == [&*term.name],
        _ => false,
    };
    let only_chooses = |cell: &&Cell| {
        let is_used = |term: &Term| condition.contains(&|part| part.form == Form::Path(vec![term.name.clone()]));
        cell.is(&PROJECT) && cell.terms("columns").iter().all(|term| is_unchanged(term) || !is_used(term))
    };
    chart.is(&CHART).then(|| graph.upstream(chart).skip(1).take_while(only_chooses).last().unwrap_or(chart))
}

fn measure_of(cell: &Cell, column: &str) -> Option<Ast> {
    cell.terms("compute").into_iter().find(|term| term.name == column).map(|term| term.ast)
}

/// The condition of a measure that only looks at some rows.
fn counted_if(measure: &Ast) -> Option<String> {
    match (&measure.form, measure.children.as_slice()) {
        (Form::Call { name, .. }, [condition]) if name == "count_if" => Some(condition.to_string()),
        (Form::Filter, [_, condition]) => Some(condition.to_string()),
        // A rate is about the rows above its line, as in `100 * count_if(…) / count(*)`.
        (Form::Chain(operators), [.., above, _])
            if matches!(operators[..], [Arithmetic::Divide] | [Arithmetic::Multiply, Arithmetic::Divide]) =>
        {
            counted_if(above)
        }
        _ => None,
    }
}

fn is_count_of_users(measure: &Ast) -> bool {
    match (&measure.form, measure.children.as_slice()) {
        (Form::Call { distinct: true, .. }, [counted]) => counted.form == Form::Path(vec!["user".into()]),
        (Form::Filter, [call, _]) => is_count_of_users(call),
        _ => false,
    }
}
