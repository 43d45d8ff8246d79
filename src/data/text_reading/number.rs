//! Numbers with signs, currencies, grouping and either decimal mark. Addresses, versions and ids are not numbers.

use super::{Unread, digits};
use crate::data::{DecimalMark, Number};

/// Longer texts are not looked at, which also bounds the buffer that the digits are copied to.
const LONGEST: usize = 128;

/// Where one ends or starts another, the longer comes first.
const CURRENCIES: &str = "US$ CA$ AU$ NZ$ HK$ MX$ R$ A$ C$ $ € £ ¥ ￥ ₹ ₺ ₽ ₩ ₪ ₫ ฿ ₴ ₦ ₱ zł Kč kr. kr \
                          USD EUR GBP JPY CNY CHF CAD AUD NZD INR BRL MXN RUB TRY SEK NOK DKK PLN CZK ZAR KRW";

/// The slash, and the small letters that are in no currency and no exponent.
const IS_IN_NO_NUMBER: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128u8 {
        table[byte as usize] = byte == b'/' || byte.is_ascii_lowercase() && byte != b'e';
        byte += 1;
    }
    let mut at = 0;
    while at < CURRENCIES.len() {
        table[CURRENCIES.as_bytes()[at] as usize] = false;
        at += 1;
    }
    table
};

/// Reads a number as people write them.
#[inline]
pub fn read_number(text: &[u8], mark: DecimalMark) -> Result<Number, Unread> {
    match plain(text, mark) {
        Some(number) => Ok(number),
        None => written(text, mark),
    }
}

/// What programs write: `-12` and `3.25`.
#[inline(always)]
fn plain(text: &[u8], mark: DecimalMark) -> Option<Number> {
    let (sign, unsigned) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let (whole, rest) = digits::leading(unsigned);
    match rest {
        [] if (1..=18).contains(&unsigned.len()) => Some(Number::Int(sign * whole as i64)),
        // Up to 15 digits and a power of ten are exact as floats, so one division rounds correctly.
        [b'.', places @ ..]
            if (2..=16).contains(&unsigned.len()) && (places.len() != 3 || mark == DecimalMark::Point) =>
        {
            let (fraction, []) = digits::leading(places) else { return None };
            let scale = 10i64.pow(places.len() as u32);
            Some(Number::Float((sign * (whole as i64 * scale + fraction as i64)) as f64 / scale as f64))
        }
        _ => None,
    }
}

#[inline(never)]
fn written(text: &[u8], mark: DecimalMark) -> Result<Number, Unread> {
    let number = Written::parse(text).ok_or(Unread::Unfit)?;
    match (number.value('.'), number.value(','), mark) {
        (Some(value), Some(_), DecimalMark::Point) | (Some(_), Some(value), DecimalMark::Comma) => Ok(value),
        (Some(point), Some(comma), DecimalMark::Unsettled) if point != comma => Err(Unread::Ambiguous),
        // Where a point is the decimal mark, `1.200.300` is a version.
        (None, _, DecimalMark::Point) if !number.money && !number.body.contains(',') => Err(Unread::Unfit),
        (point, comma, _) => point.or(comma).ok_or(Unread::Unfit),
    }
}

/// A number taken apart, with its points and commas not yet given a meaning.
pub struct Written<'a> {
    negative: bool,
    money: bool,
    body: &'a str,
    exponent: i16,
}

