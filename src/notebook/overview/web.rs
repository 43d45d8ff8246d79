//! The overview of a web server's log.

use super::draft::{Draft, LOGS, chart, commonest, line, map_and_list, number, segment, top, totals};
use crate::graph::Cell;
use crate::notebook::{Tile, TileUnit};

/// The id of the cell that keeps the page views.
const VIEWS: &str = "page_views";
const BYTES: &[&str] = &["bytes", "body_bytes_sent", "bytes_sent", "response_size", "size"];
const DURATIONS: &[(&[&str], TileUnit)] = &[
    (
        &["duration_ms", "latency_ms", "elapsed_ms", "response_time_ms", "service_ms", "origin_response_duration_ms"],
        TileUnit::Milliseconds,
    ),
    (&["request_time", "target_processing_time", "upstream_response_time"], TileUnit::Seconds),
    // Servers disagree about the unit of these.
    (&["time_taken", "response_time", "duration", "latency", "elapsed"], TileUnit::Number),
];

/// A field that only one server writes, and the unit of that server's durations: IIS, and Caddy.
const SERVERS: [(&str, TileUnit); 2] =
    [("sc_win32_status", TileUnit::Milliseconds), ("resp_headers", TileUnit::Seconds)];

/// Expressions over the records.
struct Requests {
    path: String,
    status: String,
    page_view: String,
    agent: Option<String>,
    bytes: Option<String>,
}

/// `None` if the data is no web log.
pub fn add_tiles(draft: &mut Draft) -> Option<()> {
    let input = draft.sample.input();
    let path = input.path()?;
    let status = input.status()?;
    let page_view = draft.field("page_view", &input.page_view()?);
    let [agent, bytes] = [input.agent(), input.number_field(BYTES)].map(|field| draft.sample.filled(field));
    let requests = Requests { path, status, page_view, agent, bytes };
    draft.add(Cell::new(VIEWS, "filter").reading(LOGS).with("where", &*requests.page_view));
    let visits = headlines(draft, &requests);
    if draft.sample.has_few_page_views {
        let routes = top("routes", LOGS, &format!("route({})", requests.path));
        let routes = draft.list(routes, "Routes", &["Route", "Clients", "Requests"]);
        draft.card([Some(routes)]);
    }
    pages(draft, &requests, visits);
    sources(draft);
    audience(draft, &requests);
    responses(draft, &requests);
    bots(draft, &requests);
    hours(draft);
    Some(())
}

