//! Aggregating a relation by keys, for every operator that does.

use std::any::Any;
use std::sync::Arc;

use super::{Builder, Relation};
use crate::data::{Field, Looks, Name, Result, Schema, Type, fingerprint};
use crate::expr::syntax::Term;
use crate::expr::{AggregateCall, Expr, Grouping, Measure};
use crate::monoid::{Monoid, Quantile, Summary};
use crate::steps::{Combine, Names, RunAggregate, RunEnd, Step};

const MOST_BRANCHES: usize = 12;

impl Builder<'_> {
    /// Binds `EXPR [AS NAME]` with aggregates. Outside them it may name `keys`.
    pub fn measure(&mut self, rows: &Relation, keys: &[Field], text: &str) -> Result<Measure> {
        self.measure_by(rows, &Schema::closed(keys.to_vec()), text, &Term::parse_column(text)?)
    }

    /// For many measures with the same keys.
    pub fn measure_by(&mut self, rows: &Relation, keys: &Schema, text: &str, measure: &Term) -> Result<Measure> {
        let scope = self.scope(rows);
        // The type is put right in `combine`, once it is known.
        let fresh = &mut |name: &str| self.column(name, Type::Bytes).column;
        scope.bind_measure(text, measure, &mut Grouping { keys, order: Expr::field(&rows.order), fresh })
    }

    /// An aggregate for an operator's own use, and the field that will hold its result.
    pub fn call(&mut self, name: &str, monoid: Arc<dyn Monoid>, args: Vec<Expr>) -> (AggregateCall, Field) {
        let field = self.column(name, monoid.output_type());
        (AggregateCall { output: field.column.clone(), monoid, args, distinct: false }, field)
    }

    /// One row for each distinct value of `keys`, ordered by them, with the keys and then the measures as its fields.
    pub fn aggregate(&mut self, rows: Relation, keys: &[Field], measures: Vec<Measure>) -> Relation {
        let calls = measures.iter().flat_map(|measure| measure.calls.clone()).collect();
        let groups = self.combine(rows, keys, calls);
        self.with_measures(groups, measures)
    }

    /// Like `aggregate`, for rows whose groups flow one after another, each in the order of `sequence`. `starts` is true
    /// on each group's first row.
    pub fn aggregate_runs(
        &mut self,
        rows: Relation,
        starts: Name,
        sequence: Vec<Expr>,
        keys: &[Field],
        measures: Vec<Measure>,
    ) -> Relation {
        let mut calls = Vec::from_iter(measures.iter().flat_map(|measure| measure.calls.clone()));
        if calls.iter().any(needs_branch) {
            return self.aggregate(rows, keys, measures);
        }
        self.flow.types.extend(calls.iter().map(|call| (call.output.clone(), call.monoid.output_type())));
        let ends = calls.iter().filter_map(|call| RunEnd::of(call, &sequence)).collect();
        calls.retain(|call| RunEnd::of(call, &sequence).is_none());
        let combine = Combine { keys: keys.to_vec(), calls, clusters: false };
        let step = Step::Transform(Arc::new(RunAggregate { combine, starts, ends }));
        let order = Expr::joined_keys(self.key_order(keys));
        let groups = self.start(step, vec![rows.node], Schema::closed(keys.to_vec()), order);
        self.with_measures(groups, measures)
    }

    fn with_measures(&mut self, mut groups: Relation, measures: Vec<Measure>) -> Relation {
        for measure in measures {
            let field = self.compute(&mut groups, &measure.name, measure.value);
            groups.schema.set(field);
        }
        groups
    }

    /// Like `aggregate`, but only the keys are in the schema: each call's result is in its `output` column.
    pub fn combine(&mut self, mut rows: Relation, keys: &[Field], mut calls: Vec<AggregateCall>) -> Relation {
        for call in &mut calls {
            self.flow.types.insert(call.output.clone(), call.monoid.output_type());
        }
        if calls.iter().any(needs_branch) {
            rows = self.in_branches(rows, keys, &mut calls);
        }
        let order = Expr::joined_keys(self.key_order(keys));
        self.start(combine_step(keys, calls), vec![rows.node], Schema::closed(keys.to_vec()), order)
    }

    /// Says that the groups of the nearest aggregate before `groups` will be aggregated again by their first key.
    pub fn cluster(&mut self, groups: &Relation) {
        let is_combine = |id: &usize| matches!(self.flow.nodes[*id].step, Step::Combine(_));
        if let Some(id) = self.flow.upstream_ids(groups.node).into_iter().find(is_combine)
            && let Step::Combine(combine) = &mut self.flow.nodes[id].step
        {
            combine.clusters = true;
        }
    }

    /// Sort keys that tell any two different keys apart, even `7` and `007`.
    pub(super) fn key_order(&self, keys: &[Field]) -> Vec<Expr> {
        let spelling =
            |key: &Field| (key.ty == Type::Text && key.reading.looks != Looks::Words).then(|| Expr::field(key));
        keys.iter()
            .flat_map(|key| [Some(Expr::field(key).sort_key(false, self.env())), spelling(key)])
            .flatten()
            .collect()
    }

    /// Makes `DISTINCT` calls and quantiles plain ones, whose states stay small even when one key has most values.
    ///
    /// Each gets a branch that groups by its argument too. The branches are then put end to end, with every argument
    /// null outside its own.
    fn in_branches(&mut self, rows: Relation, keys: &[Field], calls: &mut [AggregateCall]) -> Relation {
        let mut branches = Vec::from_iter((!calls.iter().all(needs_branch)).then(|| rows.clone()));
        let mut own_branches = vec![0; calls.len()];
        // Every branch computes every argument, so many branches would cost their square.
        let are_many = calls.iter().filter(|call| needs_branch(call)).count() > MOST_BRANCHES;
        let is_sorted = |call: &AggregateCall| if are_many { needs_branch(call) } else { needs_sorted_values(call) };
        let sorted = calls.iter_mut().zip(&mut own_branches).filter(|(call, _)| is_sorted(call));
        let (sorted, numbers): (Vec<_>, Vec<_>) = sorted.unzip();
        if !sorted.is_empty() {
            numbers.into_iter().for_each(|number| *number = branches.len());
            branches.push(self.sorted_values(rows.clone(), keys, sorted));
        }
        while let Some(first) = calls.iter().position(needs_branch) {
            let branch = if as_quantile(&calls[first]).is_some() {
                // Quantiles of one value share a sort.
                let input = |call: &AggregateCall| as_quantile(call).map(|_| fingerprint((&call.args, call.distinct)));
                let wanted = input(&calls[first]);
                let alike = calls.iter_mut().zip(&mut own_branches).filter(|(call, _)| input(call) == wanted);
                let (alike, numbers): (Vec<_>, Vec<_>) = alike.unzip();
                numbers.into_iter().for_each(|number| *number = branches.len());
                self.quantiles(rows.clone(), keys, alike)
            } else {
                own_branches[first] = branches.len();
                self.distinct_values(rows.clone(), keys, &mut calls[first])
            };
            branches.push(branch);
        }
        let arguments = own_branches.into_iter().zip(calls);
        let arguments = arguments.flat_map(|(own, call)| call.args.iter_mut().map(move |argument| (own, argument)));
        if branches.len() == 1 {
            return branches.remove(0);
        }
        for (own_branch, argument) in arguments {
            let field = Field { reading: argument.reading, ..self.column("#argument", argument.ty) };
            for (number, branch) in branches.iter_mut().enumerate() {
                let value = if number == own_branch { argument.clone() } else { Expr::null(field.ty) };
                self.add(branch, Step::compute(field.clone(), value));
            }
            *argument = Expr::field(&field);
        }
        Relation {
            node: self.flow.add(Step::Union, branches.iter().map(|branch| branch.node).collect(), self.cell),
            ..rows
        }
    }

    fn distinct_values(&mut self, mut rows: Relation, keys: &[Field], call: &mut AggregateCall) -> Relation {
        let value = self.compute(&mut rows, "#distinct", call.args[0].clone());
        call.args[0] = Expr::field(&value);
        call.distinct = false;
        self.add(&mut rows, combine_step(&[keys, &[value]].concat(), Vec::new()));
        rows
    }
}

pub(super) fn needs_branch(call: &AggregateCall) -> bool {
    call.distinct || Summary::of(&call.monoid).holds_values()
}

fn needs_sorted_values(call: &AggregateCall) -> bool {
    Summary::of(&call.monoid).holds_values() && as_quantile(call).is_none()
}

/// Two fields may be one column, which is then one key.
pub(super) fn combine_step(fields: &[Field], calls: Vec<AggregateCall>) -> Step {
    let mut seen = Names::new();
    let keys = fields.iter().filter(|field| seen.insert(field.column.clone())).cloned().collect();
    Step::Combine(Combine { keys, calls, clusters: false })
}

pub(super) fn as_quantile(call: &AggregateCall) -> Option<Quantile> {
    (&*call.monoid as &dyn Any).downcast_ref().cloned()
}
