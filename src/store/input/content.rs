//! What a file holds under its layers of compression, archive and encoding. Each layer is known by its first bytes.

use std::io::{self, BufReader, Cursor, Read};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};
use zip::{CompressionMethod, ZipArchive};

use super::listing::is_bookkeeping;
use super::{Handle, StoredFile, workbook};
use crate::data::{Error, Result};

/// More layers of compression than anyone makes on purpose.
const DEEPEST: usize = 4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Layer {
    Gzip,
    Zstd,
    Bzip2,
    Xz,
    Zipped {
        deflated: bool,
        crc: u32,
    },
    /// The named sheet of a workbook, as CSV.
    Sheet(String),
    Encoded(String),
    /// Lines end with a carriage return alone.
    Returns,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Holds {
    Text,
    Sheet,
    Parquet,
}

/// A file, or one member of an archive.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Content {
    pub name: String,
    pub file: StoredFile,
    pub holds: Holds,
    pub warning: Option<String>,
    pub(super) stored: Range<u64>,
    /// Outermost first.
    pub(super) layers: Vec<Layer>,
}

/// Decoded content.
pub struct Stream {
    reader: Box<dyn Read + Send>,
    /// How many stored bytes have been read for it.
    pub consumed: Arc<AtomicU64>,
}

impl Read for Stream {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        self.reader.read(into)
    }
}

impl Content {
    /// `encoding` is that of text with no byte-order mark.
    pub fn of(file: &StoredFile, encoding: &'static Encoding) -> Result<Vec<Self>> {
        let (handle, stored) = (file.open()?, 0..file.size().unwrap_or(u64::MAX));
        let whole = Self {
            name: file.name.clone(),
            file: file.clone(),
            holds: Holds::Text,
            warning: None,
            stored,
            layers: Vec::new(),
        };
        let mut contents = match whole.start(&handle)?[..] {
            [b'P', b'A', b'R', b'1', 0x15 | 0x19, ..] => return Ok(vec![Self { holds: Holds::Parquet, ..whole }]),
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => whole.members(&handle)?,
            _ => vec![whole],
        };
        for content in contents.iter_mut().filter(|content| content.holds == Holds::Text) {
            content.peel(&handle, encoding)?;
        }
        Ok(contents)
    }

    fn start(&self, handle: &Handle) -> Result<Vec<u8>> {
        let mut start = Vec::new();
        self.open(handle)?.take(10).read_to_end(&mut start).map_err(|error| self.failure(&error))?;
        Ok(start)
    }

