//! From a graph to its schemas or its plan. Expanding a graph reads nothing: it says which fact it lacks, that fact is
//! found here, and the graph is expanded again.

use super::{Control, Engine, Options, Report};
use crate::data::{Fault, Result, Table, Zone};
use crate::expr::Env;
use crate::graph::{Goal, Graph};
use crate::logs::Search;
use crate::ops::{Facts, Need, PlanContext, Purpose, Target, command_output};
use crate::plan::{self, Checked, Plan, PlanRequest, Rules};
use crate::steps::{Flow, NodeId};
use crate::store::index::Index;
use crate::store::real_path;
use crate::store::rollup::RollupFolder;

/// What expanding a graph comes to, once all that files can say is known.
enum Planned {
    Whole(Plan),
    /// The plan for some rows that an operator must see first, and their key.
    Question(u64, Plan),
}

impl Engine {
    /// The graph's zone and parameters, as the options override them.
    pub fn env(&self, graph: &Graph) -> Result<Env> {
        let zone = self.options.timezone.as_ref().or(graph.timezone.as_ref());
        let params = graph.params.iter().chain(&self.options.params);
        Ok(Env {
            zone: zone.map_or(Ok(Zone::UTC), |name| Zone::named(name))?,
            now: self.options.now.unwrap_or_else(|| jiff::Timestamp::now().as_microsecond()),
            params: params.map(|(name, value)| (name.clone(), value.clone())).collect(),
        })
    }

    /// Every cell's schemas or error. It reads no more than a sample of each source.
    pub fn check(&self, graph: &Graph, control: &Control) -> Result<Checked> {
        let env = self.env(graph)?;
        let mut facts = Facts::default();
        loop {
            let checked = plan::check(graph, &self.plan_context(graph, env.clone(), Purpose::Check, &facts));
            match facts.take_need() {
                Some(need) => _ = self.discover(need, &mut facts, control)?,
                None => return Ok(checked),
            }
        }
    }

    /// Only a plan made for `Purpose::Run` is sure to have every column of an open source.
    pub fn plan(&self, graph: &Graph, goal: &Goal, purpose: Purpose, control: &Control) -> Result<Plan> {
        let now = self.env(graph)?.now;
        let origin = PlanRequest {
            graph: graph.clone(),
            goal: goal.clone(),
            purpose,
            now,
            answers: Vec::new(),
            commands: Default::default(),
        };
        let mut facts = Facts::default();
        let plan = loop {
            match self.plan_with(&origin, &mut facts, control)? {
                Planned::Whole(plan) => break plan,
                Planned::Question(key, question) => {
                    let table = self.collect(&question, &control.for_earlier_run())?.0.remove(0);
                    facts.answers.push((key, (0..table.rows()).map(|row| table.row(row)).collect()));
                }
            }
        };
        for path in &self.options.also_written {
            let is_read = |target: &std::path::Path| {
                plan.sources().iter().any(|source| source.stored_files().any(|file| file.is_within(target)))
            };
            if is_read(&real_path(path)) {
                let error =
                    crate::data::Error::usage(format!("{} would be written over, but it is read", path.display()));
                return Err(error.with_help("write to a place outside what is read"));
            }
        }
        for stage in tracing::enabled!(tracing::Level::DEBUG).then(|| plan.summary()).into_iter().flatten() {
            let op = |id: &String| Some(graph.cell(id)?.operator()?.name);
            let ops = Vec::from_iter(stage.cells.iter().filter_map(op));
            tracing::debug!(kind = ?stage.kind, ?ops, steps = stage.steps.len(), fields = stage.fields.len(), "planned a stage");
        }
        if self.options.follow {
            plan.sources().iter().try_for_each(|source| source.hold_back_open_lines())?;
        }
        Ok(plan)
    }

