//! `GROUP BY`: moves keys and aggregates into an `aggregate` cell for each grouping set, and leaves the rest to read
//! their columns.

use std::collections::{BTreeSet, HashMap};

use super::classify::{has_row_function, is_grouping, row_function};
use super::clauses::Clauses;
use super::domain::is_outer_column;
use super::lowering::Lowering;
use super::wire::{Wire, aggregate_cell, count_rows, named, node, number, truth};
use crate::data::{Error, Result};
use crate::expr::syntax::{Ast, Form, Term};
use crate::expr::{Function, is_aggregate};
use crate::lang::cells::{Names, column};

fn names_only_outer_columns(ast: &Ast) -> bool {
    ast.contains(&is_outer_column)
        && !ast.contains(&|node| matches!(node.form, Form::Path(_)) && !is_outer_column(node))
}

/// The columns of the `aggregate` cells: the keys, then the measures.
struct Columns<'a> {
    text: &'a str,
    values: Vec<(Ast, String)>,
    /// By each value's text.
    positions: HashMap<String, usize>,
    /// The items' names by their text, which the columns take where they can, so that the cell reads well.
    wishes: HashMap<String, String>,
    names: Names,
    /// The positions of each grouping set's keys.
    sets: Vec<BTreeSet<usize>>,
    /// The column that numbers those sets.
    set_number: String,
}

impl Columns<'_> {
    fn add(&mut self, value: &Ast) -> usize {
        *self.positions.entry(value.to_string()).or_insert_with_key(|text| {
            self.values.push((value.clone(), self.names.fresh(self.wishes.get(text).unwrap_or(text))));
            self.values.len() - 1
        })
    }

    fn extract(&mut self, ast: &Ast) -> Result<Ast> {
        let known = self.positions.get(&ast.to_string()).copied();
        if let Some(position) = known.or_else(|| is_aggregate(ast).then(|| self.add(ast))) {
            return Ok(column(&self.values[position].1).spanning(ast.span.clone()));
        }
        let error = match &ast.form {
            Form::Path(steps) => {
                Error::usage(format!("`{}` is neither in GROUP BY nor inside an aggregate", steps.join(".")))
                    .with_help(format!("group by it, or pick one of its values, as in first({ast})"))
            }
            Form::Over(_) => return self.extract_around_call(ast),
            _ if is_grouping(ast) => return self.grouping(ast),
            Form::Call { name, .. }
                if row_function(ast).is_none()
                    && let Err(unknown) = Function::named(name) =>
            {
                unknown
            }
            _ => return ast.map_children(|child| self.extract_part(child)),
        };
        Err(error.at(self.text, ast.span.clone()))
    }

    /// The 1 of `count(*) + 1` is not the key of `SELECT 1 … GROUP BY ROLLUP (1)`, which is null in the total.
    fn extract_part(&mut self, ast: &Ast) -> Result<Ast> {
        let is_literal = matches!(ast.form, Form::Number(_) | Form::Text(_) | Form::Bool(_) | Form::Parameter(_));
        if is_literal { Ok(ast.clone()) } else { self.extract(ast) }
    }

    /// For a window function, whose own call is left as it is.
    fn extract_around_call(&mut self, ast: &Ast) -> Result<Ast> {
        let call = ast.children.first().filter(|_| matches!(ast.form, Form::Over(_) | Form::Filter | Form::Ordered(_)));
        ast.map_children(|child| match call {
            Some(call) if std::ptr::eq(call, child) => self.extract_around_call(call),
            _ => self.extract_part(child),
        })
    }

    /// `grouping(a, b)` has a bit for each key that the row's set leaves out.
    fn grouping(&self, ast: &Ast) -> Result<Ast> {
        let position = |key: &Ast| {
            self.positions.get(&key.to_string()).filter(|key| self.sets.iter().any(|set| set.contains(key)))
        };
        let keys =
            ast.children.iter().map(position).collect::<Option<Vec<_>>>().filter(|keys| (1..63).contains(&keys.len()));
        let keys =
            keys.ok_or_else(|| Error::usage("`grouping` takes keys of GROUP BY").at(self.text, ast.span.clone()))?;
        let bits = |set: &BTreeSet<usize>| {
            number(keys.iter().fold(0u64, |bits, key| bits << 1 | u64::from(!set.contains(key))))
        };
        let arms = self.sets.iter().enumerate().skip(1).flat_map(|(index, set)| [number(index), bits(set)]);
        let parts = Vec::from_iter([column(&self.set_number)].into_iter().chain(arms).chain([bits(&self.sets[0])]));
        Ok(if self.sets.len() == 1 { bits(&self.sets[0]) } else { node(Form::Case { subject: true }, parts) })
    }
}

