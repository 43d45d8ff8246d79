//! `write`: saves its input as a file, or as a folder of them.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::new_lines::{NewLines, made_by};
use super::project::claim_name;
use super::{Body, Builder, Category, Filtering, Kind, Operator, Relation, Setting, Settings, write_rows};
use crate::data::{Batch, Column, Error, Field, Name, ROLES, Result, Tally, Type};
use crate::expr::{Expr, Kernel};
use crate::steps::{Downstream, Step, Transform, Worker};
use crate::store::export::{Compression, CsvEncoder, Export, FileLayout, Format, partition_folders};
use crate::store::index::Append;
use crate::store::{Destination, resolve, without_query};

const FORMATS: &[&str] = &["csv", "tsv", "json", "jsonl", "parquet", "xlsx"];

pub static WRITE: Operator = Operator {
    help: "Saves its input as CSV, TSV, JSON lines, Parquet or xlsx. A file is written whole or not at all. It also writes to Kafka and Cassandra.",
    settings: &[
        Setting::new(
            "path",
            "File",
            Kind::OutputPath,
            "Where to write: relative to the notebook, or a URL such as `s3://…`.",
        )
        .required(),
        Setting::new("format", "Format", Kind::Choice(FORMATS), "By default, what the extension says."),
        Setting::new(
            "partition_by",
            "Partition by",
            Kind::List(&Kind::Column),
            "Makes `path` a folder, with a `name=value` folder for each key. Each is `EXPR [AS NAME]`.",
        ),
        Setting::new(
            "append",
            "Append",
            Kind::Flag,
            "Keep `path` as a folder to which each run adds the new source lines.",
        ),
        Setting::new("bom", "For Excel", Kind::Flag, "Start CSV and TSV with the mark by which Excel knows UTF-8."),
        Setting::new("header", "Header", Kind::Flag, "Start CSV, TSV and xlsx with the names.").or("true").advanced(),
        Setting::new("delimiter", "Delimiter", Kind::Text, "One character, in place of the comma or tab.").advanced(),
        Setting::new("parts", "Part files", Kind::Flag, "Make `path` a new folder of `part-*` files, as Pig does.")
            .advanced(),
        Setting::new("key", "Message key", Kind::Expression, "For a Kafka topic, the key of each row's message.")
            .advanced(),
        Setting::new("verbatim", "Verbatim", Kind::Flag, "Leave text that a spreadsheet would run as it is.")
            .advanced(),
    ],
    is_sink: true,
    filtering: |settings| if settings.flag("append") { Filtering::Never } else { Filtering::WhereWritten },
    ..Operator::new("write", "Write", Category::Output, Body::Map(expand))
};

fn expand(builder: &mut Builder, settings: &Settings, input: Relation) -> Result<Relation> {
    if write_rows::add_output(builder, settings, &input)? {
        return Ok(input);
    }
    let mut rows = input.clone();
    let path = resolve(builder.context.folder, settings.text("path"));
    let mut export = Export {
        format: format(settings, &path)?,
        path,
        layout: if settings.flag("parts") { FileLayout::Parts } else { FileLayout::File },
        fields: rows.schema.every_listed(),
        zone: builder.env().zone.clone(),
        threads: builder.context.threads,
        verbatim: builder.context.verbatim || settings.flag("verbatim"),
        header: settings.flag("header"),
        bom: settings.flag("bom"),
        delimiter: settings.read_optional("delimiter", delimiter)?,
    };
    refuse_overwriting(builder, &rows, &export).map_err(|error| error.in_setting("path"))?;
    let new = settings.flag("append").then(|| start_appending(builder, settings, &rows, &mut export)).transpose();
    let new = new.map_err(|error| error.in_setting("append"))?;
    rows = new.as_ref().map_or(rows, |new| new.rows.clone());
    let mut delivered = export.fields.clone();
    if let Some(folder) = partition_folder(builder, settings, &mut rows, &mut export.fields)? {
        let order = vec![Expr::field(&rows.order)];
        builder.sort_groups(&mut rows, vec![Expr::field(&folder)], order);
        export.layout = FileLayout::Partitioned(folder.column.clone());
        delivered = export.fields.iter().cloned().chain([folder]).collect();
    } else {
        builder.put_in_order(&mut rows, None);
    }
    if let Some(encoder) = export.line_encoder().filter(|_| export.format == Format::Tsv) {
        builder.transform(&mut rows, CountAltered(encoder));
    }
    match new {
        Some(mut new) => {
            new.rows = rows;
            let partition_by = settings.list("partition_by").into();
            let made_by = made_by(builder, &input);
            let index = Append { export, partition_by, made_by };
            new.warnings.extend(index.change_warning(&builder.context.facts.target(&index.export.path)?.made_by));
            new.store(builder, delivered, index);
        }
        None => _ = builder.output(&rows, delivered, Some(Arc::new(export))),
    }
    Ok(input)
}

