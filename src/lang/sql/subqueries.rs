//! Subqueries in expressions: each is joined to the rows, and leaves an expression over the columns that it brought.

use super::classify::{has_subquery, row_function};
use super::joins::{JoinKind, sides_read};
use super::lowering::Lowering;
use super::parser;
use super::statement::Query;
use super::wire::{
    Wire, aggregate_cell, call, compared, count_rows, is_null, is_present, kept, named, node, number, text, truth,
};
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Comparison, Form, Subquery, SubqueryUse};
use crate::lang::cells::column;

/// A subquery's rows, ready to be joined to those of the query around it.
struct Lowered {
    wire: Wire,
    columns: Vec<Ast>,
    /// If it is correlated: as it is in the outer rows, and in these.
    key: Option<[Ast; 2]>,
}

impl Lowered {
    fn tie(&self) -> Vec<Ast> {
        Vec::from_iter(self.key.iter().map(|[outer, own]| compared(outer, Comparison::Equal, own)))
    }

    fn comparisons(&self, values: &[Ast], comparison: Comparison) -> Vec<Ast> {
        values.iter().zip(&self.columns).map(|(value, own)| compared(value, comparison, own)).collect()
    }
}

impl Lowering<'_> {
    pub fn parse_subquery(&mut self, subquery: &Subquery) -> Result<Query> {
        self.cursor.seek(subquery.start);
        parser::subquery(&mut self.cursor)
    }

    /// Keeps the rows that meet some resolved conditions. Those with no subquery go first.
    pub fn filter(&mut self, wire: &mut Wire, conditions: Vec<Ast>) -> Result<()> {
        let parts = conditions.iter().flat_map(Ast::conjuncts).cloned();
        let (nested, plain): (Vec<Ast>, Vec<Ast>) = parts.partition(has_subquery);
        self.keep_where(wire, plain);
        for condition in &nested {
            let (how, test) =
                if condition.form == Form::Not { ("anti", &condition.children[0]) } else { ("semi", condition) };
            match &test.form {
                // `NOT IN` is no anti join, since one null among its rows makes it unknown.
                Form::Subquery(subquery)
                    if subquery.wanted == SubqueryUse::Exists
                        || how == "semi" && subquery.wanted != SubqueryUse::Value =>
                {
                    let (values, rows) = self.lower_subquery(wire, test, subquery)?;
                    let mut conditions = rows.tie();
                    if let SubqueryUse::Any(comparison, _) = subquery.wanted {
                        conditions.extend(rows.comparisons(&values, comparison));
                    }
                    self.add_join(wire, rows.wire, JoinKind::implied(how), conditions);
                }
                _ => {
                    let condition = self.expand(wire, condition)?;
                    self.keep_where(wire, vec![condition]);
                }
            }
        }
        Ok(())
    }

    /// Puts on the wire what a resolved expression's subqueries and lists give, and makes it read that.
    pub fn expand(&mut self, wire: &mut Wire, ast: &Ast) -> Result<Ast> {
        if !matches!(ast.form, Form::Subquery(_)) && row_function(ast).is_none() {
            return ast.map_children(|child| self.expand(wire, child));
        }
        let written = ast.to_string();
        if let Some(known) = wire.expanded.get(&written) {
            return Ok(known.clone());
        }
        let value = match &ast.form {
            Form::Subquery(subquery) => self.subquery_value(wire, ast, subquery)?,
            _ if std::mem::replace(&mut wire.is_unnested, true) => {
                let error = Error::usage("a SELECT can unnest only one list or series");
                return Err(error.with_help("put each in FROM, after a comma").at(self.text, ast.span.clone()));
            }
            _ => column(&self.unnest(wire, ast)?),
        };
        wire.expanded.insert(written, value.clone());
        Ok(value)
    }

    /// Makes each subquery of a join's condition a column of the side that it reads.
    pub fn expand_in_sides(&mut self, left: &mut Wire, right: &mut Wire, ast: &Ast) -> Result<Ast> {
        let Form::Subquery(subquery) = &ast.form else {
            return ast.map_children(|child| self.expand_in_sides(left, right, child));
        };
        let wire = match sides_read(ast, right) {
            [true, true] => {
                let error = Error::usage("only in an inner join may a subquery in ON name both sides");
                return Err(error.with_help("join its table too, in a WITH").at(self.text, ast.span.clone()));
            }
            [_, true] => right,
            [_, false] => left,
        };
        let mut expanded = wire.clone();
        let value = self.expand(&mut expanded, ast)?;
        let name = wire.names.fresh(&format!("#subquery {}", subquery.start));
        let mut columns = kept(&wire.names);
        columns.pop();
        columns.push(named(&value, &name));
        wire.id = expanded.id;
        self.then(&mut wire.id, "project", "columns", columns);
        Ok(column(&name))
    }

    /// The values that it is compared with, and its rows.
    fn lower_subquery(&mut self, wire: &mut Wire, ast: &Ast, subquery: &Subquery) -> Result<(Vec<Ast>, Lowered)> {
        let mut values = ast.children.iter().map(|child| self.expand(wire, child)).collect::<Result<Vec<_>>>()?;
        let outer_values = values.split_off(if let SubqueryUse::Any(_, count) = subquery.wanted { count } else { 0 });
        let tests_existence = subquery.wanted == SubqueryUse::Exists;
        let mut query = self.parse_subquery(subquery)?;
        if tests_existence && outer_values.is_empty() {
            query.limit.get_or_insert("1".into());
        }
        let (relation, key) = self.correlated(&query, subquery.start, wire, &outer_values, tests_existence)?;
        let mut columns =
            Vec::from_iter(relation.schema.listed().map(|field| (column(&field.column), "#value".into())));
        let wanted = values.len().max(1);
        if tests_existence {
            columns = vec![(truth(true), "#value".into())];
        } else if columns.len() != wanted {
            let error =
                Error::usage(format!("this subquery gives {} columns, where {wanted} can be used", columns.len()));
            return Err(error.with_help("select only what is needed").at(self.text, ast.span.clone()));
        }
        columns.extend(key.iter().map(|[_, own]| (own.clone(), "#key".into())));
        let own = self.named_apart(relation.wire, &columns, wire);
        let mut columns = Vec::from_iter(own.names.list.iter().map(|name| column(name)));
        let key = key.and_then(|[outer, _]| Some([outer, columns.pop()?]));
        Ok((values, Lowered { wire: own, columns, key }))
    }

    fn subquery_value(&mut self, wire: &mut Wire, ast: &Ast, subquery: &Subquery) -> Result<Ast> {
        let (values, rows) = self.lower_subquery(wire, ast, subquery)?;
        let first = &rows.columns[0];
        let is_some =
            |count: &Ast| compared(&call("coalesce", vec![count.clone(), number(0)]), Comparison::Greater, &number(0));
        let comparison = match subquery.wanted {
            SubqueryUse::Exists => return Ok(is_some(&self.summaries(wire, &rows, [count_rows()])[0])),
            SubqueryUse::Value => {
                let [count, value] =
                    self.summaries(wire, &rows, [count_rows(), call("any_value", vec![first.clone()])]);
                let message = format!(
                    "a subquery gave several rows where one is needed: {:.80}. Use an aggregate, LIMIT 1, or IN",
                    subquery.text
                );
                // The branch is evaluated only for the rows that take it, and its type stays that of the value.
                let failure = is_null(&call("error", vec![text(&message)]));
                let is_single =
                    call("if", vec![compared(&count, Comparison::Greater, &number(1)), failure, truth(true)]);
                return Ok(node(Form::Case { subject: false }, vec![is_single, value, node(Form::Null, Vec::new())]));
            }
            SubqueryUse::Any(comparison, _) => comparison,
        };
        let comparisons = rows.comparisons(&values, comparison);
        let is_found = self.has_match(wire, &rows, comparisons.clone());
        let is_unknown = if let [value] = &values[..] {
            let [all, known] = self.summaries(wire, &rows, [count_rows(), call("count", vec![first.clone()])]);
            node(
                Form::And,
                vec![is_some(&all), node(Form::Or, vec![is_null(value), compared(&known, Comparison::Less, &all)])],
            )
        } else {
            // Only pairs with a null on one side or the other need be tried.
            let is_unknown = is_null(&node(Form::And, comparisons));
            let with_null = [&values, &rows.columns].map(|side| node(Form::Or, side.iter().map(is_null).collect()));
            node(
                Form::Or,
                with_null.map(|has_null| self.has_match(wire, &rows, vec![has_null, is_unknown.clone()])).into(),
            )
        };
        let null = node(Form::Null, Vec::new());
        Ok(node(Form::Case { subject: false }, vec![is_found, truth(true), is_unknown, null, truth(false)]))
    }

    /// Gives each row some aggregates of the subquery's rows for it. They are null if it is correlated and has none.
    fn summaries<const N: usize>(&mut self, wire: &mut Wire, rows: &Lowered, measures: [Ast; N]) -> [Ast; N] {
        let mut taken = wire.names.clone();
        let names = measures.each_ref().map(|_| taken.fresh("#summary"));
        let own_key = rows.key.as_ref().map(|_| taken.fresh("#summary key"));
        let by = rows.key.iter().zip(&own_key).map(|([_, key], name)| named(key, name)).collect();
        let compute = measures.iter().zip(&names).map(|(measure, name)| named(measure, name)).collect();
        let mut summary = Wire::new(rows.wire.id.clone(), names.iter().chain(&own_key).map(String::as_str).collect());
        self.extend(&mut summary, aggregate_cell(by, compute));
        let tie =
            rows.key.iter().zip(&own_key).map(|([outer, _], own)| compared(outer, Comparison::Equal, &column(own)));
        self.add_join(
            wire,
            summary,
            JoinKind::implied(if own_key.is_some() { "left" } else { "cross" }),
            tie.collect(),
        );
        names.map(|name| column(&name))
    }

    /// Tells each row whether one of the subquery's rows for it meets the conditions.
    fn has_match(&mut self, wire: &mut Wire, rows: &Lowered, conditions: Vec<Ast>) -> Ast {
        let own_names = wire.names.clone();
        let mut marked = rows.wire.clone();
        let mark = self.add_column(&mut marked, &own_names.clone().fresh("#found"), &truth(true));
        self.add_join(
            wire,
            marked,
            JoinKind { matches: "any", ..JoinKind::implied("left") },
            [rows.tie(), conditions].concat(),
        );
        // The subquery's columns are left behind, so that it can be joined again.
        wire.names = own_names;
        wire.names.fresh(&mark);
        is_present(&column(&mark))
    }
}
