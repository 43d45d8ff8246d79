//! Scans blocks through every layer of a stack.

use super::payloads::{Payload, Payloads};
use super::{Cut, Stack, Wrapper};
use crate::data::{Counts, Span, Tally, Texts};
use crate::logs::framing::{Block, line_feeds};
use crate::logs::record::{Keys, RecordScanner, Scanned, Syntax};

/// Reads consecutive blocks.
pub struct Scanner {
    layers: Vec<Layer>,
    records: RecordScanner,
    /// For each wanted field, its place among the record's columns followed by each wrapper's, innermost first.
    places: Vec<usize>,
}

struct Layer {
    wrapper: Wrapper,
    lines: RecordScanner,
    /// The columns of `lines` that are wanted.
    wanted: Vec<usize>,
    /// Whether a record inside may take several lines.
    keeps_lines: bool,
    /// Whether the records just inside are messages, which take every line up to the next.
    holds_messages: bool,
}

impl Scanner {
    /// `fields` are distinct.
    pub fn new(stack: &Stack, fields: &[String]) -> Self {
        let is_inner = |name: &&String| stack.wrapper_fields().all(|outer| outer != *name);
        let inner: Vec<String> = fields.iter().filter(is_inner).cloned().collect();
        if stack.wrappers.is_empty() {
            let records = RecordScanner::new(stack.syntax.clone(), inner);
            return Self { layers: Vec::new(), records, places: Vec::new() };
        }
        let mut order: Vec<&String> = inner.iter().collect();
        let mut layers = Vec::new();
        for (index, wrapper) in stack.wrappers.iter().enumerate().rev() {
            let mut columns = wrapper.own_columns();
            let mut wanted = Vec::new();
            for (own, name) in wrapper.fields.iter().filter(|(_, name)| fields.contains(name)) {
                if !columns.contains(own) {
                    columns.push(own.clone());
                }
                wanted.extend(columns.iter().position(|column| column == own));
                order.push(name);
            }
            let lines = RecordScanner::new(wrapper.syntax.clone(), columns);
            let keeps_lines = stack.groups_lines(index + 1);
            let holds_messages = layers.is_empty() && matches!(stack.syntax, Syntax::Messages(_));
            layers.insert(0, Layer { wrapper: wrapper.clone(), lines, wanted, keeps_lines, holds_messages });
        }
        let places = fields.iter().filter_map(|field| order.iter().position(|name| *name == field)).collect();
        Self { layers, places, records: RecordScanner::new(stack.syntax.clone(), inner) }
    }

    /// Counts every line of the block in `tally`, and adds the keys of its records to `keys`.
    pub fn scan(&mut self, block: &Block, keys: Option<&mut Keys>, tally: &mut Tally) -> Scanned {
        let mut scanned = scan_layers(&mut self.layers, &mut self.records, block, keys, tally);
        if !self.layers.is_empty() {
            scanned.columns = self.places.iter().map(|place| std::mem::take(&mut scanned.columns[*place])).collect();
        }
        scanned
    }
}

