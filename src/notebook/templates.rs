//! Common questions, each built in one click as ordinary cells whose last is charted.

use super::chain::chain;
use crate::data::Schema;
use crate::expr::{escape_parameters, quote_field};
use crate::graph::{Cell, Graph};
use crate::ops::analytics::{ANY_EVENT, FunnelStep};

/// The rows that a template is built on.
pub struct Subject<'a> {
    pub wire: &'a str,
    pub schema: &'a Schema,
    /// The events that most users have, the most first. With none, a funnel starts with steps to be filled in.
    pub events: &'a [String],
}

pub struct Template {
    pub title: &'static str,
    pub help: &'static str,
    build: fn(&Subject) -> Option<Vec<Cell>>,
}

impl Template {
    /// Cells to add to `graph`, or `None` if the rows lack a field that the question needs.
    pub fn cells(&self, graph: &Graph, subject: &Subject) -> Option<Vec<Cell>> {
        let mut cells = (self.build)(subject)?;
        // An analysis draws itself, and then its settings are the ones on show.
        if let Some(table) = cells.last().filter(|last| !["segment", "retention", "funnel"].contains(&last.op.as_str()))
        {
            cells.push(Cell::new(format!("{}_chart", table.id), "chart"));
        }
        Some(chain(graph, subject.wire, cells))
    }
}

pub static TEMPLATES: &[Template] = &[
    Template { title: "Active users", help: "Distinct users each day.", build: active_users },
    Template { title: "Retention", help: "How many of each week's new users come back.", build: retention },
    Template { title: "Funnel", help: "How many users get from one event to the next.", build: funnel },
    Template {
        title: "Conversion by traffic source",
        help: "A funnel for each `utm_medium` that users first came from.",
        build: conversion_by_source,
    },
    Template { title: "Top pages", help: "The most viewed pages, without static assets.", build: top_pages },
    Template { title: "Errors", help: "Failed requests or error messages each day.", build: errors },
    Template {
        title: "Latency by route",
        help: "Median and tail response times of the busiest routes.",
        build: latency_by_route,
    },
];

const URLS: &[&str] = &[
    "url",
    "uri",
    "request_uri",
    "request.uri",
    "page_url",
    "context.page.url",
    "properties.url",
    "properties.$current_url",
];
const PATHS: &[&str] = &["path", "page", "context.page.path", "properties.path", "properties.$pathname"];
const SOURCES: &[&str] = &["utm_medium", "context.campaign.medium", "properties.utm_medium", "utm_source"];
const DEVICES: &[&str] = &["anonymous_id"];
const STATUSES: &[&str] = &["status", "status_code", "http_status", "response_code"];
const LEVELS: &[&str] = &["level", "severity", "log_level"];
const DURATIONS: &[&str] = &[
    "request_time",
    "response_time",
    "time_taken",
    "target_processing_time",
    "duration",
    "duration_ms",
    "latency",
    "latency_ms",
    "elapsed",
    "elapsed_ms",
];

impl Subject<'_> {
    /// The first of these fields that the rows have, in any letter case or punctuation, as an expression.
    fn field(&self, names: &[&str]) -> Option<String> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let find = |name: &&str| self.schema.fields.iter().find(|field| letters(&field.name) == letters(name));
        names.iter().find_map(find).map(|field| quote_field(&field.name))
    }

    fn require(&self, roles: &[&str]) -> Option<()> {
        roles.iter().all(|role| self.schema.get(role).is_some()).then_some(())
    }

    fn path(&self) -> Option<String> {
        self.field(PATHS).or_else(|| Some(format!("url_path({})", self.field(URLS)?)))
    }

    /// What names a visitor who has not logged in, where that is not already the user.
    pub fn device(&self) -> Option<String> {
        self.field(DEVICES).filter(|_| self.field(&["user_id"]).is_some())
    }

    /// A funnel usually starts before the login.
    fn visitors(&self) -> Option<Cell> {
        Some(Cell::new("visitors", "attribute").with("device", self.device()?).with("login", self.field(&["user_id"])?))
    }

    /// A funnel through the events that most users have, which mostly come in that order.
    fn funnel(&self, id: &str) -> Option<Cell> {
        const STEPS: usize = 3;
        self.require(&["time", "user", "event"])?;
        let step = |event: &String| FunnelStep { event: escape_parameters(event), condition: None }.to_setting();
        let mut steps: Vec<String> = self.events.iter().take(STEPS).map(step).collect();
        steps.resize(steps.len().max(2), ANY_EVENT.into());
        Some(Cell::new(id, "funnel").with("steps", steps).with("rates", true))
    }
}

