//! Compressing a file as it is written, where its name ends in `.gz` or `.zst`.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use flate2::write::GzEncoder;

use crate::data::{Error, Result};
use crate::store::draft::Draft;
use crate::store::without_query;

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(path: &Path) -> Option<Self> {
        match without_query(path).extension()?.to_ascii_lowercase().to_str()? {
            "gz" => Some(Self::Gzip),
            "zst" => Some(Self::Zstd),
            _ => None,
        }
    }

    /// The extension that names a file's format: `csv` for both `a.csv` and `a.csv.gz`.
    pub fn inner_extension(path: &Path) -> Option<&OsStr> {
        let path = without_query(path);
        if Self::of(path).is_some() { Path::new(path.file_stem()?).extension() } else { path.extension() }
    }

    pub(super) fn around(self, draft: Box<dyn Draft>) -> io::Result<Box<dyn Draft>> {
        Ok(match self {
            Self::Gzip => Box::new(GzEncoder::new(draft, flate2::Compression::default())),
            Self::Zstd => {
                let mut encoder = zstd::Encoder::new(draft, zstd::DEFAULT_COMPRESSION_LEVEL)?;
                encoder.include_checksum(true)?;
                Box::new(encoder)
            }
        })
    }
}

impl Draft for GzEncoder<Box<dyn Draft>> {
    fn finish(&mut self) -> io::Result<()> {
        self.try_finish()?;
        self.get_mut().finish()
    }

    fn publish(self: Box<Self>) -> Result<()> {
        publish(GzEncoder::finish(*self))
    }
}

impl Draft for zstd::Encoder<'static, Box<dyn Draft>> {
    fn finish(&mut self) -> io::Result<()> {
        self.do_finish()?;
        self.get_mut().finish()
    }

    fn publish(self: Box<Self>) -> Result<()> {
        publish(zstd::Encoder::finish(*self))
    }
}

fn publish(finished: io::Result<Box<dyn Draft>>) -> Result<()> {
    finished.map_err(|cause| Error::run(format!("cannot compress the file: {cause}")))?.publish()
}
