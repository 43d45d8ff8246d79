//! Holds the rule of `docs/architecture.md`: the modules of one folder do not import each other in a circle.
//!
//! A subfolder counts as one module. What a folder's `mod.rs` defines belongs to all of its modules.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::layers::product_files;

/// Modules that implement something recursive, and so may import each other.
const RECURSIVE: &[&[&str]] = &[
    // A text column may have a dictionary, which remembers columns of results.
    &["data::column", "data::dictionary", "data::texts"],
    // The arguments of functions, operators and aggregates are expressions.
    &["expr::aggregate_call", "expr::bind", "expr::functions", "expr::measure", "expr::operators"],
];

type Path = Vec<String>;

struct Module {
    /// All that it names through `crate`, `super` or one of its own modules, each by its full path.
    imports: Vec<Path>,
    reexports: Vec<Path>,
}

struct Modules(BTreeMap<Path, Module>);

impl Modules {
    fn read() -> Self {
        let files: BTreeMap<Path, String> = product_files().collect();
        let import = Regex::new(r"(?m)^ *(?:pub\S* )?use ([^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
        let reexport = Regex::new(r"(?m)^pub\S* use ([^;]+);").unwrap();
        let modules = files.iter().map(|(module, text)| {
            let full = |path: Path| {
                let steps_up = path.iter().take_while(|part| *part == "super").count();
                match path.first()?.as_str() {
                    "crate" => Some(path[1..].to_vec()),
                    "super" => Some([&module[..module.len() - steps_up], &path[steps_up..]].concat()),
                    _ => Some([&module[..], &path].concat()).filter(|full| files.contains_key(&full[..=module.len()])),
                }
            };
            let paths = |statement: &Regex| {
                let trees = statement.captures_iter(text).map(|found| found.extract::<1>().1[0]);
                trees.flat_map(paths_in).filter_map(full).collect()
            };
            (module.clone(), Module { imports: paths(&import), reexports: paths(&reexport) })
        });
        Self(modules.collect())
    }

    /// The module that defines what a path names, through any re-exports.
    fn home<'a>(&'a self, path: &'a [String]) -> &'a [String] {
        let length = (1..=path.len()).rfind(|length| self.0.contains_key(&path[..*length])).unwrap_or(0);
        let (module, rest) = path.split_at(length);
        let mut reexports = self.0.get(module).into_iter().flat_map(|module| &module.reexports);
        reexports.find(|other| other.last() == rest.first() && *other != path).map_or(module, |other| self.home(other))
    }

    /// Each pair of modules in one folder of which the first imports the second.
    fn between_siblings(&self) -> BTreeSet<(String, String)> {
        let mut pairs = BTreeSet::new();
        for (module, Module { imports, .. }) in &self.0 {
            for home in imports.iter().map(|path| self.home(path)) {
                if let Some(fork) = module.iter().zip(home).position(|(one, other)| one != other) {
                    pairs.insert((module[..=fork].join("::"), home[..=fork].join("::")));
                }
            }
        }
        pairs
    }
}

/// `a::{b, c::d}` holds `a::b` and `a::c::d`.
fn paths_in(tree: &str) -> Vec<Path> {
    let mut paths = Vec::new();
    let mut path = Path::new();
    let mut open_braces = Vec::new();
    for piece in format!("{tree},").split_inclusive(['{', ',', '}']) {
        let (words, end) = piece.split_at(piece.len() - 1);
        let words = words.split_whitespace().next().unwrap_or_default();
        path.extend(words.split("::").filter(|word| !["", "self"].contains(word)).map(String::from));
        if end == "{" {
            open_braces.push(path.len());
            continue;
        }
        paths.extend((!words.is_empty()).then(|| path.clone()));
        open_braces.pop_if(|_| end == "}");
        path.truncate(open_braces.last().copied().unwrap_or(0));
    }
    paths
}

/// The imports that lie on a circle.
fn circular(pairs: &BTreeSet<(String, String)>) -> Vec<&(String, String)> {
    let leads_back = |(from, to): &&(String, String)| {
        let mut seen = BTreeSet::from([to]);
        let mut next = vec![to];
        while let Some(module) = next.pop() {
            next.extend(pairs.iter().filter(|pair| pair.0 == *module && seen.insert(&pair.1)).map(|pair| &pair.1));
        }
        seen.contains(from)
    };
    pairs.iter().filter(leads_back).collect()
}

#[test]
fn the_modules_of_a_folder_import_each_other_in_no_circle() {
    let pairs = Modules::read().between_siblings();
    // This one goes through a re-export.
    assert!(pairs.contains(&("ops::definition".into(), "ops::builder".into())));
    let mut circular = circular(&pairs);
    for group in RECURSIVE {
        let is_in_group = |module: &String| group.contains(&module.as_str());
        let before = circular.len();
        circular.retain(|(from, to)| !is_in_group(from) || !is_in_group(to));
        assert!(circular.len() < before, "{group:?} have no circle, and need no exception");
    }
    assert!(circular.is_empty(), "these imports form circles: {circular:#?}");
}
