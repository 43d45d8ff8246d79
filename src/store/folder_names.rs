//! Keeping partitions apart on a disk that ignores letter case, as those of Windows and macOS do.
//!
//! If `event=Pay` is there, `event=pay` becomes `event=%70ay`, which every reader of Hive's folders decodes.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

pub(super) struct FolderNames {
    root: PathBuf,
    ignores_case: bool,
    /// For each folder under the root, the names in it by their lower case.
    taken: HashMap<String, HashMap<String, String>>,
}

impl FolderNames {
    /// `sample` is something on the same disk that has small letters in its name.
    pub fn under(root: &Path, sample: &Path) -> Self {
        let capitals = sample.file_name().unwrap_or_default().to_ascii_uppercase();
        Self { root: root.into(), ignores_case: sample.with_file_name(capitals).exists(), taken: HashMap::new() }
    }

    /// The path to use for a file such as `event=pay/part-00000.csv`.
    pub fn distinct(&mut self, path: &str) -> String {
        let Some((folders, file)) = path.rsplit_once('/').filter(|_| self.ignores_case) else { return path.into() };
        let mut chosen = String::new();
        for name in folders.split('/') {
            let taken = self.taken.entry(chosen.clone()).or_insert_with(|| {
                let entries = fs::read_dir(self.root.join(&chosen)).into_iter().flatten().flatten();
                let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
                names.map(|name| (name.to_ascii_lowercase(), name)).collect()
            });
            let holder = taken.entry(name.to_ascii_lowercase()).or_insert_with(|| name.into());
            chosen += &if holder == name { name.into() } else { with_case_escaped(name) };
            chosen.push('/');
        }
        chosen + file
    }
}

/// Escapes the value's first letter, which sets it apart from every plain name, and its capitals.
fn with_case_escaped(name: &str) -> String {
    let (key, value) = name.split_once('=').unwrap_or(("", name));
    let mut escaped = format!("{key}=");
    let mut is_first = true;
    let mut letters = value.chars();
    while let Some(letter) = letters.next() {
        if letter.is_ascii_uppercase() || letter.is_ascii_lowercase() && is_first {
            escaped += &format!("%{:02X}", u32::from(letter));
            is_first = false;
        } else {
            escaped.push(letter);
            escaped.extend(letters.by_ref().take(if letter == '%' { 2 } else { 0 }));
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn values_that_differ_only_in_case_get_folders_that_differ_in_more() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("a=%C3%A9Pay")).unwrap();
        let mut names = FolderNames { root: root.path().into(), ignores_case: true, taken: HashMap::new() };
        let decoded = |path: &str| percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
        let mut folded = HashSet::new();
        for outer in ["pay", "PAY", "pAy", "Pay"] {
            for inner in ["x", "X"] {
                let path = format!("a=%C3%A9{outer}/b={inner}/part");
                let chosen = names.distinct(&path);
                assert_eq!(decoded(&chosen), decoded(&path));
                assert_eq!(chosen == path, (outer, inner) == ("Pay", "x"), "{chosen}");
                assert!(folded.insert(chosen.to_lowercase()), "{chosen}");
            }
        }
    }
}
