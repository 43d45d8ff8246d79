//! Finds groups without hashing, where every key column is a dictionary, a boolean or whole numbers close together.
//!
//! A row's values then make one small number, its code. Only the first row with each code has its key looked up.

use std::sync::Arc;

use crate::data::{Column, Dictionary, Number, each_present, rows_where};

const UNKNOWN: u32 = u32::MAX;
/// A range may change with every batch, and the table is then filled anew. A dictionary lasts for many batches.
const MOST_CODES_WITH_RANGE: usize = 1 << 12;
const MOST_CODES: usize = 1 << 18;

/// The values of one key column that have a code.
#[derive(Debug)]
enum Domain {
    Entries(Arc<Dictionary>),
    /// Null, and then from the least to the greatest.
    Range(i64, i64),
}

/// Visits the values of a column that is not text, as whole numbers. It stops at a fraction, or where `visit` does.
#[inline(always)]
fn each_whole(column: &Column, mut visit: impl FnMut(usize, i64) -> Result<(), ()>) -> Result<(), ()> {
    match column {
        Column::Bool(values) => each_present(values, |row, value| visit(row, value.into())),
        Column::Date(values) => each_present(values, |row, value| visit(row, value.into())),
        Column::Time(values) => each_present(values, visit),
        other => each_present(other.numbers(), |row, number| match number {
            Number::Int(whole) => visit(row, whole),
            Number::Float(_) => Err(()),
        }),
    }
}

impl Domain {
    fn of(column: &Column) -> Option<Self> {
        if let Column::Text(texts) | Column::Bytes(texts) = column {
            return Some(Self::Entries(texts.codes()?.0.clone()));
        }
        let mut least = i64::MAX;
        let mut greatest = i64::MIN;
        let widen = |_, value: i64| {
            least = least.min(value);
            greatest = greatest.max(value);
            if least.abs_diff(greatest) < MOST_CODES_WITH_RANGE as u64 { Ok(()) } else { Err(()) }
        };
        each_whole(column, widen).ok()?;
        Some(Self::Range(least.min(greatest), greatest))
    }

    fn size(&self) -> usize {
        match self {
            Self::Entries(dictionary) => dictionary.entries().len(),
            Self::Range(least, greatest) => (greatest - least) as usize + 2,
        }
    }

    /// Also with the values of an earlier domain, if there is room, so that the table soon stops changing.
    fn widened(self, earlier: Option<&Self>) -> Self {
        match (&self, earlier) {
            (Self::Range(least, greatest), Some(Self::Range(low, high)))
                if least.min(low).abs_diff(*greatest.max(high)) < 2 * self.size() as u64 =>
            {
                Self::Range(*least.min(low), *greatest.max(high))
            }
            _ => self,
        }
    }

    /// Makes a column's values the last digit of each row's code. False if some value has no digit.
    fn add_digit(&self, column: &Column, codes: &mut [u32]) -> bool {
        let size = self.size() as u32;
        let least = match self {
            Self::Range(least, _) => *least,
            Self::Entries(own) => {
                let digits = column.texts().codes().filter(|(dictionary, _)| Arc::ptr_eq(own, dictionary));
                return digits.is_some_and(|(_, digits)| add_digits(codes, size, digits, u64::from));
            }
        };
        let whole = |value: i64| (value.wrapping_sub(least) as u64).saturating_add(1);
        match column {
            Column::Bool(values) => add_digits(codes, size, values, |value| value.map_or(0, |it| whole(it.into()))),
            Column::Date(values) => add_digits(codes, size, values, |value| value.map_or(0, |it| whole(it.into()))),
            Column::Time(values) => add_digits(codes, size, values, |value| value.map_or(0, whole)),
            other => add_digits(codes, size, other.numbers(), |value| match value {
                Some(Number::Int(value)) => whole(value),
                Some(Number::Float(_)) => u64::MAX,
                None => 0,
            }),
        }
    }
}

#[inline(always)]
fn add_digits<T: Copy>(codes: &mut [u32], size: u32, values: &[T], digit_of: impl Fn(T) -> u64) -> bool {
    let mut is_beyond = false;
    for (code, value) in codes.iter_mut().zip(values) {
        let digit = digit_of(*value);
        is_beyond |= digit >= size.into();
        *code = code.wrapping_mul(size).wrapping_add(digit as u32);
    }
    !is_beyond
}

#[derive(Debug, Default)]
pub(super) struct KeyCodes {
    /// None if the last keys had no codes.
    domains: Vec<Domain>,
    /// By code.
    groups: Vec<u32>,
    /// Scratch space for each row's code.
    codes: Vec<u32>,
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
        let has_codes = self.encode(columns, rows) || self.start_table(columns).is_some() && self.encode(columns, rows);
        if !has_codes {
            self.domains.clear();
            return false;
        }
        let Self { codes, groups: by_code, .. } = self;
        groups.clear();
        groups.extend(codes.iter().map(|code| by_code[*code as usize]));
        if !groups.iter().fold(false, |found, group| found | (*group == UNKNOWN)) {
            return true;
        }
        let unknown = rows_where(groups, |group| *group == UNKNOWN);
        let mut new_rows = unknown.clone();
        new_rows.retain(|row| std::mem::replace(&mut by_code[codes[*row as usize] as usize], 0) == UNKNOWN);
        let keys = Vec::from_iter(columns.iter().map(|column| column.take(&new_rows)));
        let mut found = Vec::new();
        look_up(&Vec::from_iter(&keys), new_rows.len(), &mut found);
        new_rows.iter().zip(found).for_each(|(row, group)| by_code[codes[*row as usize] as usize] = group);
        unknown.into_iter().for_each(|row| groups[row as usize] = by_code[codes[row as usize] as usize]);
        true
    }

    /// False unless the table has a code for every row.
    fn encode(&mut self, columns: &[&Column], rows: usize) -> bool {
        if self.domains.is_empty() {
            return false;
        }
        self.codes.clear();
        self.codes.resize(rows, 0);
        self.domains.iter().zip(columns).all(|(domain, column)| domain.add_digit(column, &mut self.codes))
    }

    fn start_table(&mut self, columns: &[&Column]) -> Option<()> {
        let is_plain_text =
            |column: &&Column| matches!(column, Column::Text(texts) | Column::Bytes(texts) if texts.codes().is_none());
        if columns.iter().any(is_plain_text) {
            return None;
        }
        let domain = |(at, column): (usize, &&Column)| Some(Domain::of(column)?.widened(self.domains.get(at)));
        let domains = columns.iter().enumerate().map(domain).collect::<Option<Vec<_>>>()?;
        let has_range = domains.iter().any(|domain| matches!(domain, Domain::Range(..)));
        let most = if has_range { MOST_CODES_WITH_RANGE } else { MOST_CODES };
        let size = domains.iter().map(Domain::size).try_fold(1, usize::checked_mul).filter(|size| *size <= most)?;
        self.groups.clear();
        self.groups.resize(size, UNKNOWN);
        self.domains = domains;
        Some(())
    }
}