/// Those, and the chart over time. Gives the cell that has a row for each visit.
fn headlines(draft: &mut Draft, requests: &Requests) -> Option<String> {
    // With `where` in place of a filter cell, a segment knows the times that the whole log covers.
    let of_views = |id: &str| segment(id, LOGS).with("where", &*requests.page_view);
    let has_users = draft.sample.has("user");
    let visitors = has_users.then(|| draft.daily(of_views("visitors").with("unique", true))).flatten();
    if has_users {
        let total = draft.add(totals("visitor_total", VIEWS, &["count(DISTINCT user) AS visitors"]));
        let note = "Distinct users with a page view: a GET for a page, answered 2xx or 304, by no bot.".into();
        draft.headline(Tile {
            note,
            lower_is_better: Some(false),
            ..number(&total, "visitors", "Visitors", visitors.clone())
        });
    }

    let visits = visitors.is_some().then(|| {
        let ends =
            vec![format!("first({}) AS entry_page", requests.path), format!("last({}) AS exit_page", requests.path)];
        let cell = Cell::new("visits", "sessions").reading(VIEWS).with("summary", "session");
        draft.add(cell.with("compute", ends).with("whole", true))
    });
    let mut of_visits = Vec::new();
    if let Some(visits) = &visits {
        let measures = [
            ("visits", "count(*)", "Visits", TileUnit::Number, "A visit ends after 30 minutes with no page view."),
            (
                "bounce_rate",
                "100 * count_if(events = 1) / count(*)",
                "Bounce rate",
                TileUnit::Percent,
                "Visits with one page view.",
            ),
            (
                "visit_length",
                "avg(seconds)",
                "Visit length",
                TileUnit::Seconds,
                "The mean, from the first page view to the last.",
            ),
        ];
        let total = draft.add(totals(
            "visit_totals",
            visits,
            &measures.map(|(name, measure, ..)| format!("{measure} AS {name}")),
        ));
        for (name, measure, title, unit, note) in measures {
            let trend = draft.over_time(segment(&format!("{name}_trend"), visits).with("measure", measure));
            let lower_is_better = Some(unit == TileUnit::Percent);
            of_visits.push(Tile { unit, note: note.into(), lower_is_better, ..number(&total, name, title, trend) });
        }
    }

    let mut measures =
        vec![format!("count(*) FILTER (WHERE {}) AS page_views", requests.page_view), "count(*) AS requests".into()];
    measures.extend(requests.bytes.iter().map(|bytes| format!("sum({bytes}) AS bytes")));
    let total = draft.add(totals("totals", LOGS, &measures));
    let views = draft.over_time(of_views("page_view_trend"));
    let page_views = Tile { lower_is_better: Some(false), ..number(&total, "page_views", "Page views", views.clone()) };
    of_visits.insert(of_visits.len().min(1), page_views);
    of_visits.into_iter().for_each(|tile| draft.headline(tile));
    let all = draft.over_time(segment("request_trend", LOGS));
    let is_mostly_requests = draft.sample.has_few_page_views;
    if is_mostly_requests || requests.bytes.is_none() {
        draft.headline(number(&total, "requests", "Requests", all.clone()));
    }
    if let Some(bytes) = &requests.bytes {
        let trend = draft.over_time(segment("byte_trend", LOGS).with("measure", format!("sum({bytes})")));
        draft.headline(Tile { unit: TileUnit::Bytes, ..number(&total, "bytes", "Data sent", trend) });
    }
    let mut charts = [(visitors, "Visitors"), (views, "Page views"), (all, "Requests")];
    charts.rotate_right(is_mostly_requests.into());
    draft.card(charts.map(|(cell, title)| Some(line(&cell?, title))));
    visits
}

fn pages(draft: &mut Draft, requests: &Requests, visits: Option<String>) {
    let pages = draft.list(top("pages", VIEWS, &requests.path), "Pages", &["Page", "Visitors", "Views"]);
    let ends = [("entry_page", "Entry pages", "began"), ("exit_page", "Exit pages", "ended")];
    let ends = ends.map(|(end, title, verb)| {
        let list = draft.list(top(&format!("{end}s"), visits.as_ref()?, end), title, &["Page", "Visitors", "Visits"]);
        let note = format!("Filtering by a page keeps all visits to it, wherever they {verb}.");
        Some(Tile { filter: Some(requests.path.clone()), note, ..list })
    });
    draft.card([Some(pages)].into_iter().chain(ends));
}

fn sources(draft: &mut Draft) {
    let input = draft.sample.input();
    let sources = draft.sample.filled(input.referrer()).and(input.source()).map(|source| {
        let source = draft.field("source", &source);
        let cell = top("sources", VIEWS, &source).with("where", format!("{source} <> 'Internal'"));
        draft.list(cell, "Sources", &["Source", "Visitors", "Views"])
    });
    let campaigns = input.field(&["query"]).or(input.url()).map(|url| {
        let campaign = draft.field("campaign", &format!("url_param({url}, 'utm_campaign')"));
        let cell = top("campaigns", VIEWS, &campaign).with("where", format!("{campaign} <> ''"));
        draft.list(cell, "Campaigns", &["Campaign", "Visitors", "Views"])
    });
    // On its own, this would be an empty card for most logs.
    let has_campaigns =
        draft.sample.fields().flat_map(|field| &field.commonest).any(|(value, _)| value.contains("utm_campaign="));
    if sources.is_some() || has_campaigns {
        draft.card([sources, campaigns]);
    }
}

