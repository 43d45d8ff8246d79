//! How many people get from one step to the next.

use crate::expr::escape_parameters;
use crate::ops::analytics::{ANY_EVENT, FunnelStep};
use crate::ops::{Cell, Template, TemplateInput};

pub const QUESTIONS: &[Template] = &[
    Template { title: "Funnel", help: "How many users get from one event to the next.", build: conversion },
    Template {
        title: "Conversion over time",
        help: "That funnel, for the users who entered it in each period.",
        build: conversion_over_time,
    },
    Template {
        title: "Conversion by traffic source",
        help: "A funnel for each source or `utm_medium` that users first came from.",
        build: conversion_by_source,
    },
];

fn conversion(input: &TemplateInput) -> Option<Vec<Cell>> {
    Some(
        input
            .identity()
            .into_iter()
            .chain([likely_funnel(input, "funnel")?.with("timing", true).with("waiting", true)])
            .collect(),
    )
}

fn conversion_over_time(input: &TemplateInput) -> Option<Vec<Cell>> {
    // A period is complete only once its users' time is up.
    let within = match input.days {
        None | Some(56..) => "14 days",
        Some(4..) => "1 day",
        Some(_) => return None,
    };
    let funnel = likely_funnel(input, "conversion_trend").filter(|_| input.funnel_steps.len() > 1)?;
    let funnel = funnel.with("within", within).with("step", input.period()).with("partial", "mark");
    Some(input.identity().into_iter().chain([funnel]).collect())
}

/// Few visits have a campaign's tags in their URL, so a referrer says more where there is one.
fn conversion_by_source(input: &TemplateInput) -> Option<Vec<Cell>> {
    const TAGS: &[&str] = &["utm_medium", "context.campaign.medium", "properties.utm_medium", "utm_source"];
    let in_url = || Some(format!("url_param({}, 'utm_medium')", input.url().filter(|_| !input.is_web())?));
    let value = input.field(TAGS).or_else(|| input.source()).or_else(in_url)?;
    let cells = [
        Cell::new("first_touch", "property").with("name", "traffic_source").with("value", value),
        likely_funnel(input, "conversion")?.with("by", "traffic_source").with("confidence", true),
    ];
    Some(input.identity().into_iter().chain(cells).collect())
}

/// A step may be a form that is posted, so only bots are left out.
fn likely_funnel(input: &TemplateInput, id: &str) -> Option<Cell> {
    input.require(&["time", "user", "event"])?;
    let step = |event: &String| FunnelStep { event: escape_parameters(event), condition: None }.to_setting();
    let mut steps: Vec<String> = input.funnel_steps.iter().map(step).collect();
    steps.resize(steps.len().max(2), ANY_EVENT.into());
    let mut funnel = Cell::new(id, "funnel").with("steps", steps).with("rates", true);
    // With the usual 14 days, nobody in a short log would have run out of time.
    let within = input.days.filter(|days| *days < 28).map(|days| if days < 2 { "30 minutes" } else { "1 day" });
    funnel.settings.extend(within.map(|within| ("within".into(), within.into())));
    funnel.settings.extend(input.is_person().map(|condition| ("where".into(), condition.into())));
    Some(funnel)
}
