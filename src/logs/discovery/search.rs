//! Reading past a file's sample, for keys that appear late and for values that settle how others are read.

use std::collections::{BTreeSet, HashSet};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::Search;
use super::head::SAMPLED_BYTES;
use super::probe::{KeySearch, Probe};
use crate::data::{Evidence, Result, Tally, Type};
use crate::logs::POSITION;
use crate::logs::fields::SampledField;
use crate::logs::format::Formats;
use crate::logs::record::{Keys, MOST_KEYS, Scanned};
use crate::logs::wrapper::Scanner;
use crate::store::input::{Change, Stamp};

/// How far a file is read for evidence where someone is waiting, or where its kind already suggests an answer.
const BRIEF_SEARCH: u64 = 4 << 20;

/// What a graph needs of files whose first records may not show all their fields.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// Fields that were named, and that no sample has.
    pub named: BTreeSet<String>,
    pub every_field: bool,
    /// Whether whole files may be read to meet it.
    pub thorough: bool,
}

impl Probe {
    pub(super) fn meets(&self, demand: &Demand, formats: &Formats) -> bool {
        !self.lacks_fields(demand, formats) && self.evidence_wanted(demand) <= self.evidence_bytes
    }

    pub(super) fn search_for(
        self: &Arc<Self>,
        demand: &Demand,
        formats: &Formats,
        search: &Search,
    ) -> Result<Arc<Self>> {
        let mut probe = self.clone();
        if probe.lacks_fields(demand, formats) {
            probe = probe.with_every_field(search)?.into();
        }
        let wanted = probe.evidence_wanted(demand);
        Ok(if wanted > probe.evidence_bytes { probe.with_evidence(wanted, search)?.into() } else { probe })
    }

    fn lacks_fields(&self, demand: &Demand, formats: &Formats) -> bool {
        // A format's field exists only once the keys that it is made from have been seen.
        let is_derived =
            |name| formats.named(&self.findings.format).is_ok_and(|format| format.fields.contains_key(name));
        demand.thorough && !self.has_every_field && (demand.every_field || demand.named.iter().any(is_derived))
    }

    fn evidence_wanted(&self, demand: &Demand) -> u64 {
        match &self.findings.fields {
            fields if demand.thorough && fields.iter().any(SampledField::needs_evidence) => u64::MAX,
            fields if fields.iter().any(|field| field.unsettled) => BRIEF_SEARCH,
            _ => 0,
        }
    }

    /// Shows each block's records to `look`, with how far the file has been read. True if that reached its end.
    fn scan_from(
        &self,
        from: u64,
        fields: &[String],
        mut keys: Option<&mut Keys>,
        search: &Search,
        mut look: impl FnMut(Scanned, u64) -> ControlFlow<()>,
    ) -> Result<bool> {
        let Some(layout) = &self.layout else { return Ok(true) };
        let (mut blocks, consumed, stack) = self.blocks_in(layout, &self.content.file.open()?, from..u64::MAX)?;
        let mut scanner = Scanner::new(&stack, fields);
        let mut left = self.content.stored_bytes().unwrap_or(0).saturating_sub(from);
        (search.progress)(0, left)?;
        let mut ended = true;
        while let Some(block) = blocks.next(u64::MAX).map_err(|error| self.content.failure(&error))? {
            let read = consumed.swap(0, Ordering::Relaxed).min(left);
            left -= read;
            (search.progress)(read, 0)?;
            if look(scanner.scan(&block, keys.as_deref_mut(), &mut Tally::default()), blocks.offset()).is_break() {
                ended = false;
                break;
            }
        }
        (search.progress)(left, 0).map(|()| ended)
    }

    fn with_every_field(&self, search: &Search) -> Result<Self> {
        let mut probe = Self { has_every_field: true, ..self.clone() };
        let mut keys = Keys::default();
        let stamp = Stamp::of(&self.content)?;
        let earlier = self.key_search.as_ref().filter(|search| search.stamp.change(&self.content) == Ok(Change::Grew));
        let (from, mut names) = earlier.map_or((0, Vec::new()), |search| (search.offset, search.names.clone()));
        // The last block may end in half a line, so a later search starts where that block does.
        let mut offset = from;
        let mut end = from;
        self.scan_from(from, &[], Some(&mut keys), search, |_, read| {
            offset = std::mem::replace(&mut end, read);
            ControlFlow::Continue(())
        })?;
        let known: HashSet<String> = names.iter().cloned().collect();
        names.extend(keys.names.into_iter().filter(|name| !known.contains(name)));
        names.truncate(MOST_KEYS + 1);
        let sampled: HashSet<&str> = self.findings.fields.iter().map(|field| field.name.as_str()).collect();
        for late in names.iter().filter(|name| *name != POSITION && !sampled.contains(name.as_str())) {
            Arc::make_mut(&mut probe.findings).fields.push(SampledField::unseen(late, Type::Text));
        }
        probe.key_search = Some(Arc::new(KeySearch { stamp, offset, names }));
        Ok(probe)
    }

    /// What to say if the file has more keys than are listed.
    pub fn unlisted_keys_warning(&self) -> Option<String> {
        let name = &self.content.name;
        (self.is_open() && self.findings.fields.len() > MOST_KEYS).then(|| {
            format!("{name} has more than {MOST_KEYS} keys: the later ones are read only where they are named")
        })
    }

    /// Reads on until its unsettled fields are settled, or `most` bytes are read.
    fn with_evidence(&self, most: u64, search: &Search) -> Result<Self> {
        let mut probe = self.clone();
        let mut fields: Vec<_> =
            Arc::make_mut(&mut probe.findings).fields.iter_mut().filter(|field| field.unsettled).collect();
        let names: Vec<String> = fields.iter().map(|field| field.name.clone()).collect();
        let mut evidence = vec![Evidence::default(); fields.len()];
        let ended = self.scan_from(0, &names, None, search, |scanned, read| {
            for (evidence, values) in evidence.iter_mut().zip(&scanned.columns) {
                values.iter().flatten().for_each(|value| evidence.observe(value));
            }
            // Until the values that raised the doubt have been read again, the evidence has none.
            let is_settled = read > SAMPLED_BYTES as u64 && !evidence.iter().any(Evidence::is_unsettled);
            if is_settled || read >= most { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        fields.iter_mut().zip(&evidence).for_each(|(field, evidence)| field.settle(evidence));
        probe.evidence_bytes = if ended { u64::MAX } else { most };
        Ok(probe)
    }
}
