//! The data's times and events from Parquet's statistics and folder names, so that its coverage needs no scan.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::extent::LONGEST_PAUSE;
use crate::data::{Bounds, Field, Type, Value};
use crate::expr::Expr;
use crate::ops::{Builder, Relation};
use crate::steps::{Constants, Step};

/// Rows with the same first time, last time and events as `data`, and their time field, if statistics tell those times.
pub(super) fn stand_in(
    builder: &mut Builder,
    data: &Relation,
    time: &Field,
    event: Option<&Field>,
) -> Option<(Relation, Field)> {
    let ends = all_bounds(builder, data, time)?.into_iter().flat_map(|bounds| [bounds.least, bounds.greatest]);
    let times: Vec<Value> = ends.filter(|time| *time != Value::Null).collect::<BTreeSet<_>>().into_iter().collect();
    // Where there may be stray times, every row counts.
    let (Value::Time(first), Value::Time(last)) = (times.first()?, times.last()?) else { return None };
    if last - first >= LONGEST_PAUSE {
        return None;
    }
    let own_time = builder.column("#known time", Type::Time);
    let events: Option<BTreeSet<Value>> = match event {
        Some(event) => all_bounds(builder, data, event)
            .and_then(|all| all.iter().map(|bounds| bounds.only_value().cloned()).collect()),
        None => Some(BTreeSet::new()),
    };
    let mut columns = vec![(own_time.clone(), times)];
    columns.extend(event.map(|event| (event.clone(), events.iter().flatten().cloned().collect())));
    let mut node = builder.flow.add(Step::Transform(Arc::new(Constants(columns))), Vec::new(), builder.cell);
    if events.is_none() {
        // A scan of the event alone, which leaves the question's own scan free to skip.
        let events = builder.flow.copy_upstream(data.node);
        let no_time = Step::compute(own_time.clone(), Expr::null(Type::Time));
        let events = builder.flow.add(no_time, vec![events], builder.cell);
        node = builder.flow.add(Step::Union, vec![node, events], builder.cell);
    }
    Some((Relation { node, ..data.clone() }, own_time))
}

/// For every section of the sources, if each has them and all their rows are in the data.
fn all_bounds(builder: &Builder, data: &Relation, field: &Field) -> Option<Vec<Bounds>> {
    let mut all = Vec::new();
    for route in builder.flow.routes_to(data.node)? {
        let Step::Scan { source, .. } = &builder.flow.nodes[route.origin].step else { return None };
        if route.has_filter() || source.sections().any(|section| source.is_text(section.file)) {
            return None;
        }
        for section in source.sections() {
            all.push(route.bounds(section, &field.column)?);
        }
    }
    Some(all)
}
