//! A Pig script as a graph of cells.

use std::collections::BTreeMap;
use std::path::Path;

use crate::data::{Error, Result};
use crate::graph::Graph;
use crate::lang::pig::{self, Backticks, Lowered, Shown};

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pig"))
}

/// Its graph, whose paths start from `folder`, and what it prints.
pub fn load_script(
    path: &Path,
    folder: &Path,
    params: BTreeMap<String, String>,
    backticks: Backticks,
) -> Result<(Graph, Vec<Shown>)> {
    let text = std::fs::read_to_string(path).map_err(|cause| Error::file("read", path, cause))?;
    let Lowered { cells, shown, parameters_used, .. } = pig::lower(&text, &[], &params, backticks, folder)?;
    if let Some(name) = params.keys().find(|name| !parameters_used.contains(*name)) {
        let error = Error::usage(format!("{} has no parameter `{name}`", path.display()));
        return Err(error.suggesting(name, parameters_used.iter().map(String::as_str)));
    }
    Ok((Graph { params, folder: folder.into(), ..Graph::of(cells) }, shown))
}
