//! Giving every row what was computed for its key, such as its user's cohort.
//!
//! A key's summary is sorted ahead of its rows, so none of them is held back, however many there are.

use crate::data::{Batch, Column, Field, Name, Result, Schema, Type, Value};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Downstream, Transform, Worker};

const KEY: &str = "#key";
const IS_SUMMARY: &str = "#summary";

/// `summaries` has at most one row for each value of its field named like `key`, with the columns `values`. Returns
/// those as columns of `rows`, null for a key with no summary. Of the rows' own columns, only those in the schema remain.
pub fn attach(
    builder: &mut Builder,
    rows: &mut Relation,
    key: &Field,
    mut summaries: Relation,
    values: &[Field],
) -> Result<Vec<Field>> {
    let names: Vec<String> = (0..values.len()).map(|index| format!("#value {index}")).collect();
    let marker = builder.compute(&mut summaries, IS_SUMMARY, Expr::constant(Value::Bool(true)));
    let carried = values.iter().zip(&names).map(|(value, name)| value.renamed(name));
    summaries.schema =
        Schema::closed(carried.chain([summaries.schema.resolve(&key.name)?.renamed(KEY), marker]).collect());
    rows.schema.set(key.renamed(KEY));
    *rows = builder.union(vec![rows.clone(), summaries])?;

    let key = rows.schema.resolve(KEY)?;
    let marker = rows.schema.resolve(IS_SUMMARY)?;
    let from = names.iter().map(|name| Ok(rows.schema.resolve(name)?.column)).collect::<Result<_>>()?;
    rows.schema.fields.retain(|field| ![KEY, IS_SUMMARY].contains(&&*field.name) && !names.contains(&field.name));
    let starts = builder.sort_groups(rows, vec![Expr::field(&key)], vec![Expr::field(&marker)]);
    let attached: Vec<Field> =
        values.iter().map(|value| Field { reading: value.reading, ..builder.column(&value.name, value.ty) }).collect();
    let to = attached.iter().map(|field| (field.column.clone(), field.ty)).collect();
    builder.transform(rows, Attach { starts, is_summary: marker.column, from, to });
    Ok(attached)
}

#[derive(Debug, Hash)]
struct Attach {
    starts: Name,
    is_summary: Name,
    from: Vec<Name>,
    to: Vec<(Name, Type)>,
}

impl Transform for Attach {
    fn reads(&self) -> Vec<Name> {
        self.from.iter().chain([&self.starts, &self.is_summary]).cloned().collect()
    }

    fn makes(&self) -> Vec<Name> {
        self.to.iter().map(|(name, _)| name.clone()).collect()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(Attacher { plan: self, current: vec![Value::Null; self.from.len()] })
    }
}

struct Attacher<'a> {
    plan: &'a Attach,
    current: Vec<Value>,
}

impl Worker for Attacher<'_> {
    fn push(&mut self, mut batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        let Attach { starts, is_summary, from, to } = self.plan;
        for ((from, (name, ty)), current) in from.iter().zip(to).zip(&mut self.current) {
            let mut column = Column::empty(*ty);
            for (row, starts) in batch.column(starts).bools().iter().enumerate() {
                if *starts == Some(true) {
                    *current = batch.column(from).value(row);
                }
                column.push(current);
            }
            batch = batch.with(name.clone(), column);
        }
        let keep: Vec<_> = batch.column(is_summary).bools().iter().map(|marker| Some(marker.is_none())).collect();
        out.emit(batch.filter(&keep))
    }
}
