//! Delta tables, whose folders keep the files of earlier versions. Only the log says which are current.

use std::collections::{BTreeMap, HashSet};
use std::io::Read;
use std::path::PathBuf;

use percent_encoding::percent_decode_str;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::table::Table;
use super::{ParquetFile, StoredFile};
use crate::data::{Column, Error, Result, Zone};
use crate::store::backend::concurrently;

pub(super) const LOG: &str = "_delta_log";

/// Those that change nothing for a reader of whole files, or that are refused where a table really uses them.
const HARMLESS_FEATURES: [&str; 6] =
    ["columnMapping", "deletionVectors", "timestampNtz", "typeWidening", "vacuumProtocolCheck", "variantType"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Action {
    add: Option<DataFile>,
    remove: Option<DataFile>,
    protocol: Option<Protocol>,
    meta_data: Option<Metadata>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DataFile {
    /// A URI, relative to the table.
    path: String,
    partition_values: Option<BTreeMap<String, IgnoredAny>>,
    deletion_vector: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Protocol {
    reader_features: Option<Vec<String>>,
}

#[derive(Default, Deserialize)]
struct Metadata {
    configuration: Option<BTreeMap<String, Option<String>>>,
}

#[derive(Default)]
struct Snapshot {
    files: BTreeMap<String, DataFile>,
    protocol: Protocol,
    metadata: Metadata,
}

/// The canonical paths or URLs of the files in a table's latest version.
pub(super) fn current_files(table: &Table) -> Result<HashSet<PathBuf>> {
    let refused = |cause: &str| {
        Error::file("read", table.to_string(), format_args!("it is a Delta table {cause}"))
            .with_help("export its current version as plain Parquet, and read that")
    };
    let snapshot = Snapshot::latest(table)?.ok_or_else(|| refused("whose log lacks a version"))?;
    let mut features = snapshot.protocol.reader_features.iter().flatten();
    if let Some(feature) = features.find(|feature| !HARMLESS_FEATURES.contains(&feature.as_str())) {
        return Err(refused(&format!("with the feature {feature:?}, which is not supported")));
    }
    let mapping = snapshot.metadata.configuration.and_then(|mut all| all.remove("delta.columnMapping.mode")?);
    if mapping.is_some_and(|mode| mode != "none") {
        return Err(refused("with column mapping, which is not supported"));
    }
    let readable = |(path, file): (String, DataFile)| {
        let has_folder = |name: &String| path.split('/').any(|part| decoded(part).starts_with(&format!("{name}=")));
        if file.deletion_vector.is_some() {
            return Err(refused("with deletion vectors, which are not supported"));
        }
        if !file.partition_values.iter().flat_map(BTreeMap::keys).all(has_folder) {
            return Err(refused("whose folders do not name its partitions"));
        }
        Ok(path)
    };
    let paths = snapshot.files.into_iter().map(readable).collect::<Result<_>>()?;
    table.locate(paths, |path| refused(&format!("whose file {path:?} is not in its folder")))
}

fn log_file(table: &Table, name: &str) -> Result<StoredFile> {
    let missing = || Error::file("read", table.to_string(), format_args!("{name} is gone from its log"));
    table.files(&format!("{LOG}/{name}"))?.pop().ok_or_else(missing)
}

fn actions_in(commit: &StoredFile) -> Result<Vec<Action>> {
    let mut text = Vec::new();
    commit.open()?.whole().read_to_end(&mut text).map_err(|cause| Error::file("read", &commit.name, cause))?;
    let actions = serde_json::Deserializer::from_slice(&text).into_iter().collect::<Result<_, _>>();
    actions.map_err(|cause| Error::file("read", &commit.name, cause))
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

impl Snapshot {
    /// From the last whole checkpoint and the commits after it. `None` if one of those is missing.
    fn latest(table: &Table) -> Result<Option<Self>> {
        let names = table.names_in(LOG)?;
        let mut commits = BTreeMap::new();
        let mut checkpoints: BTreeMap<(u64, usize), Vec<&str>> = BTreeMap::new();
        for name in &names {
            let parts = Vec::from_iter(name.split('.'));
            let Ok(version) = parts[0].parse::<u64>() else { continue };
            match parts[1..] {
                ["json"] => _ = commits.insert(version, name),
                ["checkpoint", "parquet"] => checkpoints.entry((version, 1)).or_default().push(name),
                ["checkpoint", _, count, "parquet"] if let Ok(count) = count.parse() => {
                    checkpoints.entry((version, count)).or_default().push(name);
                }
                _ => {}
            }
        }
        let mut snapshot = Self::default();
        let mut first = 0;
        if let Some(((version, _), parts)) = checkpoints.iter().rfind(|((_, count), parts)| parts.len() == *count) {
            parts.iter().try_for_each(|part| snapshot.restore(&log_file(table, part)?))?;
            first = version.saturating_add(1);
        }
        let later = commits.split_off(&first);
        if first == 0 && later.is_empty() || later.keys().zip(first..).any(|(version, next)| *version != next) {
            return Ok(None);
        }
        let later = concurrently(later.into_values().collect(), |name| actions_in(&log_file(table, name)?))?;
        later.into_iter().for_each(|actions| snapshot.commit(actions));
        Ok(Some(snapshot))
    }

    /// Its actions have no order, and one may remove a file that another adds again.
    fn commit(&mut self, actions: Vec<Action>) {
        for file in actions.iter().filter_map(|action| action.remove.as_ref()) {
            self.files.remove(&decoded(&file.path));
        }
        for Action { add, protocol, meta_data, .. } in actions {
            self.files.extend(add.map(|file| (decoded(&file.path), file)));
            protocol.into_iter().for_each(|protocol| self.protocol = protocol);
            meta_data.into_iter().for_each(|metadata| self.metadata = metadata);
        }
    }

    fn restore(&mut self, checkpoint: &StoredFile) -> Result<()> {
        let name = &checkpoint.name;
        let file = ParquetFile::open(checkpoint)?;
        for (group, (rows, _)) in file.row_groups().into_iter().enumerate() {
            for kind in ["add", "protocol", "metaData"] {
                let Some((chunk, _)) = file.read(group, kind, rows)? else { continue };
                let Column::Text(texts) = chunk.slice(0, rows, &Zone::UTC) else {
                    return Err(Error::file("read", name, "it is no checkpoint"));
                };
                let action = |json| serde_json::from_str(&format!(r#"{{"{kind}":{json}}}"#));
                let actions = (0..rows).filter_map(|row| texts.str(row)).map(action);
                self.commit(actions.collect::<Result<_, _>>().map_err(|cause| Error::file("read", name, cause))?);
            }
        }
        Ok(())
    }
}
