//! Finds groups without hashing, where every key column is a dictionary, a boolean or whole numbers close together.
//!
//! A row's values then make one small number, its code. Only the first row with each code has its key looked up.

use std::ops::Range;
use std::sync::Arc;

use crate::data::{Column, Dictionary, Number, each_present};

const UNKNOWN: u32 = u32::MAX;
/// A range may change with every batch, and the table is then filled anew. A dictionary lasts for many batches.
const MOST_CODES_WITH_RANGE: usize = 1 << 12;
const MOST_CODES: usize = 1 << 18;
/// The table then takes half the room that the dictionary's spans do.
const MOST_CODES_OF_ONE_DICTIONARY: usize = 1 << 22;

/// The values of one key column that have a code.
#[derive(Debug)]
enum Domain {
    Entries(Arc<Dictionary>),
    /// A few neighbours in a large dictionary, as rows have that are sorted by their codes.
    SomeEntries(Arc<Dictionary>, Range<u32>),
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
            let (dictionary, codes) = texts.codes()?;
            if dictionary.entries().len() > MOST_CODES_WITH_RANGE && codes.is_sorted() {
                let used = codes.first().zip(codes.last()).map(|(first, last)| *first..last + 1);
                if let Some(used) = used.filter(|used| used.len() <= MOST_CODES_WITH_RANGE) {
                    return Some(Self::SomeEntries(dictionary.clone(), used));
                }
            }
            return Some(Self::Entries(dictionary.clone()));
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
            Self::SomeEntries(_, used) => used.len(),
            Self::Range(least, greatest) => (greatest - least) as usize + 2,
        }
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Entries(own), Self::Entries(other) | Self::SomeEntries(other, _)) => Arc::ptr_eq(own, other),
            (Self::Range(least, greatest), Self::Range(low, high)) => least <= low && high <= greatest,
            _ => false,
        }
    }

    /// Makes a column's values the last digit of each row's code.
    fn add_digit(&self, column: &Column, codes: &mut [u32]) {
        let size = self.size() as u32;
        match self {
            Self::Entries(_) | Self::SomeEntries(..) => {
                let least = if let Self::SomeEntries(_, used) = self { used.start } else { 0 };
                let (_, digits) = column.texts().codes().expect("the column has this dictionary");
                codes.iter_mut().zip(digits).for_each(|(code, digit)| *code = *code * size + (digit - least));
            }
            Self::Range(least, _) => {
                codes.iter_mut().for_each(|code| *code *= size);
                let add = |row: usize, whole: i64| {
                    codes[row] += whole.wrapping_sub(*least) as u32 + 1;
                    Ok(())
                };
                each_whole(column, add).expect("the column has only whole numbers");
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
            let most = match &domains[..] {
                [Domain::Entries(_)] => MOST_CODES_OF_ONE_DICTIONARY,
                all if all.iter().all(|domain| matches!(domain, Domain::Entries(_))) => MOST_CODES,
                _ => MOST_CODES_WITH_RANGE,
            };
            let size = domains.iter().map(Domain::size).try_fold(1, usize::checked_mul).filter(|size| *size <= most)?;
            self.groups.clear();
            self.groups.resize(size, UNKNOWN);
            self.domains = domains;
        }
        Some(())
    }
}
