//! A `join` cell from any conditions: equalities become its keys, tests of one side filters, and the rest its `where`.

use super::classify::is_inequality;
use super::lowering::Lowering;
use super::wire::{Wire, call, kept, named, node, truth};
use crate::expr::syntax::{Ast, Comparison, Form};
use crate::graph::Cell;

/// The settings of the cell, but for its conditions.
#[derive(Clone, Copy)]
pub struct JoinKind {
    pub how: &'static str,
    pub matches: &'static str,
    pub warns: bool,
}

impl JoinKind {
    /// For a join that the user did not write.
    pub fn implied(how: &'static str) -> Self {
        Self { how, matches: "all", warns: false }
    }

    fn pairs_rows(self) -> bool {
        !matches!(self.how, "semi" | "anti")
    }
}

#[derive(Default)]
struct Conditions {
    /// Each is `=` or `IS NOT DISTINCT FROM`, with its left and right value.
    keys: Vec<(Form, [Ast; 2])>,
    /// For each side.
    filters: [Vec<Ast>; 2],
    rest: Vec<Ast>,
}

/// Whether it reads the left, and the right.
pub fn sides_read(ast: &Ast, right: &Wire) -> [bool; 2] {
    let reads = |is_right| {
        ast.contains(&|node| matches!(&node.form, Form::Path(steps) if right.names.contains(&steps[0]) == is_right))
    };
    [reads(false), reads(true)]
}

impl Conditions {
    fn add(&mut self, condition: Ast, right: &Wire, how: &str) {
        let is_key = |pair: &[&Ast; 2]| pair.map(|value| sides_read(value, right)) == [[true, false], [false, true]];
        if let (Form::Compare(Comparison::Equal) | Form::Same, [a, b]) = (&condition.form, &condition.children[..])
            && let Some(pair) = [[a, b], [b, a]].into_iter().find(is_key)
        {
            return self.keys.push((condition.form.clone(), pair.map(Ast::clone)));
        }
        let side = match sides_read(&condition, right) {
            [true, true] => return self.rest.push(condition),
            [_, reads_right] => usize::from(reads_right),
        };
        let keeps_unmatched = [matches!(how, "left" | "full" | "anti"), matches!(how, "right" | "full")];
        if !keeps_unmatched[side] {
            return self.filters[side].push(condition);
        }
        // A test of a side whose rows are all kept is a key that matches only where it holds.
        let mut pair = [truth(true), truth(true)];
        pair[side] = node(Form::Cast("boolean".into()), vec![condition]);
        self.keys.push((Form::Compare(Comparison::Equal), pair));
    }
}

impl Lowering<'_> {
    /// Joins `right` to `wire`. No column of one has the name of a column of the other.
    pub fn add_join(&mut self, wire: &mut Wire, mut right: Wire, kind: JoinKind, conditions: Vec<Ast>) {
        let mut sorted = Conditions::default();
        conditions.into_iter().for_each(|condition| sorted.add(condition, &right, kind.how));
        let Conditions { mut keys, filters: [left_filters, right_filters], mut rest } = sorted;
        // With no inequality to search for, an inner join's other conditions are a filter, and a side may be broadcast.
        let is_filter = matches!(kind.how, "inner" | "cross") && !rest.iter().any(is_inequality);
        let afterwards = if is_filter { std::mem::take(&mut rest) } else { Vec::new() };
        self.keep_where(wire, left_filters);
        self.keep_where(&mut right, right_filters);
        let how = match kind.how {
            "inner" | "cross" if keys.is_empty() && rest.is_empty() => "cross",
            "cross" => "inner",
            how => how,
        };
        if keys.is_empty() && rest.is_empty() && how != "cross" {
            keys.push((Form::Compare(Comparison::Equal), [truth(true), truth(true)]));
        }
        // The cell makes one column of two keys that are plain fields, and both sides' must stay as they are.
        let key = |(form, [left, right]): (Form, [Ast; 2])| {
            let are_plain = [&left, &right].iter().all(|value| matches!(value.form, Form::Path(_)));
            node(
                form,
                vec![left, if are_plain { call("coalesce", vec![right.clone()]).spanning(right.span) } else { right }],
            )
            .into()
        };
        let on = Vec::from_iter(keys.into_iter().map(key));
        let mut cell = Cell::new("join", "join").with_terms("on", on).with("how", how);
        let names_both = kind.pairs_rows() || !rest.is_empty();
        if !rest.is_empty() {
            cell = cell.with_terms("where", vec![node(Form::And, rest).into()]);
        }
        if kind.matches != "all" {
            cell = cell.with("matches", kind.matches);
        }
        if !kind.warns {
            cell = cell.with("warn", false);
        }
        if names_both {
            // Columns that nothing will read, and an open source's unknown fields, could have any name.
            wire.lists_all = true;
            self.then(&mut wire.id, "project", "columns", kept(&wire.names));
        }
        if kind.pairs_rows() {
            right.names.list.iter().for_each(|name| _ = wire.names.fresh(name));
        }
        wire.id = self.cells.add(cell.reading(&wire.id).reading(right.id));
        self.keep_where(wire, afterwards);
    }

    /// Keeps some columns of a wire, each under a name that `beside` lacks. Each comes with the name that it would like.
    pub fn named_apart(&mut self, mut id: String, columns: &[(Ast, String)], beside: &Wire) -> Wire {
        let mut taken = beside.names.clone();
        let names = Vec::from_iter(columns.iter().map(|(_, wish)| taken.fresh(wish)));
        let columns = columns.iter().zip(&names).map(|((value, _), name)| named(value, name));
        self.then(&mut id, "project", "columns", Vec::from_iter(columns));
        Wire::new(id, names.iter().map(String::as_str).collect())
    }
}
