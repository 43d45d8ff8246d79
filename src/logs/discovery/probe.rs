//! What the first bytes of a file say about it: its format, fields and likely roles.

use std::cell::Cell;
use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::Search;
use super::detect::{Detected, Detector, Inside};
use super::head::{Head, SAMPLED_BYTES, TextLayout};
use super::layouts::Layouts;
use super::trial::{SAMPLED_ROWS, Trial};
use crate::data::{Bounds, Column, DayOrder, DecimalMark, Error, Fault, Looks, Result, Tally, Type, Zone};
use crate::logs::fields::{self, Member, NumberStyle, SampledField};
use crate::logs::format::{Format, Formats};
use crate::logs::record::{Envelope, Syntax};
use crate::logs::roles::{self, Roles, Sample};
use crate::logs::wrapper::Scanner;
use crate::logs::{LayoutSettings, POSITION};
use crate::store::cassandra::CassandraTable;
use crate::store::input::{Content, Holds, ParquetFile, Stamp, StoredFile};

const MOST_COLUMNS: usize = 20_000;
/// How much of a file is compared with others like it.
const COMPARED_BYTES: usize = 2 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub content: Content,
    /// `None` for Parquet and for a Cassandra table.
    pub layout: Option<TextLayout>,
    /// Files that look alike share them.
    pub findings: Arc<Findings>,
    /// The `name=value` folders that the file is in, which are fields too.
    pub partitions: Vec<(String, Option<String>)>,
    /// For each row group of a Parquet file, the bounds of each field.
    pub statistics: Vec<Vec<Option<Bounds>>>,
    pub warnings: Vec<String>,
    /// Whether it has no records, and so no format of its own.
    pub is_blank: bool,
    pub fragment: Option<Fragment>,
    /// Whether the whole file was searched for fields.
    pub has_every_field: bool,
    /// The last such search, perhaps of the file as it was before.
    #[serde(skip)]
    pub key_search: Option<Arc<KeySearch>>,
    /// How many bytes were searched for evidence. Past the end of the file, it is the largest number there is.
    pub evidence_bytes: u64,
}

/// A file that may hold only the start of a line, as a log that was just rotated does. Beside others, it has no say.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fragment {
    /// Why it cannot be read if it is all there is.
    pub refusal: Option<Error>,
}

/// What a sample showed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Findings {
    /// Of the records themselves. The layout names those of their wrappers.
    pub format: String,
    pub fields: Vec<SampledField>,
    /// What the objects among those fields hold.
    pub members: Vec<Member>,
    pub roles: Roles,
}

/// The keys of a file up to some record, so that once it has grown only the rest need be searched.
#[derive(Debug)]
pub struct KeySearch {
    pub stamp: Stamp,
    pub offset: u64,
    pub names: Vec<String>,
}

pub struct Prober<'a> {
    pub settings: &'a LayoutSettings,
    pub formats: &'a Formats,
    pub search: &'a Search<'a>,
}

