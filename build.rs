//! Lists the files of `assets/formats`, so that adding a format takes no more than adding its file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=assets/formats");
    let mut entries = Vec::new();
    for folder in fs::read_dir("assets/formats")? {
        for file in fs::read_dir(folder?.path())? {
            let path = file?.path();
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            let place = Path::new("/").join(&path);
            entries.push(format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {place:?})))"));
        }
    }
    entries.sort();
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    fs::write(out.join("formats.rs"), format!("&[{}]", entries.join(",\n")))
}
