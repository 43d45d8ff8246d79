//! What a run did, besides its rows.

use serde_json::json;

use crate::data::{Tally, Warning};

#[derive(Clone, Debug, Default)]
pub struct Report {
    pub tally: Tally,
    /// In the order of the plan's stages.
    pub stages: Vec<StageReport>,
    /// What the sinks wrote to.
    pub written: Vec<String>,
    pub seconds: f64,
}

#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct StageReport {
    pub cells: Vec<String>,
    pub tasks: usize,
    pub seconds: f64,
    pub bytes_read: u64,
    /// What it handed to later stages.
    pub shuffled_bytes: u64,
}

impl Report {
    /// Adds a later run's.
    pub fn absorb(&mut self, later: Self) {
        self.tally.merge(later.tally);
        self.stages.extend(later.stages);
        self.written.extend(later.written);
        self.seconds += later.seconds;
    }

    /// Every warning, with that about rejected lines first.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings_with_remedies().iter().map(Warning::to_string).collect()
    }

    pub fn warnings_with_remedies(&self) -> Vec<Warning> {
        self.rejected_summary().map(Warning::new).into_iter().chain(self.tally.warnings_with_remedies()).collect()
    }

    /// The rows that came into a cell along its `inputs`.
    pub fn rows_in(&self, inputs: &[String]) -> u64 {
        inputs.iter().filter_map(|input| self.tally.cell_rows.get(input)).sum()
    }

    /// The rejected lines in a few words, with the first few of them.
    pub fn rejected_summary(&self) -> Option<String> {
        const SHOWN: usize = 5;
        let count = self.tally.counts.rejected;
        let heading = format!("{count} {} rejected", if count == 1 { "line was" } else { "lines were" });
        let first = self.tally.rejected.iter().take(SHOWN);
        let lines = first.map(|line| format!("\n  {}:{}: {}", line.file, line.line, line.reason));
        (count > 0).then(|| heading + &lines.collect::<String>())
    }

    /// What `--report` writes. `inputs` gives the wires into a cell.
    pub fn to_json<'a>(&self, inputs: impl Fn(&str) -> &'a [String]) -> serde_json::Value {
        let cells = self.tally.cell_rows.iter().map(|(wire, rows_out)| {
            (wire.clone(), json!({ "rows_in": self.rows_in(inputs(wire)), "rows_out": rows_out }))
        });
        let mut report = json!(self.tally.counts);
        report["seconds"] = json!(self.seconds);
        report["warnings"] = json!(self.tally.warnings());
        report["counters"] = json!(self.tally.counters);
        report["cells"] = cells.collect();
        report["stages"] = json!(self.stages);
        report
    }
}
