//! The templates that the window offers: those of each analysis, then those that only summarise rows.

use super::chain::chain;
use crate::graph::{Cell, Graph};
use crate::ops::{OPERATORS, Template, TemplateInput};

static SUMMARIES: &[Template] = &[
    Template { title: "Top pages", help: "The most viewed pages, without static assets.", build: top_pages },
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

/// Each template that suits the rows on `wire`, with the cells to add to `graph`. The last of them is charted.
pub fn offered(graph: &Graph, wire: &str, input: &TemplateInput) -> Vec<(&'static Template, Vec<Cell>)> {
    let offer = |template: &'static Template| {
        let mut cells = (template.build)(input)?;
        let last = cells.last()?;
        // An analysis draws itself, and then its settings are the ones on show.
        if last.operator()?.charts.is_none() {
            cells.push(Cell::new(format!("{}_chart", last.id), "chart"));
        }
        Some((template, chain(graph, wire, cells)))
    };
    OPERATORS.iter().flat_map(|operator| operator.templates).chain(SUMMARIES).filter_map(offer).collect()
}

fn top_pages(input: &TemplateInput) -> Option<Vec<Cell>> {
    let path = input.path()?;
    let users = input.require(&["user"]).map(|()| "count(DISTINCT user) AS users");
    let measures = Vec::from_iter(["count(*) AS views"].into_iter().chain(users));
    Some(vec![
        Cell::new("page_views", "filter").with("where", format!("NOT is_asset({path})")),
        Cell::new("pages", "aggregate").with("by", vec![format!("{path} AS page")]).with("compute", measures),
        Cell::new("most_viewed", "sort").with("by", vec!["views DESC"]),
        Cell::new("top_pages", "take").with("rows", 20),
    ])
}

fn latency_by_route(input: &TemplateInput) -> Option<Vec<Cell>> {
    let path = input.path()?;
    let duration = input.field(DURATIONS)?;
    let quantiles = [50, 95, 99].map(|rank| format!("quantile({duration}, 0.{rank}) AS p{rank}"));
    let measures = Vec::from_iter(quantiles.into_iter().chain([format!("count({duration}) AS requests")]));
    Some(vec![
        Cell::new("routes", "aggregate").with("by", vec![format!("route({path}) AS route")]).with("compute", measures),
        Cell::new("busiest", "sort").with("by", vec!["requests DESC"]),
        Cell::new("top_routes", "take").with("rows", 20),
        Cell::new("latency", "project").with("columns", vec!["route", "p50", "p95", "p99"]),
    ])
}
