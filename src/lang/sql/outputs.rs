//! The columns that a `SELECT` gives, which later clauses may name.

use std::collections::HashMap;
use std::ops::Deref;

use crate::expr::syntax::Ast;

/// A column, in terms of the names on the wire.
#[derive(Clone)]
pub struct Output {
    pub name: String,
    pub value: Ast,
    /// False for a role that `*` passes on to an outer query.
    pub listed: bool,
}

#[derive(Clone, Default)]
pub struct Outputs {
    list: Vec<Output>,
    /// By name in lower case.
    positions: HashMap<String, Vec<usize>>,
}

impl Outputs {
    pub fn push(&mut self, output: Output) {
        self.positions.entry(output.name.to_ascii_lowercase()).or_default().push(self.list.len());
        self.list.push(output);
    }

    /// Those with this name in any letter case, in order.
    pub fn named_like(&self, name: &str) -> impl DoubleEndedIterator<Item = &Output> + use<'_> {
        self.positions.get(&name.to_ascii_lowercase()).into_iter().flatten().map(|position| &self.list[*position])
    }

    pub fn find(&self, name: &str) -> Option<&Ast> {
        let exact = self.named_like(name).find(|output| output.name == name);
        exact.or_else(|| self.named_like(name).next()).map(|output| &output.value)
    }
}

impl Deref for Outputs {
    type Target = [Output];

    fn deref(&self) -> &[Output] {
        &self.list
    }
}

impl FromIterator<Output> for Outputs {
    fn from_iter<I: IntoIterator<Item = Output>>(list: I) -> Self {
        let mut outputs = Self::default();
        list.into_iter().for_each(|output| outputs.push(output));
        outputs
    }
}
