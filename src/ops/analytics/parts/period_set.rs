//! The periods in which a user was active, as an aggregate. With it, one grouping by user needs no sort.

use std::sync::Arc;

use crate::data::{Column, Field, Number, Result, Texts, Type, Value, row};
use crate::expr::{AggregateCall, Expr};
use crate::monoid::Fold;
use crate::ops::Builder;

/// Collects each row's period or, given two arguments, all from the first to the second.
pub fn period_set(builder: &mut Builder, periods: Vec<Expr>) -> (AggregateCall, Field) {
    builder.call("#periods", Arc::new(Collect), periods)
}

/// The number of a block of 64 periods, and a bit for each.
type Block = (i64, u64);

#[derive(Default)]
pub struct PeriodSet {
    /// Most users fit one block, which then needs no allocation. It has no bits while the set is empty.
    inline: Block,
    /// In order.
    others: Vec<Block>,
}

impl PeriodSet {
    /// The periods, in order, of one row of the aggregate's result.
    #[inline]
    pub fn members(sets: &Column, row: usize) -> impl Iterator<Item = i64> {
        let mut input = sets.texts().get(row).unwrap_or(&[0]);
        let mut left: Block = (0, 0);
        std::iter::from_fn(move || {
            if left.1 == 0 {
                left = read_block(&mut input)?;
            }
            let period = left.0 * 64 + i64::from(left.1.trailing_zeros());
            left.1 &= left.1 - 1;
            Some(period)
        })
    }

    #[inline(always)]
    fn insert(&mut self, (block, bits): Block) {
        // Whether a user is new cannot be predicted, so that takes no branch of its own.
        self.inline.0 = std::hint::select_unpredictable(self.inline.1 == 0, block, self.inline.0);
        if self.inline.0 == block { self.inline.1 |= bits } else { self.insert_other((block, bits)) }
    }

    #[inline(never)]
    fn insert_other(&mut self, (block, bits): Block) {
        match self.others.binary_search_by_key(&block, |(block, _)| *block) {
            Ok(index) => self.others[index].1 |= bits,
            Err(index) => self.others.insert(index, (block, bits)),
        }
    }
}

/// Each block comes after a one, and a zero ends them. Its bits are written whole, which takes no branch.
#[inline]
fn read_block(input: &mut &[u8]) -> Option<Block> {
    (row::read_array(input) == [1]).then(|| (row::read_int(input), u64::from_le_bytes(row::read_array(input))))
}

#[derive(Clone, Debug, Hash)]
struct Collect;

impl Fold for Collect {
    type State = PeriodSet;

    fn result_type(&self) -> Type {
        Type::Bytes
    }

    #[inline(always)]
    fn add(&self, set: &mut PeriodSet, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        let Some(Number::Int(first)) = args[0].numbers()[row] else { return Ok(()) };
        let Some(Some(Number::Int(last))) = args.get(1).map(|last| last.numbers()[row]) else {
            set.insert((first >> 6, 1 << (first & 63)));
            return Ok(());
        };
        for block in first >> 6..=last >> 6 {
            let low = (first - block * 64).max(0);
            let high = (last - block * 64).min(63);
            set.insert((block, u64::MAX << low & u64::MAX >> (63 - high)));
        }
        Ok(())
    }

    #[inline(always)]
    fn write(&self, set: &PeriodSet, out: &mut Vec<u8>) {
        let mut write = |&(block, bits): &Block| {
            out.push(1);
            row::write_int(block, out);
            out.extend_from_slice(&bits.to_le_bytes());
        };
        let (before, after) = set.others.split_at(set.others.partition_point(|other| *other < set.inline));
        before.iter().for_each(&mut write);
        if set.inline.1 != 0 {
            write(&set.inline);
        }
        after.iter().for_each(write);
        out.push(0);
    }

    #[inline]
    fn merge(&self, set: &mut PeriodSet, input: &mut &[u8]) -> Result<()> {
        while let Some(block) = read_block(input) {
            set.insert(block);
        }
        Ok(())
    }

    fn finish(&self, set: &mut PeriodSet) -> Result<Value> {
        let mut bytes = Vec::with_capacity(16 * (1 + set.others.len()));
        self.write(set, &mut bytes);
        Ok(Value::Bytes(bytes))
    }

    fn finish_all(&self, sets: &[PeriodSet]) -> Option<Column> {
        let mut encoded = Texts::over(Default::default(), sets.len());
        sets.iter().for_each(|set| encoded.push_with(|out| self.write(set, out)));
        Some(Column::Bytes(encoded))
    }

    fn heap(set: &PeriodSet) -> usize {
        set.others.capacity() * size_of::<Block>()
    }
}
