//! Reading past a file's sample, for keys that appear late and for values that settle how others are read.

use std::ops::ControlFlow;

use super::POSITION;
use super::head::SAMPLED_BYTES;
use super::probe::Probe;
use super::sample::SampledField;
use super::scan::{Keys, MOST_KEYS, Scanned, Scanner};
use crate::data::{Evidence, Result, Tally, Type};

impl Probe {
    /// Shows each block's records to `look`, with how far the file has been read. True if that reached its end.
    fn search(
        &self,
        fields: Vec<String>,
        mut keys: Option<&mut Keys>,
        mut look: impl FnMut(Scanned, u64) -> ControlFlow<()>,
    ) -> Result<bool> {
        let Some(layout) = &self.layout else { return Ok(true) };
        let (mut blocks, _) = self.blocks(layout, &self.content.file.open()?)?;
        let mut scanner = Scanner::new(layout.syntax.clone(), fields);
        while let Some(block) = blocks.next(u64::MAX).map_err(|error| self.content.failure(&error))? {
            if look(scanner.scan(&block, keys.as_deref_mut(), &mut Tally::default()), blocks.offset()).is_break() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub fn with_every_field(&self) -> Result<Self> {
        let (mut probe, mut keys) = (Self { has_every_field: true, ..self.clone() }, Keys::default());
        self.search(Vec::new(), Some(&mut keys), |_, _| ControlFlow::Continue(()))?;
        let late = keys.names.iter().filter(|name| *name != POSITION && self.field(name).is_none());
        probe.fields.extend(late.map(|name| SampledField::unseen(name, Type::Text)));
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
        let ended = self.search(fields.iter().map(|field| field.name.clone()).collect(), None, |scanned, read| {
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