    /// Plans and runs a goal, in as many turns as it takes, and gives its views' tables.
    pub fn run_goal(
        &self,
        graph: &Graph,
        goal: &Goal,
        purpose: Purpose,
        control: &Control,
    ) -> Result<(Vec<Table>, Report)> {
        let mut tables = Vec::new();
        let mut report = Report::default();
        for turn in goal.split_into_runs(graph) {
            let (shown, ran) = self.collect(&self.plan(graph, &turn, purpose, control)?, control)?;
            tables.extend(shown);
            report.absorb(ran);
        }
        Ok((tables, report))
    }

    /// The plan that another process made from `origin`. It runs nothing.
    pub fn plan_again(&self, origin: &PlanRequest) -> Result<Plan> {
        let mut facts = Facts::default();
        facts.answers.clone_from(&origin.answers);
        facts.commands.clone_from(&origin.commands);
        let (Planned::Whole(plan) | Planned::Question(_, plan)) =
            self.plan_with(origin, &mut facts, &Control::default())?;
        Ok(plan)
    }

    fn plan_with(&self, origin: &PlanRequest, facts: &mut Facts, control: &Control) -> Result<Planned> {
        let env = Env { now: origin.now, ..self.env(&origin.graph)? };
        let rules = Rules {
            isolate_outputs: self.options.rules.isolate_outputs || self.cluster.is_some(),
            ..self.options.rules
        };
        let plan = |flow: &Flow, outputs: &[NodeId], facts: &Facts| {
            let origin =
                PlanRequest { answers: facts.answers.clone(), commands: facts.commands.clone(), ..origin.clone() };
            Plan::new(flow, outputs, env.zone.clone(), rules, origin)
        };
        loop {
            let context = self.plan_context(&origin.graph, env.clone(), origin.purpose, facts);
            let expanded = plan::expand(&origin.graph, &origin.goal, &context);
            let Some(need) = facts.take_need() else {
                return expanded.map(|expanded| Planned::Whole(plan(&expanded.flow, &expanded.outputs, facts)));
            };
            if let Some(Need::Rows(key, flow, output)) = self.discover(need, facts, control)? {
                return Ok(Planned::Question(key, plan(&flow, &[output], facts)));
            }
        }
    }

    /// Adds a fact, or gives the need back if it takes a run. A failure is a fact too, which its cell reports.
    fn discover(&self, need: Need, facts: &mut Facts, control: &Control) -> Result<Option<Need>> {
        let progress = |done, added| control.cancel.check().map(|()| control.advance_by(done, added));
        let search = Search { threads: self.options.threads, progress: &progress };
        control.cancel.check()?;
        let _current = control.cancel.enter();
        control.set_progress(0, 0);
        let (set, found) = match need {
            Need::Files(set) => (set.clone(), self.catalog.discover(&set, &search)),
            Need::Search(set, demand) => {
                let known = facts.files[&set].clone();
                (set, known.and_then(|known| self.catalog.search_further(&known, &demand, &search)))
            }
            Need::Rollup(folder) => {
                facts.rollups.insert(folder.clone(), RollupFolder(folder).definition());
                return Ok(None);
            }
            Need::Target(path) => {
                let real_path = real_path(&path);
                facts.targets.insert(path.clone(), Target { real_path, made_by: Index::made_by(&path) });
                return Ok(None);
            }
            Need::Command(command, folder) => {
                let output = command_output(&command, &folder, &control.cancel);
                facts.commands.insert(command, output);
                return control.cancel.check().map(|()| None);
            }
            rows @ Need::Rows(..) => return Ok(Some(rows)),
        };
        match found {
            Err(error) if error.fault == Fault::Cancelled => Err(error),
            found => {
                facts.files.insert(set, found);
                Ok(None)
            }
        }
    }

    fn plan_context<'a>(&'a self, graph: &'a Graph, env: Env, purpose: Purpose, facts: &'a Facts) -> PlanContext<'a> {
        let Options { verbatim, trusted, memory, threads, .. } = self.options;
        let is_on_cluster = self.options.rules.isolate_outputs || self.cluster.is_some();
        let closures = &self.closures;
        PlanContext {
            env,
            folder: &graph.folder,
            facts,
            purpose,
            verbatim,
            trusted,
            memory,
            threads,
            is_on_cluster,
            closures,
        }
    }
}
