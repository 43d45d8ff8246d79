//! Keeps the profiles of wires current, in the background.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use crate::app::job::Job;
use crate::data::Result;
use crate::engine::{Control, Engine};
use crate::graph::Graph;
use crate::notebook::profile::{Profile, WireSampler};
use crate::ops::{Presentation, Purpose};

#[derive(Default)]
pub struct Profiler {
    wires: HashMap<String, Watched>,
}

#[derive(Default)]
struct Watched {
    /// The whole graph as it last was, and the part of it that the wire's rows depend on.
    graph: Graph,
    upstream: Graph,
    latest: Latest,
    /// Kept so that replacing them cancels them.
    profiling: Option<Job<()>>,
    finding_use: Option<Job<()>>,
}

/// Where jobs leave what they find, a part at a time. Each holds a clone for as long as it runs.
#[derive(Clone, Default)]
struct Latest(Arc<Mutex<Option<Arc<Profile>>>>);

impl Latest {
    fn lock(&self) -> MutexGuard<'_, Option<Arc<Profile>>> {
        self.0.lock()
    }

    /// An outdated job changes nothing.
    fn update(&self, sampler: &WireSampler, change: impl FnOnce(&mut Profile)) -> Result<()> {
        let mut latest = self.lock();
        sampler.cancel.check()?;
        change(Arc::make_mut(latest.get_or_insert_default()));
        Ok(())
    }
}

impl Profiler {
    /// Cheap enough for every frame. After an edit upstream, it gives the old profile until the new one is ready.
    pub fn profile(&mut self, ctx: &egui::Context, engine: &Engine, graph: &Graph, wire: &str) -> Option<Arc<Profile>> {
        self.wires.retain(|wire, _| graph.source_of(wire).is_some());
        let watched = self.wires.entry(wire.into()).or_default();
        if watched.graph != *graph {
            let spawn = |graph: &Graph, work: fn(&WireSampler, &Latest, &egui::Context) -> Result<()>| {
                let mut engine = engine.clone();
                let graph = graph.clone();
                let wire = wire.to_owned();
                // A command never runs unasked, and a bad line is what a profile is meant to show.
                engine.options.trusted = false;
                engine.options.strict = false;
                let latest = watched.latest.clone();
                let window = ctx.clone();
                Job::spawn(ctx, move |cancel| {
                    let sampler =
                        WireSampler { engine: &engine, graph: &graph, wire: &wire, cancel, purpose: Purpose::Preview };
                    work(&sampler, &latest, &window)
                })
            };
            let upstream = upstream(graph, wire);
            if upstream != watched.upstream {
                watched.profiling = Some(spawn(&upstream, profile_rows));
            }
            if graph.cell(wire).is_some_and(|cell| cell.from.is_empty()) {
                watched.finding_use = Some(spawn(graph, profile_use));
            }
            watched.graph = graph.clone();
            watched.upstream = upstream;
        }
        watched.latest.lock().clone()
    }

    pub fn is_busy(&self) -> bool {
        self.wires.values().any(|watched| Arc::strong_count(&watched.latest.0) > 1)
    }
}

fn profile_rows(sampler: &WireSampler, latest: &Latest, ctx: &egui::Context) -> Result<()> {
    // The cell that is at fault shows the error, so here it only empties the profile.
    let sample = sampler.sample_with_suggestions().unwrap_or_default();
    let schema = sample.schema.clone();
    latest.update(sampler, |profile| {
        let in_use = std::mem::take(&mut profile.in_use);
        *profile = sample;
        profile.in_use = in_use;
    })?;
    ctx.request_repaint();
    let full_counts = sampler.full_counts(&schema, true, &Control::cancelled_by(sampler.cancel))?;
    latest.update(sampler, |profile| profile.full_counts = Some(full_counts))
}

fn profile_use(sampler: &WireSampler, latest: &Latest, _: &egui::Context) -> Result<()> {
    let in_use = sampler.fields_in_use()?;
    latest.update(sampler, |profile| profile.in_use = in_use)
}

/// The graph with only the cells and settings that the rows on `wire` depend on.
fn upstream(graph: &Graph, wire: &str) -> Graph {
    let mut needed = BTreeSet::new();
    let mut pending = vec![wire];
    while let Some(wire) = pending.pop() {
        if let Some(cell) = graph.source_of(wire).filter(|cell| needed.insert(cell.id.as_str())) {
            pending.extend(cell.from.iter().map(String::as_str));
        }
    }
    let mut upstream = graph.clone();
    upstream.cells.retain(|cell| needed.contains(cell.id.as_str()));
    upstream.cells.iter_mut().for_each(|cell| cell.settings = Presentation::other_settings(&cell.settings));
    upstream
}
