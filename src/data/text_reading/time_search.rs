//! Finds where a time stands in running text, with all of its fraction and zone. Reading it is `TimeReader`'s job.
//!
//! Each function takes a text that starts with some part of a time, and returns what follows that part.

use std::ops::Range;

use super::spelled_time::{is_weekday, month};
use super::zone_names;

type Rest<'a> = Option<&'a [u8]>;

/// The first date with a time of day that starts a word. Its year may be missing.
pub fn find_time(text: &[u8]) -> Option<Range<usize>> {
    word_starts(text).find_map(|start| Some(start..start + time_length(&text[start..])?))
}

/// The same for a time of day with no date.
pub fn find_clock(text: &[u8]) -> Option<Range<usize>> {
    word_starts(text).find_map(|start| {
        let rest = clock(&text[start..]).filter(|rest| text.len() - start - rest.len() >= "0:00:00".len())?;
        Some(start..text.len() - zone(rest).unwrap_or(rest).len())
    })
}

fn word_starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let continues = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'/' | b'_');
    (0..text.len()).filter(move |at| text[*at].is_ascii_alphanumeric() && (*at == 0 || !continues(text[at - 1])))
}

/// The length of the date and time of day that `text` starts with.
fn time_length(text: &[u8]) -> Option<usize> {
    let dated = weekday(text).unwrap_or(text);
    let rest = match date(dated).and_then(separator).and_then(clock).or_else(|| compact(dated)) {
        Some(rest) => zone(rest).unwrap_or(rest),
        None => {
            let rest = day_and_month(dated).and_then(separator).and_then(clock)?;
            let rest = zone(rest).unwrap_or(rest);
            // C's `ctime` puts the year last, and starts with the day of the week.
            let has_year = dated.len() < text.len();
            late_year(rest).filter(|_| has_year).map_or(rest, |rest| zone(rest).unwrap_or(rest))
        }
    };
    Some(text.len() - rest.len())
}

#[inline]
fn digits<'a>(text: &'a [u8], counts: &[usize]) -> Rest<'a> {
    let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    counts.contains(&count).then(|| &text[count..])
}

#[inline]
fn one_of<'a>(text: &'a [u8], bytes: &[u8]) -> Rest<'a> {
    text.split_first().filter(|(first, _)| bytes.contains(first)).map(|(_, rest)| rest)
}

fn word(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count())
}

fn spaces(text: &[u8]) -> Rest<'_> {
    let rest = one_of(text, b" ")?;
    Some(one_of(rest, b" ").unwrap_or(rest))
}

fn weekday(text: &[u8]) -> Rest<'_> {
    let (name, rest) = word(text);
    spaces(one_of(rest, b",").unwrap_or(rest)).filter(|_| is_weekday(name))
}

fn month_name(text: &[u8]) -> Rest<'_> {
    let (name, rest) = word(text);
    month(name).map(|_| one_of(rest, b".").filter(|rest| rest.starts_with(b" ")).unwrap_or(rest))
}

fn day(text: &[u8]) -> Rest<'_> {
    let rest = digits(text, &[1, 2])?;
    Some([b"st", b"nd", b"rd", b"th"].iter().find_map(|ending| rest.strip_prefix(*ending)).unwrap_or(rest))
}

fn between_parts(text: &[u8]) -> Rest<'_> {
    one_of(text, b"-/").or_else(|| spaces(one_of(text, b",.").unwrap_or(text)))
}

/// A day, a month and a year, in any order.
fn date(text: &[u8]) -> Rest<'_> {
    let numeric = |first: &[usize], last: &[usize]| {
        let rest = digits(text, first)?;
        let sign = &[*rest.first().filter(|sign| b"-/.".contains(sign))?];
        digits(one_of(digits(&rest[1..], &[1, 2])?, sign)?, last)
    };
    let year_first = || day(between_parts(month_name(between_parts(digits(text, &[4])?)?)?)?);
    let year_last = || {
        let rest = day_and_month_name(text)?;
        // After a space, two digits are the hour of a time with no year.
        digits(between_parts(rest)?, if one_of(rest, b"-/").is_some() { &[2, 4] } else { &[4] })
    };
    numeric(&[4], &[1, 2])
        .or_else(|| numeric(&[1, 2], &[2, 4]))
        .or_else(year_first)
        .or_else(year_last)
        .or_else(|| digits(text, &[8]).filter(|_| text.starts_with(b"20")))
}

fn day_and_month_name(text: &[u8]) -> Rest<'_> {
    match day(text) {
        Some(rest) => month_name(between_parts(rest)?),
        None => day(between_parts(month_name(text)?)?),
    }
}

fn day_and_month(text: &[u8]) -> Rest<'_> {
    day_and_month_name(text).or_else(|| digits(one_of(digits(text, &[2])?, b"-/")?, &[2]))
}

/// `20260105T100000`
fn compact(text: &[u8]) -> Rest<'_> {
    let parted = || digits(one_of(digits(text, &[8])?, b"T_- :")?, &[6]);
    digits(text, &[14]).or_else(parted).filter(|_| text.starts_with(b"20")).map(fraction)
}

/// What stands between a date and its time of day.
fn separator(text: &[u8]) -> Rest<'_> {
    const LONGER: [&[u8]; 9] = [b"::", b" - ", b" at ", b", ", b" @ ", b"] [", b"][", b" | ", b"  "];
    let longer = || LONGER.iter().find_map(|separator| text.strip_prefix(*separator));
    one_of(text, b"T :_-@\t").filter(|rest| rest.first().is_some_and(u8::is_ascii_digit)).or_else(longer)
}

