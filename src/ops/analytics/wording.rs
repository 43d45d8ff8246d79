//! Numbers as the one-sentence readings spell them.

use crate::chart::spelling;

/// Whole from 100 up, and else to three digits.
pub fn rounded(value: f64) -> String {
    if value.abs() >= 100.0 { spelling::number(value.round()) } else { spelling::short_number(value) }
}

pub fn percentage(value: f64) -> String {
    let digits = if value.abs() >= 10.0 { value.round() } else { (value * 10.0).round() / 10.0 };
    spelling::number(digits + 0.0) + "%"
}

pub fn signed_percentage(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, percentage(value))
}

/// As in `p = 0.0016`.
pub fn probability(letter: &str, value: f64) -> String {
    match format!("{value:.1e}").parse() {
        Ok(digits) if value >= 0.0001 => format!("{letter} = {}", spelling::number(digits)),
        _ => format!("{letter} < 0.0001"),
    }
}
