//! Messages in the window's words. The engine writes them for notebooks and terminals, with keys and flags.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::chart::spelling;
use crate::data::{Error, Fault, Warning};
use crate::graph::{Cell, Graph};
use crate::ops::{self, Inputs, Operator, READ, Setting};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A flag that is offered beside another way, as in "…, or pass --time,".
static OTHER_FLAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r",? or (pass |with )?--[a-z-]+( \w+=VALUE)?,?|\B--[a-z-]+ or "));
static FLAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|[ `])--[a-z]"));
/// A name in backticks, with the word before it.
static QUOTED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\w+ )?`([^`]+)`( cell\b)?"));
/// After these words a name is a field's or a value, even if a setting has it too.
const BEFORE_FIELDS: [&str; 10] =
    ["field ", "column ", "named ", "mean ", "of ", "as ", "not ", "be ", "Adds ", "adds "];

/// Names the settings of `operator` by their labels.
pub fn with_labels(text: &str, operator: &Operator) -> String {
    let labelled = |found: &Captures| {
        let before = found.get(1).map_or("", |word| word.as_str());
        match operator.setting(&found[2]).filter(|_| !BEFORE_FIELDS.contains(&before) && found.get(3).is_none()) {
            Some(setting) => format!("{before}“{}”", setting.label),
            None => found[0].into(),
        }
    };
    QUOTED.replace_all(text, labelled).into()
}

/// With a capital letter, quotation marks for backticks, and operators under their titles.
pub fn sentence(text: &str) -> String {
    let quoted = |found: &Captures| {
        let before = found.get(1).map_or("", |word| word.as_str());
        match found.get(3).and_then(|_| ops::operator(&found[2]).ok()) {
            Some(operator) => format!("{before}“{}” cell", operator.title),
            None => format!("{before}“{}”{}", &found[2], found.get(3).map_or("", |cell| cell.as_str())),
        }
    };
    let mut text = QUOTED.replace_all(text, quoted).into_owned();
    let first_word = text.split([' ', ',']).next().unwrap_or_default().to_owned();
    if let Some(count) = first_word.parse().ok().filter(|_| !first_word.starts_with(['0', '+'])) {
        text.replace_range(..first_word.len(), &spelling::count(count));
    } else if !first_word.is_empty() && first_word.bytes().all(|letter| letter.is_ascii_lowercase()) {
        text[..1].make_ascii_uppercase();
    }
    text
}

/// What to do, unless only a terminal can do it.
pub fn advice(text: &str) -> Option<String> {
    let mut text = OTHER_FLAG.replace_all(text, "").replace("[params]", "Parameters in the notebook's settings");
    if text.contains("the read cell") {
        text = with_labels(&text, &READ).replace("the read cell", "the `read` cell");
    }
    (!FLAG.is_match(&text)).then(|| sentence(&text))
}

/// The error with the labels of its cell's form in place of keys.
pub fn in_form(error: &Error, graph: &Graph) -> Error {
    let operator = error.cell.as_ref().and_then(|id| graph.cell(id)?.operator());
    // An error that points into an expression names what is written there.
    match operator.filter(|_| error.snippet.is_none() && error.setting.is_some()) {
        Some(operator) => error.clone().reworded(|text| with_labels(text, operator)),
        None => error.clone(),
    }
}

/// Its advice is left out where a button gives it.
pub fn warning(warning: &Warning, has_button: bool) -> String {
    let text = sentence(&warning.text);
    match warning.advice.as_deref().filter(|_| !has_button).and_then(advice) {
        Some(advice) => format!("{text}. {advice}"),
        None => text,
    }
}

/// What a cell still needs, if its error is only that it has not been filled in.
pub fn request(cell: &Cell, error: &Error) -> Option<String> {
    let operator = cell.operator()?;
    let is_own = error.fault == Fault::Usage && error.cell.as_ref().is_none_or(|id| *id == cell.id);
    let key = error.setting.as_deref().filter(|_| is_own)?;
    if key == "from" {
        return match (operator.inputs, cell.from.len()) {
            (Inputs::Two, 1) => Some("Choose the second input".into()),
            (Inputs::One | Inputs::Two | Inputs::Many, 0) => Some("Choose an input".into()),
            _ => None,
        };
    }
    let setting = operator.setting(key)?;
    is_still_needed(setting, cell.settings.get(key), error).then(|| format!("Fill in “{}”", setting.label))
}

/// Whether an error about a setting, which has the value `given`, says only that it is empty.
pub fn is_still_needed(setting: &Setting, given: Option<&toml::Value>, error: &Error) -> bool {
    error.fault == Fault::Usage && setting.default.is_none() && !setting.advanced && given.is_none_or(is_blank)
}

fn is_blank(value: &toml::Value) -> bool {
    match value {
        toml::Value::String(text) => text.trim().is_empty(),
        toml::Value::Array(items) => items.iter().all(is_blank),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_names_labels_and_never_a_flag() {
        let cases = [
            (
                "set `day_order` in the read cell, or pass --day-order, to day-first",
                Some("Set “Order of dates” in the “Read files” cell to day-first"),
            ),
            ("set the notebook's time zone, or pass --timezone", Some("Set the notebook's time zone")),
            (
                "set it under [params], or with --param a=VALUE",
                Some("Set it under Parameters in the notebook's settings"),
            ),
            ("keep its rows with --output or a `project` cell", Some("Keep its rows with a “Columns” cell")),
            ("use fewer --threads", None),
        ];
        for (written, shown) in cases {
            assert_eq!(advice(written).as_deref(), shown);
        }
    }

    #[test]
    fn a_field_keeps_its_name_although_a_setting_has_it_too() {
        let take = ops::operator("take").unwrap();
        assert_eq!(
            sentence(&with_labels("`rows` must be whole, not `rows`", take)),
            "“Rows” must be whole, not “rows”"
        );
        assert_eq!(sentence(&with_labels("there is no field `rows`", take)), "There is no field “rows”");
        assert_eq!(["3403 rows", "a.csv is empty"].map(sentence), ["3,403 rows", "a.csv is empty"]);
    }
}
