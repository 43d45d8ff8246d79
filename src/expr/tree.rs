//! A bound expression: a typed tree of columns, constants and kernels.

use std::any::Any;
use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::data::{
    Batch, Bounds, Column, DynHash, Field, FunctionKey, Name, Number, Reading, Result, Subtype, Tally, Texts, Type,
    Value, fingerprint,
};

/// A function over whole columns, in which each row's result depends on that row alone.
///
/// Its `Hash` is part of a cache key, so it must cover all that it depends on.
pub trait Kernel: DynHash + Debug + Send + Sync {
    fn call(&self, args: &[Arc<Column>], rows: usize, tally: &mut Tally) -> Result<Column>;

    /// What follows of its results from what is known of its arguments, so that some rows need not be read.
    fn bounds(&self, _args: &[Option<Bounds>]) -> Option<Bounds> {
        None
    }
}

/// The bounds of a kernel of one argument whose result never falls as that rises, and is null only if that is.
pub(super) fn rising_bounds(kernel: &impl Kernel, argument: &Bounds) -> Option<Bounds> {
    let ends = Column::from_values(argument.least.ty()?, [&argument.least, &argument.greatest]);
    let ends = kernel
        .call(&[Arc::new(ends)], 2, &mut Tally::default())
        .ok()
        .filter(|ends| !ends.is_null(0) && !ends.is_null(1))?;
    Some(Bounds { least: ends.value(0), greatest: ends.value(1), may_be_null: argument.may_be_null })
}

/// A kernel that evaluates its own arguments, so that it can leave some rows out or hold one argument at a time.
pub(super) trait LazyKernel: Any + DynHash + Debug + Send + Sync {
    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column>;

    fn result_bounds(&self, _args: &[Option<Bounds>]) -> Option<Bounds> {
        None
    }

    /// Whether it may evaluate an argument after the first for only some of the rows.
    fn skips_rows(&self) -> bool {
        false
    }

    fn as_kernel(&self) -> Option<&dyn Kernel> {
        None
    }
}

impl<K: Kernel + 'static> LazyKernel for K {
    fn evaluate(&self, args: &[Expr], batch: &Batch, tally: &mut Tally) -> Result<Column> {
        let args = args.iter().map(|arg| arg.evaluate(batch, tally)).collect::<Result<Vec<_>>>()?;
        self.call(&args, batch.rows(), tally)
    }

    fn result_bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        self.bounds(args)
    }

    fn as_kernel(&self) -> Option<&dyn Kernel> {
        Some(self)
    }
}

#[derive(Clone, Debug)]
enum Node {
    Column(Name),
    Constant(Value),
    Call { kernel: Arc<dyn LazyKernel>, args: Arc<[Expr]>, size: usize },
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Column(name) => name.hash(state),
            // 1 equals 1.0, but arithmetic on them rounds differently.
            Self::Constant(value) => (value, matches!(value, Value::Number(Number::Float(_)))).hash(state),
            Self::Call { kernel, args, .. } => {
                (**kernel).dyn_hash(state);
                args.hash(state);
            }
        }
    }
}

