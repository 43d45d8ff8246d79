//! Runs a graph in each of the ways that must give the same rows.

use tempfile::TempDir;

use crate::data::Table;
use crate::engine::{Control, Engine, Options};
use crate::graph::{Cell, Goal, Graph};
use crate::ops::Purpose;
use crate::plan::Rules;

/// A graph in a folder of its own.
pub struct Fixture {
    pub graph: Graph,
    pub folder: TempDir,
}

impl Fixture {
    pub fn new(files: &[(&str, &str)], cells: Vec<Cell>) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
        Self { graph: Graph { folder: folder.path().into(), ..Graph::of(cells) }, folder }
    }

    /// The last cell's rows, each as its values with commas between.
    #[track_caller]
    pub fn rows(&self, options: Options) -> Vec<String> {
        let last = &self.graph.cells.last().unwrap().id;
        let result = engine(options).show(&self.graph, last, &Control::default());
        spelt(&result.unwrap_or_else(|error| panic!("{error}\n{:#?}", self.graph.cells)).0)
    }

    #[track_caller]
    pub fn assert_rows(&self, wanted: &[String]) {
        for (name, options) in variations() {
            assert_eq!(self.rows(options), wanted, "{name}: {}", crate::notebook::to_text(&self.graph));
        }
        let goal = Goal::show(&self.graph.cells.last().unwrap().id);
        let (engine, control) = (resident_engine(3), Control::default());
        let plan = engine.plan(&self.graph, &goal, Purpose::Run, &control).unwrap();
        if engine.keep_in_memory(&plan, &control).unwrap() {
            let rows = spelt(&engine.collect(&plan, &control).unwrap().0[0]);
            assert_eq!(rows, wanted, "in memory: {}", crate::notebook::to_text(&self.graph));
        }
    }
}

pub fn engine(options: Options) -> Engine {
    Engine::new(options)
}

/// It will keep even a small file in memory.
pub fn resident_engine(threads: usize) -> Engine {
    Engine { resident: Some(Default::default()), ..engine(Options { threads, split_bytes: 300, ..Options::default() }) }
}

pub fn spelt(table: &Table) -> Vec<String> {
    let line = |row| table.row(row).iter().map(|value| value.to_text(&table.zone)).collect::<Vec<_>>().join(",");
    (0..table.rows()).map(line).collect()
}

pub fn variations() -> Vec<(&'static str, Options)> {
    let usual = Options { threads: 1, partitions: 4, ..Options::default() };
    vec![
        ("one thread", usual.clone()),
        ("tiny splits", Options { threads: 5, split_bytes: 200, partitions: 7, ..usual.clone() }),
        ("tiny memory", Options { threads: 2, split_bytes: 900, memory: 4000, ..usual.clone() }),
        (
            "unfused",
            Options {
                threads: 3,
                split_bytes: 500,
                rules: Rules { fuse: false, prune_fields: false, isolate_outputs: true },
                ..usual
            },
        ),
    ]
}
