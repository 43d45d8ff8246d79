//! One layer of compression, packing or encoding, and reading through it.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use super::workbook;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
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

impl Layer {
    pub fn decode(&self, mut inner: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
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
pub(super) fn watched(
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
