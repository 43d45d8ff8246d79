//! What the stores of objects share. Each only says how its service does the few things that a `Bucket` must.

mod upload;

use std::io;
use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

pub use self::upload::Unfinished;
use self::upload::Upload;
use super::tree::{self, Tree};
use super::web::Body;
use super::web::streamed::{Ranges, Streamed};
use super::{DraftKind, Entry, FileVersion, Listed, ReadAt, Store};
use crate::data::{Error, Result};
use crate::store::draft::Draft;

/// Objects and folders, each named by its whole key, and what to ask for the next page with.
pub type Page = (Vec<Entry>, Option<String>);

pub trait Bucket: Sized + Send + Sync + 'static {
    const SCHEME: &str;
    /// Whether an object that was replaced by a longer one is sampled, to see if it only grew.
    const MAY_GROW: bool = true;
    /// Each part of an upload is a multiple of this long. What is left over is given to `complete`.
    const PART_MULTIPLE: usize = 1;

    /// Asks nothing of the service. An empty name stands for the service itself.
    fn new(name: &str) -> Result<Self>;

    /// Of the buckets, as folders.
    fn buckets(&self, token: Option<&str>) -> Result<Page>;

    /// `None` also if it is refused, since the listing that follows gets the words for that.
    fn head(&self, key: &str) -> Result<Option<Entry>>;

    /// Of the keys that start with `prefix`. With `one_level`, folders stand for what is in them.
    fn page(&self, prefix: &str, one_level: bool, token: Option<&str>) -> Result<Page>;

    /// Adds what a listing does not tell to an object that is going to be read.
    fn examine(&self, object: Entry) -> Result<Entry> {
        Ok(object)
    }

    /// A range of just that version.
    fn get(&self, key: &str, version: &FileVersion, range: &Range<u64>) -> Result<Body>;

    /// Starts an upload that nobody sees until it is completed, and gives its id.
    fn begin(&self, key: &str) -> Result<String>;

    /// Gives what `complete` must know of the part. It is empty only if no other part is sent.
    fn send_part(&self, upload: &Unfinished, bytes: &[u8]) -> Result<String>;

    fn complete(&self, upload: &Unfinished, rest: &[u8]) -> Result<()>;

    /// It is an error only if the service cannot be reached.
    fn abort(&self, upload: &Unfinished) -> Result<()>;

    fn delete(&self, key: &str) -> Result<()>;
}

pub struct Objects<B>(PhantomData<B>);

impl<B> Objects<B> {
    pub const STORE: Self = Self(PhantomData);
}

/// A bucket, with its name.
struct Named<B> {
    name: String,
    bucket: B,
}

impl<B: Bucket> Named<B> {
    /// The bucket of a URL, and its key, which is not percent-decoded.
    fn of(url: &str) -> Result<(Self, &str)> {
        let rest = url.split_once("://").map_or(url, |(_, rest)| rest);
        let (name, key) = rest.split_once('/').unwrap_or((rest, ""));
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '$')
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._$".contains(&byte))
        };
        // Only Azure has accounts. The URL is not repeated, since a password may have been typed into it.
        if !name.splitn(if B::SCHEME == "az" { 2 } else { 1 }, '@').all(is_name) {
            return Err(Error::usage(format!("a {}:// URL must start with a bucket's name", B::SCHEME))
                .with_help("give credentials as the service's own tools take them, and not in the URL"));
        }
        if key.split_once('?').is_some_and(|(_, query)| query.contains("sig=")) {
            return Err(Error::usage(format!("a {}:// URL takes no signature", B::SCHEME))
                .with_help("put it in AZURE_STORAGE_SAS_TOKEN, or read the file's https:// URL"));
        }
        let named = Self { name: name.into(), bucket: B::new(name)? };
        named.check_key(key)?;
        Ok((named, key))
    }

    /// HTTP would resolve these, and so reach another object.
    fn check_key(&self, key: &str) -> Result<()> {
        if key.split('/').any(|part| part == "." || part == "..") {
            let url = self.url(key);
            return Err(Error::usage(format!("{url} has `.` or `..` in its key")).with_help("write the key in full"));
        }
        Ok(())
    }

    fn objects(&self, prefix: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Vec<Entry>> {
        let is_wanted = |key: &str| key.starts_with(prefix) && !key.ends_with('/') && wanted(key);
        let objects = all_pages(usize::MAX, &is_wanted, &|token| self.bucket.page(prefix, false, token))?;
        objects.into_iter().filter(|it| !it.is_folder).map(|it| self.check_key(&it.name).map(|()| it)).collect()
    }
}

