//! Runs every function's examples, and holds `docs/functions.md` to the definitions.

use std::fmt::Write;

use super::Rows;
use crate::expr::Function;
use crate::expr::functions::{SYNONYMS, TOPICS};
use crate::monoid::{AGGREGATE_SYNONYMS, AGGREGATES};

#[test]
fn every_example_gives_its_result() {
    for function in Function::all() {
        assert!(!function.examples.is_empty(), "{} has no example", function.name());
        for (example, result) in function.examples {
            assert_eq!(Rows::new(1).values(example), *result, "{example}");
        }
    }
}

#[test]
fn the_manual_gives_the_right_results() {
    let manual = include_str!("../../../docs/expressions.md");
    let examples: Vec<_> =
        manual.split('`').collect::<Vec<_>>().windows(3).filter(|parts| parts[1] == " → ").map(<[_]>::to_vec).collect();
    assert!(examples.len() > 10);
    for parts in examples {
        assert_eq!(Rows::new(1).values(&parts[0].replace("\\|", "|")), parts[2], "{}", parts[0]);
    }
}

fn page() -> String {
    let cell = |text: &str| text.replace('|', "\\|");
    let mut page = String::from(
        "# Functions\n\n<!-- Generated from the definitions by `FELUCCA_BLESS=1 cargo test reference`. -->\n\n\
         Names ignore letter case. A null argument gives null unless a function says otherwise, and text is read as a\n\
         number or a time where one is needed: see [expressions](expressions.md). Arguments in `[ ]` may be left out.\n\
         The examples run in UTC at 2026-01-08T12:00:00Z.\n",
    );
    for (topic, functions) in TOPICS.iter().copied() {
        _ = write!(page, "\n## {topic}\n\n| Function | Result | Examples |\n|---|---|---|\n");
        for Function { signature, help, examples, .. } in functions {
            let examples: Vec<_> =
                examples.iter().map(|(example, result)| format!("`{example}` → `{result}`")).collect();
            _ = writeln!(page, "| `{signature}` | {} | {} |", cell(help), cell(&examples.join("<br>")));
        }
    }
    page += "\n## Aggregates\n\nEach but `list` passes over nulls, and takes `DISTINCT`, `ORDER BY` and `FILTER (WHERE condition)`.\n\n";
    page += "| Aggregate | Result |\n|---|---|\n";
    AGGREGATES.iter().for_each(|aggregate| _ = writeln!(page, "| `{}` | {} |", aggregate.signature, aggregate.help));
    page += "\n## Other names\n\n| Name | Same as |\n|---|---|\n";
    SYNONYMS
        .iter()
        .chain(&AGGREGATE_SYNONYMS)
        .for_each(|(synonym, own)| _ = writeln!(page, "| `{synonym}` | `{own}` |"));
    page
}

#[test]
fn the_reference_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/functions.md");
    if std::env::var_os("FELUCCA_BLESS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page(), "{path} is stale: run with FELUCCA_BLESS=1");
}
