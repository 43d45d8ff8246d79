//! What the first bytes of a file say about it: its format, fields and likely roles.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Serialize};

use super::detect::Detector;
use super::format::Formats;
use super::head::{Head, Layout};
use super::sample::{self, SampledField, Writer};
use super::scan::{Keys, Scanner, Syntax};
use super::search::KeySearch;
use super::settings::LayoutSettings;
use super::{POSITION, roles};
use crate::data::{Bounds, Error, ROLES, Result, Tally, Texts, Type, Zone};
use crate::store::input::{Content, Holds, ParquetFile, StoredFile};

const SAMPLED_ROWS: usize = 1000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Probe {
    pub content: Content,
    pub format: String,
    /// `None` for Parquet.
    pub layout: Option<Layout>,
    pub fields: Vec<SampledField>,
    /// What the objects among those fields hold.
    pub members: Vec<(Vec<String>, SampledField)>,
    /// The `name=value` folders that the file is in, which are fields too.
    pub partitions: Vec<(String, Option<String>)>,
    /// For each row group of a Parquet file, the bounds of each field.
    pub statistics: Vec<Vec<Option<Bounds>>>,
    /// For each role, expressions that could play it, best first.
    pub roles: BTreeMap<String, Vec<String>>,
    pub warnings: Vec<String>,
    /// Whether it has no records, and so no format of its own.
    pub is_blank: bool,
    /// Whether the whole file was searched for fields.
    pub has_every_field: bool,
    /// The last such search, perhaps of the file as it was before.
    #[serde(skip)]
    pub key_search: Option<Arc<KeySearch>>,
    /// How many bytes were searched for evidence. Past the end of the file, it is the largest number there is.
    pub evidence_bytes: u64,
}

impl Probe {
    /// One for each thing that the file holds.
    pub fn all_in(file: &StoredFile, settings: &LayoutSettings, formats: &Formats) -> Result<Vec<Self>> {
        let probe = |content: Content| match content.holds {
            Holds::Parquet => Self::of_parquet(content),
            Holds::Text | Holds::Sheet => Self::of_text(content, settings, formats),
        };
        Content::of(file, settings.encoding()?, &|_| Ok(()))?.into_iter().map(probe).collect()
    }

    fn of_text(mut content: Content, settings: &LayoutSettings, formats: &Formats) -> Result<Self> {
        const MOST_COLUMNS: usize = 20_000;
        let head = Head::read(&mut content)?;
        let detected = Detector { head: &head, content: &content, settings, formats }.detect()?;
        let (syntax, block) = (&detected.layout.syntax, head.block(&detected.layout));
        let scan = |names: Vec<String>, keys: Option<&mut Keys>| {
            Scanner::new(syntax.clone(), names).scan(&block, keys, &mut Tally::default())
        };
        let mut keys = Keys::default();
        let starts = scan(Vec::new(), Some(&mut keys)).starts;
        let mut names = syntax.columns().unwrap_or(keys.names);
        names.retain(|name| name != POSITION);
        if names.len() > MOST_COLUMNS {
            return Err(Error::file("read", &content.name, format_args!("it has more than {MOST_COLUMNS} columns")));
        }
        let step = starts.len().div_ceil(SAMPLED_ROWS).max(1);
        let thinned = |values: Texts| values.gather((0..values.len()).step_by(step).map(Some));
        let values = scan(names.clone(), None).columns;
        let columns: Vec<_> = names.into_iter().zip(values.into_iter().map(thinned)).collect();
        let writer = match syntax {
            Syntax::Delimited(table) if table.dialect.delimiter == b';' => Writer::PersonWithSemicolons,
            Syntax::Delimited(_) => Writer::Person,
            _ => Writer::Program,
        };
        let (is_blank, has_every_field) =
            (columns.is_empty() && head.is_blank(), head.ended || syntax.columns().is_some());
        let mut probe =
            Self::new(content, &detected.format.name, sample::describe(&columns, writer), sample::members(&columns));
        probe.warnings.extend(detected.warning);
        let evidence_bytes = if head.ended && step == 1 { u64::MAX } else { 0 };
        Ok(Self { layout: Some(detected.layout), is_blank, has_every_field, evidence_bytes, ..probe })
    }

    /// Its types are known, and a column is read whole or not at all, so only those that may be the time are sampled.
    fn of_parquet(content: Content) -> Result<Self> {
        let file = ParquetFile::open(&content.file)?;
        let rows = file.row_groups().first().map_or(0, |(rows, _)| SAMPLED_ROWS.min(*rows));
        let mut fields = Vec::new();
        for (name, ty) in file.fields()?.into_iter().filter(|(name, _)| name != POSITION) {
            let is_sampled =
                rows > 0 && matches!(ty, Type::Text | Type::Number) && roles::rank("time", &name).is_some();
            fields.push(match if is_sampled { file.read(0, &name, rows)? } else { None } {
                Some((chunk, _)) => {
                    let column = chunk.slice(0, rows, &Zone::UTC);
                    let text = |row| (!column.is_null(row)).then(|| column.value(row).to_text(&Zone::UTC));
                    SampledField {
                        ty,
                        ..sample::describe(&[(name, (0..rows).map(text).collect())], Writer::Program).remove(0)
                    }
                }
                None => SampledField::unseen(&name, ty),
            });
        }
        let bounds = |group| fields.iter().map(|field| file.bounds(group, &field.name)).collect();
        let statistics = (0..file.row_groups().len()).map(bounds).collect();
        Ok(Self { statistics, ..Self::new(content, "parquet", fields, Vec::new()) })
    }

    fn new(
        content: Content,
        format: &str,
        mut fields: Vec<SampledField>,
        members: Vec<(Vec<String>, SampledField)>,
    ) -> Self {
        let mut partitions = Vec::new();
        for (name, value) in partition_folders(&content.file.name) {
            if fields.iter().all(|field| field.name != name) {
                fields.extend(sample::describe(
                    &[(name.clone(), [value.as_ref()].into_iter().collect())],
                    Writer::Program,
                ));
                partitions.push((name, value));
            }
        }
        Self {
            roles: ROLES.iter().map(|role| (role.to_string(), roles::candidates(role, &fields, &members))).collect(),
            warnings: content.warning.iter().cloned().collect(),
            format: format.into(),
            content,
            layout: None,
            fields,
            members,
            partitions,
            statistics: Vec::new(),
            is_blank: false,
            has_every_field: true,
            key_search: None,
            evidence_bytes: u64::MAX,
        }
    }

    /// Whether its records may have fields that its first ones lack.
    pub fn is_open(&self) -> bool {
        self.layout.as_ref().is_some_and(|layout| layout.syntax.columns().is_none())
    }

    pub fn field(&self, name: &str) -> Option<&SampledField> {
        self.fields.iter().find(|field| field.name == name)
    }
}

fn partition_folders(path: &str) -> impl Iterator<Item = (String, Option<String>)> {
    let decoded = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let folders = Path::new(path).parent().into_iter().flatten().filter_map(|folder| folder.to_str()?.split_once('='));
    let named = folders.filter(|(name, _)| !name.is_empty());
    named.map(move |(name, value)| (decoded(name), (value != "__HIVE_DEFAULT_PARTITION__").then(|| decoded(value))))
}