#[derive(Clone, Debug, Hash)]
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
        Self::lazy(kernel, args, ty)
    }

    pub(super) fn lazy(kernel: impl LazyKernel, args: Vec<Self>, ty: Type) -> Self {
        let size = args.iter().map(Self::size).fold(1, usize::saturating_add);
        let node = Node::Call { kernel: Arc::new(kernel), args: args.into(), size };
        Self { node, ty, reading: Reading::default() }
    }

    /// A constant in place of a call whose arguments all are. One that fails or warns is left for the rows that reach it.
    pub(super) fn folded(self) -> Self {
        if !matches!(&self.node, Node::Call { args, .. } if args.iter().all(|arg| arg.as_constant().is_some())) {
            return self;
        }
        let mut tally = Tally::default();
        match self.evaluate(&Batch::new(1), &mut tally) {
            Ok(column) if tally.warnings().is_empty() => Self { node: Node::Constant(column.value(0)), ..self },
            _ => self,
        }
    }

    pub(super) fn read_as(self, reading: Reading) -> Self {
        Self { reading, ..self }
    }

    pub(super) fn with_subtype(self, subtype: Subtype) -> Self {
        Self { reading: Reading { subtype, ..self.reading }, ..self }
    }

    /// How many nodes one evaluation visits.
    pub(super) fn size(&self) -> usize {
        if let Node::Call { size, .. } = self.node { size } else { 1 }
    }

    pub(super) fn as_call<K: LazyKernel>(&self) -> Option<(&K, &[Self])> {
        let Node::Call { kernel, args, .. } = &self.node else { return None };
        Some(((&**kernel as &dyn Any).downcast_ref()?, args))
    }

    pub(super) fn is_null_constant(&self) -> bool {
        self.as_constant() == Some(&Value::Null)
    }

    pub fn as_column(&self) -> Option<&Name> {
        if let Node::Column(name) = &self.node { Some(name) } else { None }
    }

    pub fn as_constant(&self) -> Option<&Value> {
        if let Node::Constant(value) = &self.node { Some(value) } else { None }
    }

    /// A fingerprint of its column, its constant or its function, without the arguments.
    pub fn own_fingerprint(&self) -> u128 {
        fingerprint((self.with_arguments(Vec::new()).node, self.ty))
    }

    /// A call's arguments, each with whether it is evaluated for every row that the call is.
    pub fn arguments(&self) -> impl Iterator<Item = (&Self, bool)> {
        let (args, skips_rows) = match &self.node {
            Node::Call { kernel, args, .. } => (&args[..], kernel.skips_rows()),
            _ => (&[][..], false),
        };
        args.iter().enumerate().map(move |(index, arg)| (arg, index == 0 || !skips_rows))
    }

    /// The same call with other arguments of the same types.
    pub fn with_arguments(&self, args: Vec<Self>) -> Self {
        let Node::Call { kernel, .. } = &self.node else { return self.clone() };
        let size = args.iter().map(Self::size).fold(1, usize::saturating_add);
        Self { node: Node::Call { kernel: kernel.clone(), args: args.into(), size }, ..self.clone() }
    }

    /// The columns that it reads.
    pub fn columns(&self) -> BTreeSet<Name> {
        match &self.node {
            Node::Column(name) => BTreeSet::from([name.clone()]),
            Node::Constant(_) => BTreeSet::new(),
            Node::Call { args, .. } => args.iter().flat_map(Self::columns).collect(),
        }
    }

    /// What is known of its values, given what is of its columns.
    pub fn bounds(&self, of_column: &dyn Fn(&Name) -> Option<Bounds>) -> Option<Bounds> {
        let (kernel, args) = match &self.node {
            Node::Column(name) => return of_column(name),
            Node::Constant(value) => return Some(Bounds::exactly(value.clone())),
            Node::Call { kernel, args, .. } => (kernel, args),
        };
        let bounds: Vec<_> = args.iter().map(|arg| arg.bounds(of_column)).collect();
        let constant = |(arg, bounds): (&Self, &Option<Bounds>)| {
            Some(Self { node: Node::Constant(bounds.as_ref()?.only_value()?.clone()), ..arg.clone() })
        };
        let Some(constants) = args.iter().zip(&bounds).map(constant).collect::<Option<Arc<[Self]>>>() else {
            return kernel.result_bounds(&bounds);
        };
        let call = Self { node: Node::Call { kernel: kernel.clone(), args: constants, size: 0 }, ..self.clone() };
        call.folded().as_constant().cloned().map(Bounds::exactly)
    }

    pub fn evaluate(&self, batch: &Batch, tally: &mut Tally) -> Result<Arc<Column>> {
        Ok(match &self.node {
            Node::Column(name) => batch.column(name).clone(),
            Node::Constant(value) => Arc::new(Column::repeat(self.ty, value, batch.rows())),
            Node::Call { kernel, args, .. } => Arc::new(match kernel.as_kernel().zip(only_varying_text(args)) {
                Some((plain, text)) => call_on_text(kernel, plain, args, text.evaluate(batch, tally)?, tally)?,
                None => kernel.evaluate(args, batch, tally)?,
            }),
        })
    }

    /// Its values in some rows, which ascend. The others can neither fail it nor be counted in a warning.
    pub fn evaluate_rows(&self, batch: &Batch, rows: &[u32], tally: &mut Tally) -> Result<Arc<Column>> {
        if rows.is_empty() {
            return Ok(Arc::new(Column::empty(self.ty)));
        }
        if rows.len() == batch.rows() {
            return self.evaluate(batch, tally);
        }
        let columns = self.columns().into_iter().map(|name| (name.clone(), batch.column(&name).take(rows)));
        self.evaluate(&Batch::from_columns(rows.len(), columns), tally)
    }
}

/// The one argument that is no constant, if it is text.
fn only_varying_text(args: &[Expr]) -> Option<&Expr> {
    let mut varying = args.iter().filter(|arg| arg.as_constant().is_none());
    varying.next().filter(|arg| matches!(arg.ty, Type::Text | Type::Bytes) && varying.next().is_none())
}

/// If `text` has a dictionary, the kernel is called once for each entry. Where that fails or warns, it is called for
/// each row after all: the entry may be in none, and a warning counts rows.
fn call_on_text(
    identity: &Arc<dyn LazyKernel>,
    kernel: &dyn Kernel,
    args: &[Expr],
    text: Arc<Column>,
    tally: &mut Tally,
) -> Result<Column> {
    let call = |text: Arc<Column>, tally: &mut Tally| {
        let column = |arg: &Expr| match arg.as_constant() {
            Some(value) => Arc::new(Column::repeat(arg.ty, value, text.len())),
            None => text.clone(),
        };
        kernel.call(&Vec::from_iter(args.iter().map(column)), text.len(), tally)
    };
    let call_quietly = |entries: &Texts| {
        let entries =
            if text.ty() == Type::Text { Column::Text(entries.clone()) } else { Column::Bytes(entries.clone()) };
        let mut noticed = Tally::default();
        call(Arc::new(entries), &mut noticed).ok().filter(|_| noticed == Tally::default())
    };
    if let Some((dictionary, codes)) = text.texts().codes()
        && let Some(results) = dictionary.results(FunctionKey::Address(identity.clone()), codes.len(), call_quietly)
    {
        return Ok(results.take(codes));
    }
    call(text, tally)
}
