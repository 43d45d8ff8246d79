//! Comparisons of values of one type.

use std::cmp::Ordering;
use std::convert::Infallible;
use std::sync::Arc;

use super::logic::join;
use super::spelling::Spellings;
use crate::data::{
    Bounds, Column, FunctionKey, Name, Needle, Result, Tally, Texts, Type, Value, each_present, fingerprint,
};
use crate::expr::syntax::Comparison;
use crate::expr::{Expr, Kernel};

impl Expr {
    /// Both sides have one type, and text is compared byte by byte.
    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        match (self.as_constant(), other.as_constant()) {
            (_, Some(value)) => self.against(comparison, vec![value.clone()]),
            (Some(value), _) => other.against(comparison.mirrored(), vec![value.clone()]),
            _ => Self::kernel(Compare(vec![comparison]), vec![self, other], Type::Bool),
        }
    }

    /// The values are null or of this expression's type.
    pub fn among(self, values: Vec<Value>) -> Self {
        self.against(Comparison::Equal, values)
    }

    /// The parts of `column < constant`, or of `column IN (constants)`, whose comparison is `Equal`.
    pub fn as_comparison(&self) -> Option<(&Name, Comparison, &[Value])> {
        let (kernel, args) = self.as_call::<CompareToConstants>()?;
        Some((args[0].as_column()?, kernel.comparison, &kernel.values))
    }

    pub(in crate::expr) fn between(value_and_limits: Vec<Self>) -> Self {
        let kernel = Compare(vec![Comparison::GreaterOrEqual, Comparison::LessOrEqual]);
        Self::kernel(kernel, value_and_limits, Type::Bool).folded()
    }

    /// Equality for which null equals null and nothing else.
    pub(in crate::expr) fn same(both: Vec<Self>) -> Self {
        Self::kernel(Same, both, Type::Bool).folded()
    }

    /// The same test. If it looks for text that no row has as it is spelt, but some have otherwise, a warning says so.
    pub(in crate::expr) fn noting_other_spellings(self, label: &str) -> Self {
        let Some((test, args)) = self.as_call::<CompareToConstants>() else { return self };
        let is_equality = matches!(test.comparison, Comparison::Equal | Comparison::NotEqual);
        if !is_equality || args[0].ty != Type::Text || test.values.len() > CompareToConstants::FEW {
            return self;
        }
        let spellings = Some(Spellings::new(&test.values, label, args[0].reading));
        Self::kernel(CompareToConstants { spellings, ..test.clone() }, args.to_vec(), Type::Bool)
    }

    fn against(self, comparison: Comparison, mut values: Vec<Value>) -> Self {
        values.sort();
        values.dedup();
        let has_null = values.pop_if(|last| *last == Value::Null).is_some();
        Self::kernel(CompareToConstants { comparison, values, has_null, spellings: None }, vec![self], Type::Bool)
            .folded()
    }
}

/// True where the first argument compares as stated with each of the others.
#[derive(Debug, Hash)]
struct Compare(Vec<Comparison>);

impl Kernel for Compare {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let mut results = vec![Some(true); rows];
        for (comparison, other) in self.0.iter().zip(&args[1..]) {
            join(&mut results, &compare(&args[0], *comparison, other), false);
        }
        Ok(Column::Bool(results))
    }

    fn bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        let left = args[0].as_ref()?;
        let mut others = self.0.iter().zip(&args[1..]);
        Some(Bounds::of_condition(
            others.all(|(comparison, other)| other.as_ref().is_none_or(|other| may_hold(left, *comparison, other))),
        ))
    }
}

/// Whether the comparison holds of some pair of values within these bounds.
fn may_hold(left: &Bounds, comparison: Comparison, right: &Bounds) -> bool {
    let lowest = left.least.cmp(&right.greatest);
    let highest = left.greatest.cmp(&right.least);
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let has_values = left.least != Value::Null && right.least != Value::Null;
    has_values && orders.into_iter().any(|order| (lowest..=highest).contains(&order) && comparison.holds(order))
}

pub fn compare(left: &Column, comparison: Comparison, right: &Column) -> Vec<Option<bool>> {
    fn pairwise<T: Ord + Copy>(left: &[Option<T>], comparison: Comparison, right: &[Option<T>]) -> Vec<Option<bool>> {
        left.iter().zip(right).map(|(left, right)| Some(comparison.holds((*left)?.cmp(&(*right)?)))).collect()
    }
    match left {
        Column::Bool(values) => pairwise(values, comparison, right.bools()),
        Column::Number(values) => pairwise(values, comparison, right.numbers()),
        Column::Time(values) => pairwise(values, comparison, right.times()),
        Column::Date(values) => pairwise(values, comparison, right.dates()),
        Column::Text(values) | Column::Bytes(values) => values
            .iter()
            .zip(right.texts().iter())
            .map(|(left, right)| Some(comparison.holds(left?.cmp(right?))))
            .collect(),
    }
}

#[derive(Debug, Hash)]
struct Same;

