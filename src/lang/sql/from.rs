//! `FROM`: its tables, and what the names mean once they are joined.

use super::correlation::{Correlation, is_outer_column};
use super::grouping::has_aggregate;
use super::joins::{JoinKind, is_inequality, sides_read};
use super::lower::{Lowering, Relation};
use super::names::Rows;
use super::outputs::{Output, Outputs};
use super::statement::{Join, Select, Source, Table};
use super::subqueries::has_subquery;
use super::windows::has_window;
use super::wire::{Wire, call, compared, number};
use crate::data::{Error, Field, Result, Schema, Type};
use crate::expr::escape_parameters;
use crate::expr::syntax::{Ast, Comparison, Form, Term};
use crate::graph::Cell;
use crate::lang::cells::column;

pub fn field(name: &str, column: &str) -> Field {
    Field::new(name, column.into(), Type::Text)
}

impl Lowering<'_> {
    pub fn joined_tables(&mut self, select: &Select, correlation: Option<&Correlation>) -> Result<Rows> {
        let Some(first) = &select.from else { return Ok(self.one_row()) };
        let keeps_first = select.joins.iter().all(|join| !matches!(join.how, "right" | "full"));
        let mut rows = match (&first.source, correlation) {
            (Source::Function(call), Some(correlation)) if keeps_first => {
                self.function_of_outer_values(call, first, correlation)?
            }
            _ => {
                let relation = self.relation(first)?;
                self.rows_of(&first.alias, relation)
            }
        };
        for (index, join) in select.joins.iter().enumerate() {
            let may_be_nulled = select.joins[index..].iter().any(|later| matches!(later.how, "right" | "full"));
            let filter = select.filter.as_ref().filter(|_| join.how == "cross" && !may_be_nulled);
            let may_correlate = correlation.is_some() && join.how == "inner" && !join.is_asof && !may_be_nulled;
            rows = self
                .join(rows, join, filter, may_correlate)
                .map_err(|error| error.at(self.text, join.table.span.clone()))?;
        }
        Ok(rows)
    }

    pub fn rows_of(&self, alias: &str, Relation { wire, schema }: Relation) -> Rows {
        let tables = vec![(alias.into(), schema)];
        Rows {
            wire,
            tables,
            merged: Outputs::default(),
            outer: self.outer.clone(),
            may_correlate: false,
            correlated_conditions: Vec::new(),
        }
    }

    /// What a `SELECT` with no `FROM` reads.
    pub fn one_row(&mut self) -> Rows {
        let cell = Cell::new("values", "values").with("columns", "#one");
        let wire = self.cells.add(cell.with_terms("rows", vec![Term::row(vec![number(1)])]));
        self.rows_of("", Relation { wire, schema: Schema::closed(vec![field("#one", "#one").unlisted()]) })
    }

    pub fn relation(&mut self, table: &Table) -> Result<Relation> {
        let relation = match &table.source {
            Source::Query(query) | Source::Lateral(query) => self.query(query, false, None),
            Source::Named(name) => self.named_table(name),
            Source::Values(rows) => self.values(rows),
            Source::Function(call) => self.function_table(call, table),
        };
        relation
            .and_then(|relation| with_column_names(relation, table))
            .map_err(|error| error.at(self.text, table.span.clone()))
    }

    fn named_table(&self, name: &str) -> Result<Relation> {
        let found = self.tables.iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name));
        found.map(|(_, relation)| relation.clone()).ok_or_else(|| {
            let mut known: Vec<&str> = self.tables.iter().map(|(own, _)| own.as_str()).collect();
            known.dedup();
            Error::usage(format!("there is no table `{name}`")).suggesting(name, known)
        })
    }

    fn values(&mut self, rows: &[Vec<Ast>]) -> Result<Relation> {
        let names = Vec::from_iter((0..rows[0].len()).map(|index| format!("col{index}")));
        if let Some(row) = rows.iter().find(|row| row.len() != names.len()) {
            let message = format!("this row has {} values, but the first has {}", row.len(), names.len());
            return Err(Error::usage(message).at(self.text, row[0].span.start..row[row.len() - 1].span.end));
        }
        if let Some(value) = rows.iter().flatten().find(|value| has_subquery(value)) {
            let error = Error::usage("VALUES takes only constants").with_help("use SELECT … UNION ALL SELECT …");
            return Err(error.at(self.text, value.span.clone()));
        }
        let schema = Schema::closed(names.iter().map(|name| field(name, name)).collect());
        let rows = Vec::from_iter(rows.iter().cloned().map(Term::row));
        Ok(Relation {
            wire: self.cells.add(Cell::new("values", "values").with("columns", names).with_terms("rows", rows)),
            schema,
        })
    }

    /// `filter` is a `WHERE` clause whose comparisons spare a cross join from pairing every row. With `may_correlate`,
    /// the `ON` may name values of the query around this one.
    fn join(&mut self, left: Rows, join: &Join, filter: Option<&Ast>, may_correlate: bool) -> Result<Rows> {
        let alias = &join.table.alias;
        if !alias.is_empty() && left.table(alias).is_some() {
            return Err(Error::usage(format!("two tables are called `{alias}`")).with_help("name one with AS"));
        }
        if let Source::Function(call) = &join.table.source
            && call
                .contains(&|part| matches!(&part.form, Form::Path(steps) if left.knows(steps) || !is_constant(steps)))
        {
            return self.join_function(left, call, join);
        }
        let mut wire = left.to_wire();
        let (relation, mut conditions, mut right_wire) = self.right_side(&left, &wire, join)?;
        let right = self.rows_of(alias, relation);
        let mut both = Rows { tables: [&left.tables[..], &right.tables].concat(), ..left.clone() };
        conditions.extend(filter.iter().flat_map(|filter| self.comparisons_between(&both, filter, &right_wire)));
        let mut afterwards = Vec::new();
        let named = Rows { may_correlate: may_correlate || both.may_correlate, ..both.clone() };
        for written in join.on.iter().flat_map(Ast::conjuncts) {
            let condition = self.prepare(written, &both, &[])?;
            let condition = self.row_wise(self.resolver(&named).resolve(&condition)?, "ON", written.span.clone())?;
            if may_correlate && condition.contains(&is_outer_column) {
                both.correlated_conditions.push(condition);
            } else if has_subquery(&condition) && join.how == "inner" && !join.is_asof {
                afterwards.push(condition);
            } else {
                conditions.push(self.expand_in_sides(&mut wire, &mut right_wire, &condition)?);
            }
        }
        conditions.extend(self.using([&left, &right], join, &mut both.merged)?);
        let compares_sides = |test: &&Ast| is_inequality(test) && sides_read(test, &right_wire) == [true, true];
        if join.is_asof && conditions.iter().filter(compares_sides).count() != 1 {
            let error = Error::usage("an ASOF join needs exactly one inequality between its sides");
            return Err(error.with_help("write as in ON a.user = b.user AND a.time >= b.time"));
        }
        // The warnings are about keys, which a lateral join or a comma may not have.
        let is_equality = |test: &Ast| test.form == Form::Compare(Comparison::Equal);
        let is_lateral = matches!(join.table.source, Source::Lateral(_));
        let warns = !is_lateral && (join.how != "cross" || conditions.iter().any(is_equality));
        let kind = JoinKind { how: join.how, matches: if join.is_asof { "nearest" } else { "all" }, warns };
        self.add_join(&mut wire, right_wire, kind, conditions);
        self.filter(&mut wire, afterwards)?;
        both.wire = wire.id;
        if matches!(join.how, "semi" | "anti") {
            both.tables.pop();
        }
        Ok(both)
    }

    /// The table under names that the left lacks, and for a lateral one the condition that ties it to the left.
    fn right_side(&mut self, left: &Rows, wire: &Wire, join: &Join) -> Result<(Relation, Vec<Ast>, Wire)> {
        let table = &join.table;
        let (mut relation, key) = match &table.source {
            Source::Lateral(_) if matches!(join.how, "right" | "full") => {
                return Err(Error::usage("LATERAL cannot follow a right or a full join").with_help("use LEFT JOIN"));
            }
            Source::Lateral(query) => {
                let names = self.outer_names(query, table.span.start, left)?;
                let values = names.iter().map(|name| self.resolver(left).resolve(name)).collect::<Result<Vec<_>>>()?;
                let (relation, key) = self.correlated(query, table.span.start, wire, &values, false)?;
                (with_column_names(relation, table)?, key)
            }
            _ => (self.relation(table)?, None),
        };
        let wish = |field: &Field| match wire.names.contains(&field.column) {
            true => format!("{}_{}", table.alias, field.name),
            false => field.column.to_string(),
        };
        let mut columns =
            Vec::from_iter(relation.schema.fields.iter().map(|field| (column(&field.column), wish(field))));
        columns.extend(key.iter().map(|[_, own]| (own.clone(), "#key".into())));
        let right = self.named_apart(relation.wire.clone(), &columns, wire);
        relation
            .schema
            .fields
            .iter_mut()
            .zip(&right.names.list)
            .for_each(|(field, name)| field.column = name.as_str().into());
        let tie =
            key.zip(right.names.list.last()).map(|([key, _], own)| compared(&key, Comparison::Equal, &column(own)));
        Ok((relation, Vec::from_iter(tie), right))
    }

    fn comparisons_between(&self, both: &Rows, filter: &Ast, right: &Wire) -> Vec<Ast> {
        // It may name a table that is yet to be joined, for which no open source or outer query must be asked.
        let mut known = Rows { outer: None, ..both.clone() };
        known.tables.iter_mut().for_each(|(_, schema)| schema.open.clear());
        let comparisons =
            filter.conjuncts().into_iter().filter(|part| matches!(part.form, Form::Compare(_) | Form::Between));
        let plain = comparisons.filter(|part| !has_subquery(part) && !has_aggregate(part) && !has_window(part));
        let resolved = plain.filter_map(|part| self.resolver(&known).resolve(part).ok());
        resolved.filter(|part| sides_read(part, right) == [true, true]).collect()
    }

    /// The conditions of `USING` or `NATURAL`. In an ASOF join, the last is the inequality.
    fn using(&self, sides: [&Rows; 2], join: &Join, merged: &mut Outputs) -> Result<Vec<Ast>> {
        let mut names = join.using.clone();
        if join.is_natural {
            let [left, right] =
                sides.map(|rows| Vec::from_iter(rows.tables.iter().flat_map(|(_, schema)| schema.every_listed())));
            let left = Schema::closed(left);
            let shared = right.into_iter().filter(|field| !left.fields.positions_like(&field.name).is_empty());
            names = shared.map(|field| field.name).collect();
            if names.is_empty() {
                return Err(Error::usage("the two sides have no column in common").with_help("use CROSS JOIN, or ON"));
            }
        }
        let mut conditions = Vec::new();
        for (index, name) in names.iter().enumerate() {
            let side =
                |rows| self.resolver(rows).resolve(&Ast::field(&escape_parameters(name), join.table.span.clone()));
            let pair = [side(sides[0])?, side(sides[1])?];
            let value = match join.how {
                "full" => call("coalesce", pair.to_vec()),
                how => pair[usize::from(how == "right")].clone(),
            };
            merged.push(Output { name: name.clone(), value, listed: true });
            let is_nearest = join.is_asof && index + 1 == names.len();
            conditions.push(compared(
                &pair[0],
                if is_nearest { Comparison::GreaterOrEqual } else { Comparison::Equal },
                &pair[1],
            ));
        }
        Ok(conditions)
    }
}

fn is_constant(steps: &[String]) -> bool {
    ["today", "current_date", "current_timestamp"].contains(&&*steps.join(".").to_lowercase())
}

fn with_column_names(mut relation: Relation, table: &Table) -> Result<Relation> {
    if table.columns.len() > relation.schema.listed().count() {
        return Err(Error::usage("this has fewer columns than are named for it"));
    }
    relation.schema.fields.retain(|field| field.listed || !table.columns.contains(&field.name));
    let listed = relation.schema.fields.iter_mut().filter(|field| field.listed);
    listed.zip(&table.columns).for_each(|(field, name)| field.name = name.clone());
    Ok(relation)
}
