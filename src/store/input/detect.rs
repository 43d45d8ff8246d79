//! Finding a file's layers of compression, archive and encoding. Each is known by its first bytes.

use std::io::{BufReader, Read};

use encoding_rs::Encoding;
use zip::{CompressionMethod, ZipArchive};

use super::layer::Layer;
use super::listing::compressed_copies;
use super::{Content, Handle, Holds, Progress, StoredFile, formulas, tar, workbook};
use crate::data::{Error, Result};
use crate::store::backend::Location;
use crate::store::paths::is_bookkeeping;

/// More layers of compression, or of archives, than anyone makes on purpose.
const DEEPEST: usize = 4;

impl Content {
    /// `encoding` is that of text with no byte-order mark. A compressed tar archive is read through, to list it:
    /// `progress` is called with the stored bytes newly read, and its error stops that.
    pub fn of(file: &StoredFile, encoding: &'static Encoding, progress: Progress) -> Result<Vec<Self>> {
        Self::nested(file, encoding, progress, 0)
    }

    /// `depth` counts the tar archives around the file.
    fn nested(file: &StoredFile, encoding: &'static Encoding, progress: Progress, depth: usize) -> Result<Vec<Self>> {
        let whole = Self {
            name: file.name.clone(),
            file: file.clone(),
            holds: Holds::Text,
            warning: None,
            stored: 0..file.size().unwrap_or(u64::MAX),
            layers: Vec::new(),
        };
        if matches!(file.location, Location::Table { .. }) {
            return Ok(vec![Self { holds: Holds::Table, ..whole }]);
        }
        let handle = file.open()?;
        let parts = match whole.start(&handle)?[..] {
            [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => return Ok(vec![Self { holds: Holds::Parquet, ..whole }]),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => whole.members(&handle, progress)?,
            _ => vec![whole],
        };
        let mut contents = Vec::new();
        for mut part in parts {
            progress(0)?;
            if part.holds == Holds::Text {
                let start = part.add_compression_layers(&handle)?;
                if tar::is_header(&start) {
                    contents.extend(part.tar_members(encoding, progress, depth)?);
                    continue;
                }
                let encoding = Encoding::for_bom(&start).map_or(encoding, |(marked, _)| marked);
                part.layers.extend((encoding != encoding_rs::UTF_8).then(|| Layer::Encoded(encoding.name().into())));
            }
            contents.push(part);
        }
        Ok(contents)
    }

    fn start(&self, handle: &Handle) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.open(handle)?.take(tar::BLOCK).read_to_end(&mut start).map_err(|error| self.failure(&error))?;
        Ok(start)
    }

    /// Adds its layers of compression, and gives the first bytes under them.
    fn add_compression_layers(&mut self, handle: &Handle) -> Result<Vec<u8>> {
        loop {
            let start = self.start(handle)?;
            self.layers.push(match start[..] {
                _ if self.layers.len() == DEEPEST => return Ok(start),
                [0x1f, 0x8b, ..] => Layer::Gzip,
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Layer::Zstd,
                [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Layer::Bzip2,
                [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Layer::Xz,
                _ => return Ok(start),
            });
        }
    }

    fn tar_members(self, encoding: &'static Encoding, progress: Progress, depth: usize) -> Result<Vec<Self>> {
        if depth == DEEPEST {
            let error = Error::file("read", &self.name, format_args!("it lies within {DEEPEST} other archives"));
            return Err(error.with_help("unpack it first"));
        }
        let files = tar::members(self, progress)?;
        let mut contents = Vec::new();
        for file in &files {
            // Its bytes were counted as the archive's.
            contents.extend(Self::nested(file, encoding, &|_| progress(0), depth + 1)?);
        }
        let without_warning = contents.iter_mut().filter(|content| content.warning.is_none());
        without_warning.zip(compressed_copies(&files)).for_each(|(content, copy)| content.warning = Some(copy));
        Ok(contents)
    }

    fn members(self, handle: &Handle, progress: Progress) -> Result<Vec<Self>> {
        let failed = |error| self.corrupt(error);
        let mut archive = ZipArchive::new(BufReader::new(handle.whole())).map_err(failed)?;
        if archive.index_for_name("xl/workbook.xml").is_some() {
            let (sheet, others) = workbook::choose_sheet(&self.file.name, self.file.sheet.as_deref(), handle)?;
            let uncomputed = formulas::warning(&self.name, handle, &sheet, progress)?;
            let warning = others.into_iter().chain(uncomputed).reduce(|first, second| format!("{first}. {second}"));
            return Ok(vec![Self { holds: Holds::Sheet, layers: vec![Layer::Sheet(sheet)], warning, ..self }]);
        }
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index).map_err(failed)?;
            let inner = member.name().map_err(failed)?;
            if !member.is_file() || inner.split('/').any(|part| part != "." && is_bookkeeping(part)) {
                continue;
            }
            let name = format!("{}/{inner}", self.name);
            let deflated = member.compression() == CompressionMethod::DEFLATE;
            let is_readable = !member.encrypted() && (deflated || member.compression() == CompressionMethod::STORE);
            let Some(start) = member.data_start().filter(|_| is_readable) else {
                return Err(Error::file("read", name, "it is encrypted, or not packed with Deflate")
                    .with_help("unzip it first"));
            };
            let stored = start..start.saturating_add(member.compressed_size());
            let layers = vec![Layer::Zipped { deflated, crc: member.crc32() }];
            members.push(Self { name, stored, layers, ..self.clone() });
        }
        if members.is_empty() {
            return Err(Error::file("read", &self.name, "the archive holds no files"));
        }
        Ok(members)
    }
}
