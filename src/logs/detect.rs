//! Chooses a file's format by letting each one read its first lines.

use std::sync::Arc;

use super::format::{Format, Formats, Root};
use super::head::{Head, Layout};
use super::scan::{Keys, Kind, Scanned, Scanner, Spaced, Syntax, after_padding, line_feeds};
use super::settings::{LayoutSettings, delimiter_byte};
use super::table::{self, Hints};
use crate::data::{Error, Result, Tally};
use crate::store::input::{Content, Holds};

pub struct Detected {
    pub format: Arc<Format>,
    pub layout: Layout,
    pub warning: Option<String>,
}

/// How well a layout reads a head.
struct Trial {
    records: u64,
    rejected: u64,
    first_line_fits: bool,
    keys: Vec<String>,
}

impl Trial {
    fn of(head: &Head, layout: &Layout) -> Self {
        let (block, mut keys, mut tally) = (head.block(layout), Keys::default(), Tally::default());
        let Scanned { starts, .. } =
            Scanner::new(layout.syntax.clone(), Vec::new()).scan(&block, Some(&mut keys), &mut tally);
        let comes_first = |start: &u32| {
            tally
                .rejected
                .first()
                .is_none_or(|rejected| line_feeds(&block.bytes[..*start as usize]) + 1 < rejected.line)
        };
        let (first_line_fits, keys) =
            (starts.first().is_some_and(comes_first), layout.syntax.columns().unwrap_or(keys.names));
        Self { records: tally.counts.records, rejected: tally.counts.rejected, first_line_fits, keys }
    }
}

pub struct Detector<'a> {
    pub head: &'a Head,
    pub content: &'a Content,
    pub settings: &'a LayoutSettings,
    pub formats: &'a Formats,
}