fn all_pages(
    most: usize,
    wanted: &dyn Fn(&str) -> bool,
    page: &dyn Fn(Option<&str>) -> Result<Page>,
) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut token = None::<String>;
    loop {
        let (found, next) = page(token.as_deref())?;
        entries.extend(found.into_iter().filter(|entry| wanted(&entry.name)));
        match next.filter(|next| !next.is_empty() && entries.len() < most) {
            None => return Ok(entries),
            next if next == token => return Err(Error::run("the server gives one page of its listing over and over")),
            next => token = next,
        }
    }
}

impl<B: Bucket> Tree for Named<B> {
    fn url(&self, key: &str) -> String {
        format!("{}://{}/{key}", B::SCHEME, self.name)
    }

    fn entry(&self, key: &str) -> Result<Option<Entry>> {
        self.bucket.head(key)
    }

    fn children(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let prefix = tree::join(folder, "");
        let is_within = |key: &str| key.len() > prefix.len() && key.starts_with(&prefix);
        let mut children = all_pages(most, &is_within, &|token| self.bucket.page(&prefix, true, token))?;
        children.iter_mut().for_each(|child| child.name = child.name[prefix.len()..].trim_end_matches('/').into());
        Ok((folder.is_empty() || !children.is_empty()).then_some(children))
    }

    fn starting_with(&self, prefix: &str, wanted: &dyn Fn(&str) -> bool) -> Result<Option<Vec<Entry>>> {
        self.objects(prefix, wanted).map(Some)
    }
}

impl<B: Bucket> Store for Objects<B> {
    fn list(&self, urls: &[String], _: &Path) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        for url in urls {
            let (named, key) = Named::<B>::of(url)?;
            let (objects, sheet) = tree::find(&named, key)?;
            files.extend(tree::concurrently(objects, |object| {
                let url = named.url(&object.name);
                let object = named.bucket.examine(object).map_err(|cause| Error::file("read", &url, cause))?;
                Ok(Listed { sheet: sheet.map(String::from), ..object.listed(url) })
            })?);
        }
        Ok(files)
    }

    fn browse(&self, folder: &str, most: usize) -> Result<Option<Vec<Entry>>> {
        let found = if folder.ends_with("://") {
            let service = B::new("")?;
            all_pages(most, &|_| true, &|token| service.buckets(token)).map(Some)
        } else {
            let (named, key) = Named::<B>::of(folder)?;
            named.children(key.trim_end_matches('/'), most)
        };
        found.map_err(|cause| Error::file("list", folder, cause))
    }

    fn open(&self, file: &FileVersion) -> io::Result<Arc<dyn ReadAt>> {
        let url = file.path.to_string_lossy();
        let (named, key) = Named::<B>::of(&url).map_err(io::Error::other)?;
        let object = Object { bucket: named.bucket, key: key.into(), version: file.clone() };
        Ok(Arc::new(Streamed::new(file.size, object)))
    }

    fn may_grow(&self) -> bool {
        B::MAY_GROW
    }

    fn create(&self, url: &Path, kind: DraftKind) -> Result<Box<dyn Draft>> {
        let url = url.to_string_lossy();
        let (named, key) = Named::<B>::of(&url)?;
        Ok(Box::new(Upload::start(named, key, kind)?))
    }
}

struct Object<B> {
    bucket: B,
    key: String,
    version: FileVersion,
}

impl<B: Bucket> Ranges for Object<B> {
    fn open(&self, range: &Range<u64>) -> Result<Body> {
        self.bucket.get(&self.key, &self.version, range)
    }
}
