//! The records that are searched: all of them, or those of the units with the lowest hashes. So memory is bounded, a
//! user is never cut in two, and the sample does not depend on how the work was divided.

use super::blocks::{AMOUNTS_AT, Header, SLOT_AT};
use crate::data::{Error, Result, Value, row};

const MOST_RECORDS: usize = 250_000;

#[derive(Clone, Copy)]
pub struct Record {
    pub unit: u64,
    /// Twice its day if days are kept apart, plus its period.
    pub slot: u16,
    /// What it adds to the numerator and the denominator.
    pub amounts: [f64; 2],
}

impl Record {
    pub fn period(&self) -> usize {
        usize::from(self.slot & 1)
    }

    /// A user is counted once in each visit.
    pub fn visit(&self) -> (u64, u16) {
        (self.unit, self.slot)
    }
}

/// One dimension of the records.
pub struct Coded {
    /// Its place among all the dimensions.
    pub dimension: usize,
    /// In order.
    pub values: Vec<Value>,
    pub codes: Vec<u16>,
}

/// Records in the order of their visits.
pub struct Sample {
    pub records: Vec<Record>,
    /// Those without too many values.
    pub dimensions: Vec<Coded>,
    /// Of all the units, from 0 to 1.
    pub share: f64,
}

pub struct Sampler {
    amounts: usize,
    most_values: Vec<usize>,
    /// Each value's code, until there are too many.
    dictionaries: Vec<Option<foldhash::HashMap<Value, u16>>>,
    records: Vec<Record>,
    /// For one record after another.
    codes: Vec<u16>,
    /// The least hash that is left out.
    cutoff: u64,
}

impl Sampler {
    const ALL: u64 = 1 << 63;

    pub fn new(amounts: usize, most_values: Vec<usize>) -> Self {
        let dictionaries = vec![Some(Default::default()); most_values.len()];
        Self { amounts, most_values, dictionaries, records: Vec::new(), codes: Vec::new(), cutoff: Self::ALL }
    }

    pub fn add(&mut self, block: &[u8]) -> Result<()> {
        let (Header(values), records) = postcard::take_from_bytes(block)
            .map_err(|cause| Error::run(format!("a block of records is damaged: {cause}")))?;
        let own_codes = Vec::from_iter(values.into_iter().enumerate().map(|(index, values)| self.merge(index, values)));
        let codes_at = AMOUNTS_AT + 8 * self.amounts;
        for bytes in records.chunks_exact(codes_at + 2 * own_codes.len()) {
            let unit = u64::from_le_bytes(row::read_array(&mut &bytes[..]));
            if unit >= self.cutoff {
                continue;
            }
            let mut rest = &bytes[SLOT_AT..];
            let slot = u16::from_le_bytes(row::read_array(&mut rest));
            let mut amounts = [1.0; 2];
            amounts[..self.amounts].fill_with(|| f64::from_le_bytes(row::read_array(&mut rest)));
            self.records.push(Record { unit, slot, amounts });
            for own in &own_codes {
                let code = usize::from(u16::from_le_bytes(row::read_array(&mut rest)));
                self.codes.push(own.get(code).copied().unwrap_or_default());
            }
        }
        if self.records.len() > 2 * MOST_RECORDS {
            self.shrink();
        }
        Ok(())
    }

    /// The code here of each of a block's values.
    fn merge(&mut self, dimension: usize, values: Option<Vec<Value>>) -> Vec<u16> {
        let known = self.dictionaries[dimension].take();
        let Some((mut dictionary, values)) = known.zip(values) else { return Vec::new() };
        let code = |value| {
            let next = dictionary.len() as u16;
            *dictionary.entry(value).or_insert(next)
        };
        let codes = values.into_iter().map(code).collect();
        self.dictionaries[dimension] = (dictionary.len() <= self.most_values[dimension]).then_some(dictionary);
        codes
    }

    fn shrink(&mut self) {
        if self.records.len() <= MOST_RECORDS {
            return;
        }
        let mut units = Vec::from_iter(self.records.iter().map(|record| record.unit));
        self.cutoff = *units.select_nth_unstable(MOST_RECORDS).1;
        let width = self.dictionaries.len();
        let mut kept = 0;
        for index in 0..self.records.len() {
            if self.records[index].unit < self.cutoff {
                self.records[kept] = self.records[index];
                self.codes.copy_within(index * width..(index + 1) * width, kept * width);
                kept += 1;
            }
        }
        self.records.truncate(kept);
        self.codes.truncate(kept * width);
    }

    pub fn finish(mut self) -> Sample {
        self.shrink();
        let width = self.dictionaries.len();
        // With the amounts in order too, no sum depends on which block came first.
        let mut order = Vec::from_iter(self.records.iter().map(|record| record.unit).zip(0..self.records.len()));
        let tie = |index: usize| (self.records[index].slot, self.records[index].amounts.map(f64::to_bits));
        order.sort_unstable_by(|one, other| one.0.cmp(&other.0).then_with(|| tie(one.1).cmp(&tie(other.1))));
        let order = Vec::from_iter(order.into_iter().map(|(_, index)| index));
        let coded = |(dimension, dictionary): (usize, Option<foldhash::HashMap<Value, u16>>)| {
            let mut entries = Vec::from_iter(dictionary?);
            entries.sort();
            let mut ranks = vec![0; entries.len()];
            (0..).zip(&entries).for_each(|(rank, (_, code))| ranks[usize::from(*code)] = rank);
            let codes = order.iter().map(|index| ranks[usize::from(self.codes[index * width + dimension])]).collect();
            Some(Coded { dimension, values: entries.into_iter().map(|(value, _)| value).collect(), codes })
        };
        Sample {
            dimensions: self.dictionaries.into_iter().enumerate().filter_map(coded).collect(),
            records: order.iter().map(|index| self.records[*index]).collect(),
            share: self.cutoff as f64 / Self::ALL as f64,
        }
    }
}
