//! `felucca describe`.

use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use super::messages::escape_controls;
use super::read::RecordFlags;
use super::{progress, results, session};
use crate::data::{Error, Result, Value};
use crate::engine::{Engine, Report};
use crate::graph::Graph;
use crate::notebook::profile::{Description, FieldProfile, FullCounts, Profile, RoleDescription, WireSampler};
use crate::ops::Purpose;

/// Say how log files are read: their format, roles, time range and fields
#[derive(clap::Args)]
pub struct Describe {
    /// Print it as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: RecordFlags,
}

impl Describe {
    pub fn run(self) -> Result<()> {
        let flags = &self.read.flags;
        if flags.follow {
            return Err(Error::usage("`describe` cannot follow files").with_help("leave out --follow"));
        }
        let graph = self.read.graph();
        let (text, report) = describe(&flags.engine(&graph, false)?, &graph, self.json)?;
        results::print(text.as_bytes())?;
        session::save_report(flags, &graph, &report)
    }
}

/// `graph` starts with a `read` cell, and the rows of its last cell are described.
pub fn describe(engine: &Engine, graph: &Graph, as_json: bool) -> Result<(String, Report)> {
    let control = session::control();
    let wire = &graph.cells[graph.cells.len() - 1].id;
    let sampler = WireSampler { engine, graph, wire, cancel: &control.cancel, purpose: Purpose::Run };
    let (profile, full_counts) = progress::shown_while(&control, || {
        let profile = sampler.sample(|_| Vec::new())?;
        let full_counts = sampler.full_counts(&profile.schema, false, &control)?;
        Ok((profile, full_counts))
    })
    .map_err(Error::unplaced)?;
    let found = Found { description: Description::of(&graph.cells[0], &profile), profile: &profile, full_counts };
    Ok((if as_json { found.json() } else { found.text() }, Report::clone(&found.full_counts.report)))
}

struct Found<'a> {
    description: Description<'a>,
    profile: &'a Profile,
    full_counts: FullCounts,
}

