//! The aggregates of the expression language. Binding, completion and the reference all come from this table.

use std::sync::Arc;

use super::bloom::Bloom;
use super::catalog::{Aggregate, Input, Parameter};
use super::moments::Statistic;
use super::quantile::Quantile;
use super::set::Set;
use super::sketches::{ApproxDistinct, ApproxQuantile, TopK};
use super::sorted::{Collected, Summary};
use super::sum::VectorSum;
use super::{Count, End, Extreme, ExtremeBool, Monoid, Pick, Sum};
use crate::data::Type;

/// What other dialects of SQL call the same aggregates.
pub const AGGREGATE_SYNONYMS: [(&str, &str); 19] = [
    ("approx_count_distinct", "approx_distinct"),
    ("approx_percentile", "approx_quantile"),
    ("approx_top_k", "top_k"),
    ("argmax", "arg_max"),
    ("argmin", "arg_min"),
    ("array_agg", "list"),
    ("countif", "count_if"),
    ("every", "bool_and"),
    ("group_concat", "string_agg"),
    ("json_agg", "list"),
    ("listagg", "string_agg"),
    ("logical_and", "bool_and"),
    ("logical_or", "bool_or"),
    ("max_by", "arg_max"),
    ("mean", "avg"),
    ("min_by", "arg_min"),
    ("quantile_cont", "quantile"),
    ("stddev", "stddev_samp"),
    ("variance", "var_samp"),
];

const FRACTION: Option<Parameter> = Some(Parameter { name: "q", range: 0.0..=1.0, whole: false });

fn extreme(end: End, ty: Type) -> Arc<dyn Monoid> {
    match ty {
        Type::Text => Arc::new(Pick::present(end, ty)),
        Type::Bool => Arc::new(ExtremeBool(end)),
        _ => Arc::new(Extreme { end, ty }),
    }
}

