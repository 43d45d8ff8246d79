//! `recall`: a rollup's measures, merged to coarser keys.

use std::collections::HashSet;
use std::sync::Arc;

use super::project::claim_name;
use super::rollup::{STORE, storable_calls};
use super::{Body, Builder, Category, Filtering, Inputs, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Batch, Error, Field, Name, Result, Schema, Type, Value, Zone};
use crate::expr::syntax::{Comparison, Term};
use crate::expr::{AggregateCall, Env, Expr, Grouping, Measure, Scope, quote_field};
use crate::monoid::Stored;
use crate::steps::{Downstream, Step, Transform, Worker};
use crate::store::resolve;
use crate::store::rollup::{Definition, RollupFolder, Typed};

pub static RECALL: Operator = Operator {
    icon: Some("DATABASE"),
    help: "Gives a rollup's measures, merged to the keys in `by`. With no keys it gives one row for the whole store.",
    inputs: Inputs::None,
    settings: &[
        Setting { kind: Kind::InputPath, ..STORE },
        Setting::new(
            "by",
            "Group by",
            Kind::List(&Kind::Column),
            "Made from the stored keys, as in `month(day) AS month`.",
        ),
        Setting::new("where", "Only where", Kind::Condition, "A condition on the stored keys."),
    ],
    filtering: |_| Filtering::InBody,
    ..Operator::new("recall", "Recall a rollup", Category::Source, Body::General(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, _: Vec<Relation>) -> Result<Vec<Relation>> {
    let folder = RollupFolder(resolve(builder.context.folder, settings.text("store")));
    let definition = settings.read("store", |name| {
        let missing = || Error::run(format!("there is no rollup at {name}")).with_help("run its `rollup` cell first");
        builder.context.facts.rollup(&folder.0)?.ok_or_else(missing)
    })?;
    let stored_keys = Schema::closed(declare(builder, &definition.keys));
    let mut measures = stored_measures(builder, &definition, &stored_keys)?;
    let mut calls = storable_calls(&mut measures)?;
    let mut columns: Vec<Name> = stored_keys.fields.iter().map(|key| key.column.clone()).collect();
    for call in &mut calls {
        let state = builder.column("#state", Type::Bytes);
        let monoid = Arc::new(Stored::Resuming(call.monoid.clone()));
        *call = AggregateCall { monoid, args: vec![Expr::field(&state)], ..call.clone() };
        columns.push(state.column);
    }

    let scope = Scope { schema: &stored_keys, env: builder.env() };
    let conditions = settings.read_optional("where", |text| scope.bind_conditions(text))?.unwrap_or_default();
    let wanted = stored_keys.fields.iter().map(|key| allowed_values(key, &conditions)).collect();
    let order = Expr::joined_keys(stored_keys.fields.iter().map(Expr::field).collect());
    let bucket = definition.bucket().map(|index| quote_field(&definition.keys[index].name));
    let reader = Step::Transform(Arc::new(Reader { folder, definition, wanted, columns }));
    let mut rows = builder.start(reader, Vec::new(), stored_keys.clone(), order);
    builder.filter(&mut rows, conditions);
    let filters = builder.bind_filters(&rows, bucket.as_deref())?;
    builder.apply_filters(&mut rows, &filters);

    let mut names = HashSet::from_iter(measures.iter().map(|measure| measure.name.clone()));
    let keys = settings.each("by", |text| {
        let (name, value) = builder.scope(&rows).bind_named(text)?;
        claim_name(&mut names, &name)?;
        Ok(builder.compute(&mut rows, &name, value))
    })?;
    for key in stored_keys.fields.iter().filter(|stored| keys.iter().all(|key| key.column != stored.column)) {
        if let Some(measure) = measures.iter().find(|measure| measure.value.columns().contains(&key.column)) {
            let error = Error::usage(format!("`{}` is made from the key `{}`", measure.name, key.name));
            return Err(error.with_help("add that key").in_setting("by"));
        }
    }
    measures.iter_mut().take(1).for_each(|first| first.calls = std::mem::take(&mut calls));
    Ok(vec![builder.aggregate(rows, &keys, measures)])
}

fn declare(builder: &mut Builder, fields: &[Typed]) -> Vec<Field> {
    fields.iter().map(|field| Field { reading: field.reading, ..builder.column(&field.name, field.ty) }).collect()
}

/// Binds the measures as the `rollup` cell did. Their arguments are never evaluated.
fn stored_measures(builder: &mut Builder, definition: &Definition, keys: &Schema) -> Result<Vec<Measure>> {
    let env =
        Env { zone: Zone::named(&definition.timezone)?, params: definition.params.clone(), now: builder.env().now };
    let schema = Schema::closed(declare(builder, &definition.inputs));
    let fresh = &mut |name: &str| builder.column(name, Type::Bytes).column;
    let mut grouping = Grouping { keys, order: Expr::null(Type::Bytes), fresh };
    definition
        .compute
        .iter()
        .map(|text| Scope { schema: &schema, env: &env }.bind_measure(text, &Term::parse_column(text)?, &mut grouping))
        .collect()
}

/// The values that `key = …` or `key IN (…)` allows.
fn allowed_values(key: &Field, conditions: &[Expr]) -> Option<Vec<Value>> {
    let mut comparisons = conditions.iter().filter_map(Expr::as_comparison);
    let found = comparisons.find(|(column, comparison, _)| **column == key.column && *comparison == Comparison::Equal);
    found.map(|(_, _, values)| values.to_vec())
}

#[derive(Debug, Hash)]
struct Reader {
    folder: RollupFolder,
    definition: Definition,
    wanted: Vec<Option<Vec<Value>>>,
    /// The keys, then the states.
    columns: Vec<Name>,
}

impl Transform for Reader {
    fn reads(&self) -> Vec<Name> {
        Vec::new()
    }

    fn makes(&self) -> Vec<Name> {
        self.columns.clone()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }

    fn is_pure(&self) -> bool {
        false
    }
}

impl Worker for &Reader {
    fn push(&mut self, _: Batch, _: &mut dyn Downstream) -> Result<()> {
        Ok(())
    }

    fn finish(&mut self, out: &mut dyn Downstream) -> Result<()> {
        self.folder.read(
            &self.definition,
            &self.wanted,
            self.columns.len() - self.wanted.len(),
            &mut |rows, columns| out.emit(Batch::from_columns(rows, self.columns.iter().cloned().zip(columns))),
        )
    }
}
