//! The manual's page of cells, which is generated from their definitions.

use std::fmt::Write;

use super::{Inputs, Kind, OPERATORS, Operator, Setting};

fn holds(kind: Kind) -> String {
    match kind {
        Kind::Choice(choices) => choices.iter().map(|choice| format!("`{choice}`")).collect::<Vec<_>>().join(", "),
        Kind::List(item) => format!("List: {}", holds(*item)),
        Kind::Flag => "`true`, `false`".into(),
        Kind::Count => "Whole number".into(),
        Kind::InputPath | Kind::OutputPath => "Path".into(),
        Kind::Column | Kind::SortKey | Kind::JoinKey => "Expression".into(),
        Kind::Measure | Kind::WindowMeasure => "Measure".into(),
        Kind::FunnelStep => "Step".into(),
        Kind::NamedExpressions | Kind::Formulas => "Table of expressions".into(),
        Kind::Period => "Interval, or `all`".into(),
        Kind::Series => "Table of series".into(),
        Kind::SeriesName => "Name".into(),
        Kind::Annotations => "Table of texts".into(),
        plain => format!("{plain:?}"),
    }
}

fn row(setting: &Setting) -> String {
    let default = setting.default.map(|text| format!(" Default: `{text}`.")).unwrap_or_default();
    let required = if setting.required { " Required." } else { "" };
    format!(
        "| `{}` | {} | {}{default}{required} |\n",
        setting.key,
        holds(setting.kind),
        setting.help.replace('|', "\\|")
    )
}

fn section(operator: &Operator) -> String {
    let inputs = match operator.inputs {
        Inputs::One => "",
        Inputs::None => " It has no input.",
        Inputs::Two => " It has two inputs: left, then right.",
        Inputs::Many => " It has one or more inputs.",
        Inputs::Any => " It has any number of inputs.",
    };
    let sink = if operator.is_sink { " It is a sink." } else { "" };
    let mut text = format!("\n## `{}`\n\n{}{inputs}{sink}\n", operator.name, operator.help);
    if !operator.settings.is_empty() {
        _ = write!(
            text,
            "\n| Key | Holds | Meaning |\n|---|---|---|\n{}",
            operator.settings.iter().map(row).collect::<String>()
        );
    }
    text
}

#[test]
fn the_reference_page_is_current() {
    let heading = "# Cells\n\n<!-- Generated from the definitions by `FELUCCA_BLESS=1 cargo test reference`. -->\n\n\
                   Each heading is an `op` of a [notebook](notebooks.md).\n";
    let page = OPERATORS.iter().fold(heading.to_string(), |page, operator| page + &section(operator));
    assert_current("docs/cells.md", &page);
}

/// `file` is relative to the project. With `FELUCCA_BLESS` set, it is rewritten first.
pub(super) fn assert_current(file: &str, text: &str) {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("FELUCCA_BLESS").is_some() {
        std::fs::write(&path, text).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == text, "{file} is stale: run with FELUCCA_BLESS=1");
}
