//! Puts files that read alike into one source: the same format, roles, types, decimal marks and day orders.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::format::{Format, Formats};
use super::probe::Probe;
use super::sample::SampledField;
use super::source::SourceFile;
use super::{Demand, ReadSettings, Source, roles, tree};
use crate::data::{DayOrder, DecimalMark, Looks, ROLES, Reading, Result, Type, nearest};
use crate::expr::Env;

pub struct Context<'a> {
    pub settings: &'a ReadSettings,
    pub formats: &'a Formats,
    pub demand: &'a Demand,
    pub env: &'a Env,
}

/// What files must have in common, besides how their fields read.
#[derive(PartialEq)]
struct Kind {
    format: String,
    roles: BTreeMap<String, String>,
    /// The month in which the file was last written, if the format needs it.
    modified: Option<String>,
}

struct Group {
    kind: Kind,
    files: Vec<SourceFile>,
    fields: Vec<SampledField>,
    /// The indexes in `fields` of each name in lower case.
    places: HashMap<String, Vec<usize>>,
}

pub fn sources(probes: Vec<Arc<Probe>>, warnings: Vec<String>, context: &Context) -> Result<Vec<Source>> {
    let files = probes.iter().enumerate().map(|(number, probe)| SourceFile { number, probe: probe.clone() });
    let all_blank = probes.iter().all(|probe| probe.is_blank);
    let (blank, filled): (Vec<_>, Vec<_>) = files.partition(|file| file.probe.is_blank && !all_blank);
    let (readings, best_roles) = (settled_readings(&probes), best_roles(&probes));
    let mut groups: Vec<Group> = Vec::new();
    for file in filled {
        let probe = &file.probe;
        let modified = context.formats.named(&probe.format)?.needs_modified().then(|| month_written(probe));
        let kind = Kind { format: probe.format.clone(), roles: chosen_roles(probe, &best_roles), modified };
        let settled = |field: &SampledField| {
            let shared = readings.get(&(probe.format.as_str(), field.name.as_str())).filter(|_| field.unsettled);
            SampledField { reading: shared.copied().flatten().unwrap_or(field.reading), ..field.clone() }
        };
        let fields: Vec<_> = probe.fields.iter().map(settled).collect();
        let index = groups.iter().position(|group| group.kind == kind && group.admits(&fields)).unwrap_or_else(|| {
            groups.push(Group { kind, files: Vec::new(), fields: Vec::new(), places: HashMap::new() });
            groups.len() - 1
        });
        groups[index].add(file, fields);
    }
    groups[0].files.extend(blank);
    let mut sources = groups.into_iter().map(|group| group.into_source(context)).collect::<Result<Vec<_>>>()?;
    offer_unsampled(&mut sources, context.demand);
    sources[0].warnings = warnings;
    if all_blank {
        sources[0].warnings.push(format!("there are no records in {}", context.settings.paths.join(", ")));
    }
    Ok(sources)
}

/// By format and field, the reading that the files that show one agree on. Files that do not show one may borrow it.
fn settled_readings(probes: &[Arc<Probe>]) -> HashMap<(&str, &str), Option<Reading>> {
    let mut readings = HashMap::new();
    for probe in probes {
        let shows = |field: &&SampledField| match field.reading.looks {
            Looks::Time => field.reading.day_order != DayOrder::Unsettled,
            Looks::Number => {
                field.reading.decimal_mark != DecimalMark::Unsettled
                    && field.commonest.iter().any(|value| value.contains(['.', ',']))
            }
            Looks::Unknown | Looks::Words => false,
        };
        for field in probe.fields.iter().filter(|field| !field.unsettled).filter(shows) {
            let agreed = readings.entry((probe.format.as_str(), field.name.as_str())).or_insert(Some(field.reading));
            *agreed = agreed.filter(|reading| *reading == field.reading);
        }
    }
    readings
}

/// By format and role, the candidates of the file whose choice passes over most others.
fn best_roles(probes: &[Arc<Probe>]) -> HashMap<(&str, &str), &[String]> {
    let mut best: HashMap<_, &[String]> = HashMap::new();
    for probe in probes {
        for (role, candidates) in &probe.roles {
            let known = best.entry((probe.format.as_str(), role.as_str())).or_default();
            if known.first().is_none_or(|first| candidates.iter().skip(1).any(|other| other == first)) {
                *known = candidates;
            }
        }
    }
    best
}

/// A sample with only anonymous events must not make one file count devices where its siblings count users.
fn chosen_roles(probe: &Probe, best: &HashMap<(&str, &str), &[String]>) -> BTreeMap<String, String> {
    let choose = |role: &str| {
        let (own, siblings) = (probe.roles[role].first(), best[&(probe.format.as_str(), role)]);
        let follows = probe.is_open() && own.is_none_or(|own| siblings.contains(own));
        Some((role.into(), if follows { siblings.first() } else { own }?.clone()))
    };
    ROLES.into_iter().filter_map(choose).collect()
}