pub static AGGREGATES: &[Aggregate] = &[
    Aggregate {
        name: "count",
        signature: "count(x)",
        help: "How many values are not null. `count(*)` counts rows, and `count(DISTINCT x)` different values.",
        input: Input::Any,
        parameter: None,
        build: |_| Arc::new(Count),
    },
    Aggregate {
        name: "sum",
        signature: "sum(x)",
        help: "The total. Whole numbers add exactly, and a total beyond 64 bits is an error.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Sum::Total),
    },
    Aggregate {
        name: "avg",
        signature: "avg(x)",
        help: "The mean.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Sum::Mean),
    },
    Aggregate {
        name: "min",
        signature: "min(x)",
        help: "The least value.",
        input: Input::Ordered,
        parameter: None,
        build: |call| extreme(End::Least, call.ty),
    },
    Aggregate {
        name: "max",
        signature: "max(x)",
        help: "The greatest value.",
        input: Input::Ordered,
        parameter: None,
        build: |call| extreme(End::Greatest, call.ty),
    },
    Aggregate {
        name: "median",
        signature: "median(x)",
        help: "The middle value, or the mean of the middle two.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Quantile(0.5)),
    },
    Aggregate {
        name: "quantile",
        signature: "quantile(x, q)",
        help: "The exact quantile `q`, from 0 to 1, interpolated between the two nearest values.",
        input: Input::Converted(Type::Number),
        parameter: FRACTION,
        build: |call| Arc::new(Quantile(call.parameter)),
    },
    Aggregate {
        name: "first",
        signature: "first(x)",
        help: "The earliest value by `time` that is not null. Equal times keep the order of the files.",
        input: Input::Timed,
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Least, call.ty)),
    },
    Aggregate {
        name: "last",
        signature: "last(x)",
        help: "The latest value by `time` that is not null. Equal times keep the order of the files.",
        input: Input::Timed,
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Greatest, call.ty)),
    },
    Aggregate {
        name: "set",
        signature: "set(x)",
        help: "The different values, as a sorted JSON list.",
        input: Input::Any,
        parameter: None,
        build: |call| Arc::new(Set { ty: call.ty, zone: call.zone }),
    },
    Aggregate {
        name: "approx_distinct",
        signature: "approx_distinct(x)",
        help: "The number of different values, within 2% (the standard error is 0.4%), in at most 64 KB a group.",
        input: Input::Any,
        parameter: None,
        build: |_| Arc::new(ApproxDistinct),
    },
    Aggregate {
        name: "approx_quantile",
        signature: "approx_quantile(x, q)",
        help: "The quantile `q` from a t-digest. Its rank is typically within 1% of `q`, and closer in the tails.",
        input: Input::Converted(Type::Number),
        parameter: FRACTION,
        build: |call| Arc::new(ApproxQuantile(call.parameter)),
    },
    Aggregate {
        name: "top_k",
        signature: "top_k(x, k)",
        help: "The `k` commonest values as a JSON list, commonest first. Exact up to 49,000 different values; past \
               that, values whose counts differ by under 0.006% of the rows may swap places or be left out.",
        input: Input::Any,
        parameter: Some(Parameter { name: "k", range: 1.0..=10_000.0, whole: true }),
        build: |call| Arc::new(TopK { k: call.parameter as usize, ty: call.ty, zone: call.zone }),
    },
    Aggregate {
        name: "bloom",
        signature: "bloom(x)",
        help: "A Bloom filter of the values, for `might_contain`. It misses none, and admits under 1% of others.",
        input: Input::Converted(Type::Text),
        parameter: None,
        build: |_| Arc::new(Bloom),
    },
    Aggregate {
        name: "vector_sum",
        signature: "vector_sum(x)",
        help: "The sum of JSON lists of numbers, element by element.",
        input: Input::Converted(Type::Text),
        parameter: None,
        build: |_| Arc::new(VectorSum),
    },
    Aggregate {
        name: "count_if",
        signature: "count_if(condition)",
        help: "How many rows meet the condition.",
        input: Input::Condition,
        parameter: None,
        build: |_| Arc::new(Sum::Total),
    },
    Aggregate {
        name: "bool_and",
        signature: "bool_and(condition)",
        help: "Whether the condition holds in every row where it is not null.",
        input: Input::Converted(Type::Bool),
        parameter: None,
        build: |_| extreme(End::Least, Type::Bool),
    },
    Aggregate {
        name: "bool_or",
        signature: "bool_or(condition)",
        help: "Whether the condition holds in any row.",
        input: Input::Converted(Type::Bool),
        parameter: None,
        build: |_| extreme(End::Greatest, Type::Bool),
    },
    Aggregate {
        name: "any_value",
        signature: "any_value(x)",
        help: "The first value that is not null, in the order of the rows.",
        input: Input::Sequenced,
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Least, call.ty)),
    },
    Aggregate {
        name: "arg_min",
        signature: "arg_min(x, by)",
        help: "The value in the row with the least `by`. Rows where either is null are passed over.",
        input: Input::Keyed { descending: false },
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Least, call.ty)),
    },
    Aggregate {
        name: "arg_max",
        signature: "arg_max(x, by)",
        help: "The value in the row with the greatest `by`. Of rows that tie, the first counts.",
        input: Input::Keyed { descending: true },
        parameter: None,
        build: |call| Arc::new(Pick::present(End::Least, call.ty)),
    },
    Aggregate {
        name: "mode",
        signature: "mode(x)",
        help: "The commonest value, or the least of the commonest.",
        input: Input::Ordered,
        parameter: None,
        build: |call| Arc::new(Collected { summary: Summary::Mode, ty: call.ty }),
    },
    Aggregate {
        name: "quantile_disc",
        signature: "quantile_disc(x, q)",
        help: "The least value that the share `q` of the values are no greater than.",
        input: Input::Ordered,
        parameter: FRACTION,
        build: |call| Arc::new(Collected { summary: Summary::DiscreteQuantile(Quantile(call.parameter)), ty: call.ty }),
    },
    Aggregate {
        name: "list",
        signature: "list(x)",
        help: "All the values, nulls too, as a JSON list in the order of the rows, or as in `list(x ORDER BY time)`.",
        input: Input::Listed,
        parameter: None,
        build: |_| Arc::new(Collected { summary: Summary::List, ty: Type::Text }),
    },
    Aggregate {
        name: "string_agg",
        signature: "string_agg(x[, separator])",
        help: "The values end to end, by default with commas between. It takes `ORDER BY` as `list` does.",
        input: Input::Joined,
        parameter: None,
        build: |call| Arc::new(Collected { summary: Summary::Joined { separator: call.separator }, ty: Type::Text }),
    },
    Aggregate {
        name: "stddev_samp",
        signature: "stddev_samp(x)",
        help: "The standard deviation of a sample.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Statistic::Deviation { of_sample: true }),
    },
    Aggregate {
        name: "stddev_pop",
        signature: "stddev_pop(x)",
        help: "The standard deviation of a whole population.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Statistic::Deviation { of_sample: false }),
    },
    Aggregate {
        name: "var_samp",
        signature: "var_samp(x)",
        help: "The variance of a sample.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Statistic::Variance { of_sample: true }),
    },
    Aggregate {
        name: "var_pop",
        signature: "var_pop(x)",
        help: "The variance of a whole population.",
        input: Input::Converted(Type::Number),
        parameter: None,
        build: |_| Arc::new(Statistic::Variance { of_sample: false }),
    },
    Aggregate {
        name: "covar_samp",
        signature: "covar_samp(y, x)",
        help: "The covariance of a sample.",
        input: Input::Pair,
        parameter: None,
        build: |_| Arc::new(Statistic::Covariance { of_sample: true }),
    },
    Aggregate {
        name: "covar_pop",
        signature: "covar_pop(y, x)",
        help: "The covariance of a whole population.",
        input: Input::Pair,
        parameter: None,
        build: |_| Arc::new(Statistic::Covariance { of_sample: false }),
    },
    Aggregate {
        name: "corr",
        signature: "corr(y, x)",
        help: "Pearson's correlation, from -1 to 1, over the rows that have both.",
        input: Input::Pair,
        parameter: None,
        build: |_| Arc::new(Statistic::Correlation),
    },
    Aggregate {
        name: "regr_slope",
        signature: "regr_slope(y, x)",
        help: "The slope of the least-squares line.",
        input: Input::Pair,
        parameter: None,
        build: |_| Arc::new(Statistic::Slope),
    },
    Aggregate {
        name: "regr_intercept",
        signature: "regr_intercept(y, x)",
        help: "Where the least-squares line has `x` at 0.",
        input: Input::Pair,
        parameter: None,
        build: |_| Arc::new(Statistic::Intercept),
    },
    Aggregate {
        name: "regr_r2",
        signature: "regr_r2(y, x)",
        help: "The share of the variance of `y` that the least-squares line explains.",
        input: Input::Pair,
        parameter: None,
        build: |_| Arc::new(Statistic::Determination),
    },
];

impl Aggregate {
    pub fn named(name: &str) -> Option<&'static Self> {
        let synonym = AGGREGATE_SYNONYMS.iter().find(|(synonym, _)| synonym.eq_ignore_ascii_case(name));
        let name = synonym.map_or(name, |(_, own)| own);
        AGGREGATES.iter().find(|aggregate| aggregate.name.eq_ignore_ascii_case(name))
    }
}
