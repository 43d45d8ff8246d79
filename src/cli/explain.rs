//! `felucca explain`.

use super::flags::{NotebookFlags, RunFlags};
use super::{messages, results, run};
use crate::data::Result;
use crate::engine::{Control, Engine};
use crate::graph::Goal;
use crate::lang::pig::Backticks;
use crate::notebook;
use crate::ops::Purpose;
use crate::plan::{StageKind, StageSummary};
use crate::render::board::BoardQuery;

/// Show the stages that a notebook would run as, without running it
#[derive(clap::Args)]
pub struct Explain {
    #[command(flatten)]
    notebook: NotebookFlags,
    /// All the tiles of its board, as `felucca overview` runs them
    #[arg(long, conflicts_with = "show")]
    board: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: RunFlags,
}

impl Explain {
    pub fn run(self) -> Result<()> {
        let (mut graph, _) = self.notebook.load(Backticks::Pretend)?;
        let engine = Engine::new(self.flags.options(&graph)?);
        let control = Control::default();
        let mut goal = run::goal(&graph, self.notebook.show.as_deref())?;
        if self.board {
            let cards = notebook::load_board(&self.notebook.path)?;
            let query = BoardQuery::of_cards(&engine, &graph, &cards, &control)?;
            goal = Goal { sinks: Vec::new(), views: query.views };
            graph = query.graph;
        }
        let plan = engine.plan(&graph, &goal, Purpose::Check, &control)?;
        let stages = plan.summary();
        if self.json {
            return results::print(format!("{:#}\n", serde_json::json!({ "stages": stages })).as_bytes());
        }
        let lines = stages.iter().enumerate().flat_map(|(index, stage)| describe(index, stage));
        results::print(lines.map(|line| messages::escape_controls(&line) + "\n").collect::<String>().as_bytes())
    }
}

fn describe(index: usize, stage: &StageSummary) -> Vec<String> {
    let kind = if stage.kind == StageKind::Map { "map" } else { "reduce" };
    let after: Vec<String> = stage.after.iter().map(|earlier| (earlier + 1).to_string()).collect();
    let after = if after.is_empty() { String::new() } else { format!(" after {}", after.join(", ")) };
    let width = stage.steps.iter().map(|(cell, _)| cell.chars().count()).max().unwrap_or(0);
    let mut lines = vec![format!("stage {}, {kind}{after}: {}", index + 1, stage.cells.join(", "))];
    lines.extend((!stage.fields.is_empty()).then(|| format!("  extracts {}", stage.fields.join(", "))));
    lines.extend(stage.steps.iter().map(|(cell, step)| format!("    {cell:width$}  {step}")));
    lines.extend((!stage.tree.is_empty()).then(|| "  parse tree, with * on what is extracted".into()));
    for node in &stage.tree {
        let mark = if stage.fields.contains(&node.name) { '*' } else { ' ' };
        let made = node.expression.as_ref().map(|expression| format!(" = {expression}")).unwrap_or_default();
        lines.push(format!("    {mark} {}{}{made}", "  ".repeat(node.depth), node.name));
    }
    lines
}
