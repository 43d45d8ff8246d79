//! One `JOIN` of a `FROM`: its right side, its conditions, and what the names mean afterwards.

use super::classify::{has_aggregate, has_row_function, has_subquery, has_window, is_inequality};
use super::domain::is_outer_column;
use super::joins::{JoinKind, sides_read};
use super::lowering::{Lowering, Relation};
use super::names::Rows;
use super::outputs::{Output, Outputs};
use super::statement::{Join, Source};
use super::wire::{Wire, call, compared};
use crate::data::{Error, Field, Result, Schema};
use crate::expr::escape_parameters;
use crate::expr::syntax::{Ast, Comparison, Form};
use crate::lang::cells::column;

/// What surrounds a join in its `SELECT`.
pub struct JoinPlace<'a> {
    pub later: &'a [Join],
    /// The `WHERE` clause.
    pub filter: Option<&'a Ast>,
    pub is_in_subquery: bool,
}

impl Lowering<'_> {
    pub fn join(&mut self, left: Rows, join: &Join, place: JoinPlace) -> Result<Rows> {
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
        let may_be_nulled = place.later.iter().chain([join]).any(Join::keeps_right);
        let is_inner = matches!(join.how, "inner" | "cross") && !join.is_asof;
        let may_correlate = place.is_in_subquery && is_inner && !may_be_nulled;
        let named = Rows { may_correlate: may_correlate || both.may_correlate, ..both.clone() };
        let mut afterwards = Vec::new();
        for written in join.on.iter().flat_map(Ast::conjuncts) {
            let condition = self.prepare(written, &both, &[])?;
            let condition = self.row_wise(self.resolver(&named).resolve(&condition)?, "ON", written.span.clone())?;
            if may_correlate && condition.contains(&is_outer_column) {
                both.correlated_conditions.push(condition);
            } else if has_subquery(&condition) && is_inner {
                afterwards.push(condition);
            } else {
                conditions.push(self.expand_in_sides(&mut wire, &mut right_wire, &condition)?);
            }
        }
        conditions.extend(self.using([&left, &right], join, &mut both.merged)?);
        if !may_be_nulled && (join.how == "cross" || conditions.iter().any(|test| pairs_many(test, &right_wire))) {
            // The pairs may be many more than the rows, so what WHERE would drop is dropped first.
            for test in self.early_conditions(&both, &place) {
                match sides_read(&test, &right_wire) {
                    [true, false] => self.keep_where(&mut wire, vec![test]),
                    [false, true] if is_inner => self.keep_where(&mut right_wire, vec![test]),
                    [true, true] if is_inner && matches!(test.form, Form::Compare(_) | Form::Between) => {
                        conditions.push(test)
                    }
                    _ => {}
                }
            }
        }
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
            Source::Lateral(_) if join.keeps_right() => {
                return Err(Error::usage("LATERAL cannot follow a right or a full join").with_help("use LEFT JOIN"));
            }
            Source::Lateral(query) => {
                let names = self.outer_names(query, table.span.start, left)?;
                let values = names.iter().map(|name| self.resolver(left).resolve(name)).collect::<Result<Vec<_>>>()?;
                let (relation, key) = self.correlated(query, table.span.start, wire, &values, false)?;
                (relation.with_column_names(table)?, key)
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

    /// The parts of `WHERE` that can be tested on these tables alone, resolved.
    fn early_conditions(&self, both: &Rows, place: &JoinPlace) -> Vec<Ast> {
        // A part may name a table that is yet to be joined, for which no open source or outer query must be asked.
        let mut known = Rows { outer: None, ..both.clone() };
        known.tables.iter_mut().for_each(|(_, schema)| schema.open.clear());
        let is_later = |name: &str| place.later.iter().any(|join| join.table.alias.eq_ignore_ascii_case(name));
        let names_later =
            |node: &Ast| matches!(&node.form, Form::Path(steps) if steps.len() > 1 && is_later(&steps[0]));
        let is_plain = |part: &&Ast| {
            ![has_subquery, has_aggregate, has_window, has_row_function].iter().any(|has| has(part))
                && !part.contains(&names_later)
        };
        let parts = place.filter.into_iter().flat_map(Ast::conjuncts).filter(is_plain);
        parts.filter_map(|part| self.resolver(&known).resolve(part).ok()).collect()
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

/// Whether a condition compares the sides by something other than equal keys.
fn pairs_many(test: &Ast, right: &Wire) -> bool {
    !matches!(test.form, Form::Compare(Comparison::Equal) | Form::Same) && sides_read(test, right) == [true, true]
}

fn is_constant(steps: &[String]) -> bool {
    ["today", "current_date", "current_timestamp"].contains(&&*steps.join(".").to_lowercase())
}
