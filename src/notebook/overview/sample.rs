//! What the first rows of the data tell the overview.

use std::path::Path;

use crate::data::{DAY, Result, SECOND, Table, Value, usual_days};
use crate::engine::{Control, Engine};
use crate::expr::quote_text;
use crate::graph::{Cell, Graph, View};
use crate::logs::Source;
use crate::notebook::profile::{FieldProfile, Profile, SAMPLED_ROWS, WireSampler};
use crate::ops::{Purpose, TemplateInput};

const ADDRESSES: &[&str] = &["ip", "client_ip", "remote_addr", "ip_address", "context.ip", "properties.$ip"];

pub struct Sample {
    pub profile: Profile,
    /// How long a time the data covers. Of a large file it is a guess, so it decides only how things are shown.
    duration: Option<i64>,
    /// The expression for a visitor's country, if any sampled address has one.
    pub country: Option<String>,
    /// Whether nearly none of the rows are page views, as in the log of an API.
    pub has_few_page_views: bool,
    pub has_chosen_user: bool,
}

impl Sample {
    pub fn take(engine: &Engine, graph: &Graph, countries: Option<&Path>, control: &Control) -> Result<Self> {
        let wire = &graph.cells[0].id;
        let sampler = WireSampler { engine, graph, wire, cancel: &control.cancel, purpose: Purpose::Preview };
        let profile = sampler.sample_with_suggestions()?;
        let has_chosen_user = graph.cells[0].settings.contains_key("user");
        let mut sample = Self { profile, duration: None, country: None, has_few_page_views: false, has_chosen_user };

        // Behind a proxy, `user` is the forwarded address and `ip` is the proxy's.
        let addresses = sample.role("user").into_iter().chain(sample.input().field(ADDRESSES));
        let file = countries.map(|path| format!(", {}", quote_text(&path.to_string_lossy()))).unwrap_or_default();
        let countries = Vec::from_iter(addresses.map(|address| format!("country({address}{file})")));
        let page_view = sample.input().page_view().unwrap_or("false".into());
        let mut measures = vec![format!("20 * count(*) FILTER (WHERE {page_view}) < count(*) AS few")];
        measures.extend(countries.iter().map(|country| format!("count({country}) > 0")));
        let mut cells = vec![
            Cell::new("#first", "take").reading(wire).with("rows", SAMPLED_ROWS as i64),
            Cell::new("#facts", "aggregate").reading("#first").with("compute", measures),
        ];
        if sample.has("time") {
            let days = Cell::new("#days", "aggregate").reading("#first").with("by", "date(time) AS day");
            cells.push(days.with("compute", vec!["count(*)", "min(time)", "max(time)"]));
        }
        let views = cells[1..].iter().map(|cell| View { wire: cell.id.clone(), limit: None }).collect();
        let tables = sampler.ask_of_first_rows(cells, views)?;
        let facts = tables[0].row(0);
        let duration = tables.get(1).and_then(usual_duration);
        sample.duration = duration.map(|duration| (duration as f64 * sample.times_the_sample()) as i64);
        sample.has_few_page_views = facts[0] == Value::Bool(true);
        let mut found = countries.into_iter().zip(&facts[1..]);
        sample.country = found.find(|(_, is_found)| **is_found == Value::Bool(true)).map(|(country, _)| country);
        Ok(sample)
    }

    /// Roughly how many times as many rows the files have.
    fn times_the_sample(&self) -> f64 {
        const USUAL_LINE_BYTES: u64 = 200;
        const USUAL_COMPRESSION: u64 = 10;
        if self.is_whole() {
            return 1.0;
        }
        let unpacked_bytes = |source: &Source| {
            let is_packed = !source.is_text(0) || source.layers().iter().any(|layer| layer.kind == "container");
            source.stored_bytes().unwrap_or_default() * if is_packed { USUAL_COMPRESSION } else { 1 }
        };
        let rows = self.profile.sources.iter().map(|source| unpacked_bytes(source) / USUAL_LINE_BYTES).sum::<u64>();
        (rows as f64 / SAMPLED_ROWS as f64).max(1.0)
    }

    pub fn is_whole(&self) -> bool {
        self.profile.sampled < SAMPLED_ROWS as u64
    }

    pub fn input(&self) -> TemplateInput<'_> {
        self.profile.template_input()
    }

    pub fn has(&self, role: &str) -> bool {
        self.profile.schema.has_role(role)
    }

    fn role(&self, role: &str) -> Option<String> {
        self.has(role).then(|| role.into())
    }

    /// The fields, and the members of those that hold objects.
    pub fn fields(&self) -> impl Iterator<Item = &FieldProfile> {
        self.profile.fields.iter().chain(&self.profile.members)
    }

    /// The field, unless it is always empty: a format may have fields that a server was not set to log.
    pub fn filled(&self, field: Option<String>) -> Option<String> {
        field.filter(|name| !self.fields().any(|field| field.expression == *name && field.distinct == 0))
    }

    /// Whether most rows have a user. The host that wrote a message, as in syslog, is none.
    pub fn is_of_users(&self) -> bool {
        let named = |name: &str| self.fields().find(|field| field.expression == name);
        let is_host = |user: &FieldProfile| {
            named("message").and(named("host")).is_some_and(|host| host.commonest == user.commonest)
        };
        self.has("user") && named("user").is_some_and(|user| user.nulls * 2 < self.profile.sampled && !is_host(user))
    }

    /// The period that gives a readable number of cohorts.
    pub fn cohort_step(&self) -> &'static str {
        let days = self.duration.filter(|_| self.is_whole()).map(|duration| duration / DAY);
        TemplateInput { days, ..self.input() }.period()
    }

    /// Whether the data surely covers less than so many days.
    pub fn is_shorter_than(&self, days: i64) -> bool {
        self.is_whole() && self.duration.is_some_and(|duration| duration < days * DAY)
    }

    /// The period that gives a chart over time a readable number of points.
    pub fn step(&self) -> &'static str {
        const HOUR: i64 = 3600 * SECOND;
        let has_days_only = self.profile.schema.get("time").is_some_and(|time| time.reading.whole_days);
        match self.duration.filter(|duration| !has_days_only && *duration > 0) {
            Some(duration) if duration < 3 * HOUR && self.is_whole() => "minute",
            Some(duration) if duration < 3 * DAY => "hour",
            _ => "day",
        }
    }
}

/// From each day's date, records, first time and last time. Records with a wrong clock do not count.
fn usual_duration(days: &Table) -> Option<i64> {
    let day = |row| match days.row(row)[..] {
        [Value::Date(date), Value::Number(records), Value::Time(first), Value::Time(last)] => {
            Some(((date, records.as_float()), [first, last]))
        }
        _ => None,
    };
    let (counts, times): (Vec<_>, Vec<_>) = (0..days.rows()).filter_map(day).unzip();
    let usual = &times[usual_days(&counts)];
    Some(usual.last()?[1] - usual.first()?[0])
}