impl Prober<'_> {
    /// One for each thing that the file holds. What looks like one of `models` shares its findings.
    pub fn all_in(&self, file: &StoredFile, models: &[Arc<Probe>]) -> Result<Vec<Probe>> {
        // Only a compressed archive is read through.
        let left = Cell::new(file.size().unwrap_or(0));
        let is_announced = Cell::new(false);
        let progress = |read: u64| {
            let announced = if read > 0 && !is_announced.replace(true) { left.get() } else { 0 };
            (self.search.progress)(left.replace(left.get().saturating_sub(read)).min(read), announced)
        };
        let contents = Content::of(file, self.settings.encoding()?, &progress)?;
        let mut models = models.to_vec();
        let mut probes = Vec::new();
        for (index, content) in contents.into_iter().enumerate() {
            (self.search.progress)(0, 0)?;
            if index == MEMBERS_SAMPLED && models.is_empty() {
                models = probes.iter().cloned().map(Arc::new).collect();
                Probe::keep_models(&mut models);
            }
            probes.push(match (content.holds, like_one_of(&content, &models)?) {
                (_, Some(probe)) => probe,
                (Holds::Parquet, _) => self.of_parquet(content)?,
                (Holds::Table, _) => self.of_table(content)?,
                (Holds::Text | Holds::Sheet, _) => self.of_text(content)?,
            });
        }
        Ok(probes)
    }

    fn of_text(&self, mut content: Content) -> Result<Probe> {
        let head = Head::read(&mut content, SAMPLED_BYTES)?;
        let layouts = Layouts { head: &head, content: &content, settings: self.settings, formats: self.formats };
        let detector = Detector { layouts, depth: 0, inside: Inside::Prefix };
        let is_one_open_line = head.ended && !head.bytes.contains(&b'\n') && !head.is_binary();
        let (detected, refusal) = match detector.detect() {
            Err(error) if is_one_open_line && error.fault == Fault::Run => (detector.as_blank()?, Some(error)),
            detected => (detected?, None),
        };
        let Detected { format, layout, trial, sample, warning } = detected;
        let is_unsure = trial.records == 0 || matches!(layout.stack.syntax, Syntax::Messages(_));
        if trial.fields.len() > MOST_COLUMNS {
            return Err(Error::file("read", &content.name, format_args!("it has more than {MOST_COLUMNS} columns")));
        }
        let is_whole = head.ended && trial.records <= SAMPLED_ROWS as u64;
        let stacked = self.formats.stacked(&format.name, &layout.stack.wrappers)?;
        let mut probe = Probe::new(content, &format.name, &stacked, sample)?;
        probe.warnings.extend(warning);
        if trial.records == 1 && self.settings.format.is_none() && probe.hides_rows() {
            probe.warnings.push(format!(
                "{} is read as one record, though it holds a list of lists; take that apart with an `explode` cell",
                probe.content.name
            ));
        }
        Ok(Probe {
            fragment: (is_one_open_line && is_unsure).then_some(Fragment { refusal }),
            is_blank: trial.fields.is_empty() && head.is_blank(),
            has_every_field: head.ended || !layout.stack.is_open(),
            evidence_bytes: if is_whole { u64::MAX } else { 0 },
            layout: Some(layout),
            ..probe
        })
    }

    fn of_parquet(&self, content: Content) -> Result<Probe> {
        let file = ParquetFile::open(&content.file)?;
        let rows = file.row_groups().first().map_or(0, |(rows, _)| SAMPLED_ROWS.min(*rows));
        let read = |name: &str| -> Result<Option<Column>> {
            let chunk = if rows > 0 { file.read(0, name, rows)? } else { None };
            Ok(chunk.map(|(chunk, _)| chunk.slice(0, rows, &Zone::UTC)))
        };
        let probe = self.of_typed(content, "parquet", file.fields()?, rows, &read)?;
        let stored = probe.findings.fields.iter().take(probe.findings.fields.len() - probe.partitions.len());
        let bounds = |group| stored.clone().map(|field| file.bounds(group, &field.name)).collect();
        let statistics = (0..file.row_groups().len()).map(bounds).collect();
        Ok(Probe { statistics, ..probe })
    }

    fn of_table(&self, content: Content) -> Result<Probe> {
        let table = CassandraTable::open(&content.name)?;
        let rows = table.sample(&table.columns[0].name, SAMPLED_ROWS)?.len();
        let read = |name: &str| {
            let values = table.sample(name, SAMPLED_ROWS)?;
            // The table may have changed since its rows were counted.
            Ok(Some(values.gather((0..rows).map(|row| (row < values.len()).then_some(row)))))
        };
        let columns = table.columns.iter().map(|column| (column.name.clone(), column.ty())).collect();
        // It is one section, of which nothing is known beforehand.
        let statistics = vec![vec![None; table.columns.len()]];
        Ok(Probe { statistics, ..self.of_typed(content, "cassandra", columns, rows, &read)? })
    }

    /// Its types are known, and each column costs a read, so only those that a role turns on are sampled.
    fn of_typed(
        &self,
        content: Content,
        own_format: &str,
        columns: Vec<(String, Type)>,
        rows: usize,
        read: &dyn Fn(&str) -> Result<Option<Column>>,
    ) -> Result<Probe> {
        let mut fields = Vec::new();
        for (name, ty) in columns.into_iter().filter(|(name, _)| name != POSITION) {
            let is_sampled = matches!(ty, Type::Text | Type::Number) && roles::rank("time", &name).is_some();
            fields.push(match if is_sampled { read(&name)? } else { None } {
                Some(column) => {
                    let text = |row| (!column.is_null(row)).then(|| column.value(row).to_text(&Zone::UTC));
                    let texts = (0..rows).map(text).collect();
                    SampledField { ty, ..fields::describe(&[(name, texts)], NumberStyle::Program).remove(0) }
                }
                None => SampledField::unseen(&name, ty),
            });
        }
        // A column that cannot be read fails the question that needs it, and no other.
        let mut sample =
            Sample::new(rows, fields, Vec::new(), Box::new(|field| read(&field.name).ok()?.map(Arc::new))).of_table();
        sample.is_costly = true;
        // The formats that Parquet may hold are those of any table with types.
        let general = self.formats.named("parquet")?;
        let named = self.settings.format.as_ref().and_then(|name| self.formats.named(name).ok());
        let format = match named.filter(|format| format.refines.contains(&general.name)) {
            Some(format) => format.clone(),
            None => sample.refinement(self.formats, general, false)?.unwrap_or(self.formats.named(own_format)?.clone()),
        };
        Probe::new(content, &format.name, &format, sample)
    }
}

