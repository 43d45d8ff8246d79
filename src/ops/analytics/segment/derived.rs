//! The columns of a segment that are computed from its series: formulas, percentages and moving averages.

use super::metrics::{Metric, Metrics};
use crate::data::{Result, Schema};
use crate::expr::quote_field;
use crate::ops::analytics::parts::{add_field, add_window_fields, attach, order_by, summarise};
use crate::ops::{Builder, Relation, Settings};

/// Computes each formula from the metrics before it. `column` names a metric's column, now or in the earlier period.
pub fn add_formulas(
    builder: &mut Builder,
    metrics: &Metrics,
    table: &mut Relation,
    column: fn(&Metric) -> String,
) -> Result<()> {
    let mut known = Relation { schema: Schema::default(), ..table.clone() };
    for metric in &metrics.all {
        if let Some(text) = &metric.formula {
            let value = builder.scope(&known).bind(text).map_err(|error| error.in_setting("formulas"))?;
            let field = builder.compute(table, &column(metric), value);
            table.schema.set(field);
        }
        known.schema.set(table.schema.resolve(&column(metric))?.renamed(&metric.name));
    }
    Ok(())
}

/// A formula is incomplete wherever one of its series is.
pub fn mark_formulas(builder: &mut Builder, metrics: &Metrics, table: &mut Relation) -> Result<()> {
    let flag = |metric: &Metric| quote_field(&metrics.partial_column(metric));
    for metric in metrics.all.iter().filter(|metric| metric.formula.is_some() && metrics.has_own_span(metric)) {
        let flags = Vec::from_iter(metric.sources.iter().map(|index| flag(&metrics.all[*index])));
        add_field(builder, table, &format!("{} AS {}", flags.join(" OR "), flag(metric)))?;
    }
    Ok(())
}

pub fn add_percentages(
    builder: &mut Builder,
    settings: &Settings,
    metrics: &Metrics,
    table: &mut Relation,
) -> Result<()> {
    for metric in metrics.all.iter().filter(|_| settings.optional("compare").is_some()) {
        let value = quote_field(&metric.name);
        let [previous, change] = ["previous", "change"].map(|about| quote_field(&metric.column(about)));
        add_field(builder, table, &format!("100 * ({value} - {previous}) / abs({previous}) AS {change}"))?;
    }
    if settings.flag("ratio") {
        add_field(builder, table, "100 * active / value AS ratio")?;
    }
    if settings.flag("rates") {
        let sums = summarise(builder, table.clone(), &["period"], &["sum(value) AS rate"])?;
        let period = table.schema.resolve("period")?;
        let sum = sums.schema.resolve("rate")?;
        attach(builder, table, &period, sums, &[sum])?.into_iter().for_each(|field| table.schema.set(field));
        add_field(builder, table, "100 * value / rate AS rate")?;
        order_by(builder, table, &["period", "group"]);
    }
    Ok(())
}

/// An average is given only where all of its periods are complete, since an unfinished day would drag it down.
pub fn add_averages(builder: &mut Builder, metrics: &Metrics, table: Relation, periods: i64) -> Result<Relation> {
    let average = |metric: &Metric| {
        let [value, partial, name] = [metric.name.clone(), metrics.partial_column(metric), metric.column("average")]
            .map(|name| quote_field(&name));
        let incomplete = format!("moving_avg(CASE WHEN {partial} THEN 1 ELSE 0 END, {periods})");
        format!(
            "CASE WHEN row_number() >= {periods} AND {incomplete} = 0 THEN moving_avg({value}, {periods}) END AS {name}"
        )
    };
    add_window_fields(builder, table, metrics.all.iter().map(average).collect())
        .map_err(|error| error.in_setting("average"))
}
