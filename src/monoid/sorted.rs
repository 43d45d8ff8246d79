//! Aggregates that need all of a group's values. A plan sorts those, which spills, and reads the result off in order.
//!
//! Only where states must be merged, as in a rollup, are the values held as one.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::bloom::{self, Bloom};
use super::fold::{Fold, decoded};
use super::set::{JsonList, Set};
use super::{Count, Monoid, Quantile};
use crate::data::{BATCH_ROWS, Column, Result, Type, Value, Zone, row, sort_key};

/// A group's values that are not null: in order, and equal ones once, with their count.
pub struct SortedValues<'a> {
    pub distinct: u64,
    pub total: u64,
    pub counted: &'a mut dyn Iterator<Item = Result<(Value, u64)>>,
}

/// What is made of a group's sorted values.
#[derive(Clone, Debug, Hash)]
pub enum Summary {
    Count,
    Set(Zone),
    Bloom,
    Quantile(Quantile),
    /// The first value that this share of the values come no later than.
    DiscreteQuantile(Quantile),
    /// The first of the commonest.
    Mode,
    /// Of values that are JSON already.
    List,
    Joined {
        separator: String,
    },
    /// Any other aggregate of one argument.
    Folded(Arc<dyn Monoid>),
}

impl Summary {
    /// The same aggregate as `monoid`. Its values are ordered by its second argument, if it has one.
    pub fn of(monoid: &Arc<dyn Monoid>) -> Self {
        let any = &**monoid as &dyn Any;
        match () {
            () if any.is::<Count>() => Self::Count,
            () if any.is::<Bloom>() => Self::Bloom,
            () if let Some(set) = any.downcast_ref::<Set>() => Self::Set(set.zone.clone()),
            () if let Some(quantile) = any.downcast_ref::<Quantile>() => Self::Quantile(quantile.clone()),
            () if let Some(collected) = any.downcast_ref::<Collected>() => collected.summary.clone(),
            () => Self::Folded(monoid.clone()),
        }
    }

    /// Whether its monoid's state grows with the values.
    pub fn holds_values(&self) -> bool {
        !matches!(self, Self::Count | Self::Folded(_))
    }

    pub fn finish(&self, SortedValues { distinct, total, counted }: SortedValues) -> Result<Value> {
        match self {
            Self::Count => Ok(Value::int(total as i64)),
            Self::Set(zone) => {
                let mut list = JsonList::default();
                for entry in counted {
                    list.push(&entry?.0, zone);
                }
                Ok(list.finish())
            }
            Self::Bloom => bloom::filter_of(distinct, counted.map(|entry| Ok(bloom::hash(text(&entry?.0).as_bytes())))),
            Self::Quantile(quantile) => {
                let mut places = Places::over(counted);
                let as_float = |value: &Value| if let Value::Number(number) = value { number.as_float() } else { 0.0 };
                Ok(quantile.among(total, |place| places.at(place).map(as_float))?.map_or(Value::Null, Value::Number))
            }
            Self::DiscreteQuantile(Quantile(share)) => Places::over(counted).at(discrete_place(*share, total)).cloned(),
            Self::Mode => {
                let mut commonest = (Value::Null, 0);
                for entry in counted {
                    commonest = std::cmp::max_by_key(entry?, commonest, |(_, count)| *count);
                }
                Ok(commonest.0)
            }
            Self::List | Self::Joined { .. } if total == 0 => Ok(Value::Null),
            Self::List => joined(counted, ["[", ",", "]"]),
            Self::Joined { separator } => joined(counted, ["", separator, ""]),
            Self::Folded(monoid) => folded(&**monoid, counted),
        }
    }
}

/// The place, from 0, of a discrete quantile among `total` values.
pub fn discrete_place(share: f64, total: u64) -> u64 {
    // 0.07 × 100 is a hair over 7.
    const ROUNDING: f64 = 1e-12;
    ((share * total as f64 * (1.0 - ROUNDING)).ceil() as u64).saturating_sub(1)
}

type Counted<'a> = &'a mut dyn Iterator<Item = Result<(Value, u64)>>;

/// Finds values by their place, moving only forwards.
struct Places<'a> {
    counted: Counted<'a>,
    value: Value,
    seen: u64,
}

impl<'a> Places<'a> {
    fn over(counted: Counted<'a>) -> Self {
        Self { counted, value: Value::Null, seen: 0 }
    }

    fn at(&mut self, place: u64) -> Result<&Value> {
        while self.seen <= place
            && let Some((value, count)) = self.counted.next().transpose()?
        {
            self.value = value;
            self.seen += count;
        }
        Ok(&self.value)
    }
}

fn text(value: &Value) -> &str {
    if let Value::Text(text) = value { text } else { "" }
}

