//! `aggregate`: one row for each key, with measures.

use std::collections::HashSet;

use super::project::claim_name;
use super::{Body, Builder, Category, Kind, Operator, Relation, Setting, Settings};
use crate::data::{Error, Field, Result, Schema};
use crate::expr::Measure;
use crate::expr::syntax::Term;

pub static AGGREGATE: Operator = Operator {
    help: "Gives one row for each distinct key, in the order of the keys, with measures such as counts and sums. \
           Null is a key like any other. With no keys it gives one row.",
    settings: &[
        Setting::new("by", "Group by", Kind::List(&Kind::Column), "The keys, each `EXPR [AS NAME]`."),
        Setting::new("compute", "Compute", Kind::List(&Kind::Measure), "The measures, such as `count(*) AS hits`."),
    ],
    ..Operator::new("aggregate", "Aggregate", Category::Summarise, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, mut rows: Relation) -> Result<Relation> {
    let (keys, measures) = keys_and_measures(builder, settings, &mut rows)?;
    Ok(builder.aggregate(rows, &keys, measures))
}

/// Reads the settings `by` and `compute`.
pub(super) fn keys_and_measures(
    builder: &mut Builder,
    settings: &Settings,
    rows: &mut Relation,
) -> Result<(Vec<Field>, Vec<Measure>)> {
    let mut names = HashSet::new();
    let keys = settings.each_term("by", Term::parse_column, |text, key| {
        let (name, value) = builder.scope(rows).bind_column(text, key)?;
        claim_name(&mut names, &name)?;
        Ok(builder.compute(rows, &name, value))
    })?;
    let grouped = Schema::closed(keys.clone());
    let measures = settings.each_term("compute", Term::parse_column, |text, measure| {
        let measure = builder.measure_by(rows, &grouped, text, measure)?;
        claim_name(&mut names, &measure.name).map(|()| measure)
    })?;
    if names.is_empty() {
        let error =
            Error::usage("there is nothing to group by or to compute").with_help("add a measure, such as `count(*)`");
        return Err(error.in_setting("compute"));
    }
    Ok((keys, measures))
}