impl<'a> Written<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        // Paths and ids are many, and each is tried as a number when they are sorted.
        if text.iter().any(|byte| IS_IN_NO_NUMBER[usize::from(*byte)]) {
            return None;
        }
        let text = str::from_utf8(Some(text).filter(|text| text.len() <= LONGEST)?).ok()?;
        let start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        let start = start - usize::from(text[..start].ends_with('.') && !text[..start].ends_with("kr."));
        let mut number = Self { negative: false, money: false, body: &text[start..end], exponent: 0 };
        number.read_affixes(text[..start].trim(), text[end..].trim())?;
        if let Some((mantissa, power)) = number.body.split_once(['e', 'E']) {
            // `48213e12` is far more likely an id in hexadecimal.
            let scientific = mantissa.len() <= 2 || mantissa.contains(['.', ',']) || power.starts_with(['+', '-']);
            let power: i16 = power.parse().ok().filter(|_| scientific && power.len() <= 4)?;
            number.body = mantissa;
            number.exponent += power;
        }
        Some(number)
    }

    /// Takes one sign, one currency and a percent sign, nested in any order, as in `-$5`, `$-5` and `$ (5)`.
    fn read_affixes(&mut self, mut before: &str, mut after: &str) -> Option<()> {
        // Most text with a digit in it is turned down here, before any currency is tried.
        let may_be_affix = |text: &str| {
            text.bytes().filter(u8::is_ascii_alphabetic).count() <= 3
                && text.bytes().all(|byte| !byte.is_ascii_punctuation() || b"+-()$%.".contains(&byte))
        };
        (may_be_affix(before) && may_be_affix(after)).then_some(())?;
        let mut signed = false;
        while !before.is_empty() || !after.is_empty() {
            let currencies = || CURRENCIES.split_ascii_whitespace().filter(|_| !self.money && self.exponent == 0);
            if let Some(rest) = before.strip_prefix(['+', '-', '−', '(']).filter(|_| !signed)
                && (!before.starts_with('(') || after.ends_with(')'))
            {
                after = if before.starts_with('(') { &after[..after.len() - 1] } else { after };
                self.negative = !before.starts_with('+');
                signed = true;
                before = rest;
            } else if after == "%" && !self.money {
                self.exponent = -2;
                after = "";
            } else if let Some(rest) = currencies().find_map(|currency| before.strip_prefix(currency)) {
                self.money = true;
                before = rest;
            } else {
                after = currencies().find_map(|currency| after.strip_suffix(currency))?;
                self.money = true;
            }
            before = before.trim();
            after = after.trim();
        }
        Some(())
    }

    /// The number, if it is one with this decimal mark.
    pub fn value(&self, decimal_mark: char) -> Option<Number> {
        let (whole, fraction) = self.body.split_once(decimal_mark).unwrap_or((self.body, ""));
        let is_address = !self.money && self.body.parse::<std::net::Ipv4Addr>().is_ok();
        if !all_digits(fraction) || !(all_digits(whole) || is_grouped(whole)) || is_address {
            return None;
        }
        let mut buffer = [0; LONGEST + 8];
        let mut length = 0;
        let mut append = |bytes: &[u8]| {
            buffer[length..length + bytes.len()].copy_from_slice(bytes);
            length += bytes.len();
        };
        append(if self.negative { b"-" } else { b"" });
        whole.split(|c: char| !c.is_ascii_digit()).chain([fraction]).for_each(|part| append(part.as_bytes()));
        let power = self.exponent - fraction.len() as i16;
        if power != 0 {
            append(b"e");
            append(itoa::Buffer::new().format(power).as_bytes());
        }
        let plain = str::from_utf8(&buffer[..length]).ok()?;
        plain.parse().ok().map(Number::Int).or_else(|| Number::from_float(plain.parse().ok()?))
    }
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Thousands, as in `1,234,567` and `1 234`, or India's `12,34,567`.
fn is_grouped(text: &str) -> bool {
    const SEPARATORS: [char; 8] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
    let Some(separator) = text.chars().find(|c| SEPARATORS.contains(c)) else { return false };
    let mut groups = text.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let inner = |width| (1..=width).contains(&first.len()) && groups.clone().all(|group| group.len() == width);
    text.split(separator).all(all_digits)
        && !first.starts_with('0')
        && last.len() == 3
        && (inner(3) || separator == ',' && inner(2))
}
