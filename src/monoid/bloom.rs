//! Bloom filters as text. The state is the values' hashes, so that the filter can be sized for however many there are.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use datasketches::bloom::{BloomFilter, BloomFilterBuilder};
use twox_hash::XxHash3_64;

use super::fold::{Fold, damaged};
use crate::data::{Column, Result, Type, Value, row};

const FALSE_POSITIVES: f64 = 0.005;
const PREFIX: &str = "bloom1:";

#[derive(Clone, Debug, Hash)]
pub struct Bloom;

impl Fold for Bloom {
    type State = foldhash::HashSet<u64>;

    fn result_type(&self) -> Type {
        Type::Text
    }

    fn add(&self, hashes: &mut Self::State, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        hashes.extend(args[0].texts().get(row).map(hash));
        Ok(())
    }

    fn write(&self, hashes: &Self::State, out: &mut Vec<u8>) {
        row::write_varint(hashes.len() as u64, out);
        out.extend(hashes.iter().flat_map(|hash| hash.to_le_bytes()));
    }

    fn merge(&self, hashes: &mut Self::State, input: &mut &[u8]) -> Result<()> {
        hashes.extend((0..row::read_varint(input)).map(|_| u64::from_le_bytes(row::read_array(input))));
        Ok(())
    }

    fn finish(&self, hashes: &mut Self::State) -> Result<Value> {
        filter_of(hashes.len() as u64, hashes.iter().copied().map(Ok))
    }

    fn heap(hashes: &Self::State) -> usize {
        hashes.capacity() * (size_of::<u64>() + 1)
    }
}

pub(super) fn hash(text: &[u8]) -> u64 {
    XxHash3_64::oneshot(text)
}

/// The filter of so many different hashes.
pub(super) fn filter_of(count: u64, hashes: impl Iterator<Item = Result<u64>>) -> Result<Value> {
    // A filter of a few bits strays far from the rate that it was sized for.
    const SMALLEST: u64 = 64;
    let mut filter =
        BloomFilterBuilder::with_accuracy(count.max(SMALLEST), FALSE_POSITIVES).build().map_err(damaged)?;
    for hash in hashes {
        filter.insert(hash?);
    }
    let mut text = String::from(PREFIX);
    BASE64_STANDARD.encode_string(filter.serialize(), &mut text);
    Ok(Value::Text(text))
}

/// A result of `bloom`, read back to be asked about values.
pub struct Membership(BloomFilter);

impl Membership {
    /// `None` if the text is not a filter. It costs as much as the text is long, so keep it between rows.
    pub fn parse(text: &[u8]) -> Option<Self> {
        let bytes = BASE64_STANDARD.decode(text.strip_prefix(PREFIX.as_bytes())?).ok()?;
        BloomFilter::deserialize(&bytes).ok().map(Self)
    }

    pub fn might_contain(&self, text: &[u8]) -> bool {
        self.0.contains(hash(text))
    }
}
