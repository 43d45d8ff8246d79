//! The steps of two questions have one fingerprint only if the questions are the same.

use std::collections::HashMap;

use super::sweep::engine;
use crate::data::fingerprint;
use crate::engine::{Control, Options};
use crate::graph::{Cell, Goal, Graph};
use crate::ops::Purpose;

/// Neighbours differ in one constant, function or setting, and never in the name of a column.
const QUERIES: &[&str] = &[
    "SELECT n * 1 AS x FROM logs",
    "SELECT n * 1.0 AS x FROM logs",
    "SELECT n * 2 AS x FROM logs",
    "SELECT n + 2 AS x FROM logs",
    "SELECT lower(event) AS x FROM logs",
    "SELECT upper(event) AS x FROM logs",
    "SELECT regexp_extract(event, 'a') AS x FROM logs",
    "SELECT regexp_extract(event, 'b') AS x FROM logs",
    "SELECT event LIKE 'a%' AS x FROM logs",
    "SELECT event LIKE 'b%' AS x FROM logs",
    "SELECT event ILIKE 'b%' AS x FROM logs",
    "SELECT event IN ('a', 'b') AS x FROM logs",
    "SELECT event IN ('a,b') AS x FROM logs",
    "SELECT min(n) AS x FROM logs",
    "SELECT max(n) AS x FROM logs",
    "SELECT sum(n) AS x FROM logs",
    "SELECT sum(DISTINCT n) AS x FROM logs",
    "SELECT quantile(n, 0.5) AS x FROM logs",
    "SELECT quantile(n, 0.51) AS x FROM logs",
    "SELECT approx_quantile(n, 0.5) AS x FROM logs",
    "SELECT approx_quantile(n, 0.51) AS x FROM logs",
    "SELECT n FROM logs ORDER BY n LIMIT 1",
    "SELECT n FROM logs ORDER BY n LIMIT 2",
    "SELECT n FROM logs ORDER BY n DESC LIMIT 2",
    "SEGMENT * UNIQUE",
    "SEGMENT * UNIQUE STEP 2 days",
    "SEGMENT * UNIQUE TIME FROM 2026-01-05",
    "SEGMENT * UNIQUE TIME TO 2026-01-05",
    "RETENTION * PERIODS 3",
    "RETENTION * PERIODS 4",
    "FUNNEL 'a', 'b' WITHIN 1 day",
    "FUNNEL 'a', 'b' WITHIN 2 days",
];

#[test]
fn a_fingerprint_changes_with_every_setting_and_with_nothing_else() {
    let of = |query: &str, zone: &str| {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("log.csv"), "time,user,event,n\n2026-01-05 10:00:00,ana,a,1\n").unwrap();
        let cells = vec![
            Cell::new("logs", "read").with("path", "log.csv"),
            Cell::new("asked", "query").reading("logs").with("text", query),
        ];
        let graph = Graph { folder: folder.path().into(), timezone: Some(zone.into()), ..Graph::of(cells) };
        let plan = engine(Options::default()).plan(&graph, &Goal::show("asked"), Purpose::Run, &Control::default());
        fingerprint(&plan.unwrap_or_else(|error| panic!("{query}: {error}")).flow.nodes)
    };
    let mut seen = HashMap::new();
    for query in QUERIES {
        assert_eq!(of(query, "UTC"), of(query, "UTC"), "{query}");
        for zone in ["UTC", "Asia/Tokyo"] {
            assert_eq!(seen.insert(of(query, zone), query), None, "{query} in {zone}");
        }
    }
}