    fn peel(&mut self, handle: &Handle, encoding: &'static Encoding) -> Result<()> {
        while self.layers.len() < DEEPEST {
            let start = self.start(handle)?;
            self.layers.push(match start[..] {
                [0x1f, 0x8b, ..] => Layer::Gzip,
                [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Layer::Zstd,
                [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Layer::Bzip2,
                [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Layer::Xz,
                _ => {
                    let encoding = Encoding::for_bom(&start).map_or(encoding, |(marked, _)| marked);
                    self.layers
                        .extend((encoding != encoding_rs::UTF_8).then(|| Layer::Encoded(encoding.name().into())));
                    break;
                }
            });
        }
        Ok(())
    }

    fn members(self, handle: &Handle) -> Result<Vec<Self>> {
        let failed =
            |error| Error::file("read", &self.name, format_args!("the archive is cut off or corrupt ({error})"));
        let mut archive = ZipArchive::new(BufReader::new(handle.whole())).map_err(failed)?;
        if archive.index_for_name("xl/workbook.xml").is_some() {
            let (sheet, warning) = workbook::choose_sheet(&self.file, handle)?;
            return Ok(vec![Self { holds: Holds::Sheet, layers: vec![Layer::Sheet(sheet)], warning, ..self }]);
        }
        let mut members = Vec::new();
        for index in 0..archive.len() {
            let member = archive.by_index_raw(index).map_err(failed)?;
            let inner = member.name().map_err(failed)?;
            if !member.is_file() || inner.split('/').any(|part| part != "." && is_bookkeeping(part)) {
                continue;
            }
            let (name, deflated) =
                (format!("{}/{inner}", self.name), member.compression() == CompressionMethod::DEFLATE);
            let is_readable = !member.encrypted() && (deflated || member.compression() == CompressionMethod::STORE);
            let Some(start) = member.data_start().filter(|_| is_readable) else {
                return Err(Error::file("read", name, "it is encrypted, or not packed with Deflate")
                    .with_help("unzip it first"));
            };
            let (stored, layers) = (
                start..start.saturating_add(member.compressed_size()),
                vec![Layer::Zipped { deflated, crc: member.crc32() }],
            );
            members.push(Self { name, stored, layers, ..self.clone() });
        }
        if members.is_empty() {
            return Err(Error::file("read", &self.name, "the archive holds no files"));
        }
        Ok(members)
    }

    /// Reads each carriage return as a line feed from now on.
    pub fn end_lines_at_returns(&mut self) {
        self.layers.push(Layer::Returns);
    }

    /// Its size, if it is stored just as it is read, so that any range of it can be read alone.
    pub fn plain_size(&self) -> Option<u64> {
        self.file.size().filter(|_| self.layers.is_empty())
    }

    pub fn stored_bytes(&self) -> Option<u64> {
        self.file.size().map(|_| self.stored.end - self.stored.start)
    }

    pub fn open(&self, handle: &Handle) -> Result<Stream> {
        let consumed = Arc::new(AtomicU64::new(0));
        let count = consumed.clone();
        let is_intact = !handle.replaced;
        let mut left = self.file.size().map_or(0, |size| size.min(self.stored.end).saturating_sub(self.stored.start));
        let mut reader = watched(handle.range(self.stored.clone()), move |bytes| {
            if bytes.is_empty() && left > 0 && is_intact {
                return Err(io::Error::other(Error::run("it was truncated while it was being read: run again")));
            }
            left = left.saturating_sub(bytes.len() as u64);
            count.fetch_add(bytes.len() as u64, Ordering::Relaxed);
            Ok(())
        });
        for layer in &self.layers {
            reader = layer.decode(reader).map_err(|error| self.failure(&error))?;
        }
        Ok(Stream { reader, consumed })
    }

    /// Part of the decoded content. What comes before it is read only if there is no other way there.
    pub fn open_part(&self, handle: &Handle, part: Range<u64>) -> Result<Stream> {
        if self.plain_size().is_some() {
            return Self { stored: part, ..self.clone() }.open(handle);
        }
        let Stream { mut reader, consumed } = self.open(handle)?;
        io::copy(&mut reader.by_ref().take(part.start), &mut io::sink()).map_err(|error| self.failure(&error))?;
        Ok(Stream { reader: Box::new(reader.take(part.end.saturating_sub(part.start))), consumed })
    }

    /// Whether it is compressed or in an archive.
    pub fn is_packed(&self) -> bool {
        self.layers.first().is_some_and(|layer| !matches!(layer, Layer::Encoded(_) | Layer::Returns))
    }

    /// The error for a failed read of this content.
    pub fn failure(&self, error: &io::Error) -> Error {
        let is_from_storage =
            error.raw_os_error().is_some() || error.get_ref().is_some_and(|cause| cause.is::<Error>());
        if self.is_packed() && !is_from_storage {
            return Error::file("read", &self.name, format_args!("the archive is cut off or corrupt ({error})"));
        }
        Error::file("read", &self.name, error)
    }
}

impl Layer {
    fn decode(&self, mut inner: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        let buffered = |inner| BufReader::with_capacity(64 << 10, inner);
        Ok(match *self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(buffered(inner))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(buffered(inner))?;
                // What `zstd --long` can write.
                decoder.window_log_max(31)?;
                Box::new(decoder)
            }
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(buffered(inner))),
            Self::Xz => Box::new(lzma_rust2::XzReader::new(buffered(inner), true)),
            Self::Zipped { deflated, crc } => {
                let inner =
                    if deflated { Box::new(flate2::bufread::DeflateDecoder::new(buffered(inner))) } else { inner };
                let mut sum = flate2::Crc::new();
                watched(inner, move |bytes| {
                    sum.update(bytes);
                    if bytes.is_empty() && sum.sum() != crc { Err(io::Error::other("wrong checksum")) } else { Ok(()) }
                })
            }
            Self::Sheet(ref sheet) => {
                let mut book = Vec::new();
                inner.read_to_end(&mut book)?;
                Box::new(Cursor::new(workbook::sheet_as_csv(Cursor::new(book), sheet).map_err(io::Error::other)?))
            }
            Self::Encoded(ref name) => {
                let encoding = Encoding::for_label(name.as_bytes());
                Box::new(encoding_rs_io::DecodeReaderBytesBuilder::new().encoding(encoding).build(inner))
            }
            Self::Returns => watched(inner, |bytes| {
                bytes.iter_mut().for_each(|byte| *byte = if *byte == b'\r' { b'\n' } else { *byte });
                Ok(())
            }),
        })
    }
}

/// A reader that shows all it reads to `watch`, and at the end nothing.
fn watched(
    reader: impl Read + Send + 'static,
    watch: impl FnMut(&mut [u8]) -> io::Result<()> + Send + 'static,
) -> Box<dyn Read + Send> {
    struct Watched<R, W>(R, W);
    impl<R: Read, W: FnMut(&mut [u8]) -> io::Result<()>> Read for Watched<R, W> {
        fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
            if into.is_empty() {
                return Ok(0);
            }
            let count = self.0.read(into)?;
            self.1(&mut into[..count]).map(|()| count)
        }
    }
    Box::new(Watched(reader, watch))
}