fn scan_layers(
    layers: &mut [Layer],
    records: &mut RecordScanner,
    block: &Block,
    keys: Option<&mut Keys>,
    tally: &mut Tally,
) -> Scanned {
    let Some((layer, inner_layers)) = layers.split_first_mut() else { return records.scan(block, keys, tally) };
    let mut own_tally = Tally::default();
    let outer = layer.lines.scan(block, None, &mut own_tally);
    let Payloads { bytes, all } = Payloads::join(&layer.wrapper, &outer.columns, layer.keeps_lines);
    let inner_block = Block::whole(bytes);
    let mut inner_tally = Tally::default();
    let mut inner = scan_layers(inner_layers, records, &inner_block, keys, &mut inner_tally);

    inner.opened = outer.opened;
    let payload_at = |offset: usize| all.partition_point(|payload| payload.start <= offset) - 1;
    if layer.wrapper.keeps_others {
        keep_others(&mut inner, &all, &inner_block, &mut inner_tally, &layer.wrapper);
    }
    let line_ends = memchr::memchr_iter(b'\n', &inner_block.bytes);
    let mut line_starts = [0].into_iter().chain(line_ends.map(|end| end + 1)).zip(1..);
    let mut counted = 0;
    let mut line = 1;
    for rejected in &mut inner_tally.rejected {
        let offset = line_starts.find(|(_, number)| *number == rejected.line).map_or(0, |(offset, _)| offset);
        let start = (outer.starts[all[payload_at(offset)].row] as usize).max(counted);
        line += line_feeds(&block.bytes[std::mem::replace(&mut counted, start)..start]);
        rejected.line = line;
        if inner_layers.is_empty() {
            rejected.reason = format!("{} (the format `{}` alone reads it)", rejected.reason, layer.wrapper.name);
        }
    }
    own_tally.counts.records = 0;
    inner_tally.lines = 0;
    own_tally.merge(inner_tally);
    own_tally.rejected.sort_by_key(|rejected| rejected.line);
    own_tally.rejected.iter_mut().for_each(|rejected| rejected.line += tally.lines);
    tally.merge(own_tally);

    let payloads: Vec<usize> = inner.starts.iter().map(|start| payload_at(*start as usize)).collect();
    for column in &layer.wanted {
        inner.columns.push(if *column == 0 && (layer.holds_messages || layer.wrapper.cut.is_some()) {
            layer.whole_payloads(&inner_block, &inner.starts)
        } else {
            outer.columns[*column].gather(payloads.iter().map(|payload| Some(all[*payload].row)))
        });
    }
    // Records that share a payload still need places of their own.
    let mut earlier = None;
    for (start, payload) in inner.starts.iter_mut().zip(payloads) {
        *start = outer.starts[all[payload].row].max(earlier.map_or(0, |earlier| earlier + 1));
        earlier = Some(*start);
    }
    inner
}

/// Makes a record with no fields of each payload that is not blank and that the inner layer turned down.
fn keep_others(inner: &mut Scanned, all: &[Payload], block: &Block, tally: &mut Tally, wrapper: &Wrapper) {
    let ends = all.iter().skip(1).map(|next| next.start).chain([block.bytes.len()]);
    let mut records = inner.starts.iter().enumerate().peekable();
    let mut kept = Vec::with_capacity(all.len());
    for (payload, end) in all.iter().zip(ends) {
        let record = records.next_if(|(_, start)| (**start as usize) < end).map(|(record, _)| record);
        let text = block.bytes[payload.start..end].trim_ascii();
        if record.is_none() && !text.is_empty() {
            let description =
                format!("not written as the others are, and so with only the fields of `{}`", wrapper.name);
            tally.count(1, "record", &description, Some(text));
        }
        kept.extend((record.is_some() || !text.is_empty()).then_some((payload.start as u32, record)));
    }
    if kept.len() > inner.starts.len() {
        inner.columns =
            inner.columns.iter().map(|column| column.gather(kept.iter().map(|(_, record)| *record))).collect();
        inner.starts = kept.iter().map(|(start, _)| *start).collect();
    }
    tally.rejected.clear();
    tally.counts = Counts { records: kept.len() as u64, skipped: (all.len() - kept.len()) as u64, ..Counts::default() };
}

impl Layer {
    /// All the inner text of each record that starts at `starts`.
    fn whole_payloads(&self, inner: &Block, starts: &[u32]) -> Texts {
        let mut texts = Texts::over(inner.bytes.clone(), starts.len());
        let ends = starts.iter().skip(1).map(|next| *next as usize).chain([inner.bytes.len()]);
        for (start, end) in starts.iter().map(|start| *start as usize).zip(ends) {
            let text = &inner.bytes[start..end];
            let line_end = if self.holds_messages { memchr::memrchr(b'\n', text) } else { memchr::memchr(b'\n', text) };
            let has_line_end = self.wrapper.cut == Some(Cut::Unterminated);
            texts.push_span(Span::new(start, line_end.map_or(end, |at| start + at + usize::from(has_line_end))));
        }
        texts
    }
}
