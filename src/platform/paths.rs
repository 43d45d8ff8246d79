//! The spelling of paths. Felucca writes them with `/` everywhere, and reads those of any system.

use std::borrow::Cow;
use std::io;
use std::path::{Component, Path, PathBuf, is_separator};

use super::folders::home_folder;

/// As each system's own shell matches patterns.
pub const GLOB_OPTIONS: glob::MatchOptions = glob::MatchOptions {
    case_sensitive: !cfg!(windows),
    require_literal_separator: false,
    require_literal_leading_dot: true,
};

/// The full path with its links followed. Unlike `Path::canonicalize`, it has no needless `\\?\`, so it can be shown,
/// compared with other paths and given to other programs.
pub fn canonical(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    Ok(real.to_str().filter(|_| cfg!(windows)).and_then(without_verbatim_prefix).map_or(real, PathBuf::from))
}

/// How a notebook or a result spells a local path, so that it is the same on every system.
pub fn portable(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { with_slashes(&text) } else { text.into() }
}

/// A local path that was written on any system, for this one. A relative one starts from `folder`.
///
/// Outside Windows a name may hold a backslash, so it separates folders only if no file is named that way.
pub fn native<'p>(folder: &Path, path: &'p str) -> Cow<'p, str> {
    let names_files = || {
        let pattern = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(path);
        folder.join(path).exists() || glob::glob(&pattern.to_string_lossy()).is_ok_and(|mut all| all.next().is_some())
    };
    match path.contains('\\') {
        true if cfg!(windows) => without_verbatim_prefix(path).map_or(path.into(), Cow::Owned),
        true if !names_files() => with_slashes(path).into(),
        _ => path.into(),
    }
}

/// The home folder and the rest, if the path starts with `~/`.
pub fn in_home(path: &str) -> Option<(PathBuf, &str)> {
    let rest = path.strip_prefix('~')?.strip_prefix(is_separator)?;
    Some((home_folder()?, rest))
}

/// Whether it starts at a root or a drive, of this system or another.
pub fn is_absolute_anywhere(path: &str) -> bool {
    Path::new(path).has_root() || path.starts_with(r"\\") || has_drive(path)
}

/// Replaces each pattern by its matches, on a system whose shell has not. One that matches nothing stays.
pub fn expand_patterns(paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let expand = |path: PathBuf| {
        let pattern = path.to_str().filter(|_| cfg!(windows) && !path.exists());
        let matches = pattern.and_then(|pattern| glob::glob_with(pattern, GLOB_OPTIONS).ok());
        let matches = Vec::from_iter(matches.into_iter().flatten().flatten());
        if matches.is_empty() { vec![path] } else { matches }
    };
    paths.into_iter().flat_map(expand).collect()
}

/// Whether a file or a folder can have this name here.
pub fn is_valid_name(name: &str) -> bool {
    !cfg!(windows) || is_windows_name(name)
}

/// Refuses a path at which this system would make something other than what it names.
pub fn check_path(path: &Path) -> io::Result<()> {
    let text = path.to_string_lossy();
    if !cfg!(windows) && has_drive(&text) && !Path::new(&text[..2]).exists() {
        return Err(io::Error::other(format!("{} is a drive of Windows: name a place on this machine", &text[..2])));
    }
    let names = path.components().filter(|part| matches!(part, Component::Normal(_)));
    match names.map(|name| name.as_os_str().to_string_lossy()).find(|name| !is_valid_name(name)) {
        Some(name) => Err(io::Error::other(format!("Windows does not allow the name `{name}`: choose another"))),
        None => Ok(()),
    }
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Windows drops a final dot or space, and takes some names for devices whatever their extension.
fn is_windows_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_device = matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number));
    !is_device && !name.ends_with(['.', ' ']) && !name.contains(|it| it < ' ' || r#"<>:"|?*"#.contains(it))
}

/// `None` if it has no `\\?\`, or would mean another file without it. The standard library adds it to long paths.
fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    let plain = match rest.strip_prefix(r"UNC\") {
        Some(share) => format!(r"\\{share}"),
        None => has_drive(rest).then(|| rest.to_owned())?,
    };
    // The wildcards of a pattern are no reason to keep it.
    plain.split('\\').skip(1).all(|name| is_windows_name(&name.replace(['*', '?'], "_"))).then_some(plain)
}

fn with_slashes(path: &str) -> String {
    match without_verbatim_prefix(path) {
        Some(plain) => plain.replace('\\', "/"),
        None if path.starts_with(r"\\?\") => path.into(),
        None => path.replace('\\', "/"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_windows_is_spelt_with_slashes_unless_that_changes_its_meaning() {
        for (path, spelt) in [
            (r"..\logs\*.gz", "../logs/*.gz"),
            (r"\\?\C:\logs\a?.log", "C:/logs/a?.log"),
            (r"\\?\UNC\server\share\a.log", "//server/share/a.log"),
            (r"\\?\C:\logs.\a.log", r"\\?\C:\logs.\a.log"),
            (r"\\?\C:\nul", r"\\?\C:\nul"),
            (r"\\?\Volume{1}\a.log", r"\\?\Volume{1}\a.log"),
        ] {
            assert_eq!(with_slashes(path), spelt);
        }
    }

    #[test]
    fn windows_reserves_devices_and_final_dots() {
        for name in ["nul", "Con.csv", "aux.id=1", "COM1 .txt", "lpt²", "a.", "a ", "a:b", "why?"] {
            assert!(!is_windows_name(name), "{name}");
        }
        for name in ["null", "con=1", "x=nul", "com10", "com12", "com", ".hidden", "a.con"] {
            assert!(is_windows_name(name), "{name}");
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_backslash_stays_in_the_name_of_a_file_that_has_one() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(r"dev\x2dsda.log"), "").unwrap();
        for path in [r"dev\x2dsda.log", r"dev\x2d*"] {
            assert_eq!(native(folder.path(), path), path);
        }
        assert_eq!(native(folder.path(), r"logs\a.log"), "logs/a.log");
    }
}
