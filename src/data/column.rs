//! One field's values for a batch of rows.

use std::sync::Arc;

use super::{Bytes32, Dictionary, Number, Texts, Type, Value};

#[derive(Clone, Debug)]
pub enum Column {
    Bool(Vec<Option<bool>>),
    Number(Vec<Option<Number>>),
    Text(Texts),
    Time(Vec<Option<i64>>),
    Date(Vec<Option<i32>>),
    Bytes(Texts),
}

/// The typed views panic on another type: the planner has checked every type before any data is read.
macro_rules! typed_view {
    ($name:ident, $view:ty, $($variant:ident)|+) => {
        #[inline(always)]
        #[track_caller]
        pub fn $name(&self) -> &$view {
            match self {
                $(Self::$variant(values))|+ => values,
                other => panic!("a {} column was read as {}", other.ty(), stringify!($name)),
            }
        }
    };
}

impl Column {
    pub fn empty(ty: Type) -> Self {
        Self::repeat(ty, &Value::Null, 0)
    }

    /// `value`, which is null or of type `ty`, `rows` times.
    pub fn repeat(ty: Type, value: &Value, rows: usize) -> Self {
        let texts = |bytes: Option<&[u8]>| {
            let span = bytes.map_or(super::Span::NULL, |bytes| super::Span::new(0, bytes.len()));
            Texts::from_spans([bytes.unwrap_or_default(), &[0; Bytes32::BYTES]].concat().into(), vec![span; rows])
        };
        match (value, ty) {
            (Value::Bool(value), _) => Self::Bool(vec![Some(*value); rows]),
            (Value::Number(value), _) => Self::Number(vec![Some(*value); rows]),
            (Value::Text(value), _) => Self::Text(texts(Some(value.as_bytes()))),
            (Value::Time(value), _) => Self::Time(vec![Some(*value); rows]),
            (Value::Date(value), _) => Self::Date(vec![Some(*value); rows]),
            (Value::Bytes(value), _) => Self::Bytes(texts(Some(value))),
            (Value::Null, Type::Bool) => Self::Bool(vec![None; rows]),
            (Value::Null, Type::Number) => Self::Number(vec![None; rows]),
            (Value::Null, Type::Text) => Self::Text(texts(None)),
            (Value::Null, Type::Time) => Self::Time(vec![None; rows]),
            (Value::Null, Type::Date) => Self::Date(vec![None; rows]),
            (Value::Null, Type::Bytes) => Self::Bytes(texts(None)),
        }
    }

