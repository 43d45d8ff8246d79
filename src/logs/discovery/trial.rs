//! Reading a file's first bytes in some layout, to see how well that fits and what it finds.

use std::collections::HashMap;
use std::sync::Arc;

use super::head::{Head, TextLayout};
use crate::data::{Column, Tally, Texts};
use crate::logs::POSITION;
use crate::logs::fields::{self, NumberStyle};
use crate::logs::framing::line_feeds;
use crate::logs::record::{Keys, Syntax};
use crate::logs::roles::Sample;
use crate::logs::wrapper::Scanner;

pub const SAMPLED_ROWS: usize = 1000;

pub struct Trial {
    pub records: u64,
    pub rejected: u64,
    pub first_line_fits: bool,
    /// Of all its layers.
    pub fields: Vec<String>,
}

impl Trial {
    pub fn of(head: &Head, layout: &TextLayout) -> Self {
        let block = head.block(layout);
        let mut keys = Keys::default();
        let mut tally = Tally::default();
        let starts = Scanner::new(&layout.stack, &[]).scan(&block, Some(&mut keys), &mut tally).starts;
        let comes_first = |start: &u32| {
            let line = line_feeds(&block.bytes[..*start as usize]) + 1;
            tally.rejected.first().is_none_or(|rejected| line < rejected.line)
        };
        let outer: Vec<&String> = layout.stack.wrapper_fields().collect();
        let inner =
            layout.stack.syntax.columns().unwrap_or(keys.names).into_iter().filter(|name| !outer.contains(&name));
        let fields = outer.iter().copied().cloned().chain(inner).filter(|name| name != POSITION).collect();
        let first_line_fits = starts.first().is_some_and(comes_first);
        Self { records: tally.counts.records, rejected: tally.counts.rejected, first_line_fits, fields }
    }

    pub fn reads_most(&self) -> bool {
        self.records >= self.rejected.max(1)
    }

    /// Some records from all over the head.
    pub fn sample(&self, head: &Head, layout: &TextLayout) -> Sample<'static> {
        let scanned = Scanner::new(&layout.stack, &self.fields).scan(&head.block(layout), None, &mut Tally::default());
        let step = scanned.starts.len().div_ceil(SAMPLED_ROWS).max(1);
        let thinned = |values: Texts| values.gather((0..values.len()).step_by(step).map(Some));
        let columns: Vec<_> = self.fields.iter().cloned().zip(scanned.columns.into_iter().map(thinned)).collect();
        let writer = match &layout.stack.syntax {
            Syntax::Delimited(table) if table.dialect.delimiter == b';' => NumberStyle::PersonWithSemicolons,
            Syntax::Delimited(_) => NumberStyle::Person,
            _ => NumberStyle::Program,
        };
        let fields = fields::describe(&columns, writer);
        let members = fields::members(&columns);
        let columns: HashMap<_, _> =
            columns.into_iter().map(|(name, texts)| (name, Arc::new(Column::Text(texts)))).collect();
        let rows = scanned.starts.len().div_ceil(step);
        let sample = Sample::new(rows, fields, members, Box::new(move |field| columns.get(&field.name).cloned()));
        if layout.stack.is_open() { sample } else { sample.of_table() }
    }
}
