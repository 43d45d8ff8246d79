//! `rollup`: merges new source lines into a store of aggregate states, which outlives the logs.

use std::any::Any;
use std::sync::Arc;

use super::aggregate::keys_and_measures;
use super::new_lines::{NewLines, parameters_in, upstream_settings};
use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Column, Error, Field, Periods, Result, Tally, Type, Value};
use crate::expr::syntax::Comparison;
use crate::expr::{AggregateCall, Expr, Measure};
use crate::monoid::{Count, DistinctCount, Stored};
use crate::steps::Names;
use crate::store::resolve;
use crate::store::rollup::{Definition, Rollup, RollupFolder, Typed, VERSION};

pub(super) const STORE: Setting =
    Setting::new("store", "Store", Kind::OutputPath, "The rollup's folder, relative to the notebook.").required();

pub static ROLLUP: Operator = Operator {
    icon: Some("DATABASE"),
    help: "Merges its input into a store of measures by key, each source line once however often it runs. \
           `recall` reads the store, even after the logs are gone.",
    settings: &[
        STORE,
        Setting::new("by", "Group by", Kind::List(&Kind::Column), "The keys, such as `date(time) AS day`."),
        Setting::new("compute", "Compute", Kind::List(&Kind::Measure), "The measures, such as `count(*) AS hits`."),
        Setting::new("keep", "Keep", Kind::Interval, "Drops the time buckets that are older, such as `13 months`."),
    ],
    is_sink: true,
    filtering: |_| Filtering::Never,
    ..Operator::new("rollup", "Roll up", Category::Output, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, input: Relation) -> Result<Relation> {
    let folder = RollupFolder(resolve(builder.context.folder, settings.text("store")));
    let mut new = NewLines::of(builder, &input, "a rollup")?;
    // Whether `min` and `max` take text as numbers must not change with each run's sample.
    for stored in builder.context.facts.rollup(&folder.0)?.into_iter().flat_map(|definition| definition.inputs) {
        let same = new.rows.schema.fields.iter_mut().filter(|field| field.name == stored.name);
        for field in same {
            field.reading.looks = stored.reading.looks;
            field.reading.long_ids = stored.reading.long_ids;
        }
    }
    let (keys, mut measures) = keys_and_measures(builder, settings, &mut new.rows)?;
    let calls = storable_calls(&mut measures).map_err(|error| error.in_setting("compute"))?;
    let definition = define(builder, settings, &input, &keys, &calls);
    let horizon = settings.read_optional("keep", |text| {
        let bucket = definition.bucket().map(|index| &keys[index]).ok_or_else(|| {
            Error::usage("`keep` needs a time bucket").with_help("add a key such as `date(time) AS day` to `by`")
        })?;
        let horizon = oldest_bucket(builder, &new.rows, bucket, text)?;
        let value = Expr::field(bucket);
        let is_recent = value.clone().compare(Comparison::GreaterOrEqual, Expr::constant(horizon.clone()));
        let is_kept = Expr::any(vec![is_recent, value.absent()]);
        builder.filter(&mut new.rows, [is_kept.counting_failures(format!("older than `keep` ({text}): not stored"))]);
        Ok(horizon)
    })?;
    let states = calls.iter().map(|call| (call.output.clone(), call.monoid.clone())).collect();
    let fields = calls.iter().map(|call| Field::new("#state", call.output.clone(), Type::Bytes));
    let fields = keys.iter().cloned().chain(fields).collect();
    let saving = |call: AggregateCall| AggregateCall { monoid: Arc::new(Stored::Saving(call.monoid)), ..call };
    new.rows = builder.combine(new.rows, &keys, calls.into_iter().map(saving).collect());
    let keys = keys.into_iter().map(|key| key.column).collect();
    new.store(builder, fields, Rollup { folder, definition, keys, states, horizon });
    Ok(input)
}

/// Takes the measures' aggregates, each with a state that is all there is to know of its group.
pub(super) fn storable_calls(measures: &mut [Measure]) -> Result<Vec<AggregateCall>> {
    let storable = |call: AggregateCall| match call.distinct {
        false => Ok(call),
        true if (&*call.monoid as &dyn Any).is::<Count>() => {
            Ok(AggregateCall { monoid: Arc::new(DistinctCount), distinct: false, ..call })
        }
        true => Err(Error::usage("in a rollup, only `count` takes DISTINCT")),
    };
    measures.iter_mut().flat_map(|measure| std::mem::take(&mut measure.calls)).map(storable).collect()
}

fn define(
    builder: &Builder,
    settings: &Settings,
    input: &Relation,
    keys: &[Field],
    calls: &[AggregateCall],
) -> Definition {
    let upstream = upstream_settings(builder, input);
    let by = settings.list("by").to_vec();
    let compute = settings.list("compute").to_vec();
    let texts = [&upstream[..], &by, &compute].concat().concat();
    let params = parameters_in(&texts, builder.env());
    let read: Names = calls.iter().flat_map(|call| &call.args).flat_map(Expr::columns).collect();
    // Several fields may share a column, and those that the measures do not name may come and go.
    let is_named = |field: &Field| field.name == "time" || texts.to_lowercase().contains(&field.name.to_lowercase());
    let inputs = input.schema.fields.iter().filter(|field| read.contains(&field.column) && is_named(field));
    let mut inputs: Vec<Typed> = inputs.map(Typed::from).collect();
    inputs.sort_by(|left, right| left.name.cmp(&right.name));
    let timezone = builder.env().zone.name().into();
    let keys = keys.iter().map(Typed::from).collect();
    Definition { version: VERSION, timezone, upstream, by, compute, params, keys, inputs }
}

/// The bucket that a record from `keep` ago falls in, so that a bucket goes only when all of it is too old.
fn oldest_bucket(builder: &Builder, rows: &Relation, bucket: &Field, keep: &str) -> Result<Value> {
    let env = builder.env();
    let step = keep.parse()?;
    let cutoff = Value::Time(Periods { step, zone: env.zone.clone() }.calendar().before(env.now, step));
    let time = rows.schema.get("time").filter(|time| time.ty == Type::Time);
    let mut record =
        Batch::from_columns(1, time.map(|time| (time.column.clone(), Column::repeat(Type::Time, &cutoff, 1))));
    for (field, value) in builder.flow.upstream(rows.node).into_iter().rev().flat_map(|node| node.step.computed()) {
        if record.get(&field.column).is_none() && value.columns().iter().all(|column| record.get(column).is_some()) {
            let column = value.evaluate(&record, &mut Tally::default())?;
            record = record.with(field.column.clone(), column);
        }
    }
    match record.get(&bucket.column).filter(|column| !column.is_null(0)) {
        Some(column) => Ok(column.value(0)),
        None => Ok(Expr::constant(cutoff)
            .convert(bucket.ty, "keep", env)?
            .evaluate(&record, &mut Tally::default())?
            .value(0)),
    }
}
