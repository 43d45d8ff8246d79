//! Drafts on a remote file system: a hidden neighbour, which is renamed into place once it is whole.

use std::io::{self, Write};

use super::DraftKind;
use super::tree::{self, Tree};
use crate::data::{Cancel, Error, Result};
use crate::store::draft::{self, Draft};
use crate::store::whole_folder::{EARLIER_PREFIX, MARKER, check_replaceable};

pub trait FileSystem: Tree + Send + 'static {
    /// Starts a file, and makes the folders above it.
    fn create(&self, path: &str) -> Result<Box<dyn NewFile>>;

    /// Waits for the files that are still being sent after they were closed.
    fn finish(&self) -> Result<()> {
        Ok(())
    }

    /// Lets nobody read the new file who may not read the earlier one, if there is one.
    fn keep_private(&self, _new: &str, _earlier: &str) -> Result<()> {
        Ok(())
    }

    /// A file takes the place of a file at `to` in one step. For a folder, nothing is at `to`.
    fn rename(&self, from: &str, to: &str) -> Result<()>;

    /// A file, or a folder with all that is in it.
    fn remove(&self, path: &str) -> Result<()>;
}

pub trait NewFile: Write + Send {
    /// The server has every byte once this and `FileSystem::finish` have returned.
    fn close(self: Box<Self>) -> Result<()>;
}

pub fn create(system: impl FileSystem, path: &str, kind: DraftKind) -> Result<Box<dyn Draft>> {
    let url = system.url(path);
    let name = path.trim_end_matches('/');
    if name.is_empty() || kind == DraftKind::File && name != path {
        return Err(Error::usage(format!("{url} names no file")).with_help("end it with a file's name"));
    }
    let hidden = neighbour(name, draft::PREFIX);
    let mut draft = RenamedDraft { system, path: name.into(), hidden, kind, file: None, is_begun: false };
    let started = draft.is_taken().and_then(|_| if kind == DraftKind::File { draft.start(None) } else { Ok(()) });
    started.map_err(|cause| Error::file("write", url, cause))?;
    Ok(Box::new(draft))
}

fn neighbour(path: &str, prefix: &str) -> String {
    let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
    tree::join(folder, &format!("{prefix}{:016x}", fastrand::u64(..)))
}

struct RenamedDraft<S: FileSystem> {
    system: S,
    path: String,
    hidden: String,
    kind: DraftKind,
    file: Option<Box<dyn NewFile>>,
    /// Whether there is anything at `hidden`.
    is_begun: bool,
}

impl<S: FileSystem> RenamedDraft<S> {
    /// Whether something that may be replaced is in the draft's place. Anything else there is an error.
    fn is_taken(&self) -> Result<bool> {
        let Some(earlier) = self.system.entry(&self.path)? else { return Ok(false) };
        match (self.kind, earlier.is_folder) {
            (DraftKind::File, false) => Ok(true),
            (DraftKind::File, true) => Err(Error::run("it is a folder")),
            (DraftKind::Folder { .. }, false) => Err(Error::run("it is a file")),
            (DraftKind::Folder { replaces }, true) => {
                let files = tree::walk(&self.system, &self.path, &|_| replaces)?;
                let names = Vec::from_iter(files.iter().map(|file| file.name[self.path.len() + 1..].to_owned()));
                check_replaceable(&names, replaces).map(|()| true).map_err(|cause| Error::run(cause.to_string()))
            }
        }
    }

    fn start(&mut self, name: Option<&str>) -> Result<()> {
        self.end_file()?;
        let path = name.map_or_else(|| self.hidden.clone(), |name| tree::join(&self.hidden, name));
        self.file = Some(self.system.create(&path)?);
        self.is_begun = true;
        if name.is_none() { self.system.keep_private(&path, &self.path) } else { Ok(()) }
    }

    fn end_file(&mut self) -> Result<()> {
        self.file.take().map_or(Ok(()), NewFile::close)
    }

    fn move_into_place(&self) -> Result<()> {
        if self.kind == DraftKind::File || !self.is_taken()? {
            return self.system.rename(&self.hidden, &self.path);
        }
        let earlier = neighbour(&self.path, EARLIER_PREFIX);
        self.system.rename(&self.path, &earlier)?;
        let moved = self.system.rename(&self.hidden, &self.path);
        _ = if moved.is_ok() { self.system.remove(&earlier) } else { self.system.rename(&earlier, &self.path) };
        moved
    }
}

impl<S: FileSystem> Write for RenamedDraft<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.as_mut().expect("a file is started first").write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<S: FileSystem> Draft for RenamedDraft<S> {
    fn start_file(&mut self, name: &str) -> io::Result<()> {
        self.start(Some(name)).map_err(io::Error::other)
    }

    fn finish(&mut self) -> io::Result<()> {
        if self.kind != DraftKind::File {
            self.start_file(MARKER)?;
        }
        self.end_file().and_then(|()| self.system.finish()).map_err(io::Error::other)
    }

    fn publish(mut self: Box<Self>) -> Result<()> {
        // To give up on the server between two renames would leave no output at all.
        let _current = Cancel::default().enter();
        self.move_into_place().map_err(|cause| Error::file("write", self.system.url(&self.path), cause))?;
        self.is_begun = false;
        Ok(())
    }
}

impl<S: FileSystem> Drop for RenamedDraft<S> {
    fn drop(&mut self) {
        self.file = None;
        if self.is_begun {
            _ = self.system.remove(&self.hidden);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;
    use crate::store::backend::Entry;

    /// It has an empty folder at every path, and the run is stopped during its first rename.
    struct Interrupted {
        run: Cancel,
        targets: Sender<String>,
    }

    impl Tree for Interrupted {
        fn url(&self, path: &str) -> String {
            path.into()
        }

        fn entry(&self, path: &str) -> Result<Option<Entry>> {
            Ok(Some(Entry::folder(path)))
        }

        fn children(&self, _: &str, _: usize) -> Result<Option<Vec<Entry>>> {
            Ok(Some(Vec::new()))
        }
    }

    impl FileSystem for Interrupted {
        fn create(&self, _: &str) -> Result<Box<dyn NewFile>> {
            Err(Error::run("it takes no files"))
        }

        fn rename(&self, _: &str, to: &str) -> Result<()> {
            Cancel::current().check()?;
            self.run.cancel();
            self.targets.send(to.into()).unwrap();
            Ok(())
        }

        fn remove(&self, _: &str) -> Result<()> {
            Ok(())
        }
    }

    #[test]
    fn an_interrupt_between_two_renames_does_not_leave_the_place_empty() {
        let (run, (targets, renamed)) = (Cancel::default(), channel());
        let _current = run.enter();
        let server = Interrupted { run: run.clone(), targets };
        create(server, "out", DraftKind::Folder { replaces: true }).unwrap().publish().unwrap();
        assert!(run.check().is_err());
        assert_eq!(renamed.try_iter().last().unwrap(), "out");
    }
}
