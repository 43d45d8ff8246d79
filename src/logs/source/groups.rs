//! Puts files that read alike into one source: the same format, roles, types, decimal marks and day orders.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::{Source, SourceFile};
use crate::data::{DayOrder, DecimalMark, Looks, ROLES, Reading, Result, Type, Zone, nearest};
use crate::expr::Env;
use crate::logs::discovery::{Demand, DiscoveredFiles, Findings, Probe};
use crate::logs::fields::{SampledField, are_in_capitals};
use crate::logs::format::{self, Caveat, Format, Formats, MODIFIED, Roots};
use crate::logs::roles::{self, Role};
use crate::logs::settings::ReadSettings;

/// What files must have in common, besides how their fields read.
#[derive(PartialEq)]
struct Kind {
    /// Outermost first.
    layers: Vec<String>,
    roles: BTreeMap<String, String>,
    /// The month in which the file was last written, if its times need that.
    modified: Option<String>,
}

struct Group {
    kind: Kind,
    roles: BTreeMap<String, Role>,
    files: Vec<SourceFile>,
    fields: Vec<SampledField>,
    /// The indexes in `fields` of each name in lower case.
    places: HashMap<String, Vec<usize>>,
}

impl DiscoveredFiles {
    /// A source for each group of files that read alike. There is at least one.
    pub fn sources(&self, settings: &ReadSettings, demand: &Demand, env: &Env) -> Result<Vec<Source>> {
        let mut warnings = self.warnings.clone();
        let files = self.probes.iter().enumerate().map(|(number, probe)| SourceFile { number, probe: probe.clone() });
        let files = without_sidecar_files(files.collect(), &self.formats, &mut warnings);
        let has_whole_lines = files.iter().any(|file| !file.probe.is_blank && file.probe.fragment.is_none());
        let all_blank = files.iter().all(|file| file.probe.is_blank);
        let has_no_say = |probe: &Probe| probe.is_blank && !all_blank || probe.fragment.is_some() && has_whole_lines;
        let (silent, filled): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| has_no_say(&file.probe));
        filled.iter().filter_map(|file| file.probe.fragment.as_ref()?.refusal.clone()).next().map_or(Ok(()), Err)?;

        let mut groups = grouped(filled, &self.formats)?;
        groups[0].files.extend(silent);
        let into_source = |group: Group| group.into_source(&self.formats, settings, env);
        let mut sources = groups.into_iter().map(into_source).collect::<Result<Vec<_>>>()?;
        offer_unsampled(&mut sources, demand);
        warnings.extend(all_blank.then(|| format!("there are no records in {}", settings.paths.join(", "))));
        warnings.extend(mixed_kinds(&sources));
        sources[0].warnings = warnings;
        Ok(sources)
    }
}

/// Leaves out what a format's writer puts beside its logs, and says so.
fn without_sidecar_files(files: Vec<SourceFile>, formats: &Formats, warnings: &mut Vec<String>) -> Vec<SourceFile> {
    let names: BTreeSet<&String> = files.iter().map(|file| &file.probe.findings.format).collect();
    let hosts: Vec<_> = names.into_iter().filter_map(|name| formats.named(name).ok()).collect();
    let mut kept = files.clone();
    for (host, mark) in hosts.iter().flat_map(|host| host.companions.iter().map(move |mark| (host, mark))) {
        let is_companion =
            |file: &mut SourceFile| file.probe.content.name.contains(mark) && file.probe.findings.format != host.name;
        let left_out: Vec<_> = kept.extract_if(.., is_companion).collect();
        warnings.extend(left_out.first().map(|first| {
            let count = left_out.len();
            let name = &first.probe.content.name;
            let files = if count == 1 { format!("{name} is") } else { format!("{count} files such as {name} are") };
            format!("{files} left out, as no part of the `{}` logs around; name it alone to read it", host.name)
        }));
    }
    kept
}

/// An error log beside an access log adds its lines to every count.
fn mixed_kinds(sources: &[Source]) -> Option<String> {
    let event = |source: &Source| source.format.roles.get("event").and_then(|event| event.all().first().cloned());
    let first = &sources[0];
    let other = sources.iter().find(|other| event(other) != event(first))?;
    let described = |source: &Source| format!("{} as `{}`", source.file_name(0), source.format.name);
    Some(format!(
        "logs of different kinds are counted together: {}, and {}; to read one kind, name its files",
        described(first),
        described(other)
    ))
}