impl Detector<'_> {
    pub fn detect(&self) -> Result<Detected> {
        let Self { head, settings, formats, .. } = *self;
        let refuse = |why: &str| Error::file("read", &self.content.name, why);
        let is_table = settings.delimiter.is_some()
            || !settings.columns.is_empty()
            || head.bytes[head.text_start()..].starts_with(b"sep=");
        let named = match &settings.format {
            _ if self.content.holds == Holds::Sheet => Some("xlsx"),
            _ if settings.pattern.is_some() => Some("pattern"),
            Some(name) => Some(name.as_str()),
            None => is_table.then_some("csv"),
        };
        if let Some(name) = named {
            return self.insisting_on(formats.named(name)?);
        }
        let mut doubtful = None;
        for format in formats.all.iter().filter(|format| format.detect != Some(false)) {
            let Some((detected, trial)) = self.attempt(format)? else { continue };
            // A title such as `year=2025` is a pair, but no other line of a table passes for a log's.
            let first_line_tells = trial.first_line_fits && !matches!(format.scanner, Root::Logfmt | Root::Tskv);
            if format.scanner == Root::W3c || trial.records >= trial.rejected.max(1) || first_line_tells {
                return Ok(detected);
            }
            doubtful = doubtful.or((trial.records > 0 && format.scanner != Root::Logfmt).then_some(detected));
        }
        if head.is_blank() {
            return self.insisting_on(formats.named("json")?);
        }
        if head.is_binary() {
            return Err(refuse("it is not a log or a table, but binary data"));
        }
        // JSON that is cut off, or that holds no objects, would pass for a table.
        let text = head.bytes[head.text_start()..].trim_ascii_end();
        let is_json = matches!(text, [b'{', b'"', ..] | [b'[', b'[' | b'"', ..] | [b'[', b'0'..=b'9', .., b']']);
        match doubtful {
            Some(detected) => Ok(detected),
            None if is_json => self.insisting_on(formats.named("json")?),
            None => self.read_as(formats.named("csv")?, false)?.ok_or_else(|| {
                refuse("it is not a log or a table of any known format")
                    .with_help("describe its lines with `pattern`, or take them whole with the format `lines`")
            }),
        }
    }

    /// The format that was named, or a more particular one with the same scanner.
    fn insisting_on(&self, format: &Arc<Format>) -> Result<Detected> {
        let is_general = matches!(format.name.as_str(), "json" | "w3c");
        let refines = |other: &&Arc<Format>| is_general && other.scanner == format.scanner && !other.keys.is_empty();
        for other in self.formats.all.iter().filter(refines) {
            if let Some((detected, _)) = self.attempt(other)? {
                return Ok(detected);
            }
        }
        let is_other_kind =
            format.scanner == Root::Parquet || format.name == "xlsx" && self.content.holds != Holds::Sheet;
        let detected = if is_other_kind { None } else { self.read_as(format, true)? };
        detected.ok_or_else(|| {
            Error::file("read", &self.content.name, format_args!("it is not in the format `{}`", format.name))
        })
    }

    /// Reads the head in a format, unless the format's hints rule that out.
    fn attempt(&self, format: &Arc<Format>) -> Result<Option<(Detected, Trial)>> {
        let mentions = |text: &str| memchr::memmem::find(&self.head.bytes, text.as_bytes()).is_some();
        let has_keys = |has: &dyn Fn(&String) -> bool| {
            format.keys.is_empty() || format.keys.iter().any(|keys| keys.iter().all(has))
        };
        if !has_keys(&|key| mentions(key))
            || format.scanner == Root::W3c && !self.has_directive()
            || !format.may_start(&self.head.bytes)?
        {
            return Ok(None);
        }
        let Some(detected) = self.read_as(format, false)? else { return Ok(None) };
        let trial = Trial::of(self.head, &detected.layout);
        Ok(has_keys(&|key| trial.keys.contains(key)).then_some((detected, trial)))
    }

    fn has_directive(&self) -> bool {
        let bytes = &self.head.bytes[after_padding(&self.head.bytes, 0)..];
        memchr::memmem::find_iter(bytes, "#Fields:").any(|at| at == 0 || bytes[at - 1] == b'\n')
    }

    fn read_as(&self, format: &Arc<Format>, insist: bool) -> Result<Option<Detected>> {
        let syntax = match format.scanner {
            Root::Access => Syntax::Access,
            Root::Tskv => Syntax::Tskv,
            Root::Logfmt => Syntax::Logfmt,
            Root::W3c => Syntax::Spaced(Spaced { columns: Vec::new(), kind: Kind::W3c { date: None } }),
            Root::Spaced => {
                let required = format.required.unwrap_or(format.columns.len());
                Syntax::Spaced(Spaced { columns: format.columns.clone(), kind: Kind::Fixed { required } })
            }
            Root::Pattern => match &self.settings.pattern {
                Some(pattern) => {
                    Syntax::from_patterns(std::slice::from_ref(pattern)).map_err(|error| error.in_setting("pattern"))?
                }
                None => format
                    .pattern()?
                    .ok_or_else(|| Error::usage(format!("the format `{}` needs a `pattern`", format.name)))?,
            },
            Root::Json => {
                return Ok(Some(Detected { format: format.clone(), layout: self.json_layout(), warning: None }));
            }
            Root::Table => return self.read_table(format, insist),
            Root::Parquet => return Ok(None),
        };
        Ok(Some(Detected { format: format.clone(), layout: self.head.layout(syntax, 0), warning: None }))
    }

    fn json_layout(&self) -> Layout {
        let (head, start) = (self.head, self.head.text_start());
        if let Some(first) = head.array_start() {
            return head.layout(Syntax::JsonValues, first);
        }
        let (lines, values) = (head.layout(Syntax::JsonLines, 0), head.layout(Syntax::JsonValues, start));
        if !head.bytes[start..].starts_with(b"{") {
            return lines;
        }
        let as_lines = Trial::of(head, &lines);
        if as_lines.rejected == 0 {
            return lines;
        }
        // One broken line may leave a brace open and swallow the rest, so only a clean reading outweighs any lines.
        let as_values = Trial::of(head, &values);
        let is_better =
            as_values.records > 0 && (as_lines.records == 0 || as_values.rejected == 0 && !as_lines.first_line_fits);
        if is_better { values } else { lines }
    }

    fn read_table(&self, format: &Arc<Format>, insist: bool) -> Result<Option<Detected>> {
        let name = self.content.name.to_lowercase();
        let delimiter = match self.content.holds {
            Holds::Sheet => Some(b','),
            _ => self
                .settings
                .delimiter
                .as_ref()
                .or(format.delimiter.as_ref())
                .map(|text| delimiter_byte(text))
                .transpose()?,
        };
        let columns = if self.settings.columns.is_empty() { &format.columns } else { &self.settings.columns };
        let hints = Hints { delimiter, columns, is_table: insist || name.contains(".csv") || name.contains(".tsv") };
        let Some(table) = table::sniff(self.head, &hints) else { return Ok(None) };
        let has_tabs = matches!(&table.layout.syntax, Syntax::Delimited(found) if found.dialect.delimiter == b'\t');
        let format = if format.name == "csv" && has_tabs { self.formats.named("tsv")? } else { format };
        let warning = table.doubt.map(|doubt| format!("{}: {doubt}", self.content.name));
        Ok(Some(Detected { format: format.clone(), layout: table.layout, warning }))
    }
}