fn joined(counted: Counted, [opening, separator, closing]: [&str; 3]) -> Result<Value> {
    let mut whole = String::from(opening);
    let mut before = "";
    for entry in counted {
        let (value, count) = entry?;
        for _ in 0..count {
            whole.extend([before, text(&value)]);
            before = separator;
        }
    }
    Ok(Value::Text(whole + closing))
}

fn folded(monoid: &dyn Monoid, counted: Counted) -> Result<Value> {
    let mut states = monoid.states();
    states.grow(1);
    loop {
        let entries = (&mut *counted).take(BATCH_ROWS).collect::<Result<Vec<_>>>()?;
        let Some(ty) = entries.first().and_then(|(value, _)| value.ty()) else { break };
        let values = entries.iter().flat_map(|(value, count)| std::iter::repeat_n(value, *count as usize));
        let column = Column::from_values(ty, values);
        states.update(&vec![0; column.len()], &[Arc::new(column)])?;
    }
    Ok(states.finish(0..1)?.value(0))
}

/// Appends the key that orders a row among its aggregate's values.
pub fn write_rank(args: &[Arc<Column>], row: usize, out: &mut Vec<u8>) {
    sort_key::encode(&args[args.len() - 1], row, false, out);
}

/// A summary as a monoid. It takes a value, and perhaps a `Bytes` key to order it by.
#[derive(Clone, Debug, Hash)]
pub struct Collected {
    pub summary: Summary,
    /// Of the values and of the result.
    pub ty: Type,
}

#[derive(Default)]
pub struct Counts {
    /// By rank and encoded value.
    entries: BTreeMap<[Box<[u8]>; 2], u64>,
    bytes: usize,
}

impl Counts {
    fn add(&mut self, entry: [&[u8]; 2], count: u64) {
        const ENTRY_OVERHEAD: usize = 96;
        *self.entries.entry(entry.map(Box::from)).or_insert_with(|| {
            self.bytes += entry[0].len() + entry[1].len() + ENTRY_OVERHEAD;
            0
        }) += count;
    }
}

impl Fold for Collected {
    type State = Counts;

    fn result_type(&self) -> Type {
        self.ty
    }

    fn add(&self, counts: &mut Counts, args: &[Arc<Column>], row: usize, scratch: &mut Vec<u8>) -> Result<()> {
        write_rank(args, row, scratch);
        let rank_length = scratch.len();
        row::encode(&args[0], row, scratch);
        counts.add(scratch.split_at(rank_length).into(), 1);
        Ok(())
    }

    fn write(&self, counts: &Counts, out: &mut Vec<u8>) {
        row::write_varint(counts.entries.len() as u64, out);
        for (entry, count) in &counts.entries {
            entry.iter().for_each(|part| row::write_bytes(Some(part), out));
            row::write_varint(*count, out);
        }
    }

    fn merge(&self, counts: &mut Counts, input: &mut &[u8]) -> Result<()> {
        for _ in 0..row::read_varint(input) {
            let entry = [(); 2].map(|()| row::read_bytes(input).unwrap_or_default());
            counts.add(entry, row::read_varint(input));
        }
        Ok(())
    }

    fn finish(&self, Counts { entries, .. }: &mut Counts) -> Result<Value> {
        let counted = &mut entries.iter().map(|([_, value], count)| Ok((decoded(self.ty, value), *count)));
        self.summary.finish(SortedValues { distinct: entries.len() as u64, total: entries.values().sum(), counted })
    }

    fn heap(counts: &Counts) -> usize {
        counts.bytes
    }
}

/// Passes on a result that was found in another way: a group's one value, or else `empty`.
#[derive(Clone, Debug, Hash)]
pub struct Found {
    pub ty: Type,
    pub empty: Value,
}

impl Fold for Found {
    /// The encoded value, or nothing.
    type State = Vec<u8>;

    fn result_type(&self) -> Type {
        self.ty
    }

    fn add(&self, found: &mut Vec<u8>, args: &[Arc<Column>], row: usize, _: &mut Vec<u8>) -> Result<()> {
        row::encode(&args[0], row, found);
        Ok(())
    }

    fn write(&self, found: &Vec<u8>, out: &mut Vec<u8>) {
        row::write_bytes(Some(found), out);
    }

    fn merge(&self, found: &mut Vec<u8>, input: &mut &[u8]) -> Result<()> {
        found.extend_from_slice(row::read_bytes(input).unwrap_or_default());
        Ok(())
    }

    fn finish(&self, found: &mut Vec<u8>) -> Result<Value> {
        Ok(if found.is_empty() { self.empty.clone() } else { decoded(self.ty, &std::mem::take(found)) })
    }

    fn heap(found: &Vec<u8>) -> usize {
        found.capacity()
    }
}