impl Found<'_> {
    fn times(&self) -> Option<[String; 2]> {
        Some(self.full_counts.span?.map(|time| Value::Time(time).to_text(&self.full_counts.zone)))
    }

    fn json(&self) -> String {
        const VALUES: usize = 10;
        let Self { description, profile, full_counts } = self;
        let by_role = |part: fn(&RoleDescription) -> serde_json::Value| {
            serde_json::Map::from_iter(description.roles.iter().map(|role| (role.name.into(), part(role))))
        };
        let field = |field: &&FieldProfile| {
            let commonest = field.commonest.iter().take(VALUES);
            json!({
                "name": field.expression,
                "type": field.ty.to_string(),
                "filled": profile.sampled - field.nulls,
                "distinct": field.distinct,
                "commonest": Vec::from_iter(commonest.map(|(value, count)| json!({ "value": value, "count": count }))),
            })
        };
        let layers = description.layers.iter().map(|it| json!({ "kind": it.kind, "name": it.name, "title": it.title }));
        let json = json!({
            "format": description.formats.join(", "),
            "layers": Vec::from_iter(layers),
            "files": description.files,
            "bytes": description.bytes,
            "records": full_counts.rows,
            "rejected": full_counts.report.tally.counts.rejected,
            "skipped": full_counts.report.tally.counts.skipped,
            "time_range": self.times(),
            "zone": full_counts.zone.name(),
            "roles": by_role(|role| json!(role.expression)),
            "role_details": by_role(|role| json!({ "set": role.is_set, "evidence": role.evidence, "doubt": role.doubt.as_ref().map(ToString::to_string), "others": role.others })),
            "warnings": full_counts.report.warnings(),
            "sampled": profile.sampled,
            "fields": Vec::from_iter(description.fields.iter().map(field)),
        });
        // JSON leaves some of the characters that a terminal obeys as they are.
        let escaped = |letter: char| match letter {
            '\u{7f}'.. if escape_controls(&letter.to_string()).starts_with('\\') => {
                format!("\\u{:04x}", u32::from(letter))
            }
            _ => letter.into(),
        };
        format!("{json:#}\n").chars().map(escaped).collect()
    }

    fn text(&self) -> String {
        let warnings = self.full_counts.report.warnings();
        let warnings = warnings.iter().flat_map(|warning| warning.lines()).map(|line| vec![line.to_owned()]);
        let layers = self.description.layers.iter().map(|it| vec![it.kind.into(), it.name.clone(), it.title.clone()]);
        let fields = match self.profile.sampled < self.full_counts.rows {
            true => format!("Fields, from the first {} records", HumanCount(self.profile.sampled)),
            false => "Fields".into(),
        };
        let sections = [
            ("Summary", self.summary()),
            ("Layers", layers.collect()),
            ("Roles", self.description.roles.iter().flat_map(role_rows).collect()),
            ("Warnings", warnings.collect()),
            (fields.as_str(), self.field_rows()),
        ];
        let sections = sections.iter().filter(|(_, rows)| !rows.is_empty());
        Vec::from_iter(sections.map(|(title, rows)| format!("{title}\n{}", aligned(rows)))).join("\n")
    }

    fn summary(&self) -> Vec<Vec<String>> {
        let Self { description, full_counts, .. } = self;
        let size = description.bytes.map(|bytes| format!(", {}", DecimalBytes(bytes))).unwrap_or_default();
        let times = self.times().map_or("none found".into(), |[first, last]| format!("{first} to {last}"));
        let rows = [
            ("format", description.formats.join(", ")),
            ("files", format!("{}{size}", HumanCount(description.files as u64))),
            ("records", HumanCount(full_counts.rows).to_string()),
            ("rejected", HumanCount(full_counts.report.tally.counts.rejected).to_string()),
            ("times", times),
            ("zone", format!("{}, for days and for times that name none", full_counts.zone.name())),
        ];
        rows.into_iter().map(|(name, value)| vec![name.into(), value]).collect()
    }

    fn field_rows(&self) -> Vec<Vec<String>> {
        const VALUES: usize = 3;
        let profile = self.profile;
        let row = |field: &&FieldProfile| {
            let commonest = field.commonest.iter().take(VALUES);
            let commonest = commonest.map(|(value, count)| format!("{} ({})", shortened(value), profile.share(*count)));
            vec![
                field.expression.clone(),
                field.ty.to_string(),
                format!("{:>6}", profile.share(profile.sampled - field.nulls)),
                format!("{:>8}", HumanCount(field.distinct).to_string()),
                Vec::from_iter(commonest).join(", "),
            ]
        };
        let header = ["name", "type", "filled", "distinct", "commonest"].map(String::from).to_vec();
        let header = (!self.description.fields.is_empty()).then_some(header);
        header.into_iter().chain(self.description.fields.iter().map(row)).collect()
    }
}

fn role_rows(role: &RoleDescription) -> Vec<Vec<String>> {
    let name = role.name;
    let expression = role.expression.clone().unwrap_or_else(|| format!("none found: name one with --{name}"));
    let others =
        (!role.others.is_empty()).then(|| format!("Other candidates for --{name}: {}", role.others.join(", ")));
    let notes = [role.evidence.clone(), role.doubt.as_ref().map(ToString::to_string), others].into_iter().flatten();
    [vec![name.into(), expression]].into_iter().chain(notes.map(|note| vec![String::new(), note])).collect()
}

fn shortened(value: &str) -> String {
    const LONGEST: usize = 28;
    match value.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{}…", &value[..end]),
        None if value.trim().is_empty() => format!("'{value}'"),
        None => value.into(),
    }
}

/// Rows of one length as indented columns. All text passes through here, and comes out inert.
fn aligned(rows: &[Vec<String>]) -> String {
    const WIDEST: usize = 40;
    let rows: Vec<Vec<String>> =
        rows.iter().map(|row| row.iter().map(|cell| escape_controls(cell)).collect()).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0).min(WIDEST);
    let widths: Vec<usize> = (0..rows[0].len()).map(widest).collect();
    let line = |row: &Vec<String>| {
        let padded =
            |(cell, width): (&String, &usize)| format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())));
        String::from_iter(row.iter().zip(&widths).map(padded)).trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