fn start_appending(
    builder: &mut Builder,
    settings: &Settings,
    rows: &Relation,
    export: &mut Export,
) -> Result<NewLines> {
    if export.format == Format::Parquet {
        // With its roles, an index answers as the logs did, and its statistics know the time.
        let roles = ROLES.iter().filter_map(|role| rows.schema.get(role));
        export.fields.extend(roles.filter(|role| !role.listed).cloned());
    } else if export.layout == FileLayout::File && settings.list("partition_by").is_empty() {
        let error = Error::usage("`append` adds files to a folder, and not lines to a file");
        return Err(error.with_help("set `format = \"parquet\"`, `partition_by` or `parts`"));
    }
    export.layout = FileLayout::Parts;
    NewLines::of(builder, rows, "`append`")
}

fn format(settings: &Settings, path: &Path) -> Result<Format> {
    let is_folder = settings.flag("parts") || settings.flag("append") || !settings.list("partition_by").is_empty();
    let extension = if is_folder { without_query(path).extension() } else { Compression::inner_extension(path) };
    let extension = extension.map(|extension| extension.to_string_lossy());
    let name = settings.optional("format").or(extension.as_deref()).unwrap_or("csv");
    Format::named(name).ok_or_else(|| {
        let help = format!("set `format`, or end the name with one of {}", FORMATS.join(", "));
        Error::usage(format!("`.{name}` is no format that can be written")).with_help(help).in_setting("path")
    })
}

fn delimiter(text: &str) -> Result<u8> {
    match text.as_bytes() {
        b"\\t" | b"tab" => Ok(b'\t'),
        [byte] if !matches!(byte, b'"' | b'\n' | b'\r') => Ok(*byte),
        _ => Err(Error::usage("the delimiter must be one ASCII character, and no quote or line break")),
    }
}

fn refuse_overwriting(builder: &Builder, rows: &Relation, export: &Export) -> Result<()> {
    let name = export.name();
    let writes_there =
        |step: &Step| matches!(step, Step::Output { destination: Some(other), .. } if other.name() == name);
    if let Some(other) = builder.flow.nodes.iter().find(|node| writes_there(&node.step)) {
        return Err(Error::usage(format!("`{}` writes to {name} too", other.cell)).with_help("give each its own path"));
    }
    let target = &builder.context.facts.target(&export.path)?.real_path;
    for node in builder.flow.upstream(rows.node) {
        if let Step::Scan { source, .. } = &node.step
            && source.stored_files().any(|file| file.is_within(target))
        {
            let error = Error::usage(format!("{name} would be written over, but `{}` reads it", node.cell));
            return Err(error.with_help("write to a place outside what is read"));
        }
    }
    Ok(())
}

/// The column of each row's folder, if `partition_by` is set. As in Hive, the keys are taken out of the files.
pub(super) fn partition_folder(
    builder: &mut Builder,
    settings: &Settings,
    rows: &mut Relation,
    fields: &mut Vec<Field>,
) -> Result<Option<Field>> {
    let mut names = HashSet::new();
    let keys = settings.each("partition_by", |text| {
        let (name, value) = builder.scope(rows).bind_named(text)?;
        claim_name(&mut names, &name)?;
        Ok((value.convert(Type::Text, &name, builder.env())?, name))
    })?;
    if fields.iter().any(|field| !names.contains(&field.name)) {
        fields.retain(|field| !names.contains(&field.name));
    }
    let (keys, names): (Vec<_>, Vec<_>) = keys.into_iter().unzip();
    Ok((!keys.is_empty()).then(|| builder.compute(rows, "#folder", Expr::kernel(Folders(names), keys, Type::Text))))
}

#[derive(Debug, Hash)]
struct Folders(Vec<String>);

impl Kernel for Folders {
    fn call(&self, args: &[Arc<Column>], rows: usize, _: &mut Tally) -> Result<Column> {
        let keys = self.0.iter().zip(args).map(|(name, values)| (name.as_str(), values.texts()));
        partition_folders(&keys.collect::<Vec<_>>(), rows)
    }
}

/// Warns of the values that TSV cannot hold as they are.
#[derive(Debug, Hash)]
struct CountAltered(CsvEncoder);

impl Transform for CountAltered {
    fn reads(&self) -> Vec<Name> {
        self.0.columns().collect()
    }

    fn makes(&self) -> Vec<Name> {
        Vec::new()
    }

    fn start(&self) -> Box<dyn Worker + '_> {
        Box::new(self)
    }
}

impl Worker for &CountAltered {
    fn push(&mut self, batch: Batch, out: &mut dyn Downstream) -> Result<()> {
        self.0.count_altered(&batch, out.task().tally);
        out.emit(batch)
    }
}
