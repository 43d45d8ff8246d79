//! Lays out a file's first bytes as one format's scanner would have them.

use std::sync::Arc;

use super::envelope;
use super::head::{Head, TextLayout};
use super::table::{self, Hints};
use super::trial::Trial;
use crate::data::{Error, Result};
use crate::logs::format::{Format, Formats, ScannerName};
use crate::logs::record::{Kind, LeadingTime, Messages, RecordLines, Spaced, Syntax};
use crate::logs::settings::{LayoutSettings, delimiter_byte};
use crate::store::input::{Content, Holds};

/// A head as one format reads it.
pub struct Attempt {
    pub format: Arc<Format>,
    pub layout: TextLayout,
    pub trial: Trial,
    pub warning: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Layouts<'a> {
    pub head: &'a Head,
    pub content: &'a Content,
    pub settings: &'a LayoutSettings,
    pub formats: &'a Formats,
}

impl Layouts<'_> {
    /// `None` if the format's scanner can make nothing of it. If it `insists`, a poor fit will do.
    pub fn attempt(&self, format: &Arc<Format>, insists: bool) -> Result<Option<Attempt>> {
        let syntax = match format.scanner {
            Some(ScannerName::Access) => Syntax::Access,
            Some(ScannerName::Tskv) => Syntax::Tskv,
            Some(ScannerName::Logfmt) => Syntax::Logfmt,
            Some(ScannerName::W3c) => Syntax::Spaced(Spaced { columns: Vec::new(), kind: Kind::W3c { date: None } }),
            Some(ScannerName::Spaced) => {
                let required = format.required.unwrap_or(format.columns.len());
                Syntax::Spaced(Spaced { columns: format.columns.clone(), kind: Kind::Fixed { required } })
            }
            Some(ScannerName::Pattern) => match &self.settings.pattern {
                Some(pattern) if format.name == "pattern" => {
                    Syntax::from_patterns(std::slice::from_ref(pattern), RecordLines::One)
                        .map_err(|error| error.in_setting("pattern"))?
                }
                _ => format
                    .pattern()?
                    .ok_or_else(|| Error::usage(format!("the format `{}` needs a `pattern`", format.name)))?,
            },
            Some(ScannerName::Messages) => {
                let has_time = format.roles.contains_key("time");
                let stamps = if has_time {
                    &[LeadingTime::Dated, LeadingTime::Epoch, LeadingTime::Clock][..]
                } else {
                    &[LeadingTime::Absent]
                };
                let learnt = stamps.iter().find_map(|stamp| Messages::learn(self.head.whole_lines(), *stamp));
                let Some(messages) = learnt.or(insists.then_some(Messages::TIME_FIRST)) else { return Ok(None) };
                Syntax::Messages(messages)
            }
            Some(ScannerName::Json) => return Ok(Some(self.tried(format, self.json()))),
            Some(ScannerName::Table) => return self.table(format, insists),
            Some(ScannerName::Parquet) | None => return Ok(None),
        };
        Ok(Some(self.tried(format, self.head.layout(syntax, 0))))
    }

    fn tried(&self, format: &Arc<Format>, layout: TextLayout) -> Attempt {
        Attempt { format: format.clone(), trial: Trial::of(self.head, &layout), layout, warning: None }
    }

    fn json(&self) -> TextLayout {
        let head = self.head;
        let start = head.text_start();
        let lines = head.layout(Syntax::JsonLines, 0);
        if head.is_payload {
            return lines;
        }
        let starts_json = head.array_start().is_some() || head.bytes[start..].starts_with(b"{");
        let is_named = self
            .settings
            .format
            .as_ref()
            .is_some_and(|name| self.formats.named(name).is_ok_and(|format| format.name == "json"));
        let is_open = starts_json && !self.settings.keeps_envelopes && !is_named;
        if let Some((envelope, first)) = is_open.then(|| envelope::find(&head.bytes[start..])).flatten() {
            let open_brackets = envelope.path.steps.len() as i64;
            return TextLayout { open_brackets, ..head.layout(Syntax::Envelope(envelope), start + first) };
        }
        if let Some(first) = head.array_start() {
            return TextLayout { open_brackets: 1, ..head.layout(Syntax::JsonValues, first) };
        }
        if !starts_json {
            return lines;
        }
        let as_lines = Trial::of(head, &lines);
        if as_lines.rejected == 0 {
            return lines;
        }
        // One broken line may leave a brace open and swallow the rest, so only a clean reading outweighs any lines.
        let values = head.layout(Syntax::JsonValues, start);
        let as_values = Trial::of(head, &values);
        let is_better =
            as_values.records > 0 && (as_lines.records == 0 || as_values.rejected == 0 && !as_lines.first_line_fits);
        if is_better { values } else { lines }
    }

    fn table(&self, format: &Arc<Format>, insists: bool) -> Result<Option<Attempt>> {
        let given = self.settings.delimiter.as_ref().or(format.delimiter.as_ref());
        let delimiter = match self.content.holds {
            Holds::Sheet => Some(b','),
            _ => given.map(|text| delimiter_byte(text)).transpose()?,
        };
        let columns = if self.settings.columns.is_empty() { &format.columns } else { &self.settings.columns };
        let hints = Hints { delimiter, columns, is_table: insists || self.is_named_as_table() };
        let Some(table) = table::sniff(self.head, &hints) else { return Ok(None) };
        let has_tabs =
            matches!(&table.layout.stack.syntax, Syntax::Delimited(found) if found.dialect.delimiter == b'\t');
        let format = if format.name == "csv" && has_tabs { self.formats.named("tsv")? } else { format };
        let warning = table.doubt.map(|doubt| format!("{}: {doubt}", self.content.name));
        Ok(Some(Attempt { warning, ..self.tried(format, table.layout) }))
    }

    pub fn is_named_as_table(&self) -> bool {
        let name = self.content.name.to_lowercase();
        name.contains(".csv") || name.contains(".tsv")
    }
}
