//! Computes an expression once where the same rows would have it computed several times.
//!
//! Besides the time that this saves, a value that cannot be read is then counted once in the warning. Nothing is
//! computed for a row that would not have had it computed: a `CASE` or a filter still guards what comes after it.

use std::collections::{HashMap, HashSet};

use crate::data::{Field, Name};
use crate::expr::Expr;
use crate::steps::{Flow, NodeId, Step};

pub(super) fn repeated_expressions(flow: Flow, outputs: &[NodeId]) -> (Flow, Vec<NodeId>) {
    let readers = flow.readers();
    let mut calls = Calls::default();
    for value in flow.nodes.iter().flat_map(|node| expressions(&node.step)) {
        calls.count(value);
    }
    let mut shared = Flow { nodes: Vec::new(), types: flow.types.clone() };
    let mut moved: Vec<NodeId> = Vec::new();
    let mut known_after: Vec<Known> = Vec::new();
    for (id, node) in flow.nodes.iter().enumerate() {
        let mut inputs: Vec<NodeId> = node.inputs.iter().map(|input| moved[*input]).collect();
        let known = node.inputs.first().map(|input| known_after[*input].clone()).unwrap_or_default();
        let mut rewriter = Rewriter { calls: &mut calls, known, columns: Vec::new(), node: id, added: 0 };
        let step = rewriter.step(node.step.clone());
        if let Some(before) = rewriter.take_step(&mut shared) {
            inputs[0] = shared.add(before, vec![inputs[0]], &node.cell);
        }
        let mut last = step.map_or_else(|| inputs[0], |step| shared.add(step, inputs.clone(), &node.cell));
        if !matches!(node.step, Step::Compute(_) | Step::Filter(_) | Step::Mark(_)) {
            rewriter.known.clear();
        }
        if readers[id].len() > 1 {
            rewriter.before_branches(readers[id].iter().map(|(reader, _)| leading_steps(&flow, &readers, *reader)));
            last = rewriter.take_step(&mut shared).map_or(last, |step| shared.add(step, vec![last], &node.cell));
        }
        moved.push(last);
        known_after.push(rewriter.known);
    }
    (shared, outputs.iter().map(|output| moved[*output]).collect())
}

fn expressions(step: &Step) -> Vec<&Expr> {
    match step {
        Step::Filter(condition) => vec![condition],
        Step::Combine(combine) => combine.calls.iter().flat_map(|call| &call.args).collect(),
        _ => step.computed().iter().map(|(_, value)| value).collect(),
    }
}

/// The steps of a branch that see all the rows that it is given.
fn leading_steps<'a>(flow: &'a Flow, readers: &[Vec<(NodeId, usize)>], first: NodeId) -> Vec<&'a Step> {
    let next = |id: &NodeId| match (&flow.nodes[*id].step, &readers[*id][..]) {
        (Step::Compute(_) | Step::Mark(_), [(reader, _)]) => Some(*reader),
        _ => None,
    };
    std::iter::successors(Some(first), next).map(|id| &flow.nodes[id].step).collect()
}

/// Equal expressions have one number.
type Number = usize;
/// The shared expressions that some rows already have as columns.
type Known = HashMap<Number, Expr>;

#[derive(Default)]
struct Calls {
    /// By function, column or constant, and by the numbers of the arguments.
    numbers: HashMap<(u128, Vec<Number>), Number>,
    uses: Vec<usize>,
}

/// An expression's number, and those of its parts.
struct Numbered {
    number: Number,
    arguments: Vec<Numbered>,
}

impl Calls {
    fn number(&mut self, value: &Expr) -> Numbered {
        let arguments: Vec<Numbered> = value.arguments().map(|(argument, _)| self.number(argument)).collect();
        let next = self.numbers.len();
        let key = (value.own_fingerprint(), arguments.iter().map(|argument| argument.number).collect());
        let number = *self.numbers.entry(key).or_insert(next);
        self.uses.resize(self.numbers.len(), 0);
        Numbered { number, arguments }
    }

    fn count(&mut self, value: &Expr) {
        let numbered = self.number(value);
        self.count_use(value, &numbered, true);
    }