fn clock(text: &[u8]) -> Rest<'_> {
    let hour = digits(text, &[1, 2])?;
    let sign = &[*hour.first().filter(|sign| b":.".contains(sign))?];
    let minute = digits(&hour[1..], &[2])?;
    let rest = match one_of(minute, sign).and_then(|rest| digits(rest, &[2])) {
        Some(rest) => fraction(rest),
        None => Some(minute).filter(|_| sign == b":")?,
    };
    let (half, after) = word(one_of(rest, b" ").or(rest.strip_prefix("\u{202f}".as_bytes())).unwrap_or(rest));
    Some(if matches!(half, b"AM" | b"PM" | b"am" | b"pm") { after } else { rest })
}

fn fraction(text: &[u8]) -> &[u8] {
    let rest = match text {
        [b'.', rest @ ..] => digits(rest, &[1, 2, 3, 4, 5, 6, 7, 8, 9]),
        // In a table, a comma after the time starts the next cell.
        [b',' | b':', rest @ ..] => digits(rest, &[3, 6, 9]).filter(|rest| !matches!(rest, [b',' | b'.', ..])),
        _ => None,
    };
    rest.unwrap_or(text)
}

fn zone(text: &[u8]) -> Rest<'_> {
    let spaced = one_of(text, b" ");
    let start = spaced.unwrap_or(text);
    if let Some(rest) = offset(start, spaced.is_some()) {
        return Some(one_of(rest, b" ").and_then(abbreviation).unwrap_or(rest));
    }
    let named = || Some(&start[zone_names::iana_name(start)?.len()..]);
    let in_brackets = || one_of(abbreviation(one_of(start, b"(")?)?, b")");
    // `GMT+0100`
    abbreviation(start).map(|rest| offset(rest, false).unwrap_or(rest)).or_else(named).or_else(in_brackets)
}

fn abbreviation(text: &[u8]) -> Rest<'_> {
    let (name, rest) = word(text);
    let is_zone = name.iter().all(u8::is_ascii_uppercase) && zone_names::abbreviation(name).is_some();
    (is_zone && !rest.first().is_some_and(|byte| byte.is_ascii_digit() || *byte == b'_')).then_some(rest)
}

/// After a space, only what some zone has is taken, since a message may start with a signed number.
fn offset(text: &[u8], is_spaced: bool) -> Rest<'_> {
    let size = one_of(text, b"+-")?;
    let with_colon = || digits(one_of(digits(size, &[1, 2])?, b":")?, &[2]);
    let rest = with_colon().or_else(|| digits(size, if is_spaced { &[2, 4] } else { &[1, 2, 4] }))?;
    let is_real = match size[..size.len() - rest.len()] {
        [b'0', _] | [b'1', b'0'..=b'4'] => true,
        [b'0' | b'1', .., tens, ones] => matches!(&[tens, ones], b"00" | b"30" | b"45"),
        _ => false,
    };
    (!is_spaced || is_real && !rest.first().is_some_and(|byte| byte.is_ascii_alphanumeric() || b".%".contains(byte)))
        .then_some(rest)
}

fn late_year(text: &[u8]) -> Rest<'_> {
    digits(one_of(text, b" ").filter(|year| year.starts_with(b"20") || year.starts_with(b"19"))?, &[4])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::{DayOrder, TimeReader, Zone};

    #[test]
    fn what_is_found_is_the_whole_time() {
        let wanted = "2026-01-15T10:00:00Z".parse::<jiff::Timestamp>().unwrap().as_second();
        for time in [
            "2026-01-15T10:00:00Z",
            "2026-01-15 11:00:00,120 +0100",
            "2026-01-15 13:00:00.120 +03",
            "2026-01-15 11:00:00 +0100 CET",
            "2026-01-15 15:30:00 IST",
            "2026-01-15 11:00:00 Europe/Paris",
            "2026/01/15 - 10:00:00",
            "2026-01-15 10:00:00:120",
            "2026.01.15 10:00:00.000001",
            "2026-Jan-15 10:00:00",
            "15/Jan/2026:05:00:00 -0500",
            "15-Jan-2026 10:00:00 UTC",
            "15 Jan 2026 10:00:00.120",
            "15.01.2026 10:00",
            "1/15/26 10:00:00 AM",
            "Jan 15, 2026 10:00:00 AM",
            "Thu, 15 Jan 2026 10:00:00 GMT",
            "Thu Jan 15 11:00:00 CET 2026",
            "Thu Jan 15 2026 11:00:00 GMT+0100",
            "15-Jan-2026::10:00:00.120",
            "Jan 15, 2026 2:00:00,004 AM PST",
            "20260115T100000Z",
            "20260115:100000.487",
            "2026-01-15] [10:00:00",
            "2026-01-15 10:00:00 (UTC)",
        ] {
            let line = format!("192.0.2.1 [{time}] -12 started");
            let found = &line[find_time(line.as_bytes()).unwrap_or_default()];
            assert_eq!(found, time);
            let read = TimeReader::new(&Zone::UTC, DayOrder::Unsettled).read(found.as_bytes());
            assert_eq!(read.map(|micros| micros / 1_000_000), Ok(wanted), "{time}");
        }
    }

    #[test]
    fn what_follows_a_time_is_left() {
        for (line, time) in [
            ("2026-01-15 10:00:00 -250 ms", "2026-01-15 10:00:00"),
            ("2026-01-15 10:00:00,200,view", "2026-01-15 10:00:00"),
            ("Jan  5 10:00:00 2048 bytes", "Jan  5 10:00:00"),
            ("2026-01-15 10:00:00 ESTABLISHED", "2026-01-15 10:00:00"),
            ("10.1.2.30 4.5.6 on 2026-01-15", ""),
        ] {
            assert_eq!(&line[find_time(line.as_bytes()).unwrap_or_default()], time);
        }
    }
}