impl Lowering<'_> {
    /// In a correlated subquery, the `outer_columns` of its `domain` are keys too.
    pub fn group(
        &mut self,
        wire: &mut Wire,
        clauses: &mut Clauses,
        outer_columns: Vec<Ast>,
        domain: Option<&Wire>,
    ) -> Result<()> {
        if domain.is_some() && clauses.sets.len() > 1 {
            return Err(
                Error::usage("a correlated subquery cannot have grouping sets").with_help("join it in FROM instead")
            );
        }
        clauses.items.retain(|item| item.listed);
        let mut columns = self.columns(clauses, &outer_columns);
        let key_count = columns.values.len();
        for value in clauses.each() {
            *value = columns.extract(value)?;
        }
        if let Some((value, _)) = columns.values[key_count..].iter().find(|(value, _)| has_row_function(value)) {
            let error = Error::usage("a list of rows cannot be used in an aggregate");
            return Err(error.with_help("put it in FROM, after a comma").at(self.text, value.span.clone()));
        }
        // SQL would aggregate the outer query's rows, which is seldom what was meant.
        if let Some((value, _)) = columns.values[key_count..].iter().find(|(value, _)| names_only_outer_columns(value))
        {
            let error = Error::usage("this aggregate names only columns of the outer query");
            return Err(error.with_help("move it out of the subquery").at(self.text, value.span.clone()));
        }
        if columns.values.len() == key_count && columns.sets.iter().any(BTreeSet::is_empty) {
            columns.add(&count_rows());
        }
        for (value, _) in &mut columns.values {
            *value = self.expand(wire, value)?;
        }
        if let Some(domain) = domain.filter(|_| clauses.sets[0].is_empty()) {
            self.add_empty_groups(wire, domain, &mut columns.values[key_count..]);
        }
        let written = Vec::from_iter(columns.values.iter().map(|(value, name)| named(value, name)));
        let mut sets = Vec::new();
        for (index, set) in columns.sets.iter().enumerate() {
            let by = set.iter().map(|key| written[*key].clone()).collect();
            let mut id = self.cells.add(aggregate_cell(by, written[key_count..].to_vec()).reading(&wire.id));
            if columns.sets.len() > 1 {
                self.then(
                    &mut id,
                    "project",
                    "columns",
                    vec![Term::star(), named(&number(index), &columns.set_number)],
                );
            }
            sets.push(id);
        }
        *wire = Wire::new(self.concat(sets), columns.names);
        Ok(())
    }

    fn columns<'t>(&self, clauses: &Clauses, outer_columns: &[Ast]) -> Columns<'t>
    where
        Self: 't,
    {
        let items = clauses.items.iter().rev().map(|item| (item.value.to_string(), item.name.clone()));
        let own_name = |column: &Ast| (column.to_string(), column.to_string().trim_matches('`').into());
        let mut columns = Columns {
            text: self.text,
            values: Vec::new(),
            positions: HashMap::new(),
            wishes: items.chain(outer_columns.iter().map(own_name)).collect(),
            names: Names::default(),
            sets: Vec::new(),
            set_number: String::new(),
        };
        for set in &clauses.sets {
            let keys = outer_columns.iter().chain(set).map(|key| columns.add(key)).collect();
            columns.sets.push(keys);
        }
        if columns.sets.len() > 1 {
            columns.set_number = columns.names.fresh("#set");
        }
        columns
    }

    /// With no `GROUP BY`, a subquery gives a row even if it has none to aggregate: its count is then 0, not null.
    /// So each row of the domain is added, for the aggregates to pass over.
    fn add_empty_groups(&mut self, wire: &mut Wire, domain: &Wire, measures: &mut [(Ast, String)]) {
        let is_real = column(&self.add_column(wire, "#real", &truth(true)));
        wire.id = self.concat(vec![wire.id.clone(), domain.id.clone()]);
        for (measure, _) in measures {
            let parts = match (&measure.form, &measure.children[..]) {
                (Form::Filter, [call, condition]) => {
                    [call.clone(), node(Form::And, vec![is_real.clone(), condition.clone()])]
                }
                _ => [measure.clone(), is_real.clone()],
            };
            *measure = node(Form::Filter, parts.into());
        }
    }
}
