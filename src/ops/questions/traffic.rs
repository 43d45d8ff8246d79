//! Where visitors come from, what they read, and what fails.

use super::ranked;
use crate::ops::{Cell, Template, TemplateInput};

pub const QUESTIONS: &[Template] = &[
    Template { title: "Sources", help: "Where people's visits came from, without bots.", build: sources },
    Template { title: "Top pages", help: "The most viewed pages, without bots and static assets.", build: top_pages },
    Template { title: "Landing pages", help: "The first page of each visit, without bots.", build: landing_pages },
    Template { title: "Errors", help: "Failed requests or error messages each day, with bots.", build: errors },
    Template { title: "Broken URLs", help: "The addresses that were answered 404, with bots.", build: broken_urls },
    Template {
        title: "Latency by route",
        help: "Median and tail response times of the busiest routes.",
        build: latency_by_route,
    },
];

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

/// Visits, and the people who made them, by the first `value` in each.
fn by_entry(input: &TemplateInput, condition: Option<String>, value: &str, name: &str) -> Option<Vec<Cell>> {
    input.require(&["time", "user"])?;
    let visits = Cell::new("visits", "sessions").with("summary", "session");
    let counts = Cell::new(format!("by_{name}"), "aggregate").with("by", vec![name]);
    let cells = vec![
        visits.with("compute", vec![format!("first({value}) AS {name}")]),
        counts.with("compute", vec!["count(DISTINCT user) AS people", "count(*) AS visits"]),
        ranked(&format!("{name}s"), "people"),
    ];
    Some(input.narrowed(condition, cells))
}

fn sources(input: &TemplateInput) -> Option<Vec<Cell>> {
    if let Some(source) = input.source() {
        return by_entry(input, input.activity(), &source, "source");
    }
    // Only the event that a visitor arrives with has a campaign's tags, so each user counts under their first.
    let tag = input.field(&["utm_source", "utm_medium", "channel"])?;
    input.require(&["time", "user"])?;
    let first = Cell::new("first_source", "property").with("name", "source").with("value", tag);
    let counts = Cell::new("by_source", "aggregate").with("by", vec!["coalesce(source, '(none)') AS first_source"]);
    let people = input.is_person().map(|condition| Cell::new("without_bots", "filter").with("where", condition));
    let cells = [first, counts.with("compute", vec!["count(DISTINCT user) AS people"]), ranked("sources", "people")];
    Some(input.identity().into_iter().chain(people).chain(cells).collect())
}

fn landing_pages(input: &TemplateInput) -> Option<Vec<Cell>> {
    by_entry(input, input.page_view(), &input.path()?, "landing_page")
}

fn top_pages(input: &TemplateInput) -> Option<Vec<Cell>> {
    let people = input.require(&["user"]).map(|()| "count(DISTINCT user) AS people");
    let measures = Vec::from_iter(["count(*) AS views"].into_iter().chain(people));
    let pages = Cell::new("pages", "aggregate").with("by", vec![format!("{} AS page", input.path()?)]);
    let cells = vec![Cell::new("page_views", "filter"), pages.with("compute", measures), ranked("top_pages", "views")];
    Some(input.narrowed(input.page_view(), cells))
}

fn errors(input: &TemplateInput) -> Option<Vec<Cell>> {
    const FAILURES: &str = "'err', 'error', 'severe', 'crit', 'critical', 'alert', 'emerg', 'fatal', 'panic'";
    input.require(&["time"])?;
    let (condition, group) = match input.status() {
        Some(status) => (format!("{status} >= 400"), status),
        None => {
            let level = input.field(&["level", "severity", "log_level"])?;
            (format!("lower({level}) IN ({FAILURES})"), level)
        }
    };
    let errors = input.over_time("errors").with("where", condition).with("by", group);
    Some(vec![TemplateInput::every_request(), errors])
}

fn broken_urls(input: &TemplateInput) -> Option<Vec<Cell>> {
    let by_people = input.is_person().map(|person| format!("count(*) FILTER (WHERE {person}) AS human_requests"));
    let measures = Vec::from_iter(["count(*) AS requests".into()].into_iter().chain(by_people));
    let urls = Cell::new("by_url", "aggregate").with("by", vec![format!("{} AS url", input.path()?)]);
    Some(vec![
        TemplateInput::every_request(),
        Cell::new("not_found", "filter").with("where", format!("{} = 404", input.status()?)),
        urls.with("compute", measures.clone()),
        ranked("broken_urls", "requests").with("totals", ["requests", "human_requests"][..measures.len()].to_vec()),
    ])
}

fn latency_by_route(input: &TemplateInput) -> Option<Vec<Cell>> {
    let path = input.path()?;
    let duration = input.number_field(DURATIONS)?;
    let quantiles = [50, 95, 99].map(|rank| format!("quantile({duration}, 0.{rank}) AS p{rank}"));
    let measures = Vec::from_iter(quantiles.into_iter().chain([format!("count({duration}) AS requests")]));
    Some(vec![
        Cell::new("routes", "aggregate").with("by", vec![format!("route({path}) AS route")]).with("compute", measures),
        Cell::new("busiest", "sort").with("by", vec!["requests DESC"]),
        Cell::new("top_routes", "take").with("rows", 20),
        Cell::new("latency", "chart").with("x", "route").with("y", vec!["p50", "p95", "p99"]),
    ])
}
