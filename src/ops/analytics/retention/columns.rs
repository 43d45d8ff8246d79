//! From every column that retention can have to those that were asked for, pooled if that was.

use crate::data::Result;
use crate::ops::analytics::parts::{act_on_partial, add_field, add_window_fields, keep_fields, summarise};
use crate::ops::{Builder, Relation, Settings};

pub fn present(builder: &mut Builder, settings: &Settings, mut table: Relation) -> Result<Relation> {
    let has_value = settings.optional("measure").is_some();
    let is_pooled = settings.flag("pooled");
    let has_rates = settings.flag("rates");
    let is_projected = settings.optional("project").is_some();
    if is_pooled {
        table = pool(builder, table, has_value, is_projected)?;
    } else if is_projected {
        add_field(builder, &mut table, "projected / cohort_size AS projected_per_user")?;
    }
    if has_rates {
        add_field(builder, &mut table, "100 * users / cohort_size AS rate")?;
    }
    if has_rates && has_value && is_pooled && settings.flag("cumulative") {
        // Cohorts leave the pool as it ages, so `value / cohort_size` would jump whenever a weak one does.
        let increases = "first_value((value - increase) / cohort_size) + running_sum(increase / cohort_size)";
        table = add_window_fields(
            builder,
            table,
            vec![format!("CASE WHEN value IS NOT NULL THEN {increases} END AS value_per_user")],
        )?;
    } else if has_rates && has_value {
        add_field(builder, &mut table, "value / cohort_size AS value_per_user")?;
    }
    let optional = [
        ("value", has_value),
        ("first_cohort", settings.flag("mark_first")),
        ("rate", true),
        ("value_per_user", true),
        ("projected", is_projected),
        ("projected_per_user", true),
        ("partial", true),
    ];
    let mut names = vec!["cohort", "group", "period", "users", "cohort_size"];
    names.extend(optional.into_iter().filter_map(|(name, is_wanted)| is_wanted.then_some(name)));
    let table = keep_fields(table, &names);
    if is_pooled { Ok(table) } else { act_on_partial(builder, settings, table) }
}

/// Adds up each period over the cohorts for which it is complete. A projection is over all the cohorts.
fn pool(builder: &mut Builder, table: Relation, has_value: bool, is_projected: bool) -> Result<Relation> {
    let summed = &["users", "cohort_size", "value", "increase"][..if has_value { 4 } else { 2 }];
    let sum = |name| format!("sum({name}) FILTER (WHERE NOT partial AND users IS NOT NULL) AS {name}");
    let mut measures: Vec<String> = summed.iter().map(sum).collect();
    let mut kept = String::from("users IS NOT NULL");
    if is_projected {
        let mean = "sum(coalesce(projected, value)) / sum(cohort_size)";
        measures.push(format!("CASE WHEN count(projected) > 0 THEN {mean} END AS projected_per_user"));
        kept += " OR projected_per_user IS NOT NULL";
    }
    let mut pooled =
        summarise(builder, table, &["group", "period"], &Vec::from_iter(measures.iter().map(String::as_str)))?;
    let kept = builder.scope(&pooled).bind(&kept)?;
    builder.filter(&mut pooled, [kept]);
    Ok(pooled)
}