fn grouped(files: Vec<SourceFile>, formats: &Formats) -> Result<Vec<Group>> {
    let mut seen = HashSet::new();
    let distinct: Vec<Arc<Probe>> = files
        .iter()
        .filter(|file| seen.insert(Arc::as_ptr(&file.probe.findings)))
        .map(|file| file.probe.clone())
        .collect();
    let readings = settled_readings(&distinct);
    let best_roles = best_roles(&distinct);
    let mut groups: Vec<Group> = Vec::new();
    // Files that share their findings go where the first of them went.
    let mut placed: HashMap<(*const Findings, String), usize> = HashMap::new();
    for file in files {
        let probe = file.probe.clone();
        let month = month_written(&probe);
        let key = (Arc::as_ptr(&probe.findings), month.clone());
        if let Some(index) = placed.get(&key) {
            groups[*index].files.push(file);
            continue;
        }
        let format = &probe.findings.format;
        let wrappers = probe.layout.iter().flat_map(|layout| &layout.stack.wrappers);
        let layers: Vec<String> = wrappers.map(|wrapper| &wrapper.name).chain([format]).cloned().collect();
        let roles = chosen_roles(&probe, &best_roles);
        let mut needs_month = roles.values().any(|role| role.expression.contains(MODIFIED));
        for name in &layers {
            needs_month |= formats.named(name)?.needs_modified();
        }
        let expressions = roles.iter().map(|(name, role)| (name.clone(), role.expression.clone())).collect();
        let kind = Kind { layers, roles: expressions, modified: needs_month.then_some(month) };
        let settled = |field: &SampledField| {
            let shared = readings.get(&(format.as_str(), field.name.as_str())).filter(|_| field.unsettled);
            SampledField { reading: shared.copied().flatten().unwrap_or(field.reading), ..field.clone() }
        };
        let fields: Vec<_> = probe.findings.fields.iter().map(settled).collect();
        let index = groups.iter().position(|group| group.kind == kind && group.admits(&fields)).unwrap_or_else(|| {
            groups.push(Group { kind, roles, files: Vec::new(), fields: Vec::new(), places: HashMap::new() });
            groups.len() - 1
        });
        groups[index].add(file, fields);
        placed.insert(key, index);
    }
    Ok(groups)
}

/// By format and field, the reading that the files that show one agree on. Files that do not show one may borrow it.
fn settled_readings(probes: &[Arc<Probe>]) -> HashMap<(&str, &str), Option<Reading>> {
    let mut readings = HashMap::new();
    for Findings { format, fields, .. } in probes.iter().map(|probe| &*probe.findings) {
        let shows = |field: &&SampledField| match field.reading.looks {
            Looks::Time => field.reading.day_order != DayOrder::Unsettled,
            Looks::Number => {
                field.reading.decimal_mark != DecimalMark::Unsettled
                    && field.commonest.iter().any(|value| value.contains(['.', ',']))
            }
            Looks::Unknown | Looks::Words => false,
        };
        for field in fields.iter().filter(|field| !field.unsettled).filter(shows) {
            let agreed = readings.entry((format.as_str(), field.name.as_str())).or_insert(Some(field.reading));
            *agreed = agreed.filter(|reading| *reading == field.reading);
        }
    }
    readings
}

/// By format and role, the choice of the file that passes over those of the others.
fn best_roles(probes: &[Arc<Probe>]) -> HashMap<(&str, &str), &Role> {
    let mut best: HashMap<_, &Role> = HashMap::new();
    for Findings { format, roles, .. } in probes.iter().map(|probe| &*probe.findings) {
        for (name, role) in &roles.chosen {
            let known = best.entry((format.as_str(), name.as_str())).or_insert(role);
            if role.others.contains(&known.expression) && (role.is_plain || !known.others.contains(&role.expression)) {
                *known = role;
            }
        }
    }
    best
}

