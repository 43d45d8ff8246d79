//! A bound expression: a typed tree of columns, constants and kernels.

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::sync::Arc;

use crate::data::{Batch, Column, Field, Name, Reading, Result, Tally, Type, Value};

/// A function over whole columns. Its `Debug` text is part of a cache key, so it must show all that it depends on.
pub trait Kernel: Debug + Send + Sync {
    fn call(&self, args: &[Arc<Column>], rows: usize, tally: &mut Tally) -> Result<Column>;
}

#[derive(Clone, Debug)]
enum Node {
    Column(Name),
    Constant(Value),
    Call(Arc<dyn Kernel>, Arc<[Expr]>),
}

#[derive(Clone, Debug)]
pub struct Expr {
    node: Node,
    pub ty: Type,
    pub reading: Reading,
}

impl Expr {
    pub fn field(field: &Field) -> Self {
        Self { node: Node::Column(field.column.clone()), ty: field.ty, reading: field.reading }
    }

    pub fn constant(value: Value) -> Self {
        Self { ty: value.ty().unwrap_or(Type::Text), node: Node::Constant(value), reading: Reading::default() }
    }

    pub fn null(ty: Type) -> Self {
        Self { ty, ..Self::constant(Value::Null) }
    }

    pub fn kernel(kernel: impl Kernel + 'static, args: Vec<Self>, ty: Type) -> Self {
        Self { node: Node::Call(Arc::new(kernel), args.into()), ty, reading: Reading::default() }
    }

    pub fn as_column(&self) -> Option<&Name> {
        if let Node::Column(name) = &self.node { Some(name) } else { None }
    }

    pub fn as_constant(&self) -> Option<&Value> {
        if let Node::Constant(value) = &self.node { Some(value) } else { None }
    }

    /// The columns that it reads.
    pub fn columns(&self) -> BTreeSet<Name> {
        match &self.node {
            Node::Column(name) => BTreeSet::from([name.clone()]),
            Node::Constant(_) => BTreeSet::new(),
            Node::Call(_, args) => args.iter().flat_map(Self::columns).collect(),
        }
    }

    pub fn evaluate(&self, batch: &Batch, tally: &mut Tally) -> Result<Arc<Column>> {
        Ok(match &self.node {
            Node::Column(name) => batch.column(name).clone(),
            Node::Constant(value) => Arc::new(Column::repeat(self.ty, value, batch.rows())),
            Node::Call(kernel, args) => {
                let args = args.iter().map(|arg| arg.evaluate(batch, tally)).collect::<Result<Vec<_>>>()?;
                Arc::new(kernel.call(&args, batch.rows(), tally)?)
            }
        })
    }
}
