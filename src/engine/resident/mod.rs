//! Keeps the fields of a log in memory, sorted by user and time, for a board that asks about them again and again.
//!
//! A plan that runs on them needs no shuffle by user, and each text has one dictionary for the whole log.

mod load;
mod scan;
mod table;

use std::collections::HashSet;
use std::sync::Arc;

use parking_lot::Mutex;
pub(super) use scan::ResidentScan;
use table::ResidentTable;

use super::source_columns::SourceColumns;
use super::{Control, Engine};
use crate::data::{Result, fingerprint};
use crate::plan::{Clustering, Plan};
use crate::platform;

#[derive(Default)]
pub struct Resident {
    table: Mutex<Option<Arc<ResidentTable>>>,
    /// Fingerprints of the files and columns that did not fit, so that they are not tried again.
    refused: Mutex<HashSet<u128>>,
}

impl Resident {
    /// The plan without its needless shuffles, and what stands in for its scan, if the records here will do for it.
    pub(super) fn serve(&self, plan: &Plan) -> Option<(Plan, ResidentScan)> {
        let (scan, clustering) = self.scan_for(plan)?;
        Some((plan.clustered(scan.node, &clustering), scan))
    }

    fn scan_for(&self, plan: &Plan) -> Option<(ResidentScan, Clustering)> {
        let table = self.table.lock().clone()?;
        plan.stages.iter().find_map(|stage| ResidentScan::of(&table, plan, stage))
    }
}

impl Engine {
    /// Reads what a plan needs into `resident`, in place of what is there, on this one thread. It does nothing if the
    /// plan is served already or would not gain. Gives whether the plan is served now.
    pub fn keep_in_memory(&self, plan: &Plan, control: &Control) -> Result<bool> {
        let Some(resident) = self.resident.as_ref().filter(|_| !self.options.follow) else { return Ok(false) };
        if resident.scan_for(plan).is_some() {
            return Ok(true);
        }
        let wanted = plan.stages.iter().find_map(|stage| {
            let columns = SourceColumns::of(&plan.flow, stage)?;
            // One split is read in no time.
            columns.source.stored_bytes().filter(|bytes| *bytes > self.options.split_bytes)?;
            Some((columns, plan.clustering_for(stage)?))
        });
        let Some((columns, clustering)) = wanted else { return Ok(false) };
        let Some(files) = table::Files::of(columns.source)? else { return Ok(false) };
        let used = Vec::from_iter(columns.all.iter().filter(|column| column.is_used).map(|column| column.key));
        let attempt = fingerprint((files.fingerprint(), used));
        if resident.refused.lock().contains(&attempt) {
            return Ok(false);
        }
        resident.table.lock().take_if(|table| !table.files.are_those_of(columns.source));
        platform::release_free_memory();
        let table = load::table(columns, &clustering, files, &self.options, &control.cancel)?;
        platform::release_free_memory();
        if let Some(table) = table {
            tracing::debug!(records = table.rows, "kept in memory");
            *resident.table.lock() = Some(Arc::new(table));
        }
        let is_served = resident.scan_for(plan).is_some();
        resident.refused.lock().extend((!is_served).then_some(attempt));
        Ok(is_served)
    }
}