/// A sample with only anonymous events must not make one file count devices where its siblings count users.
fn chosen_roles(probe: &Probe, best: &HashMap<(&str, &str), &Role>) -> BTreeMap<String, Role> {
    let Findings { format, roles, .. } = &*probe.findings;
    let choose = |name: &str| {
        let own = roles.chosen.get(name);
        let best = best.get(&(format.as_str(), name)).copied();
        let follows = best.is_some_and(|best| match own {
            Some(own) => {
                own.others.contains(&best.expression) || probe.is_open() && best.others.contains(&own.expression)
            }
            None => probe.is_open(),
        });
        Some((name.into(), if follows { best } else { own }?.clone()))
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
                let own = field.reading;
                let other = known.reading;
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

    fn into_source(mut self, formats: &Formats, settings: &ReadSettings, env: &Env) -> Result<Source> {
        let first = self.files[0].probe.clone();
        let stack = first.layout.as_ref().map(|layout| &layout.stack);
        let format: Arc<Format> =
            formats.stacked(&first.findings.format, stack.map_or(&[], |stack| &stack.wrappers))?;
        if first.is_blank {
            self.kind.roles = ROLES.map(|role| (role.into(), "NULL".into())).into();
        }
        // An optional field that is empty so far is not shown, as a key that no record has is not.
        let is_fixed = !first.is_open() && first.layout.is_some();
        self.fields.retain(|field| !(is_fixed && format.optional.contains(&field.name) && field.commonest.is_empty()));
        let mut unsampled = format.optional.clone();
        if first.is_open() {
            // A role may be taken from a sibling, or from a member of an envelope.
            let used = self.kind.roles.values().flat_map(|expression| format::parents(expression).unwrap_or_default());
            unsampled.extend(used.filter(|name| !format.fields.contains_key(name)));
        }
        let mut known: HashSet<String> = self.fields.iter().map(|field| field.name.clone()).collect();
        if !first.is_open() && are_in_capitals(&self.fields) {
            // As warehouses that spell every column in capitals have it.
            let expressions = format.fields.values().flat_map(|alternatives| alternatives.all());
            let conditions = format.leave_out.iter().chain(&format.caveats).map(|caveat| &caveat.when);
            let named = expressions.chain(conditions).flat_map(|text| format::parents(text).unwrap_or_default());
            known.extend(
                named.chain(format.optional.clone()).filter(|name| self.places.contains_key(&name.to_lowercase())),
            );
        }
        unsampled.retain(|name| known.insert(name.clone()));
        let roots = Roots {
            scanned: known.iter().map(String::as_str).collect(),
            format: &format,
            modified: self.kind.modified.as_deref(),
            detected: self.kind.roles.iter().map(|(name, expression)| (name.as_str(), expression.as_str())).collect(),
            time_layout: stack.and_then(|stack| stack.syntax.time_layout()),
        };
        let tree = format::grow(&roots, &settings.fields, env)?;
        // A sampled field that has a role's name and no branch was turned down, such as a `time` that is a duration.
        let is_defined =
            |role: &str| unsampled.iter().any(|name| name == role) || tree.iter().any(|branch| branch.name == role);
        let missing = ROLES.into_iter().filter(|role| !is_defined(role));
        let missing =
            missing.map(|role| (role.into(), roles::undetected(role, &first.content.name, &self.fields))).collect();
        let applies = |caveat: &&Caveat| {
            let has = |name: &String| known.contains(name) || tree.iter().any(|branch| branch.name == *name);
            format::parents(&caveat.when).map_or(true, |parents| parents.iter().all(has))
        };
        let of_roles = self
            .roles
            .iter()
            .filter_map(|(name, role)| Some(Caveat { role: Some(name.clone()), ..role.caveat.clone()? }));
        let zone = format
            .zone
            .as_deref()
            .map_or(Ok(env.zone.clone()), Zone::named)
            .map_err(|error| format.locate_error(&error))?;
        self.files.sort_by_key(|file| file.number);
        Ok(Source {
            is_open: first.is_open() || first.is_blank,
            leave_out: format.leave_out.iter().filter(applies).cloned().collect(),
            caveats: format.caveats.iter().filter(applies).cloned().chain(of_roles).collect(),
            layer_formats: self.kind.layers.iter().map(|name| formats.named(name).cloned()).collect::<Result<_>>()?,
            telltales: first.findings.roles.telltales.clone(),
            members: first.findings.members.clone(),
            roles: self.roles,
            files: self.files,
            fields: self.fields,
            unsampled,
            watched: Vec::new(),
            tree,
            missing,
            format,
            zone,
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
