//! Holds the rule of `docs/architecture.md`: a module imports only from its own layer and those below.

use std::path::Path;

use regex::Regex;

const LAYERS: &[&[&str]] = &[
    &["platform"],
    &["data"],
    &["monoid"],
    &["chart", "expr", "store"],
    &["logs"],
    &["steps"],
    &["ops"],
    &["graph"],
    &["lang"],
    &["plan"],
    &["engine"],
    &["notebook"],
    &["api", "cluster", "capture", "render"],
    &["app"],
    &["cli"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|modules| modules.contains(&module))
}

/// Each module's path and its code, without comments. Tests are left out, since one may use the whole product.
pub fn product_files() -> impl Iterator<Item = (Vec<String>, String)> {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    glob::glob(&format!("{}/*/**/*.rs", source.display())).unwrap().filter_map(move |path| {
        let path = path.unwrap();
        let module = path.strip_prefix(&source).unwrap().with_extension("");
        let module = Vec::from_iter(module.iter().filter(|part| *part != "mod").map(|part| part.display().to_string()));
        let text = std::fs::read_to_string(&path).unwrap();
        let lines = text.lines().take_while(|line| *line != "mod tests {");
        let product = Vec::from_iter(lines.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
        module.iter().all(|part| !part.ends_with("tests")).then_some((module, product))
    })
}

#[test]
fn no_module_imports_from_a_layer_above_its_own() {
    let import = Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap();
    let word = Regex::new(r"\w+").unwrap();
    let mut checked = 0;
    for (module, text) in product_files() {
        let own = layer(&module[0]).unwrap_or_else(|| panic!("{} is in no layer", module[0]));
        for other in import.captures_iter(&text).flat_map(|found| word.find_iter(found.get(1).unwrap().as_str())) {
            assert!(layer(other.as_str()) <= Some(own), "{} imports {}", module.join("::"), other.as_str());
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}

#[test]
fn only_the_platform_module_calls_the_system_s_own_interfaces() {
    let particular = Regex::new(r"\b(libc|windows_sys|dirs|os::unix|os::windows)::|\.canonicalize\(").unwrap();
    for (module, text) in product_files().filter(|(module, _)| module[0] != "platform") {
        assert_eq!(particular.find(&text).map(|found| found.as_str()), None, "in {}", module.join("::"));
    }
}
