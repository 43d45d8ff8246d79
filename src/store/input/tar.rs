//! A tar archive as a folder. Each member is a file of its own, so it may be whatever a file may be.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tar::{Entry, EntryType, Header};

use super::content::{Archive, Member};
use super::listing::put_in_rotation_order;
use super::{Content, Progress, StoredFile};
use crate::data::{Error, Result};
use crate::store::paths::is_bookkeeping;

/// The size of a header. Members are padded to a multiple of it, and one of zeros ends the archive.
pub const BLOCK: u64 = 512;

/// The oldest kind of header has no magic word, so this goes by its checksum.
pub fn is_header(start: &[u8]) -> bool {
    if start.len() as u64 != BLOCK || !start.contains(&0) {
        return false;
    }
    let mut header = Header::from_byte_slice(start).clone();
    let stated = header.cksum().ok();
    header.set_cksum();
    stated == header.cksum().ok() || start[257..].starts_with(b"ustar")
}

/// The files in an archive, chosen and ordered as those of a folder are.
pub fn members(content: Content, progress: Progress) -> Result<Vec<StoredFile>> {
    let archive = Arc::new(Archive::new(content));
    let mut members = entries(&archive, progress)?;
    members.retain(|path, _| !path.file_name().is_some_and(|name| is_bookkeeping(&name.to_string_lossy())));
    // The folder that was packed may itself be hidden.
    let packed = common_folder(members.keys()).components().count();
    members.retain(|path, _| !path.iter().skip(packed).any(|name| is_bookkeeping(&name.to_string_lossy())));

    let Content { name, file, .. } = &archive.content;
    if members.is_empty() {
        return Err(Error::file("read", name, "the archive holds no files"));
    }
    let stored = |(path, member): (PathBuf, Member)| StoredFile {
        name: format!("{name}/{}", path.display()),
        member: Some(member),
        ..file.clone()
    };
    let mut files = members.into_iter().map(stored).collect();
    put_in_rotation_order(&mut files);
    Ok(files)
}

/// A member that was added again replaces the earlier one, as it does when the archive is unpacked.
fn entries(archive: &Arc<Archive>, progress: Progress) -> Result<BTreeMap<PathBuf, Member>> {
    let content = &archive.content;
    let handle = archive.open(progress)?;
    let corrupt = |error: io::Error| content.corrupt(error);
    let outer = content.file.member.as_ref().map_or("", |member| &member.path);
    let zipped = content.name.strip_prefix(&content.file.name).unwrap_or_default();

    let mut reader = tar::Archive::new(handle.whole());
    // Archives may have been joined end to end.
    reader.set_ignore_zeros(true);
    let mut members = BTreeMap::new();
    let mut end = 0;
    for entry in reader.entries_with_seek().map_err(corrupt)? {
        progress(if content.plain_size().is_some() { BLOCK } else { 0 })?;
        let mut entry = entry.map_err(corrupt)?;
        let range = entry.raw_file_position()..entry.raw_file_position().saturating_add(entry.size());
        let path = PathBuf::from(&*String::from_utf8_lossy(&entry.path_bytes()));
        let path: PathBuf = path.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        if is_sparse(&mut entry).map_err(corrupt)? {
            let error = Error::file("read", Path::new(&content.name).join(path), "it is packed as a sparse file");
            return Err(error.with_help("unpack the archive first"));
        }
        end = range.end;
        let is_file = matches!(entry.header().entry_type(), EntryType::Regular | EntryType::Continuous);
        if is_file && !entry.path_bytes().ends_with(b"/") {
            let seconds =
                entry.header().mtime().ok().and_then(|time| u32::try_from(time).ok()).filter(|time| *time > 0);
            let member = Member {
                archive: archive.clone(),
                range,
                path: format!("{outer}{zipped}/{}", path.display()),
                modified: seconds.map(|seconds| SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.into())),
            };
            members.insert(path, member);
        }
    }
    if end.div_ceil(BLOCK) >= handle.size().map_err(corrupt)? / BLOCK {
        return Err(content.corrupt("its end is missing"));
    }
    Ok(members)
}

fn is_sparse(entry: &mut Entry<impl Read>) -> io::Result<bool> {
    let kind = entry.header().entry_type();
    if kind != EntryType::Regular {
        return Ok(kind == EntryType::GNUSparse);
    }
    let mut extensions = entry.pax_extensions()?.into_iter().flatten().flatten();
    Ok(extensions.any(|extension| extension.key_bytes().starts_with(b"GNU.sparse.")))
}

fn common_folder<'a>(files: impl Iterator<Item = &'a PathBuf>) -> &'a Path {
    let shared = |one: &'a Path, other: &'a Path| one.ancestors().find(|it| other.starts_with(it)).unwrap_or(one);
    files.filter_map(|file| file.parent()).reduce(shared).unwrap_or(Path::new(""))
}
