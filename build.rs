//! Lists the files of `assets/formats` and the pages of the manual, so that adding one takes no more than its file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=assets/formats");
    println!("cargo::rerun-if-changed=docs");
    let mut formats = Vec::new();
    for folder in files_in(Path::new("assets/formats"))? {
        formats.extend(files_in(&folder)?);
    }
    write_list("formats.rs", &formats)?;
    let mut pages = files_in(Path::new("docs"))?;
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    write_list("manual.rs", &pages)
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

/// Writes a slice of each file's stem and text.
fn write_list(file: &str, paths: &[PathBuf]) -> io::Result<()> {
    let entry = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let place = Path::new("/").join(path);
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {place:?})))")
    };
    let mut entries = Vec::from_iter(paths.iter().map(entry));
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join(file), format!("&[{}]", entries.join(",\n")))
}