    pub fn from_values<'a>(ty: Type, values: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut column = Self::empty(ty);
        values.into_iter().for_each(|value| column.push(value));
        column
    }

    typed_view!(bools, [Option<bool>], Bool);
    typed_view!(numbers, [Option<Number>], Number);
    typed_view!(texts, Texts, Text | Bytes);
    typed_view!(times, [Option<i64>], Time);
    typed_view!(dates, [Option<i32>], Date);

    pub fn ty(&self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Number(_) => Type::Number,
            Self::Text(_) => Type::Text,
            Self::Time(_) => Type::Time,
            Self::Date(_) => Type::Date,
            Self::Bytes(_) => Type::Bytes,
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Bool(values) => values.len(),
            Self::Number(values) => values.len(),
            Self::Text(values) | Self::Bytes(values) => values.len(),
            Self::Time(values) => values.len(),
            Self::Date(values) => values.len(),
        }
    }

    pub fn has_nulls(&self) -> bool {
        match self {
            Self::Bool(values) => has_none(values),
            Self::Number(values) => has_none(values),
            Self::Text(values) | Self::Bytes(values) => values.has_nulls(),
            Self::Time(values) => has_none(values),
            Self::Date(values) => has_none(values),
        }
    }

    /// The rows that are not null.
    pub fn present_rows(&self) -> Vec<u32> {
        self.rows_where_null_is(false)
    }

    pub fn null_rows(&self) -> Vec<u32> {
        self.rows_where_null_is(true)
    }

    #[inline(always)]
    fn rows_where_null_is(&self, wanted: bool) -> Vec<u32> {
        match self {
            Self::Bool(values) => rows_where(values, |value| value.is_none() == wanted),
            Self::Number(values) => rows_where(values, |value| value.is_none() == wanted),
            Self::Text(values) | Self::Bytes(values) => rows_where(values.spans(), |span| span.is_null() == wanted),
            Self::Time(values) => rows_where(values, |value| value.is_none() == wanted),
            Self::Date(values) => rows_where(values, |value| value.is_none() == wanted),
        }
    }

    #[inline(always)]
    pub fn is_null(&self, row: usize) -> bool {
        match self {
            Self::Bool(values) => values[row].is_none(),
            Self::Number(values) => values[row].is_none(),
            Self::Text(values) | Self::Bytes(values) => values.span(row).is_null(),
            Self::Time(values) => values[row].is_none(),
            Self::Date(values) => values[row].is_none(),
        }
    }

    pub fn value(&self, row: usize) -> Value {
        match self {
            Self::Bool(values) => values[row].map(Value::Bool),
            Self::Number(values) => values[row].map(Value::Number),
            Self::Text(values) => values.get(row).map(|text| Value::Text(String::from_utf8_lossy(text).into())),
            Self::Time(values) => values[row].map(Value::Time),
            Self::Date(values) => values[row].map(Value::Date),
            Self::Bytes(values) => values.get(row).map(|bytes| Value::Bytes(bytes.into())),
        }
        .unwrap_or(Value::Null)
    }

    /// Adds a value that is null or of this column's type.
    #[track_caller]
    pub fn push(&mut self, value: &Value) {
        match (self, value) {
            (Self::Bool(values), Value::Bool(value)) => values.push(Some(*value)),
            (Self::Number(values), Value::Number(value)) => values.push(Some(*value)),
            (Self::Text(values), Value::Text(value)) => values.push(Some(value.as_bytes())),
            (Self::Time(values), Value::Time(value)) => values.push(Some(*value)),
            (Self::Date(values), Value::Date(value)) => values.push(Some(*value)),
            (Self::Bytes(values), Value::Bytes(value)) => values.push(Some(value)),
            (Self::Bool(values), Value::Null) => values.push(None),
            (Self::Number(values), Value::Null) => values.push(None),
            (Self::Text(values) | Self::Bytes(values), Value::Null) => values.push(None),
            (Self::Time(values), Value::Null) => values.push(None),
            (Self::Date(values), Value::Null) => values.push(None),
            (column, value) => panic!("{value:?} was added to a {} column", column.ty()),
        }
    }

    /// Adds a copy of one row of a column of the same type.
    #[inline]
    pub fn push_from(&mut self, source: &Self, row: usize) {
        match self {
            Self::Bool(values) => values.push(source.bools()[row]),
            Self::Number(values) => values.push(source.numbers()[row]),
            Self::Text(values) | Self::Bytes(values) => values.push(source.texts().get(row)),
            Self::Time(values) => values.push(source.times()[row]),
            Self::Date(values) => values.push(source.dates()[row]),
        }
    }

    /// Adds the rows of a column of the same type.
    pub fn append(&mut self, other: &Self) {
        match self {
            Self::Bool(values) => values.extend_from_slice(other.bools()),
            Self::Number(values) => values.extend_from_slice(other.numbers()),
            Self::Text(values) | Self::Bytes(values) => values.append(other.texts()),
            Self::Time(values) => values.extend_from_slice(other.times()),
            Self::Date(values) => values.extend_from_slice(other.dates()),
        }
    }

    /// The given rows, in that order. `None` picks a null.
    pub fn gather(&self, rows: impl Iterator<Item = Option<usize>>) -> Self {
        fn pick<T: Copy>(values: &[Option<T>], rows: impl Iterator<Item = Option<usize>>) -> Vec<Option<T>> {
            rows.map(|row| row.and_then(|row| values[row])).collect()
        }
        match self {
            Self::Bool(values) => Self::Bool(pick(values, rows)),
            Self::Number(values) => Self::Number(pick(values, rows)),
            Self::Text(values) => Self::Text(values.gather(rows)),
            Self::Time(values) => Self::Time(pick(values, rows)),
            Self::Date(values) => Self::Date(pick(values, rows)),
            Self::Bytes(values) => Self::Bytes(values.gather(rows)),
        }
    }

    pub fn take(&self, rows: &[u32]) -> Self {
        self.gather(rows.iter().map(|row| Some(*row as usize)))
    }

    /// Its dictionary and each row's code, if codes are equal just where the values are.
    pub fn distinct_codes(&self) -> Option<(&Arc<Dictionary>, &[u32])> {
        let (Self::Text(values) | Self::Bytes(values)) = self else { return None };
        values.codes().filter(|(dictionary, _)| dictionary.is_distinct())
    }

    /// The same values. If they are text, the rows that are taken from them share a dictionary.
    pub fn into_dictionary(self) -> Self {
        match self {
            Self::Text(values) => Self::Text(values.to_dictionary()),
            Self::Bytes(values) => Self::Bytes(values.to_dictionary()),
            other => other,
        }
    }

    /// A copy that no longer keeps an input block alive.
    pub fn detached(&self) -> Self {
        match self {
            Self::Text(values) => Self::Text(values.copied()),
            Self::Bytes(values) => Self::Bytes(values.copied()),
            other => other.clone(),
        }
    }

    pub fn memory(&self) -> usize {
        match self {
            Self::Text(values) | Self::Bytes(values) => values.memory(),
            other => other.len() * size_of::<Option<Number>>(),
        }
    }
}