fn audience(draft: &mut Draft, requests: &Requests) {
    let logged = draft.sample.input().field(&["country", "client_country", "country_code", "geoip_country_code"]);
    let sample = draft.sample;
    let country = logged.or_else(|| sample.country.as_ref().map(|country| draft.field("country", country)));
    if let Some(country) = country {
        let cell = top("countries", VIEWS, &country).with("rows", 250);
        let list = draft.list(cell, "Countries", &["Country", "Visitors", "Views"]);
        draft.card(map_and_list(list));
    }
    let kinds = [("browser", "browsers", "Browser"), ("os", "systems", "System"), ("device", "devices", "Device")];
    let lists = kinds.map(|(function, id, heading)| {
        let field = draft.field(function, &format!("{function}({})", requests.agent.as_ref()?));
        Some(draft.list(top(id, VIEWS, &field), &format!("{heading}s"), &[heading, "Visitors", "Views"]))
    });
    draft.card(lists);
}

fn responses(draft: &mut Draft, Requests { path, status, bytes, .. }: &Requests) {
    let statuses = draft.list(commonest("statuses", LOGS, status), "Statuses", &["Status", "", "Requests"]);
    let missing = top("missing", LOGS, path).with("where", format!("{status} = 404"));
    let missing = draft.list(missing, "Missing pages", &["Answered 404", "Clients", "Requests"]);
    draft.card([Some(missing), Some(statuses)]);

    let input = draft.sample.input();
    let duration = DURATIONS.iter().find_map(|(names, unit)| Some((draft.sample.filled(input.field(names))?, *unit)));
    let server = SERVERS.into_iter().find(|(name, _)| input.field(&[name]).is_some());
    let slow = duration.map(|(duration, unit)| {
        let unit = server.filter(|_| unit == TileUnit::Number).map_or(unit, |(_, unit)| unit);
        let measures = [format!("quantile({duration}, 0.95) AS p95"), format!("count({duration}) AS requests")];
        let routes = draft.add(totals("route_times", LOGS, &measures).with("by", format!("route({path}) AS route")));
        let busy = draft.add(Cell::new("busy_routes", "filter").reading(routes).with("where", "requests >= 5"));
        let slowest = Cell::new("slow_routes", "sort").reading(busy).with("by", "p95 DESC");
        let note = format!("The 95th percentile of {duration}, for routes with 5 requests or more.");
        Tile { unit, note, ..draft.list(slowest, "Slow routes", &["Route", "95% within", "Requests"]) }
    });
    let heavy = bytes.as_ref().map(|bytes| {
        let measures = [format!("sum({bytes}) AS bytes"), "count(*) AS requests".into()];
        let paths = draft.add(totals("bytes_by_path", LOGS, &measures).with("by", format!("{path} AS path")));
        let heaviest = Cell::new("heavy_paths", "sort").reading(paths).with("by", "bytes DESC");
        Tile { unit: TileUnit::Bytes, ..draft.list(heaviest, "Most data sent", &["Path", "Sent", "Requests"]) }
    });
    draft.card([slow, heavy]);
}

fn bots(draft: &mut Draft, requests: &Requests) {
    let Some(agent) = &requests.agent else { return };
    let client = draft.field("client", &format!("if(is_bot({agent}), 'Bots', 'People')"));
    let trend = draft.over_time(segment("people_and_bots", LOGS).with("by", &*client));
    let bots = commonest("bots", LOGS, agent).with("where", format!("{client} = 'Bots'"));
    let bots = draft.list(bots, "Busiest bots", &["Agent", "", "Requests"]);
    draft.card([trend.map(|cell| Tile {
        width: bots.width,
        height: bots.height,
        ..chart(&cell, "Requests by people and bots")
    })]);
    draft.card([Some(bots)]);
}

fn hours(draft: &mut Draft) {
    if !draft.sample.has("time") {
        return;
    }
    let keys = vec!["weekday(time) AS weekday", "hour(time) AS hour"];
    let counts = draft.add(totals("hour_counts", VIEWS, &["count(*) AS views"]).with("by", keys));
    let columns = vec!["*", "split_part('Mon Tue Wed Thu Fri Sat Sun', ' ', weekday) AS day"];
    let named = draft.add(Cell::new("named_hours", "project").reading(counts).with("columns", columns));
    let named = draft.add(Cell::new("hours_by_weekday", "sort").reading(named).with("by", vec!["weekday", "hour"]));
    let map = Cell::new("hours", "chart").reading(named).with("kind", "heatmap");
    let map = draft.add(map.with("x", "hour").with("by", "day").with("y", "views"));
    draft.card([Some(chart(&map, "Page views by weekday and hour"))]);
}
