//! The first pass: each task packs its records into blocks, with a small code for each dimension's value.
//!
//! A block is a `Header` and then its records. A record is its unit's hash, its slot, its amounts and its codes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::coding::Coder;
use super::periods::ComparedPeriods;
use crate::data::{Batch, Column, DAY, Name, Number, Result, Tally, Type, Value, row};
use crate::expr::Kernel;
use crate::ops::analytics::dimensions::Dimension;
use crate::steps::{Downstream, Transform, Worker};

const BLOCK_RECORDS: usize = 1 << 16;

/// A hash of the first argument that has a value. A unit is what varies independently: a user, or a row that has none.
#[derive(Debug, Hash)]
pub struct UnitHash;

impl Kernel for UnitHash {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let mut encoded = Vec::new();
        let mut hash = |column: &Column, row: usize| match column {
            Column::Text(texts) => texts.get(row).filter(|text| !text.is_empty()).map(XxHash3_64::oneshot),
            _ if column.is_null(row) => None,
            _ => {
                encoded.clear();
                row::encode(column, row, &mut encoded);
                Some(XxHash3_64::oneshot(&encoded))
            }
        };
        let unit = |row| args.iter().find_map(|column| hash(column, row)).map(|hash| Number::Int((hash >> 1) as i64));
        Ok(Column::Number((0..rows).map(unit).collect()))
    }
}

/// For each dimension, the value of each code, or `None` once there are too many.
#[derive(Serialize, Deserialize)]
pub struct Header(pub Vec<Option<Vec<Value>>>);

/// Where the parts of a record start.
pub const SLOT_AT: usize = 8;
pub const AMOUNTS_AT: usize = 10;

#[derive(Debug, Hash)]
pub struct Packing {
    pub periods: ComparedPeriods,
    pub time: Name,
    pub unit: Name,
    pub amounts: Vec<Name>,
    pub dimensions: Vec<Dimension>,
    pub block: Name,
}

impl Transform for Packing {
    fn reads(&self) -> Vec<Name> {
        let dimensions = self.dimensions.iter().map(|dimension| &dimension.field.column);
        dimensions.chain(&self.amounts).chain([&self.time, &self.unit]).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        vec![self.block.clone()]
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Packer {
            plan: self,
            coders: self.dimensions.iter().map(|_| Some(Coder::new())).collect(),
            records: Vec::new(),
            codes: Vec::new(),
        })
    }
}

struct Packer<'a> {
    plan: &'a Packing,
    /// `None` once a dimension has too many values.
    coders: Vec<Option<Coder>>,
    records: Vec<u8>,
    codes: Vec<u32>,
}

impl Packer<'_> {
    /// Sets `codes`, unless the dimension has too many values.
    fn assign_codes(&mut self, dimension: usize, column: &Column) -> Option<()> {
        let coder = &mut self.coders[dimension];
        coder.as_mut()?.assign(column, &mut self.codes);
        coder.take_if(|coder| coder.values.len() > self.plan.dimensions[dimension].most_values);
        coder.as_ref().map(|_| ())
    }
}

impl Worker for Packer<'_> {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Packing { periods, time, unit, amounts, dimensions, .. } = self.plan;
        let codes_at = AMOUNTS_AT + 8 * amounts.len();
        let width = codes_at + 2 * dimensions.len();
        let start = self.records.len();
        self.records.resize(start + width * batch.rows(), 0);
        // Users in periods of unequal length can be compared only day by day.
        let keeps_days = periods.length_ratio() != 1.0;
        let rows = batch.column(unit).numbers().iter().zip(batch.column(time).times());
        for (record, (unit, time)) in self.records[start..].chunks_exact_mut(width).zip(rows) {
            let time = time.unwrap_or_default();
            let period = usize::from(periods.0[1].contains(&time));
            let day = if keeps_days { ((time - periods.0[period].start) / DAY) as u16 } else { 0 };
            record[..SLOT_AT].copy_from_slice(&unit.and_then(Number::as_int).unwrap_or_default().to_le_bytes());
            record[SLOT_AT..AMOUNTS_AT].copy_from_slice(&(day << 1 | period as u16).to_le_bytes());
        }
        for (index, name) in amounts.iter().enumerate() {
            for (record, amount) in self.records[start..].chunks_exact_mut(width).zip(batch.column(name).numbers()) {
                let amount = amount.map_or(0.0, Number::as_float);
                record[AMOUNTS_AT + 8 * index..][..8].copy_from_slice(&amount.to_le_bytes());
            }
        }
        for (index, dimension) in dimensions.iter().enumerate() {
            if self.assign_codes(index, batch.column(&dimension.field.column)).is_some() {
                for (record, code) in self.records[start..].chunks_exact_mut(width).zip(&self.codes) {
                    record[codes_at + 2 * index..][..2].copy_from_slice(&(*code as u16).to_le_bytes());
                }
            }
        }
        if self.records.len() >= BLOCK_RECORDS * width { self.finish(out) } else { Ok(()) }
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        if self.records.is_empty() {
            return Ok(());
        }
        let mut block = Column::empty(Type::Bytes);
        let header = Header(self.coders.iter().map(|coder| Some(coder.as_ref()?.values.clone())).collect());
        let mut bytes = postcard::to_stdvec(&header).expect("values always serialise");
        bytes.append(&mut self.records);
        block.push(&Value::Bytes(bytes));
        out.emit(Batch::new(1).with(self.plan.block.clone(), block))
    }
}
