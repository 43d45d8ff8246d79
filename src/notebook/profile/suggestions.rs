//! What only the window's forms and templates want to know of a wire.

use std::collections::BTreeSet;

use super::sampler::{MOST_VALUES, SAMPLED_ROWS};
use super::{FieldProfile, Profile, WireSampler};
use crate::data::{Field, Result, Schema, Type};
use crate::engine::Control;
use crate::graph::{Cell, Goal, View};
use crate::ops::{Purpose, TemplateInput};

/// For a field with one of the names, an expression with `{}` in its place, and a name for the result.
const DERIVED: &[(&[&str], &str, &str)] = &[
    (&["time"], "date({})", "day"),
    (&["time"], "week({})", "week"),
    (&["time"], "month({})", "month"),
    (&["time"], "hour({})", "hour"),
    (&["time"], "weekday({})", "weekday"),
    (&["path"], "route({})", "route"),
    (&["path"], "is_asset({})", "is_asset"),
    (&["url"], "url_param({}, 'utm_source')", "utm_source"),
    (&["url"], "url_param({}, 'utm_medium')", "utm_medium"),
    (&["url"], "url_param({}, 'utm_campaign')", "utm_campaign"),
    (&["referer", "referrer"], "url_host({})", "referer_host"),
    (AGENTS, "browser({})", "browser"),
    (AGENTS, "os({})", "os"),
    (AGENTS, "is_bot({})", "is_bot"),
];
const AGENTS: &[&str] = &["agent", "user_agent"];

/// Expressions that are often wanted of these fields, each with a name.
pub fn derived(schema: &Schema) -> Vec<(String, &'static str)> {
    let filled = DERIVED.iter().filter_map(|(sources, template, name)| {
        let suits = |field: &&Field| field.ty == if field.name == "time" { Type::Time } else { Type::Text };
        let source = sources.iter().find_map(|source| schema.get(source).filter(suits))?;
        Some((template.replace("{}", &source.name), *name))
    });
    filled.collect()
}

impl Profile {
    pub fn of(&self, expression: &str) -> Option<&FieldProfile> {
        self.fields.iter().chain(&self.members).chain(&self.derived).find(|field| field.expression == expression)
    }
}

impl WireSampler<'_> {
    /// Everything but the full counts and the fields in use.
    pub fn sample_with_suggestions(&self) -> Result<Profile> {
        let sample = self.sample(|schema| derived(schema).into_iter().map(|(expression, _)| expression).collect())?;
        // Rows may have no user or no event.
        Ok(Profile { widest_events: self.widest_events(&sample.schema).unwrap_or_default(), ..sample })
    }

    fn widest_events(&self, schema: &Schema) -> Result<Vec<String>> {
        let user = TemplateInput { schema, events: &[] }.device().unwrap_or("user".into());
        let measures = vec![format!("count(DISTINCT {user}) AS users"), "min(time) AS start".into()];
        let cells = vec![
            Cell::new("#first", "take").reading(self.wire).with("rows", SAMPLED_ROWS as u32),
            Cell::new("#pages", "filter").reading("#first").with("where", "NOT is_asset(event)"),
            Cell::new("#reach", "aggregate").reading("#pages").with("by", "event").with("compute", measures),
            Cell::new("#widest", "sort").reading("#reach").with("by", vec!["users DESC", "start"]),
        ];
        let views = vec![View { wire: "#widest".into(), limit: Some(MOST_VALUES) }];
        let table = self.ask(cells, views, &Control::cancelled_by(self.cancel))?.0.remove(0);
        Ok((0..table.rows()).map(|row| table.value(row, 0).to_text(&table.zone)).collect())
    }

    /// What the cells at the ends of the graph make this source extract. One that has an error adds nothing.
    pub fn fields_in_use(&self) -> Result<BTreeSet<String>> {
        let cells = &self.graph.cells;
        let read: BTreeSet<&str> = cells
            .iter()
            .flat_map(|cell| &cell.from)
            .filter_map(|wire| Some(self.graph.source_of(wire)?.id.as_str()))
            .collect();
        let mut in_use = BTreeSet::new();
        for end in cells.iter().filter(|cell| !cell.from.is_empty() && !read.contains(cell.id.as_str())) {
            self.cancel.check()?;
            let plan =
                self.engine.plan(self.graph, &Goal::show(&end.id), Purpose::Check, &Control::cancelled_by(self.cancel));
            let stages = plan.map(|plan| plan.summary()).unwrap_or_default().into_iter();
            let scans = stages.filter(|stage| stage.cells.first().is_some_and(|cell| cell == self.wire));
            in_use.extend(scans.flat_map(|stage| stage.fields));
        }
        Ok(in_use)
    }
}
