//! Holds the rule of `docs/architecture.md`: a module imports only from its own layer and those below.

use std::path::Path;

use regex::Regex;

const LAYERS: &[&[&str]] = &[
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

#[test]
fn no_module_imports_from_a_layer_above_its_own() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (import, word) = (Regex::new(r"\bcrate::(\w+|\{[^;]*\})").unwrap(), Regex::new(r"\w+").unwrap());
    let mut checked = 0;
    for path in glob::glob(&format!("{}/*/**/*.rs", source.display())).unwrap().map(Result::unwrap) {
        let parts: Vec<&str> = path.strip_prefix(&source).unwrap().iter().map(|part| part.to_str().unwrap()).collect();
        // A test may use the whole product to exercise one part.
        if parts.iter().any(|part| part.trim_end_matches(".rs").ends_with("tests")) {
            continue;
        }
        let own = layer(parts[0]).unwrap_or_else(|| panic!("{} is in no layer", parts[0]));
        let text = std::fs::read_to_string(&path).unwrap();
        let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        for module in import.captures_iter(product).flat_map(|found| word.find_iter(found.get(1).unwrap().as_str())) {
            assert!(layer(module.as_str()) <= Some(own), "{} imports {}", path.display(), module.as_str());
            checked += 1;
        }
    }
    assert!(checked > 100, "only {checked} imports were found");
}
