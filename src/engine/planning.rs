//! From a graph to its schemas or its plan, which may take runs of its own where columns depend on the data.

use std::cell::{Cell, RefCell};

use super::{Control, Engine, Options, Report};
use crate::data::{Batch, Column, Error, Result, Table, Value, Zone};
use crate::expr::Env;
use crate::graph::{self, Checked, Goal, Graph};
use crate::ops::{Evaluate, Purpose, Surroundings};
use crate::plan::{Origin, Plan, Rules};
use crate::steps::{Flow, NodeId};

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
    pub fn check(&self, graph: &Graph) -> Result<Checked> {
        let around = self.surroundings(graph, self.env(graph)?, Purpose::Check, &|_, _| Err(Error::cancelled()));
        Ok(graph::check(graph, &around, self.translate))
    }

    /// Only a plan made for `Purpose::Run` is sure to have every column of an open source.
    pub fn plan(&self, graph: &Graph, goal: &Goal, purpose: Purpose, control: &Control) -> Result<Plan> {
        let origin = Origin {
            graph: graph.clone(),
            goal: goal.clone(),
            purpose,
            now: self.env(graph)?.now,
            answers: Vec::new(),
        };
        let plan = self.plan_asking(&origin, &|question| {
            let table = self.collect(&question, &Control::cancelled_by(&control.cancel))?.0.remove(0);
            Ok((0..table.rows()).map(|row| table.row(row)).collect())
        })?;
        for path in &self.options.also_written {
            let is_read =
                |target| plan.sources().iter().any(|source| source.stored_files().any(|file| file.is_within(target)));
            if path.canonicalize().as_deref().is_ok_and(is_read) {
                let error = Error::usage(format!("{} would be written over, but it is read", path.display()));
                return Err(error.with_help("write to a place outside what is read"));
            }
        }
        if self.options.follow {
            plan.sources().iter().try_for_each(|source| source.hold_back_open_lines())?;
        }
        Ok(plan)
    }

    /// Plans and runs a goal, in as many turns as it takes, and gives its views' tables.
    pub fn reach(
        &self,
        graph: &Graph,
        goal: &Goal,
        purpose: Purpose,
        control: &Control,
    ) -> Result<(Vec<Table>, Report)> {
        let (mut tables, mut report) = (Vec::new(), Report::default());
        for turn in goal.in_turns(graph) {
            let (shown, ran) = self.collect(&self.plan(graph, &turn, purpose, control)?, control)?;
            tables.extend(shown);
            report.absorb(ran);
        }
        Ok((tables, report))
    }

    /// The plan that another process made from `origin`. It runs nothing.
    pub fn plan_again(&self, origin: &Origin) -> Result<Plan> {
        let unanswered = RefCell::new(None);
        let whole = self.plan_asking(origin, &|question| {
            unanswered.borrow_mut().get_or_insert(question);
            Err(Error::cancelled())
        });
        unanswered.into_inner().map_or(whole, Ok)
    }

    /// `ask` gets the plan of each question that `origin` has no answer to.
    fn plan_asking(&self, origin: &Origin, ask: &dyn Fn(Plan) -> Result<Vec<Vec<Value>>>) -> Result<Plan> {
        let env = Env { now: origin.now, ..self.env(&origin.graph)? };
        let rules = Rules {
            isolate_outputs: self.options.rules.isolate_outputs || self.cluster.is_some(),
            ..self.options.rules
        };
        let (known, asked) = (RefCell::new(origin.clone()), Cell::new(0));
        let plan =
            |flow: &Flow, outputs: &[NodeId]| Plan::new(flow, outputs, env.zone.clone(), rules, known.borrow().clone());
        let evaluate = |flow: &Flow, output: NodeId| {
            let (question, number) = (plan(flow, &[output]), asked.replace(asked.get() + 1));
            let table = question.empty_views().remove(0);
            if number >= known.borrow().answers.len() {
                let answer = ask(question).inspect_err(|_| asked.set(number))?;
                known.borrow_mut().answers.push(answer);
            }
            Ok(filled(table, &known.borrow().answers[number]))
        };
        let around = self.surroundings(&origin.graph, env.clone(), origin.purpose, &evaluate);
        let expanded = graph::expand(&origin.graph, &origin.goal, &around, self.translate)?;
        Ok(plan(&expanded.flow, &expanded.outputs))
    }

    fn surroundings<'a>(
        &'a self,
        graph: &'a Graph,
        env: Env,
        purpose: Purpose,
        evaluate: Evaluate<'a>,
    ) -> Surroundings<'a> {
        let Options { verbatim, trusted, memory, .. } = self.options;
        let (folder, catalog, closures) = (&graph.folder, &self.catalog, &self.closures);
        Surroundings { env, folder, catalog, purpose, verbatim, trusted, memory, closures, evaluate }
    }
}

fn filled(mut table: Table, rows: &[Vec<Value>]) -> Table {
    let columns = table.fields.iter().enumerate().map(|(index, field)| {
        (field.column.clone(), Column::from_values(field.ty, rows.iter().map(|row| &row[index])))
    });
    table.push(&Batch::from_columns(rows.len(), columns));
    table
}
