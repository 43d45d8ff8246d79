//! How a field's numbers are shown to people. It never changes a value.

use std::fmt;
use std::str::FromStr;

use super::{Error, Result};

const MOST_DECIMALS: u8 = 12;
const SYMBOL_LETTERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberStyle {
    Decimals,
    Money,
    /// Shows 0.25 as 25%.
    Percent,
    /// Shows 25 as 25%, for a number that is already out of 100, as the rates of analyses are.
    Percentage,
}

const STYLES: [(&str, NumberStyle); 4] = [
    ("decimals", NumberStyle::Decimals),
    ("money", NumberStyle::Money),
    ("percent", NumberStyle::Percent),
    ("percentage", NumberStyle::Percentage),
];

/// Written as a style, then perhaps a currency and a number of decimals: `money € 0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NumberFormat {
    pub style: NumberStyle,
    symbol: [Option<char>; SYMBOL_LETTERS],
    decimals: u8,
}

impl NumberFormat {
    /// For a menu: a label, and the format as it is written.
    pub const CHOICES: &[(&str, &str)] = &[
        ("Whole number", "decimals 0"),
        ("Two decimals", "decimals 2"),
        ("Dollars ($)", "money $ 2"),
        ("Euros (€)", "money € 2"),
        ("Pounds (£)", "money £ 2"),
        ("Yen (¥)", "money ¥ 0"),
        ("Percent (0.25 is 25%)", "percent 1"),
        ("Percent (25 is 25%)", "percentage 1"),
    ];

    pub fn decimals(self) -> u8 {
        self.decimals
    }

    pub fn with_decimals(self, decimals: u8) -> Self {
        Self { decimals: decimals.min(MOST_DECIMALS), ..self }
    }

    fn symbol(self) -> String {
        self.symbol.iter().flatten().collect()
    }

    /// What stands before the digits.
    pub fn prefix(self) -> String {
        let symbol = self.symbol();
        if symbol.ends_with(char::is_alphabetic) { symbol + " " } else { symbol }
    }

    pub fn suffix(self) -> &'static str {
        if matches!(self.style, NumberStyle::Percent | NumberStyle::Percentage) { "%" } else { "" }
    }

    /// The number whose digits are shown for `value`.
    pub fn scaled(self, value: f64) -> f64 {
        if self.style == NumberStyle::Percent { value * 100.0 } else { value }
    }
}

impl FromStr for NumberFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            Error::usage(format!("`{text}` is no number format")).with_help(format!(
                "write `money €`, `percent`, `percentage` or `decimals`, then perhaps up to {MOST_DECIMALS} decimals, \
                 as in `money $ 0`"
            ))
        };
        let (counts, words): (Vec<&str>, Vec<&str>) =
            text.split_whitespace().partition(|word| word.bytes().all(|byte| byte.is_ascii_digit()));
        let named = STYLES.iter().find(|(name, _)| words.first().is_some_and(|word| word.eq_ignore_ascii_case(name)));
        let style = named.ok_or_else(wrong)?.1;
        let is_symbol = |word: &str| {
            let is_allowed = |letter: char| !letter.is_control() && (letter == '$' || !letter.is_ascii_punctuation());
            style == NumberStyle::Money && word.chars().count() <= SYMBOL_LETTERS && word.chars().all(is_allowed)
        };
        let mut letters = match words[1..] {
            [] => "".chars(),
            [symbol] if is_symbol(symbol) => symbol.chars(),
            _ => return Err(wrong()),
        };
        let decimals = match counts[..] {
            [] if matches!(style, NumberStyle::Decimals | NumberStyle::Money) => 2,
            [] => 1,
            [count] => count.parse().ok().filter(|count| *count <= MOST_DECIMALS).ok_or_else(wrong)?,
            _ => return Err(wrong()),
        };
        Ok(Self { style, symbol: std::array::from_fn(|_| letters.next()), decimals })
    }
}

impl fmt::Display for NumberFormat {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let symbol = self.symbol();
        let gap = if symbol.is_empty() { "" } else { " " };
        write!(out, "{}{gap}{symbol} {}", STYLES[self.style as usize].0, self.decimals)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_format_reads_as_people_type_it_and_prints_in_full() {
        let read = |text: &str| text.parse::<NumberFormat>().map(|format| format.to_string()).ok();
        NumberFormat::CHOICES.iter().for_each(|(_, text)| assert_eq!(read(text).as_deref(), Some(*text)));
        let typed = ["Money  CHF", "3 decimals", "percent", "money"].map(|text| read(text).unwrap());
        assert_eq!(typed, ["money CHF 2", "decimals 3", "percent 1", "money 2"]);
        for wrong in ["", "mony", "percent $", "money dollars", "money \"", "decimals 99", "decimals 1 2"] {
            assert_eq!(read(wrong), None, "{wrong}");
        }
    }
}
