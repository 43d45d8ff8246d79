//! The Python module's methods for cells, which are generated from their definitions.

use super::reference_tests::assert_current;
use super::{Inputs, Kind, NOTE, OPERATORS, Operator, Setting};

const HEADING: &str = r#""""A method for each kind of cell.

Generated from the definitions by `FELUCCA_BLESS=1 cargo test reference`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal

from ._base import ChainBase, Input
from ._settings import Day, Interval, Params, PathLike, Source, literal

if TYPE_CHECKING:
    from typing_extensions import Self


class Cells(ChainBase):
    """The cells that can follow another, and as class methods those that start a chain."""
"#;

fn annotation(kind: Kind) -> String {
    match kind {
        Kind::List(Kind::InputPath) => "Source | Sequence[Source]".into(),
        Kind::List(item) => format!("{0} | Sequence[{0}]", annotation(*item)),
        Kind::Choice(choices) => format!("Literal{choices:?}"),
        Kind::Flag => "bool".into(),
        Kind::Count => "int".into(),
        Kind::Number => "float".into(),
        Kind::InputPath | Kind::OutputPath => "PathLike".into(),
        Kind::Interval | Kind::Period => "Interval".into(),
        Kind::Day => "Day".into(),
        Kind::Annotations => "Mapping[Day, str]".into(),
        table if table.example_entry().is_some() => "Mapping[str, str]".into(),
        _ => "str".into(),
    }
}

/// Whether the setting is a value, in which a notebook would take `${name}` for a parameter.
fn is_literal(kind: Kind) -> bool {
    match kind {
        Kind::List(item) => is_literal(*item),
        _ => matches!(kind, Kind::InputPath | Kind::OutputPath | Kind::Field | Kind::Event),
    }
}

fn argument(setting: &Setting) -> String {
    if setting.key == "return" { "return_".into() } else { setting.key.into() }
}

/// The required settings need no keyword. Where there are none, the event needs none, or else the first setting.
fn parameters(operator: &Operator) -> Vec<String> {
    let declared = |setting: &Setting| {
        let table = if setting.may_be_table { " | Mapping[str, float]" } else { "" };
        let optional = if setting.required { "" } else { " | None = None" };
        format!("{}: {}{table}{optional}", argument(setting), annotation(setting.kind))
    };
    let has_required = operator.settings.iter().any(|setting| setting.required);
    let subject = operator.settings.iter().position(|setting| setting.kind == Kind::Event).unwrap_or(0);
    let (positional, named): (Vec<_>, Vec<_>) = operator.settings.iter().enumerate().partition(|(index, setting)| {
        if has_required { setting.required } else { *index == subject && setting.kind != Kind::Flag }
    });
    let inputs: &[&str] = match operator.inputs {
        Inputs::None if operator.name != NOTE.name => &["cls"],
        Inputs::Two => &["self", "right: Input"],
        _ => &["self"],
    };
    let (others, tables) = match operator.inputs {
        Inputs::Many | Inputs::Any if has_required => ("*", Some("tables: Mapping[str, Input] | None = None")),
        Inputs::Many => ("*others: Input", None),
        _ => ("*", None),
    };
    let mut parameters = Vec::from_iter(inputs.iter().map(|input| input.to_string()));
    parameters.extend(positional.iter().map(|(_, setting)| declared(setting)));
    parameters.push(others.into());
    parameters.extend(named.iter().map(|(_, setting)| declared(setting)));
    parameters.extend(tables.into_iter().chain(["params: Params | None = None"]).map(String::from));
    parameters
}

fn docstring(operator: &Operator) -> String {
    let described = operator.settings.iter().map(|setting| {
        let default = setting.default.map(|text| format!(" Default: `{text}`.")).unwrap_or_default();
        format!("\n            {}: {}{default}", argument(setting), setting.help)
    });
    let runs = if operator.is_sink { " It runs at once." } else { "" };
    let text = format!("{}{runs}\n\n        Args:{}", operator.help, described.collect::<String>());
    format!("\"\"\"{}\n        \"\"\"", text.replace('\\', "\\\\"))
}

fn method(operator: &Operator) -> String {
    let name = operator.name;
    let parameters = parameters(operator);
    let has = |start: &str| parameters.iter().any(|parameter| parameter.starts_with(start));
    let settings = String::from_iter(operator.settings.iter().map(|setting| {
        let value =
            if is_literal(setting.kind) { format!("literal({})", argument(setting)) } else { argument(setting) };
        format!("            \"{}\": {value},\n", setting.key)
    }));
    let inputs = [("right:", ", [right]"), ("*others", ", others"), ("tables:", ", tables=tables")];
    let inputs = inputs.into_iter().find(|(start, _)| has(start)).map_or("", |(_, passed)| passed);
    let (decorator, call) = if has("self") { ("", "self._then") } else { ("    @classmethod\n", "cls._start") };
    let cell = format!("{call}(\"{name}\", settings, params{inputs})");
    let (returns, body) = match operator.outputs {
        [_] if operator.is_sink => ("Self".into(), format!("return {cell}._deliver()")),
        [] | [_] => ("Self".into(), format!("return {cell}")),
        outputs => {
            let each = Vec::from_iter(outputs.iter().map(|output| format!("cell._output(\"{output}\")"))).join(", ");
            let chains = vec!["Self"; outputs.len()].join(", ");
            (format!("tuple[{chains}]"), format!("cell = {cell}\n        return {each}"))
        }
    };
    let parameters = String::from_iter(parameters.iter().map(|parameter| format!("        {parameter},\n")));
    format!(
        "\n{decorator}    def {name}(\n{parameters}    ) -> {returns}:\n        {}\n        \
         settings = {{\n{settings}        }}\n        {body}\n",
        docstring(operator)
    )
}

#[test]
fn the_python_methods_are_current_with_the_reference() {
    let module = OPERATORS.iter().fold(HEADING.to_string(), |module, operator| module + &method(operator));
    assert_current("python/felucca/_cells.py", &module);
}
