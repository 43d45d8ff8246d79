//! Values as people read them, in charts, tables and reports. Exports spell them for programs instead.

use crate::data::{Field, Number, NumberFormat, Value, Zone, read_number};

/// What stands for a missing value.
pub const NULL: &str = "(null)";

/// `1234567.5` becomes `1,234,567.5`.
fn separated(plain: &str) -> String {
    let (sign, unsigned) = plain.split_at(usize::from(plain.starts_with('-')));
    let (whole, rest) =
        unsigned.split_at(unsigned.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(unsigned.len()));
    let mut text = String::from(sign);
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text + rest
}

pub fn count(count: usize) -> String {
    separated(&count.to_string())
}

/// As in "1 user" and "1,200 users".
pub fn counted(how_many: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

/// To four decimals, or to four digits if it is small.
pub fn number(value: f64) -> String {
    let digits = if value.abs() < 1.0 { format!("{value:.3e}") } else { format!("{value:.4}") };
    separated(&Number::Float(digits.parse().unwrap_or(value)).to_string())
}

/// Three digits and a suffix, where there is little room.
pub fn short_number(value: f64) -> String {
    let (unit, suffix) = magnitude(value);
    let digits = format!("{:.2e}", value / unit);
    number(digits.parse().unwrap_or(value / unit)) + suffix
}

/// The unit in which a number is short, and its suffix.
pub(super) fn magnitude(value: f64) -> (f64, &'static str) {
    let units = [(1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")];
    units.into_iter().find(|(unit, _)| (*unit..1e15).contains(&value.abs())).unwrap_or((1.0, ""))
}

/// A share of 1. One that is not quite all or nothing is never rounded to that.
pub fn percent(share: f64) -> String {
    match format!("{:.1}", share * 100.0).as_str() {
        "0.0" if share > 0.0 => "<0.1%".into(),
        "100.0" if share < 1.0 => ">99.9%".into(),
        "0.0" => "0%".into(),
        "100.0" => "100%".into(),
        digits => separated(digits) + "%",
    }
}

/// In its two largest units.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as i64;
    let units = [(86_400, "d"), (3600, "h"), (60, "min"), (1, "s")];
    match units.windows(2).find(|pair| whole >= pair[0].0) {
        Some(&[(large, name), (small, _)]) if whole % large < small => format!("{} {name}", whole / large),
        Some(&[(large, name), (small, next)]) => format!("{} {name} {} {next}", whole / large, whole % large / small),
        _ => short_number(seconds) + " s",
    }
}

pub fn value(value: &Value, zone: &Zone) -> String {
    match value {
        Value::Null => NULL.into(),
        Value::Number(Number::Int(whole)) => separated(&whole.to_string()),
        Value::Number(Number::Float(float)) => number(*float),
        Value::Time(micros) => {
            zone.rules().to_datetime(Zone::timestamp(*micros)).strftime("%Y-%m-%d %H:%M:%S%.f").to_string()
        }
        other => other.to_text(zone),
    }
}

/// A value of `field`, in the field's number format if it has one.
pub fn field_value(shown: &Value, field: &Field, zone: &Zone) -> String {
    let number = || match shown {
        Value::Number(number) => Some(*number),
        Value::Text(text) => read_number(text.as_bytes(), field.reading.decimal_mark).ok(),
        _ => None,
    };
    let format = field.reading.format.filter(|_| field.holds_numbers());
    format.and_then(|format| Some(formatted(number()?, format))).unwrap_or_else(|| value(shown, zone))
}

/// Halves are rounded away from zero, as a spreadsheet rounds them.
pub fn formatted(number: Number, format: NumberFormat) -> String {
    let decimals = usize::from(format.decimals());
    let scaled = format.scaled(number.as_float());
    let digits = match number {
        Number::Int(whole) if scaled == whole as f64 => format!("{whole}{}", &format!("{:.decimals$}", 0.0)[1..]),
        // The nudge lifts 2.675, which a float holds as slightly less.
        _ if scaled.abs() < 1e12 => format!("{:.decimals$}", scaled * (1.0 + 2.0 * f64::EPSILON)),
        _ => format!("{scaled:.decimals$}"),
    };
    with_symbols(&separated(&digits), format)
}

/// Puts a format's currency or percent sign around some digits.
pub(super) fn with_symbols(digits: &str, format: NumberFormat) -> String {
    let unsigned = digits.trim_start_matches('-');
    let is_negative = digits.starts_with('-') && unsigned.contains(|digit| matches!(digit, '1'..='9'));
    format!("{}{}{unsigned}{}", if is_negative { "-" } else { "" }, format.prefix(), format.suffix())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formats_round_as_a_spreadsheet_does() {
        let spell = |number, format: &str| formatted(number, format.parse().unwrap());
        assert_eq!(spell(Number::Float(-1234.5), "money $"), "-$1,234.50");
        assert_eq!(spell(Number::Float(2.675), "money CHF"), "CHF 2.68");
        assert_eq!(spell(Number::Float(2.5), "decimals 0"), "3");
        assert_eq!(spell(Number::Float(-0.001), "decimals 2"), "0.00");
        assert_eq!(spell(Number::Int(i64::MAX), "decimals 1"), "9,223,372,036,854,775,807.0");
        assert_eq!([spell(Number::Int(1), "percent 0"), spell(Number::Int(25), "percentage")], ["100%", "25.0%"]);
    }

    #[test]
    fn numbers_are_spelt_for_people() {
        let spelt = [1234567.5, -1000.0, 999.0, 0.1 + 0.2, 0.000012346, 2.0 / 3.0, 0.0].map(number);
        assert_eq!(spelt, ["1,234,567.5", "-1,000", "999", "0.3", "0.00001235", "0.6667", "0"]);
        assert_eq!([12_345.0, 1_500_000.0, 12.345, -2000.0].map(short_number), ["12.3k", "1.5M", "12.3", "-2k"]);
        assert_eq!([0.0, 0.0001, 0.256, 0.9999, 1.0].map(percent), ["0%", "<0.1%", "25.6%", ">99.9%", "100%"]);
        assert_eq!([0.5, 61.0, 3600.0, 93_784.0].map(duration), ["0.5 s", "1 min 1 s", "1 h", "1 d 2 h"]);
        assert_eq!(value(&Value::int(i64::MIN), &Zone::UTC), "-9,223,372,036,854,775,808");
    }
}
