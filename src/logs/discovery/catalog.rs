//! Finds out what a set of files holds, and remembers it, so that asking again costs only a look at their metadata.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::probe::{Probe, Prober};
use super::watch::Watch;
use super::{Demand, Search};
use crate::data::{Error, Result};
use crate::logs::LayoutSettings;
use crate::logs::format::Formats;
use crate::store::input::{self, StoredFile};

/// A position has this many bits for a file's number.
const MOST_FILES: usize = 1 << 19;
/// Of more files with names of one pattern, so many are sampled. The others are only compared with those.
const SAMPLED_ALIKE: usize = 12;

/// By the settings and a file's name: the version that was probed, and what it held.
type Known = HashMap<(Arc<str>, String), (StoredFile, Vec<Arc<Probe>>)>;

/// By a cell's paths: its files, and warnings about them.
type Listings = HashMap<Vec<String>, (Vec<StoredFile>, Vec<String>)>;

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
        let formats = crate::platform::config_folder().map(|folder| folder.join("formats"));
        Self {
            formats,
            known: Mutex::default(),
            listings: Mutex::default(),
            given_formats: None,
            watch: Watch::default(),
        }
    }
}

/// Some files, and how they are to be read.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileSet {
    pub paths: Vec<String>,
    /// What relative paths start from.
    pub folder: PathBuf,
    pub layout: LayoutSettings,
}

/// What a set of files holds.
#[derive(Clone)]
pub struct DiscoveredFiles {
    pub(in crate::logs) probes: Vec<Arc<Probe>>,
    pub(in crate::logs) warnings: Vec<String>,
    pub(in crate::logs) formats: Formats,
    /// The files as they were listed, each with how many of the probes are its own.
    listed: Vec<(StoredFile, usize)>,
    /// All that the probes depend on besides their files.
    settings_key: Arc<str>,
}

impl DiscoveredFiles {
    /// Whether no file need be read further to meet a demand.
    pub fn meets(&self, demand: &Demand) -> bool {
        self.probes.iter().all(|probe| probe.meets(demand, &self.formats))
    }

    /// Whether a question names the list that records were taken from, and so means to take it apart itself.
    pub fn has_envelope_in(&self, demand: &Demand) -> bool {
        let mut layouts = self.probes.iter().filter_map(|probe| probe.layout.as_ref());
        layouts.any(|layout| {
            layout.envelope().and_then(|path| path.keys().next()).is_some_and(|key| demand.named.contains(key))
        })
    }
}

impl Catalog {
    /// Lists the files, and samples those that are new or have changed.
    pub fn discover(&self, set: &FileSet, search: &Search) -> Result<DiscoveredFiles> {
        let formats = self.formats()?;
        set.layout.format.iter().try_for_each(|name| formats.layers(name).map(drop))?;
        let (files, warnings) = self.list(set).map_err(|error| error.in_setting("path"))?;
        tracing::info!(files = files.len(), bytes = files.iter().filter_map(StoredFile::size).sum::<u64>(), "listed");
        let settings_key: Arc<str> = serde_json::json!([set.layout, formats.own_definitions()]).to_string().into();
        let prober = Prober { settings: &set.layout, formats: &formats, search };
        let probe = |file: &StoredFile, alike: &[Arc<Probe>]| {
            let key = (settings_key.clone(), file.name.clone());
            let remembered = self.known.lock().get(&key).cloned();
            if let Some((_, probes)) = remembered.as_ref().filter(|(probed, _)| probed == file) {
                return Ok(probes.clone());
            }
            let key_search = remembered.and_then(|(_, probes)| probes.first()?.key_search.clone());
            let renewed = |probe| Arc::new(Probe { key_search: key_search.clone(), ..probe });
            let probes: Vec<_> = prober.all_in(file, alike)?.into_iter().map(renewed).collect();
            self.known.lock().insert(key, (file.clone(), probes.clone()));
            Ok(probes)
        };
        let families = Families::of(&files);
        let sampled = search.each(&families.sampled, |index| probe(&files[*index], &[]))?;
        let mut models: HashMap<usize, Vec<Arc<Probe>>> = HashMap::new();
        for (index, probes) in families.sampled.iter().zip(&sampled) {
            models.entry(families.of_file[*index]).or_default().extend(probes.iter().cloned());
        }
        models.values_mut().for_each(Probe::keep_models);
        let others =
            search.each(&families.others, |index| probe(&files[*index], &models[&families.of_file[*index]]))?;
        let mut numbered: Vec<_> =
            families.sampled.iter().zip(sampled).chain(families.others.iter().zip(others)).collect();
        numbered.sort_by_key(|(index, _)| **index);
        let listed = files.into_iter().zip(numbered.iter().map(|(_, probes)| probes.len())).collect();
        let probes: Vec<_> = numbered.into_iter().flat_map(|(_, probes)| probes).collect();
        if probes.len() > MOST_FILES {
            return Err(Error::run(format!("one cell reads at most {MOST_FILES} files")).in_setting("path"));
        }
        Ok(DiscoveredFiles { probes, warnings, formats, listed, settings_key })
    }

