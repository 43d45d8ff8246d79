//! Lists the files of `assets/formats` and the pages of the manual, so that adding one takes no more than its file,
//! and compresses the tour's data. For Windows, it also gives the program its icon, manifest and stack.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=assets/formats");
    println!("cargo::rerun-if-changed=docs");
    compress_tour()?;
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        prepare_for_windows()?;
    }
    let mut formats = Vec::new();
    for folder in files_in(Path::new("assets/formats"))? {
        formats.extend(files_in(&folder)?);
    }
    write_list("formats.rs", &formats)?;
    let mut pages = files_in(Path::new("docs"))?;
    pages.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    write_list("manual.rs", &pages)
}

fn compress_tour() -> io::Result<()> {
    const LEVEL: u8 = 6;
    for name in ["README.md", "access.log", "events.jsonl", "payments.csv", "tour.felucca"] {
        println!("cargo::rerun-if-changed=sample_data/{name}");
        let content = fs::read(Path::new("sample_data").join(name))?;
        fs::write(out_folder().join(name), miniz_oxide::deflate::compress_to_vec(&content, LEVEL))?;
    }
    Ok(())
}

fn out_folder() -> PathBuf {
    env::var_os("OUT_DIR").unwrap_or_default().into()
}

fn prepare_for_windows() -> io::Result<()> {
    const ICON: &str = "packaging/icons/felucca.ico";
    const MANIFEST: &str = "packaging/windows/felucca.manifest";
    // Planning recurses on the main thread, which has this much on Linux and macOS.
    const STACK_BYTES: usize = 8 << 20;
    println!("cargo::rerun-if-changed={ICON}");
    println!("cargo::rerun-if-changed={MANIFEST}");
    let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|toolchain| toolchain == "msvc");
    println!("cargo::rustc-link-arg-bins={}{STACK_BYTES}", if is_msvc { "/STACK:" } else { "-Wl,--stack," });
    let mut resources = winresource::WindowsResource::new();
    resources.set("ProductName", "Felucca").set("FileDescription", "Felucca");
    resources.set_icon(ICON).set_manifest_file(MANIFEST).compile()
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
    fs::write(out_folder().join(file), format!("&[{}]", entries.join(",\n")))
}
