//! The cache's files. Each appears whole under its key, is checked when read, and goes when it is the least used.
//!
//! Nothing here is locked or flushed: a file that a crash or another process spoiled fails its check and is a miss.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use twox_hash::XxHash3_64;

use crate::platform;

pub type Key = u128;

const USUAL_MEGABYTES: u64 = 4096;
/// What the smallest file takes of a disk.
const BLOCK: u64 = 4096;
/// A file with one byte for each block that was stored since the last sweep.
const METER: &str = "unswept";

pub struct Folder {
    path: PathBuf,
    limit: u64,
    stored: AtomicU64,
}

impl Folder {
    /// `None` if there is no place for it.
    pub fn of_user() -> Option<Self> {
        let megabytes = std::env::var("FELUCCA_CACHE_MB").ok().and_then(|text| text.parse().ok());
        Self::at(platform::cache_folder()?.join("tasks"), megabytes.unwrap_or(USUAL_MEGABYTES).saturating_mul(1 << 20))
    }

    fn at(path: PathBuf, limit: u64) -> Option<Self> {
        platform::create_private_folder(&path).ok()?;
        Some(Self { path, limit, stored: AtomicU64::new(0) })
    }

    fn file(&self, key: Key) -> PathBuf {
        self.path.join(format!("{key:032x}"))
    }

    pub fn read(&self, key: Key) -> Option<Frames<BufReader<File>>> {
        let file = platform::open_to_touch(&self.file(key)).ok()?;
        _ = file.set_modified(SystemTime::now());
        Some(Frames { size: file.metadata().ok()?.len(), file: BufReader::new(file), seal: key as u64 })
    }

    /// Stores about `size` bytes, unless they would push out what this same stage stored. A failure is no error.
    pub fn write(&self, key: Key, size: u64, fill: impl FnOnce(&mut Frames<BufWriter<&File>>) -> io::Result<()>) {
        let size = size.max(1).next_multiple_of(BLOCK);
        let fits = |stored: u64| Some(stored + size).filter(|total| *total <= self.limit - self.slack());
        if self.stored.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fits).is_err() {
            return;
        }
        _ = tempfile::NamedTempFile::new_in(&self.path).and_then(|draft| {
            let mut frames = Frames { file: BufWriter::new(draft.as_file()), size, seal: key as u64 };
            fill(&mut frames)?;
            frames.file.flush()?;
            drop(frames);
            // Some file systems flush a file that is renamed over another.
            _ = fs::remove_file(self.file(key));
            Ok(draft.persist(self.file(key))?)
        });
    }

    /// Stores what is of less worth than a task's output, and so gets only half of a stage's room.
    pub fn write_spare(&self, key: Key, parts: &[&[u8]]) {
        let size = parts.iter().map(|part| part.len() as u64).sum();
        if self.stored.load(Ordering::Relaxed) + size <= self.limit / 2 {
            self.write(key, size, |frames| parts.iter().try_for_each(|part| frames.put(part)));
        }
    }

    /// A sweep leaves this much room, so that the folder need not be listed again until it is used up.
    fn slack(&self) -> u64 {
        self.limit / 8
    }

    fn sweep_if_due(&self) -> io::Result<()> {
        let mut meter = File::options().create(true).append(true).open(self.path.join(METER))?;
        meter.write_all(&vec![0; (self.stored.load(Ordering::Relaxed) / BLOCK) as usize])?;
        if meter.metadata()?.len() * BLOCK < self.slack() {
            return Ok(());
        }
        platform::truncate(&meter, 0)?;
        let described = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len().next_multiple_of(BLOCK), entry.path()))
        };
        let mut files: Vec<_> = fs::read_dir(&self.path)?.flatten().filter_map(described).collect();
        files.sort_unstable();
        let mut kept = 0;
        for (_, size, path) in files.into_iter().rev() {
            kept += size;
            if kept > self.limit - self.slack() {
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        _ = self.sweep_if_due();
    }
}

/// A file as runs of bytes, each after its length and a checksum that also covers the key and the runs before it.
pub struct Frames<F> {
    file: F,
    size: u64,
    seal: u64,
}

impl<F: Write> Frames<F> {
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.seal = XxHash3_64::oneshot_with_seed(self.seal, bytes);
        self.file.write_all([bytes.len() as u64, self.seal].map(u64::to_le_bytes).as_flattened())?;
        self.file.write_all(bytes)
    }
}

impl<F: Read> Frames<F> {
    /// `None` if it is damaged.
    pub fn take(&mut self) -> Option<Vec<u8>> {
        let mut header = [[0; 8]; 2];
        self.file.read_exact(header.as_flattened_mut()).ok()?;
        let [length, seal] = header.map(u64::from_le_bytes);
        let mut bytes = Vec::with_capacity(length.min(self.size) as usize);
        self.file.by_ref().take(length).read_to_end(&mut bytes).ok()?;
        self.seal = XxHash3_64::oneshot_with_seed(self.seal, &bytes);
        (self.seal == seal).then_some(bytes)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn no_damage_to_a_file_changes_what_is_read() {
        let place = tempfile::tempdir().unwrap();
        let folder = Folder::at(place.path().into(), 1 << 20).unwrap();
        folder.write(7, 0, |frames| frames.put(b"first").and_then(|()| frames.put(b"second")));
        let both = || folder.read(7).and_then(|mut frames| Some([frames.take()?, frames.take()?].concat()));
        let sound = fs::read(folder.file(7)).unwrap();
        assert_eq!(both().unwrap(), b"firstsecond");
        for at in 0..sound.len() {
            let mut flipped = sound.clone();
            flipped[at] ^= 0x40;
            for damaged in [&flipped[..], &sound[..at]] {
                fs::write(folder.file(7), damaged).unwrap();
                assert!(both().is_none_or(|read| read == b"firstsecond"), "at byte {at}");
            }
        }
        fs::write(folder.file(8), sound).unwrap();
        assert_eq!(folder.read(8).unwrap().take(), None);
    }

    #[test]
    fn the_least_recently_used_files_go_to_keep_the_limit() {
        let place = tempfile::tempdir().unwrap();
        let open = || Folder::at(place.path().into(), 16 * BLOCK).unwrap();
        for key in 0..40 {
            let folder = open();
            folder.write(key, 1, |frames| frames.put(b"x"));
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64);
            File::options().write(true).open(folder.file(key)).unwrap().set_modified(long_ago).unwrap();
            assert!(folder.read(0).is_some());
        }
        let folder = open();
        let kept: Vec<Key> = (0..40).filter(|key| folder.file(*key).exists()).collect();
        assert!(kept.len() <= 16 && kept[1] > 20 && kept.contains(&39), "{kept:?}");
    }
}