/// Of an archive's members, so many first are sampled. The others are only compared with those.
const MEMBERS_SAMPLED: usize = 12;

/// A probe that shares a model's findings, if the content starts as that model's does.
fn like_one_of(content: &Content, models: &[Arc<Probe>]) -> Result<Option<Probe>> {
    if models.is_empty() || content.holds != Holds::Text {
        return Ok(None);
    }
    let mut content = content.clone();
    let head = Head::read(&mut content, COMPARED_BYTES)?;
    let partitions: Vec<_> = partition_folders(&content.file.name).collect();
    let fitting = models.iter().find_map(|model| {
        let layout = layout_like(model.layout.as_ref()?, &head)?;
        let trial = Trial::of(&head, &layout);
        let is_known = |name: &String| model.findings.fields.iter().any(|field| field.name == *name);
        let has_same_folders =
            partitions.iter().map(|(name, _)| name).eq(model.partitions.iter().map(|(name, _)| name));
        let has_same_fields = !layout.stack.is_open() || trial.fields.iter().all(is_known);
        let fits = trial.records > 0 && trial.rejected == 0 && has_same_fields && has_same_folders;
        (fits && !may_have_decimal_commas(&head, &layout, &model.findings)).then_some((model, layout))
    });
    Ok(fitting.map(|(model, layout)| Probe {
        has_every_field: !layout.stack.is_open(),
        layout: Some(layout),
        findings: model.findings.clone(),
        warnings: content.warning.iter().cloned().collect(),
        content,
        partitions,
        statistics: Vec::new(),
        is_blank: false,
        fragment: None,
        key_search: None,
        evidence_bytes: 0,
    }))
}

/// Whether a table has a number such as `1,500` or `2,25`, which only its own sample can say how to read.
fn may_have_decimal_commas(head: &Head, layout: &TextLayout, model: &Findings) -> bool {
    if !matches!(layout.stack.syntax, Syntax::Delimited(_)) {
        return false;
    }
    let numeric = model.fields.iter().filter(|field| matches!(field.reading.looks, Looks::Number | Looks::Unknown));
    let names = Vec::from_iter(numeric.map(|field| field.name.clone()));
    let scanned = Scanner::new(&layout.stack, &names).scan(&head.block(layout), None, &mut Tally::default());
    let mut values = scanned.columns.iter().flat_map(|column| column.iter().flatten());
    values.any(|value| value.iter().rfind(|byte| b".,".contains(byte)) == Some(&b','))
}