fn month_written(probe: &Probe) -> String {
    // A day later, since the log's clock may be ahead of UTC.
    let written = probe.content.file.modified().unwrap_or_else(SystemTime::now) + Duration::from_hours(24);
    jiff::Timestamp::try_from(written).unwrap_or_default().strftime("%Y-%m").to_string()
}

impl Group {
    fn alike(&self, field: &SampledField) -> impl Iterator<Item = usize> {
        self.places.get(&field.name.to_lowercase()).into_iter().flatten().copied()
    }

    fn place(&self, field: &SampledField) -> Option<usize> {
        self.alike(field).find(|index| self.fields[*index].name == field.name)
    }

    fn admits(&self, fields: &[SampledField]) -> bool {
        fields.iter().all(|field| match self.place(field).map(|index| &self.fields[index]) {
            // Spelled in another case, it gets a source of its own, whose field can be renamed to match.
            None => self.alike(field).next().is_none(),
            Some(known) => {
                let (own, other) = (field.reading, known.reading);
                let agree = (own.decimal_mark, own.day_order) == (other.decimal_mark, other.day_order);
                // Among words, an address such as 10.100.200.123 says nothing of the file's decimal mark.
                let is_moot = matches!(
                    (own.looks, other.looks),
                    (Looks::Unknown, _) | (_, Looks::Unknown) | (Looks::Words, Looks::Words)
                );
                known.ty == field.ty && (agree || is_moot)
            }
        })
    }

    fn add(&mut self, file: SourceFile, fields: Vec<SampledField>) {
        for field in fields {
            match self.place(&field).map(|index| &mut self.fields[index]) {
                Some(known) if known.commonest.is_empty() => *known = field,
                Some(known) if field.reading.looks != Looks::Unknown => {
                    known.reading = known.reading.shared_with(field.reading)
                }
                Some(_) => {}
                None => {
                    self.places.entry(field.name.to_lowercase()).or_default().push(self.fields.len());
                    self.fields.push(field);
                }
            }
        }
        self.files.push(file);
    }

    fn into_source(mut self, context: &Context) -> Result<Source> {
        let format: Arc<Format> = context.formats.named(&self.kind.format)?.clone();
        let first = self.files[0].probe.clone();
        if first.is_blank {
            self.kind.roles = ROLES.map(|role| (role.into(), "NULL".into())).into();
        }
        let mut unsampled = format.optional.clone();
        unsampled.retain(|name| self.fields.iter().all(|field| field.name != *name));
        let scanned =
            self.fields.iter().map(|field| field.name.as_str()).chain(unsampled.iter().map(String::as_str)).collect();
        let roots = tree::Roots {
            scanned,
            format: &format,
            modified: self.kind.modified.as_deref(),
            detected: &self.kind.roles,
        };
        let tree = tree::grow(&roots, &context.settings.fields, context.env)?;
        // A sampled field that has a role's name and no branch was turned down, such as a `time` that is a duration.
        let is_defined =
            |role: &str| unsampled.iter().any(|name| name == role) || tree.iter().any(|branch| branch.name == role);
        let missing = ROLES.into_iter().filter(|role| !is_defined(role));
        let missing =
            missing.map(|role| (role.into(), roles::undetected(role, &first.content.name, &self.fields))).collect();
        self.files.sort_by_key(|file| file.number);
        Ok(Source {
            is_open: first.is_open() || first.is_blank,
            role_candidates: first.roles.clone(),
            members: first.members.clone(),
            files: self.files,
            fields: self.fields,
            unsampled,
            watched: Vec::new(),
            tree,
            missing,
            format,
            zone: context.env.zone.clone(),
            warnings: Vec::new(),
            extents: Default::default(),
            skipped: Default::default(),
        })
    }
}

/// An open source is also scanned for what was named, and for what only the other sources have shown.
fn offer_unsampled(sources: &mut [Source], demand: &Demand) {
    let text_fields = sources.iter().flat_map(|source| &source.fields).filter(|field| field.ty == Type::Text);
    let sampled: Vec<String> = text_fields.map(|field| field.name.clone()).collect();
    let is_alone = sources.len() == 1;
    for source in sources.iter_mut().filter(|source| source.is_open) {
        for name in demand.named.iter().chain(sampled.iter().filter(|_| !is_alone)) {
            if source.has(name) {
                continue;
            }
            source.unsampled.push(name.clone());
            if !sampled.contains(name) && !source.files[0].probe.is_blank {
                let known = sampled.iter().chain(source.tree.iter().map(|branch| &branch.name)).map(String::as_str);
                let help = nearest(name, known).map(|other| format!(": did you mean `{other}`?")).unwrap_or_default();
                source.watched.push((name.clone(), format!("no record has `{name}`{help}")));
            }
        }
    }
}
