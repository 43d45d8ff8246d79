//! The tour notebook and its sample data, which the binary carries so that it works outside a checkout.

use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::bufread::DeflateDecoder;
use twox_hash::XxHash3_64;

use crate::data::Result;
use crate::store::WholeFile;

macro_rules! sample_files {
    ($($name:literal),*) => { [$(($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))),*] };
}

const NOTEBOOK: &str = "tour.felucca";
/// As `build.rs` compressed them.
static FILES: [(&str, &[u8]); 5] =
    sample_files!("README.md", "access.log", "events.jsonl", "payments.csv", "tour.felucca");

/// The path of the user's own copy of the tour, which is made on first use.
pub fn tour() -> Result<PathBuf> {
    let kept = crate::platform::data_folder().and_then(|folder| unpack(&folder).ok());
    // An account with no home folder, or a read-only one, still gets the tour.
    kept.map_or_else(|| unpack(&std::env::temp_dir().join("felucca")), Ok)
}

/// A file that is there already is left alone, since the user may have saved changes to it. Each edition of the tour
/// has a folder of its own for the same reason.
fn unpack(parent: &Path) -> Result<PathBuf> {
    let edition = FILES.iter().fold(0, |seed, (_, content)| XxHash3_64::oneshot_with_seed(seed, content));
    let folder = parent.join(format!("tour-{:08x}", edition as u32));
    for (name, compressed) in FILES.iter().filter(|(name, _)| !folder.join(name).exists()) {
        let mut content = Vec::new();
        DeflateDecoder::new(*compressed).read_to_end(&mut content).expect("the build compressed it");
        WholeFile::save(&folder.join(name), &content)?;
    }
    Ok(folder.join(NOTEBOOK))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unpacking_again_keeps_edits_and_restores_what_was_deleted() {
        let parent = tempfile::tempdir().unwrap();
        let notebook = unpack(parent.path()).unwrap();
        let payments = notebook.with_file_name("payments.csv");
        std::fs::write(&notebook, "edited").unwrap();
        std::fs::remove_file(&payments).unwrap();

        assert_eq!(unpack(parent.path()).unwrap(), notebook);
        assert_eq!(std::fs::read_to_string(notebook).unwrap(), "edited");
        assert!(std::fs::read_to_string(payments).unwrap().starts_with("time,user_id,"));
    }
}
