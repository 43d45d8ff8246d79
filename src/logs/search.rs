//! Reading past a file's sample, for keys that appear late and for values that settle how others are read.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::Arc;

use super::POSITION;
use super::head::SAMPLED_BYTES;
use super::probe::Probe;
use super::sample::SampledField;
use super::scan::{Keys, MOST_KEYS, Scanned, Scanner};
use crate::data::{Evidence, Result, Tally, Type};
use crate::store::input::{Change, Stamp};

/// The keys of a file up to some record, so that once it has grown only the rest need be searched.
#[derive(Debug)]
pub struct KeySearch {
    stamp: Stamp,
    offset: u64,
    names: Vec<String>,
}

impl Probe {
    /// Shows each block's records to `look`, with how far the file has been read. True if that reached its end.
    fn search(
        &self,
        from: u64,
        fields: Vec<String>,
        mut keys: Option<&mut Keys>,
        mut look: impl FnMut(Scanned, u64) -> ControlFlow<()>,
    ) -> Result<bool> {
        let Some(layout) = &self.layout else { return Ok(true) };
        let (mut blocks, _, syntax) = self.blocks_in(layout, &self.content.file.open()?, from..u64::MAX)?;
        let mut scanner = Scanner::new(syntax, fields);
        while let Some(block) = blocks.next(u64::MAX).map_err(|error| self.content.failure(&error))? {
            if look(scanner.scan(&block, keys.as_deref_mut(), &mut Tally::default()), blocks.offset()).is_break() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn with_every_field(&self) -> Result<Self> {
        let (mut probe, mut keys) = (Self { has_every_field: true, ..self.clone() }, Keys::default());
        let stamp = Stamp::of(&self.content)?;
        let earlier = self.key_search.as_ref().filter(|search| search.stamp.change(&self.content) == Ok(Change::Grew));
        let (from, mut names) = earlier.map_or((0, Vec::new()), |search| (search.offset, search.names.clone()));
        // The last block may end in half a line, so a later search starts where that block does.
        let (mut offset, mut end) = (from, from);
        self.search(from, Vec::new(), Some(&mut keys), |_, read| {
            offset = std::mem::replace(&mut end, read);
            ControlFlow::Continue(())
        })?;
        let known: HashSet<String> = names.iter().cloned().collect();
        names.extend(keys.names.into_iter().filter(|name| !known.contains(name)));
        names.truncate(MOST_KEYS + 1);
        let late = names.iter().filter(|name| *name != POSITION && self.field(name).is_none());
        probe.fields.extend(late.map(|name| SampledField::unseen(name, Type::Text)));
        probe.key_search = Some(Arc::new(KeySearch { stamp, offset, names }));
        Ok(probe)
    }

    /// What to say if the file has more keys than are listed.
    pub fn unlisted_keys_warning(&self) -> Option<String> {
        let name = &self.content.name;
        (self.is_open() && self.fields.len() > MOST_KEYS).then(|| {
            format!("{name} has more than {MOST_KEYS} keys: the later ones are read only where they are named")
        })
    }

    /// Reads on until its unsettled fields are settled, or `most` bytes are read.
    pub fn with_evidence(&self, most: u64) -> Result<Self> {
        let mut probe = self.clone();
        let mut fields: Vec<_> = probe.fields.iter_mut().filter(|field| field.unsettled).collect();
        let mut evidence = vec![Evidence::default(); fields.len()];
        let ended =
            self.search(0, fields.iter().map(|field| field.name.clone()).collect(), None, |scanned, read| {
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