    /// The parts of a repeated expression are not repeated by that, unless some rows may skip it.
    fn count_use(&mut self, value: &Expr, numbered: &Numbered, is_certain: bool) {
        self.uses[numbered.number] += 1;
        if self.uses[numbered.number] == 1 || !is_certain {
            for ((argument, always), numbered) in value.arguments().zip(&numbered.arguments) {
                self.count_use(argument, numbered, is_certain && always);
            }
        }
    }
}

struct Rewriter<'a> {
    calls: &'a mut Calls,
    known: Known,
    /// What must be computed first.
    columns: Vec<(Field, Expr)>,
    node: NodeId,
    added: usize,
}

impl Rewriter<'_> {
    /// `None` for a `Compute`, whose columns go among those that they read.
    fn step(&mut self, mut step: Step) -> Option<Step> {
        match &mut step {
            Step::Compute(columns) => {
                // What a later column computes for every row is then there for an earlier one that guards it.
                let own_columns = HashSet::from_iter(columns.iter().map(|(field, _)| &field.column));
                for (_, value) in columns.iter().skip(1) {
                    self.compute_first(value, &own_columns, |calls, number| calls.uses[number] > 1);
                }
                for (field, value) in columns.drain(..) {
                    let value = self.rewritten(&value);
                    self.columns.push((field, value));
                }
                return None;
            }
            Step::Filter(condition) => *condition = self.rewritten(condition),
            Step::Combine(combine) => {
                for argument in combine.calls.iter_mut().flat_map(|call| &mut call.args) {
                    *argument = self.rewritten(argument);
                }
            }
            _ => {}
        }
        Some(step)
    }

    fn take_step(&mut self, flow: &mut Flow) -> Option<Step> {
        flow.types.extend(self.columns.iter().map(|(field, _)| (field.column.clone(), field.ty)));
        (!self.columns.is_empty()).then(|| Step::Compute(std::mem::take(&mut self.columns)))
    }

    fn rewritten(&mut self, value: &Expr) -> Expr {
        let numbered = self.calls.number(value);
        self.rewrite(value, &numbered, true)
    }

    /// `is_certain` says that it is evaluated for every row.
    fn rewrite(&mut self, value: &Expr, numbered: &Numbered, is_certain: bool) -> Expr {
        if let Some(known) = self.known.get(&numbered.number) {
            return known.clone();
        }
        let arguments = value.arguments().zip(&numbered.arguments);
        let arguments = arguments.map(|((argument, always), own)| self.rewrite(argument, own, is_certain && always));
        let value = value.with_arguments(arguments.collect());
        if !is_certain || numbered.arguments.is_empty() || self.calls.uses[numbered.number] < 2 {
            return value;
        }
        self.added += 1;
        let column = format!("#shared {}.{}", self.node, self.added);
        let field = Field { reading: value.reading, ..Field::new("#shared", column.into(), value.ty) };
        let column = Expr::field(&field);
        self.known.insert(numbered.number, column.clone());
        self.columns.push((field, value));
        column
    }

    /// Computes what several branches would each compute for every row.
    fn before_branches<'s>(&mut self, branches: impl Iterator<Item = Vec<&'s Step>>) {
        let mut seen = HashMap::new();
        for (branch, steps) in branches.enumerate() {
            let computed = steps.iter().flat_map(|step| step.computed());
            let own_columns: HashSet<&Name> = computed.map(|(field, _)| &field.column).collect();
            for value in steps.iter().flat_map(|step| expressions(step)) {
                self.compute_first(value, &own_columns, |_, number| *seen.entry(number).or_insert(branch) != branch);
            }
        }
    }

    /// Computes now the largest parts of `value` that are repeated, that every row needs, and that read none of `later_columns`.
    fn compute_first(
        &mut self,
        value: &Expr,
        later_columns: &HashSet<&Name>,
        mut is_repeated: impl FnMut(&Calls, Number) -> bool,
    ) {
        let numbered = self.calls.number(value);
        let mut parts = vec![(value, &numbered)];
        while let Some((part, numbered)) = parts.pop() {
            if is_repeated(self.calls, numbered.number)
                && part.columns().iter().all(|column| !later_columns.contains(column))
            {
                self.rewrite(part, numbered, true);
            } else {
                let certain = part.arguments().zip(&numbered.arguments).filter(|((_, always), _)| *always);
                parts.extend(certain.map(|((argument, _), numbered)| (argument, numbered)));
            }
        }
    }
}
