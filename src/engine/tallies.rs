//! From the tallies of a stage's tasks to its own.

use crate::data::Tally;
use crate::logs::Source;

/// Adds up the tallies of tasks in their order, each with its file, and gives each rejected line its file and its
/// number there.
pub(super) fn add_tallies(total: &mut Tally, source: Option<&Source>, tasks: impl Iterator<Item = (usize, Tally)>) {
    let mut lines_before = 0;
    let mut last_file = None;
    for (file, mut tally) in tasks {
        if let Some(source) = source {
            lines_before = if last_file.replace(file) == Some(file) { lines_before } else { 0 };
            for rejected in &mut tally.rejected {
                rejected.file = source.file_name(file).into();
                rejected.line += lines_before;
            }
            lines_before += tally.lines;
        }
        total.merge(tally);
    }
}