    /// Reads past the samples as far as a demand needs.
    pub fn search_further(&self, found: &DiscoveredFiles, demand: &Demand, search: &Search) -> Result<DiscoveredFiles> {
        let probes = search.each(&found.probes, |probe| probe.search_for(demand, &found.formats, search))?;
        let mut known = self.known.lock();
        let mut rest = probes.iter().cloned();
        for (file, count) in &found.listed {
            let own = rest.by_ref().take(*count).collect();
            known.insert((found.settings_key.clone(), file.name.clone()), (file.clone(), own));
        }
        Ok(DiscoveredFiles { probes, ..found.clone() })
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        let listings = self.listings.lock().clone();
        Ok(Snapshot { formats: self.formats()?.own_definitions().into(), known: self.known.lock().clone(), listings })
    }

    pub fn from_snapshot(Snapshot { formats, known, listings }: Snapshot) -> Result<Self> {
        let given_formats = Some(Formats::with_own(formats)?);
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

    fn list(&self, FileSet { paths, folder, .. }: &FileSet) -> Result<(Vec<StoredFile>, Vec<String>)> {
        let listings = || self.listings.lock();
        if let Some(given) = self.given_formats.as_ref().and_then(|_| listings().get(paths).cloned()) {
            return Ok(given);
        }
        let listed = input::list(paths, folder);
        self.watch.note(paths, folder, listed.as_ref().map_or(&[], |(files, _)| files));
        listed.inspect(|listing| _ = listings().insert(paths.clone(), listing.clone()))
    }
}

/// Files whose names differ only in their numbers and ids, as those that one program writes do.
struct Families {
    /// The number of each file's family.
    of_file: Vec<usize>,
    /// The indexes of some files from all over each family, and those of the rest.
    sampled: Vec<usize>,
    others: Vec<usize>,
}

impl Families {
    fn of(files: &[StoredFile]) -> Self {
        let mut numbers = HashMap::new();
        let mut members: Vec<Vec<usize>> = Vec::new();
        let mut of_file = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let words = file.name.split(|letter: char| !letter.is_alphanumeric());
            let pattern: Vec<&str> =
                words.filter(|word| !word.contains(|letter: char| letter.is_ascii_digit())).collect();
            let family = *numbers.entry(pattern).or_insert(members.len());
            members.resize(members.len().max(family + 1), Vec::new());
            members[family].push(index);
            of_file.push(family);
        }
        let mut families = Self { of_file, sampled: Vec::new(), others: Vec::new() };
        for members in members {
            let step = members.len().div_ceil(SAMPLED_ALIKE);
            for (place, index) in members.iter().enumerate() {
                let is_sampled = place % step == 0 || place + 1 == members.len();
                if is_sampled { &mut families.sampled } else { &mut families.others }.push(*index);
            }
        }
        families.sampled.sort_unstable();
        families
    }
}
