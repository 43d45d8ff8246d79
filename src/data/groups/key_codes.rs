//! Finds groups without hashing, where every key column is a dictionary, a boolean or whole numbers close together.
//!
//! A row's values then make one small number, its code. Only the first row with each code has its key looked up.

use std::sync::Arc;

use crate::data::{Column, Dictionary, Number};

const UNKNOWN: u32 = u32::MAX;
/// A range may change with every batch, and the table is then filled anew. A dictionary lasts for many batches.
const MOST_CODES_WITH_RANGE: usize = 1 << 12;
const MOST_CODES: usize = 1 << 18;

/// The values of one key column that have a code.
#[derive(Debug)]
enum Domain {
    Entries(Arc<Dictionary>),
    /// From the least to the greatest, and then null.
    Range(i64, i64),
}

/// Runs `$body` with an iterator over the values of a column that is not text, in which a fraction is `Err`.
macro_rules! with_wholes {
    ($column:expr, |$wholes:ident| $body:expr) => {
        match $column {
            Column::Bool(values) => with_wholes!(values, |value| Ok(i64::from(value)), $wholes, $body),
            Column::Date(values) => with_wholes!(values, |value| Ok(i64::from(value)), $wholes, $body),
            Column::Time(values) => with_wholes!(values, Ok, $wholes, $body),
            other => with_wholes!(other.numbers(), whole, $wholes, $body),
        }
    };
    ($values:expr, $convert:expr, $wholes:ident, $body:expr) => {{
        let $wholes = $values.iter().map(|value| value.map::<Result<i64, ()>, _>($convert));
        $body
    }};
}

#[inline(always)]
fn whole(number: Number) -> Result<i64, ()> {
    if let Number::Int(whole) = number { Ok(whole) } else { Err(()) }
}

impl Domain {
    fn of(column: &Column) -> Option<Self> {
        if let Column::Text(texts) | Column::Bytes(texts) = column {
            return Some(Self::Entries(texts.codes()?.0.clone()));
        }
        let widen = |(least, greatest): (i64, i64), value: Result<i64, ()>| {
            let value = value.ok()?;
            let range = (least.min(value), greatest.max(value));
            (range.0.abs_diff(range.1) < MOST_CODES_WITH_RANGE as u64).then_some(range)
        };
        let (least, greatest) = with_wholes!(column, |wholes| wholes.flatten().try_fold((i64::MAX, i64::MIN), widen))?;
        Some(Self::Range(least.min(greatest), greatest))
    }

    fn size(&self) -> usize {
        match self {
            Self::Entries(dictionary) => dictionary.entries().len(),
            Self::Range(least, greatest) => (greatest - least) as usize + 2,
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Entries(own), Self::Entries(other)) => Arc::ptr_eq(own, other),
            (Self::Range(least, greatest), Self::Range(low, high)) => least <= low && high <= greatest,
            _ => false,
        }
    }

    /// Makes a column's values the last digit of each row's code.
    fn add_digit(&self, column: &Column, codes: &mut [u32]) {
        let size = self.size() as u32;
        let add = |(code, digit): (&mut u32, u32)| *code = *code * size + digit;
        match self {
            Self::Entries(_) => {
                let (_, digits) = column.texts().codes().expect("the column has this dictionary");
                codes.iter_mut().zip(digits.iter().copied()).for_each(add);
            }
            Self::Range(least, _) => {
                let digit = |value| {
                    if let Some(Ok(whole)) = value { i64::wrapping_sub(whole, *least) as u32 } else { size - 1 }
                };
                with_wholes!(column, |wholes| codes.iter_mut().zip(wholes.map(digit)).for_each(add));
            }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct KeyCodes {
    domains: Vec<Domain>,
    /// By code.
    groups: Vec<u32>,
}

impl KeyCodes {
    /// Sets `groups` to each row's group, and asks `look_up` for those of new codes. False if these keys have no codes.
    pub fn assign(
        &mut self,
        columns: &[&Column],
        rows: usize,
        groups: &mut Vec<u32>,
        look_up: impl FnOnce(&[&Column], usize, &mut Vec<u32>),
    ) -> bool {
        if self.cover(columns).is_none() {
            return false;
        }
        let codes = groups;
        codes.clear();
        codes.resize(rows, 0);
        self.domains.iter().zip(columns).for_each(|(domain, column)| domain.add_digit(column, codes));
        let mut new_rows = Vec::new();
        for (row, code) in (0..).zip(codes.iter()) {
            if self.groups[*code as usize] == UNKNOWN {
                self.groups[*code as usize] = 0;
                new_rows.push(row);
            }
        }
        if !new_rows.is_empty() {
            let keys = Vec::from_iter(columns.iter().map(|column| column.take(&new_rows)));
            let mut found = Vec::new();
            look_up(&Vec::from_iter(&keys), new_rows.len(), &mut found);
            new_rows.iter().zip(found).for_each(|(row, group)| self.groups[codes[*row as usize] as usize] = group);
        }
        codes.iter_mut().for_each(|code| *code = self.groups[*code as usize]);
        true
    }

    /// Starts a new table unless the last one has a code for every row.
    fn cover(&mut self, columns: &[&Column]) -> Option<()> {
        let is_plain_text =
            |column: &&Column| matches!(column, Column::Text(texts) | Column::Bytes(texts) if texts.codes().is_none());
        if columns.iter().any(is_plain_text) {
            return None;
        }
        let domains = columns.iter().map(|column| Domain::of(column)).collect::<Option<Vec<_>>>()?;
        if self.domains.is_empty() || !self.domains.iter().zip(&domains).all(|(own, wanted)| own.covers(wanted)) {
            let has_range = domains.iter().any(|domain| matches!(domain, Domain::Range(..)));
            let most = if has_range { MOST_CODES_WITH_RANGE } else { MOST_CODES };
            let size = domains.iter().map(Domain::size).try_fold(1, usize::checked_mul).filter(|size| *size <= most)?;
            self.groups.clear();
            self.groups.resize(size, UNKNOWN);
            self.domains = domains;
        }
        Some(())
    }
}