impl Kernel for Same {
    fn call(&self, args: &[Arc<Column>], _: usize, _: &mut Tally) -> Result<Column> {
        let both_null = |row| args[0].is_null(row) && args[1].is_null(row);
        let equal = compare(&args[0], Comparison::Equal, &args[1]).into_iter().enumerate();
        Ok(Column::Bool(equal.map(|(row, equal)| Some(equal.unwrap_or_else(|| both_null(row)))).collect()))
    }
}

/// True where the comparison holds with one of the constants. Only `Equal` has several.
#[derive(Clone, Debug, Hash)]
struct CompareToConstants {
    comparison: Comparison,
    /// Sorted, and not null.
    values: Vec<Value>,
    has_null: bool,
    spellings: Option<Spellings>,
}

impl Kernel for CompareToConstants {
    fn call(&self, args: &[Arc<Column>], _: usize, tally: &mut Tally) -> Result<Column> {
        if let Some(spellings) = &self.spellings {
            spellings.note(args[0].texts(), tally);
        }
        macro_rules! test {
            ($rows:expr, $pattern:pat => $constant:expr) => {
                self.test($rows, |value| if let $pattern = value { Some($constant) } else { None })
            };
        }
        Ok(Column::Bool(match &*args[0] {
            Column::Bool(rows) => test!(rows, Value::Bool(value) => *value),
            Column::Number(rows) => test!(rows, Value::Number(value) => *value),
            Column::Time(rows) => test!(rows, Value::Time(value) => *value),
            Column::Date(rows) => test!(rows, Value::Date(value) => *value),
            Column::Text(rows) if self.is_short_list() => self.test_texts(rows),
            Column::Text(rows) => test!(&Vec::from_iter(rows.iter()), Value::Text(value) => value.as_bytes()),
            Column::Bytes(rows) => test!(&Vec::from_iter(rows.iter()), Value::Bytes(value) => value.as_slice()),
        }))
    }

    fn bounds(&self, args: &[Option<Bounds>]) -> Option<Bounds> {
        let left = args[0].as_ref()?;
        let mut constants = self.values.iter().cloned().map(Bounds::exactly);
        Some(Bounds::of_condition(constants.any(|constant| may_hold(left, self.comparison, &constant))))
    }
}

impl CompareToConstants {
    /// Up to this many constants, trying each is quicker than a binary search.
    const FEW: usize = 8;

    fn is_short_list(&self) -> bool {
        self.comparison == Comparison::Equal && self.values.len() <= Self::FEW
    }

    #[inline(always)]
    fn answer(&self, found: bool) -> Option<bool> {
        (found | !self.has_null).then_some(found)
    }

    fn test_texts(&self, rows: &Texts) -> Vec<Option<bool>> {
        let texts =
            self.values.iter().filter_map(|value| if let Value::Text(text) = value { Some(text) } else { None });
        let needles: Vec<Needle> = texts.map(|text| Needle::new(text.as_bytes())).collect();
        let is_listed = |text: (&[u8], usize)| needles.iter().fold(false, |found, needle| found | needle.is(text));
        let test = |texts: &Texts| Vec::from_iter(texts.iter_onward().map(|text| self.answer(is_listed(text?))));
        // Noting other spellings keeps the whole kernel from being run once for each entry. Every cell that a board's
        // filter reaches has a kernel of its own, so these results go by what is sought.
        let by_entry = rows.codes().and_then(|(dictionary, codes)| {
            let key = FunctionKey::Fingerprint(fingerprint((&self.values, self.has_null)));
            let answers = dictionary.results(key, codes.len(), |entries| Some(Column::Bool(test(entries))))?;
            let answers = answers.bools();
            Some(codes.iter().map(|code| answers[*code as usize]).collect())
        });
        by_entry.unwrap_or_else(|| test(rows))
    }

    #[inline]
    fn test<'a, T: Ord + Copy>(
        &'a self,
        rows: &[Option<T>],
        unwrap: impl Fn(&'a Value) -> Option<T>,
    ) -> Vec<Option<bool>> {
        let constants: Vec<T> = self.values.iter().filter_map(unwrap).collect();
        let found = |found: bool| self.answer(found);
        match (self.comparison, &constants[..]) {
            (Comparison::Equal, [only]) => answers(rows, |value| found(value == *only)),
            (Comparison::NotEqual, [only]) => answers(rows, |value| Some(value != *only)),
            (comparison, [only]) => answers(rows, |value| Some(comparison.holds(value.cmp(only)))),
            (_, few) if few.len() <= Self::FEW => {
                answers(rows, |value| found(few.iter().fold(false, |found, constant| found | (*constant == value))))
            }
            (_, many) => answers(rows, |value| found(many.binary_search(&value).is_ok())),
        }
    }
}

#[inline(always)]
fn answers<T: Copy>(rows: &[Option<T>], test: impl Fn(T) -> Option<bool>) -> Vec<Option<bool>> {
    let mut answers = vec![None; rows.len()];
    let Ok(()) = each_present(rows, |row, value| {
        answers[row] = test(value);
        Ok::<_, Infallible>(())
    });
    answers
}
