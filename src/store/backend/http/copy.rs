//! Temporary copies of the files that a server gives only whole.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use twox_hash::XxHash3_128;

use super::address::Address;
use crate::data::{Error, Result};
use crate::store::backend::retry::{USUAL_ATTEMPTS, with_backoff};
use crate::store::backend::web::streamed::changed;
use crate::store::backend::web::{Body, Reply};

/// Each holds a file open. One that is dropped is downloaded again if it is needed.
const MOST_KEPT: usize = 64;
/// Starts the tag of a file that is known by its content.
pub const HASHED: &str = "hashed ";

/// A thread that finds a copy being made waits for it.
type Slot = Arc<Mutex<Option<Arc<Download>>>>;

/// By URL, with the last used at the back.
static SLOTS: Mutex<VecDeque<(String, Slot)>> = Mutex::new(VecDeque::new());

pub struct Download {
    file: Mutex<File>,
    pub size: u64,
    /// A hash of its content, as a tag.
    pub hash: String,
    /// What the server called it.
    tag: String,
}

/// Empty if the server names no version. `Last-Modified` may change when a weak ETag does not.
pub fn tag_of(reply: &Reply) -> String {
    String::from_iter(["etag", "last-modified"].into_iter().filter_map(|name| reply.header(name)))
}

pub fn encoding_of(reply: &Reply) -> Option<String> {
    reply.header("content-encoding").map(str::to_lowercase).filter(|name| name != "identity" && !name.is_empty())
}

fn slot(address: &Address) -> Slot {
    let mut slots = SLOTS.lock();
    let known = slots.iter().position(|(url, _)| url == address.url.as_str()).and_then(|at| slots.remove(at));
    let (url, slot) = known.unwrap_or_else(|| (address.url.to_string(), Slot::default()));
    slots.push_back((url, slot.clone()));
    if slots.len() > MOST_KEPT {
        slots.pop_front();
    }
    slot
}

impl Download {
    /// Of the file as it is now. `whole` is a reply with all of it, if there has been one.
    pub fn fresh(address: &Address, whole: Option<Reply>) -> Result<Arc<Self>> {
        let copy = Arc::new(Self::make(address, whole)?);
        Ok(slot(address).lock().insert(copy).clone())
    }

    /// Of the version that has this tag or hash.
    pub fn of_version(address: &Address, tag: &str, size: u64) -> Result<Arc<Self>> {
        let is_wanted = |copy: &Arc<Self>| copy.size == size && (copy.hash == tag || copy.tag == tag);
        let slot = slot(address);
        let mut kept = slot.lock();
        if !kept.as_ref().is_some_and(is_wanted) {
            *kept = Some(Self::make(address, None)?.into());
        }
        kept.clone().filter(is_wanted).ok_or_else(changed)
    }

    /// A download that breaks off starts again, since nothing says that a second reply would continue the first.
    fn make(address: &Address, mut whole: Option<Reply>) -> Result<Self> {
        let attempt = || {
            let reply = whole.take().map_or_else(|| address.get(None).map(|(reply, _)| reply), Ok)?;
            if reply.status != 200 {
                return Err(address.explain(&reply));
            }
            let tag = tag_of(&reply);
            Self::save(unpacked(reply)?, tag)
        };
        let made = with_backoff(USUAL_ATTEMPTS, attempt, |made| matches!(made, Ok(Err(_))))?;
        made.map_err(|cause| Error::run(format!("the server keeps breaking off: {cause}")))
    }

    /// The inner error is the server's.
    fn save(mut body: Box<dyn Read>, tag: String) -> Result<io::Result<Self>> {
        let failed = |cause| Error::run(format!("cannot keep a temporary copy: {cause}"));
        let mut file = tempfile::tempfile().map_err(failed)?;
        let mut hasher = XxHash3_128::new();
        let mut buffer = vec![0; 128 << 10];
        loop {
            let bytes = match body.read(&mut buffer) {
                Ok(0) => break,
                Ok(count) => &buffer[..count],
                Err(cause) => return Ok(Err(cause)),
            };
            hasher.write(bytes);
            file.write_all(bytes).map_err(failed)?;
        }
        let size = file.stream_position().map_err(failed)?;
        Ok(Ok(Self { file: file.into(), size, hash: format!("{HASHED}{:x}", hasher.finish_128()), tag }))
    }

    pub fn range(self: Arc<Self>, range: &Range<u64>) -> Body {
        Box::new(Reader { copy: self, at: range.start })
    }
}

fn unpacked(reply: Reply) -> Result<Box<dyn Read>> {
    let encoding = encoding_of(&reply);
    let body = reply.into_body();
    Ok(match encoding.as_deref() {
        None => body,
        Some("gzip" | "x-gzip") => Box::new(flate2::read::MultiGzDecoder::new(body)),
        Some("deflate") => Box::new(flate2::read::ZlibDecoder::new(body)),
        Some("zstd") => Box::new(zstd::Decoder::new(body).map_err(|cause| Error::run(cause.to_string()))?),
        Some(other) => {
            return Err(Error::run(format!("the server sends it in the encoding {other:?}, which is not supported")));
        }
    })
}

struct Reader {
    copy: Arc<Download>,
    at: u64,
}

impl Read for Reader {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut file = self.copy.file.lock();
        file.seek(SeekFrom::Start(self.at))?;
        file.read(into).inspect(|count| self.at += *count as u64)
    }
}
