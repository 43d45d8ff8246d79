//! The values of a setting that is a choice, in words.

use crate::chart::captions::capitalised;

/// For each list that starts with the same value, those whose own spelling says too little.
const WORDS: &[&[(&str, &str)]] = &[
    &[("on", "In that very period"), ("on-or-after", "Then or later")],
    &[("sequence", "In this order"), ("strict", "In this order, with nothing between"), ("any", "In any order")],
    &[("all", "Every match"), ("any", "Any one match"), ("nearest", "The nearest match")],
    &[("auto", "Automatic"), ("heatmap", "Heat map")],
    &[("csv", "CSV"), ("tsv", "TSV"), ("json", "JSON"), ("jsonl", "JSON lines"), ("xlsx", "Excel workbook")],
    &[
        ("inner", "Inner: matching pairs"),
        ("left", "Left: all left rows"),
        ("lookup", "Lookup: each left row once"),
        ("right", "Right: all right rows"),
        ("full", "Full: all rows of both"),
        ("semi", "Semi: left rows with a match"),
        ("anti", "Anti: left rows with no match"),
        ("cross", "Cross: all pairs"),
    ],
];

/// What is not among the `choices`, such as a parameter, stays as it is.
pub fn in_words(choices: &[&str], value: &str) -> String {
    let Some(value) = choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)) else { return value.into() };
    let words = WORDS.iter().filter(|words| words[0].0 == choices[0]).copied().flatten();
    let own = words.into_iter().find(|(choice, _)| choice == value);
    own.map_or_else(|| capitalised(&value.replace('-', " ")), |(_, words)| (*words).into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::{Kind, OPERATORS};

    #[test]
    fn all_words_belong_to_a_setting() {
        let settings = OPERATORS.iter().flat_map(|operator| operator.settings);
        let lists =
            Vec::from_iter(settings.filter_map(|it| if let Kind::Choice(all) = it.kind { Some(all) } else { None }));
        for words in WORDS {
            let choices = lists.iter().find(|choices| choices[0] == words[0].0).unwrap();
            words.iter().for_each(|(value, words)| assert_eq!(in_words(choices, value), *words));
        }
        assert_eq!(["did-not", "$who"].map(|value| in_words(&["did", "did-not"], value)), ["Did not", "$who"]);
    }
}