fn active_users(subject: &Subject) -> Option<Vec<Cell>> {
    subject.require(&["time", "user"])?;
    Some(vec![Cell::new("active_users", "segment").with("unique", true).with("partial", "mark")])
}

fn retention(subject: &Subject) -> Option<Vec<Cell>> {
    subject.require(&["time", "user"])?;
    let cell = Cell::new("retention", "retention").with("step", "1 week").with("rates", true);
    Some(vec![cell.with("partial", "mark").with("mark_first", true)])
}

fn funnel(subject: &Subject) -> Option<Vec<Cell>> {
    let funnel = subject.funnel("funnel")?.with("timing", true).with("waiting", true);
    Some(subject.visitors().into_iter().chain([funnel]).collect())
}

fn conversion_by_source(subject: &Subject) -> Option<Vec<Cell>> {
    let value =
        subject.field(SOURCES).or_else(|| Some(format!("url_param({}, 'utm_medium')", subject.field(URLS)?)))?;
    let cells = [
        Cell::new("first_touch", "property").with("name", "traffic_source").with("value", value),
        subject.funnel("conversion")?.with("by", "traffic_source").with("confidence", true),
    ];
    Some(subject.visitors().into_iter().chain(cells).collect())
}

fn top_pages(subject: &Subject) -> Option<Vec<Cell>> {
    let path = subject.path()?;
    let users = subject.require(&["user"]).map(|()| "count(DISTINCT user) AS users");
    let measures = Vec::from_iter(["count(*) AS views"].into_iter().chain(users));
    Some(vec![
        Cell::new("page_views", "filter").with("where", format!("NOT is_asset({path})")),
        Cell::new("pages", "aggregate").with("by", vec![format!("{path} AS page")]).with("compute", measures),
        Cell::new("most_viewed", "sort").with("by", vec!["views DESC"]),
        Cell::new("top_pages", "take").with("rows", 20),
    ])
}

fn errors(subject: &Subject) -> Option<Vec<Cell>> {
    subject.require(&["time"])?;
    let (condition, group) = match subject.field(STATUSES) {
        Some(status) => (format!("{status} >= 400"), status),
        None => {
            let level = subject.field(LEVELS)?;
            (
                format!("lower({level}) IN ('err', 'error', 'crit', 'critical', 'alert', 'emerg', 'fatal', 'panic')"),
                level,
            )
        }
    };
    Some(vec![Cell::new("errors", "segment").with("where", condition).with("by", group).with("partial", "mark")])
}

fn latency_by_route(subject: &Subject) -> Option<Vec<Cell>> {
    let (path, duration) = (subject.path()?, subject.field(DURATIONS)?);
    let quantiles = [50, 95, 99].map(|rank| format!("quantile({duration}, 0.{rank}) AS p{rank}"));
    let measures = Vec::from_iter(quantiles.into_iter().chain([format!("count({duration}) AS requests")]));
    Some(vec![
        Cell::new("routes", "aggregate").with("by", vec![format!("route({path}) AS route")]).with("compute", measures),
        Cell::new("busiest", "sort").with("by", vec!["requests DESC"]),
        Cell::new("top_routes", "take").with("rows", 20),
        Cell::new("latency", "project").with("columns", vec!["route", "p50", "p95", "p99"]),
    ])
}