/// The positions of the values of which something holds, found without a branch that the processor could not predict.
#[inline(always)]
pub fn rows_where<T>(values: &[T], holds: impl Fn(&T) -> bool) -> Vec<u32> {
    let mut rows = vec![0; values.len()];
    let mut count = 0;
    for (row, value) in (0..).zip(values) {
        rows[count] = row;
        count += usize::from(holds(value));
    }
    rows.truncate(count);
    rows
}

/// The least and the greatest of some times, and how many are not null.
pub fn time_bounds(times: &[Option<i64>]) -> (i64, i64, usize) {
    // Each comparison waits for the last of its lane, so there are several lanes.
    let mut lanes = [(i64::MAX, i64::MIN); 4];
    let mut present = 0;
    let mut add = |(least, greatest): &mut (i64, i64), time: &Option<i64>| {
        if let Some(time) = *time {
            (*least, *greatest) = (time.min(*least), time.max(*greatest));
            present += 1;
        }
    };
    let (whole, rest) = times.as_chunks::<4>();
    whole.iter().for_each(|times| lanes.iter_mut().zip(times).for_each(|(lane, time)| add(lane, time)));
    lanes.iter_mut().zip(rest).for_each(|(lane, time)| add(lane, time));
    let (least, greatest) = lanes.into_iter().fold(lanes[0], |all, lane| (all.0.min(lane.0), all.1.max(lane.1)));
    (least, greatest, present)
}

/// Visits each value that is not null, with its row. Nulls come unpredictably, so any are sorted out beforehand.
#[inline(always)]
pub fn each_present<T: Copy, E>(
    values: &[Option<T>],
    mut visit: impl FnMut(usize, T) -> Result<(), E>,
) -> Result<(), E> {
    let listed = has_none(values).then(|| rows_where(values, Option::is_some));
    for index in 0..listed.as_ref().map_or(values.len(), Vec::len) {
        let row = listed.as_ref().map_or(index, |rows| rows[index] as usize);
        if let Some(value) = values[row] {
            visit(row, value)?;
        }
    }
    Ok(())
}

#[inline(always)]
fn has_none<T>(values: &[Option<T>]) -> bool {
    // A column with nulls mostly has one early, and a chunk without an exit is tested many values at a time.
    values.chunks(64).any(|chunk| chunk.iter().fold(false, |found, value| found | value.is_none()))
}