/// A model's layout as it would be for another head.
fn layout_like(model: &TextLayout, head: &Head) -> Option<TextLayout> {
    let start = match model.stack.outermost() {
        Syntax::Envelope(envelope) if model.stack.wrappers.is_empty() => {
            let (own, start) = Envelope::at_first_record(&head.bytes, envelope.path.clone(), envelope.lists_members)?;
            return Some(TextLayout {
                open_brackets: model.open_brackets,
                ..head.layout(Syntax::Envelope(own), start)
            });
        }
        Syntax::JsonValues if model.open_brackets > 0 => head.array_start()?,
        Syntax::Delimited(table) if !table.header.is_empty() => {
            let line = head.bytes.split_inclusive(|byte| *byte == b'\n').next()?;
            Some(line.len())
                .filter(|_| line.ends_with(b"\n") && line.trim_ascii_end() == table.header.trim_ascii_end())?
        }
        // These fit too much for a fit to mean anything.
        Syntax::Envelope(_) | Syntax::JsonValues | Syntax::Delimited(_) | Syntax::Messages(_) => return None,
        _ => Some(0).filter(|_| model.start == 0)?,
    };
    Some(TextLayout {
        stack: model.stack.clone(),
        open_brackets: model.open_brackets,
        ..head.layout(Syntax::Access, start)
    })
}

impl Probe {
    /// Of the sampled files of one family, keeps those that the rest may share findings with: none, unless all agree.
    pub(super) fn keep_models(probes: &mut Vec<Arc<Self>>) {
        probes.retain(|probe| !probe.is_blank && probe.fragment.is_none());
        let reading = |probe: &Self| {
            let roles: Vec<_> = probe.findings.roles.chosen.values().map(|role| role.expression.clone()).collect();
            (probe.findings.format.clone(), roles)
        };
        // Such fields are read as each file's own values show.
        let varies_by_file = |field: &SampledField| {
            field.unsettled
                || field.reading.day_order != DayOrder::Unsettled && field.reading.looks == Looks::Time
                || field.reading.decimal_mark == DecimalMark::Comma && field.reading.looks == Looks::Number
        };
        let is_model =
            |probe: &Arc<Self>| probe.warnings.is_empty() && !probe.findings.fields.iter().any(varies_by_file);
        if !probes.iter().all(is_model) || probes.iter().map(|probe| reading(probe)).collect::<HashSet<_>>().len() > 1 {
            probes.clear();
        }
    }

    fn new(content: Content, format_name: &str, format: &Format, mut sample: Sample) -> Result<Self> {
        let mut partitions = Vec::new();
        for (name, value) in partition_folders(&content.file.name) {
            if sample.field(&name).is_none() {
                sample.add_constant(&name, value.as_deref());
                partitions.push((name, value));
            }
        }
        let roles = Roles::of(&sample, format)?;
        let Sample { fields, members, .. } = sample;
        Ok(Self {
            findings: Arc::new(Findings { format: format_name.into(), fields, members, roles }),
            warnings: content.warning.iter().cloned().collect(),
            content,
            layout: None,
            partitions,
            statistics: Vec::new(),
            is_blank: false,
            fragment: None,
            has_every_field: true,
            key_search: None,
            evidence_bytes: u64::MAX,
        })
    }

    /// Whether it has no time, and rows that are lists and so have no names to be read by.
    fn hides_rows(&self) -> bool {
        let holds_rows = |json: &String| String::from_iter(json.split_whitespace()).matches("],[").count() > 2;
        let mut values = self.findings.fields.iter().flat_map(|field| &field.commonest);
        !self.findings.roles.chosen.contains_key("time") && values.any(holds_rows)
    }

    /// Whether its records may have fields that its first ones lack.
    pub fn is_open(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.stack.is_open())
    }
}

fn partition_folders(path: &str) -> impl Iterator<Item = (String, Option<String>)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = Path::new(path).parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
    let named = folders.filter(|(name, _)| !name.is_empty());
    named.map(move |(name, value)| (decoded(name), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value))))
}
