//! From a `read` cell's settings to its sources.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};
use serde::{Deserialize, Serialize};

use super::format::Formats;
use super::probe::Probe;
use super::watch::Watch;
use super::{ReadSettings, Source, groups};
use crate::data::{Error, Result};
use crate::expr::Env;
use crate::store::input::{self, StoredFile};

/// A position has this many bits for a file's number.
const MOST_FILES: usize = 1 << 19;
/// How far a file is read for evidence where someone is waiting, or where its kind already suggests an answer.
const BRIEF_SEARCH: u64 = 4 << 20;

/// By the settings and a file's name: the version that was probed, and what it held.
type Known = HashMap<(Arc<str>, String), (StoredFile, Vec<Arc<Probe>>)>;

/// By a cell's paths: its files, and warnings about them.
type Listings = HashMap<Vec<String>, (Vec<StoredFile>, Vec<String>)>;

/// Remembers what was found out about files, so that checking a graph again costs only a look at their metadata.
pub struct Catalog {
    /// Where the user's own formats are.
    pub formats: Option<PathBuf>,
    known: Mutex<Known>,
    /// The latest listing of each cell's paths.
    listings: Mutex<Listings>,
    /// Set if this is another process's catalog, whose formats and listings stand whatever is here.
    given_formats: Option<Formats>,
    pub watch: Watch,
}

/// A catalog as it can be sent to another process, which then comes to the same sources without sampling any file.
#[derive(Serialize, Deserialize)]
pub struct Snapshot {
    /// The user's own formats: each one's name and definition.
    formats: Vec<(String, String)>,
    known: Known,
    listings: Listings,
}

impl Default for Catalog {
    fn default() -> Self {
        let formats = dirs::config_dir().map(|folder| folder.join("felucca/formats"));
        Self {
            formats,
            known: Mutex::default(),
            listings: Mutex::default(),
            given_formats: None,
            watch: Watch::default(),
        }
    }
}

/// What a graph needs of files whose first records may not show all their fields.
#[derive(Debug, Default)]
pub struct Demand {
    /// Fields that were named, and that no sample has.
    pub named: BTreeSet<String>,
    pub every_field: bool,
    /// Whether whole files may be read to meet it.
    pub thorough: bool,
}

impl Catalog {
    /// A source for each group of files that read alike. There is at least one.
    pub fn open(&self, settings: &ReadSettings, folder: &Path, demand: &Demand, env: &Env) -> Result<Vec<Source>> {
        let formats = self.formats()?;
        settings.layout.format.iter().try_for_each(|name| formats.named(name).map(drop))?;
        let (files, warnings) = self.list(&settings.paths, folder).map_err(|error| error.in_setting("path"))?;
        let key: Arc<str> = format!("{:?} {:?}", settings.layout, formats.own()).into();
        let probe = |file: &StoredFile| {
            let key = (key.clone(), file.name.clone());
            let remembered = self.known().get(&key).cloned();
            let probes = match remembered {
                Some((probed, probes)) if probed == *file => probes,
                outdated => {
                    let key_search = outdated.and_then(|(_, probes)| probes.first()?.key_search.clone());
                    let renewed = |probe| Arc::new(Probe { key_search: key_search.clone(), ..probe });
                    Probe::all_in(file, &settings.layout, &formats)?.into_iter().map(renewed).collect()
                }
            };
            let probes =
                probes.into_iter().map(|probe| deepened(probe, demand, &formats)).collect::<Result<Vec<_>>>()?;
            self.known().insert(key, (file.clone(), probes.clone()));
            Ok(probes)
        };
        let probes = in_parallel(&files, probe)?.concat();
        if probes.len() > MOST_FILES {
            return Err(Error::run(format!("one cell reads at most {MOST_FILES} files")).in_setting("path"));
        }
        groups::sources(probes, warnings, &groups::Context { settings, formats: &formats, demand, env })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let listings = self.listings.lock().clone();
        Ok(Snapshot { formats: self.formats()?.own_definitions(), known: self.known().clone(), listings })
    }

    pub fn from_snapshot(Snapshot { formats, known, listings }: Snapshot) -> Result<Self> {
        let given_formats = Some(Formats::with_own(&formats)?);
        Ok(Self {
            formats: None,
            known: known.into(),
            listings: listings.into(),
            given_formats,
            watch: Watch::default(),
        })
    }

    fn formats(&self) -> Result<Formats> {
        self.given_formats.clone().map_or_else(|| Formats::load(self.formats.as_deref()), Ok)
    }

    fn list(&self, paths: &[String], folder: &Path) -> Result<(Vec<StoredFile>, Vec<String>)> {
        let listings = || self.listings.lock();
        if let Some(given) = self.given_formats.as_ref().and_then(|_| listings().get(paths).cloned()) {
            return Ok(given);
        }
        let listed = input::list(paths, folder);
        self.watch.note(paths, folder, listed.as_ref().map_or(&[], |(files, _)| files));
        listed.inspect(|listing| _ = listings().insert(paths.into(), listing.clone()))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock()
    }
}

/// Reads past the sample where the question needs that.
fn deepened(mut probe: Arc<Probe>, demand: &Demand, formats: &Formats) -> Result<Arc<Probe>> {
    // A format's field exists only once the keys that it is made from have been seen.
    let derived = &formats.named(&probe.format)?.fields;
    let wants_fields = demand.every_field || demand.named.iter().any(|name| derived.contains_key(name));
    if demand.thorough && wants_fields && !probe.has_every_field {
        probe = probe.with_every_field()?.into();
    }
    let reach = match &probe.fields {
        fields if demand.thorough && fields.iter().any(|field| field.needs_evidence()) => u64::MAX,
        fields if fields.iter().any(|field| field.unsettled) => BRIEF_SEARCH,
        _ => 0,
    };
    Ok(if reach > probe.evidence_bytes { probe.with_evidence(reach)?.into() } else { probe })
}

/// The results in order, or the first error in that order.
fn in_parallel<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> Result<U> + Sync) -> Result<Vec<U>> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let do_all = |part: &[T]| part.iter().map(&work).collect::<Result<Vec<U>>>();
    let mut parts = items.chunks(items.len().div_ceil(threads).max(1));
    std::thread::scope(|scope| {
        let first = parts.next().unwrap_or_default();
        let others: Vec<_> = parts.map(|part| scope.spawn(|| do_all(part))).collect();
        let mut results = do_all(first)?;
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}
