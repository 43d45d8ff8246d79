//! What only the window's forms and templates want to know of a wire.

use std::collections::BTreeSet;

use super::funnel_steps::likely_steps;
use super::sampler::{MOST_VALUES, SAMPLED_ROWS};
use super::{FieldProfile, Profile, WireSampler};
use crate::data::{DAY, Field, Result, Schema, Type};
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
    (&["referer", "referrer"], "referrer_source({})", "source"),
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

    /// Whether most rows lack it, so that a breakdown should use each user's first or last value.
    pub fn is_sparse(&self, expression: &str) -> bool {
        self.of(expression).is_some_and(|field| field.distinct > 0 && 2 * field.nulls > self.sampled)
    }

    pub fn template_input(&self) -> TemplateInput<'_> {
        let member = |member: &FieldProfile| Field::new(&member.expression, "#member".into(), member.ty);
        let input =
            TemplateInput { members: self.members.iter().map(member).collect(), ..TemplateInput::new(&self.schema) };
        let amounts = input.amount().and_then(|amount| self.of(&amount)).map_or(&[][..], |field| &field.commonest);
        let signs = amounts.iter().filter_map(|(text, _)| text.chars().find(|letter| "$€£¥₹₽₺₩".contains(*letter)));
        let signs = BTreeSet::from_iter(signs);
        let empty = self.fields.iter().filter(|field| self.sampled > 0 && field.nulls == self.sampled);
        TemplateInput {
            events: &self.widest_events,
            funnel_steps: &self.funnel_steps,
            events_with_amounts: &self.events_with_amounts,
            empty_fields: Vec::from_iter(empty.map(|field| field.expression.as_str())),
            own_host: self.own_host.as_deref(),
            currency: signs.first().copied().filter(|_| signs.len() == 1),
            days: self
                .full_counts
                .as_ref()
                .map_or(self.span, |counts| counts.span)
                .map(|[first, last]| (last - first) / DAY),
            // The first rows of a large log may all be in one hour, but then not at midnight.
            has_hours: self.of("hour(time)").is_some_and(|hours| hours.commonest.iter().any(|(hour, _)| hour != "0")),
            ..input
        }
    }
}

impl WireSampler<'_> {
    /// Everything but the full counts and the fields in use.
    pub fn sample_with_suggestions(&self) -> Result<Profile> {
        let sample = self.sample(|schema| derived(schema).into_iter().map(|(expression, _)| expression).collect())?;
        // Rows may have no user or no event.
        let [widest_events, funnel_steps] = self.widest_events(&sample.schema).unwrap_or_default();
        let own_host = self.own_host(&sample.schema).unwrap_or_default();
        let counts = || self.full_counts(&sample.schema, false, &Control::cancelled_by(self.cancel)).ok()?.span;
        let span = (sample.sampled < SAMPLED_ROWS as u64).then(counts).flatten();
        let events_with_amounts = self.events_with_amounts(&sample.template_input()).unwrap_or_default();
        Ok(Profile { widest_events, funnel_steps, events_with_amounts, own_host, span, ..sample })
    }

    fn events_with_amounts(&self, input: &TemplateInput) -> Result<Vec<String>> {
        let amount = input.require(&["event"]).and(input.amount()).filter(|_| !input.has_pages_for_events());
        let Some(amount) = amount else { return Ok(Vec::new()) };
        let cells = vec![
            Cell::new("#first", "take").reading(self.wire).with("rows", SAMPLED_ROWS as u32),
            Cell::new("#paid", "filter")
                .reading("#first")
                .with("where", format!("{amount} <> 0 AND event IS NOT NULL")),
            Cell::new("#events", "aggregate").reading("#paid").with("by", "event"),
        ];
        let views = vec![View { wire: "#events".into(), limit: Some(MOST_VALUES) }];
        let table = self.ask_of_first_rows(cells, views)?.remove(0);
        Ok((0..table.rows()).map(|row| table.value(row, 0).to_text(&table.zone)).collect())
    }

    /// The referring host that has the most pages which the log itself has. A known source is named with a capital.
    fn own_host(&self, schema: &Schema) -> Result<Option<String>> {
        let input = TemplateInput::new(schema);
        let Some((referrer, path)) = input.referrer().zip(input.path()) else { return Ok(None) };
        let columns = vec![format!("referrer_source({referrer}) AS host"), format!("url_path({referrer}) AS page")];
        let links = Cell::new("#links", "join").reading("#referrers").reading("#first").with("how", "semi");
        let cells = vec![
            Cell::new("#first", "take").reading(self.wire).with("rows", SAMPLED_ROWS as u32),
            Cell::new("#referrers", "project").reading("#first").with("columns", columns),
            links.with("on", format!("page = {path}")),
            Cell::new("#inner", "filter").reading("#links").with("where", "page <> '/' AND host = lower(host)"),
            Cell::new("#hosts", "aggregate")
                .reading("#inner")
                .with("by", "host")
                .with("compute", "count(DISTINCT page) AS n"),
            Cell::new("#own", "sort").reading("#hosts").with("by", "n DESC"),
        ];
        let views = vec![View { wire: "#own".into(), limit: Some(1) }];
        let table = self.ask_of_first_rows(cells, views)?.remove(0);
        Ok((table.rows() > 0).then(|| table.value(0, 0).to_text(&table.zone)))
    }

    /// Those, and the steps of a likely funnel.
    fn widest_events(&self, schema: &Schema) -> Result<[Vec<String>; 2]> {
        let input = TemplateInput::new(schema);
        let user = input.device().unwrap_or("user".into());
        let succeeded = input.status().filter(|_| input.is_web()).map(|status| format!("coalesce({status}, 0) < 400"));
        let conditions = [Some("NOT is_asset(event)".into()), succeeded, input.is_person()];
        let condition = Vec::from_iter(conditions.into_iter().flatten()).join(" AND ");
        let measures = vec![format!("count(DISTINCT {user}) AS users"), "min(time) AS start".into()];
        let cells = vec![
            Cell::new("#first", "take").reading(self.wire).with("rows", SAMPLED_ROWS as u32),
            Cell::new("#pages", "filter").reading("#first").with("where", condition),
            Cell::new("#reach", "aggregate").reading("#pages").with("by", "event").with("compute", measures),
            Cell::new("#widest", "sort").reading("#reach").with("by", vec!["users DESC", "start"]),
            Cell::new("#known", "filter")
                .reading("#pages")
                .with("where", format!("{user} IS NOT NULL AND event IS NOT NULL")),
            Cell::new("#in_time", "sort").reading("#known").with("by", "time"),
            Cell::new("#steps", "project")
                .reading("#in_time")
                .with("columns", vec![format!("{user} AS who"), "event".into()]),
        ];
        let views = [("#widest", MOST_VALUES), ("#steps", SAMPLED_ROWS)];
        let views = views.map(|(wire, limit)| View { wire: wire.into(), limit: Some(limit) });
        let tables = self.ask_of_first_rows(cells, views.into())?;
        let texts = |table: usize, column: usize| {
            let table = &tables[table];
            (0..table.rows()).map(move |row| table.value(row, column).to_text(&table.zone))
        };
        let widest = Vec::from_iter(texts(0, 0));
        let events = Vec::from_iter(texts(1, 0).zip(texts(1, 1)));
        let steps = widest.first().map(|first| likely_steps(first, &events)).unwrap_or_default();
        Ok([widest, steps])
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
