//! Spellings and their values, and seeded comparisons with the standard library and jiff.

use super::*;
use crate::data::{DAY, DayOrder, DecimalMark, Looks, Number, SECOND, Zone};

fn number(text: &str, mark: DecimalMark) -> Result<f64, Unread> {
    read_number(text.as_bytes(), mark).map(Number::as_float)
}

fn time(text: &str, order: DayOrder) -> Result<String, Unread> {
    let time = TimeReader::new(&Zone::named("Europe/Paris").unwrap(), order).read(text.as_bytes())?;
    Ok(Zone::timestamp(time).to_string())
}

fn evidence(values: &str) -> Evidence {
    let mut evidence = Evidence::default();
    values.split('|').for_each(|value| evidence.observe(value.as_bytes()));
    evidence
}

#[test]
fn numbers_as_people_write_them() {
    let spellings = [
        (1234.5, "1234.5| $1,234.50 |1.234,50 €|1 234,5|1\u{a0}234,50 zł|CHF 1'234.50|+1234,5|1.2345E+03|1,2345e3"),
        (-5.0, "-5|(5)|($5.00)|$ (5.00)|-$5|$-5|−5|(5 €)|-500%|-0.5e1"),
        (1_234_567.0, "1,234,567|12,34,567|€1.234.567|1 234 567|001234567"),
        (0.125, ".125|0,125|0.125|12.5%|12,5 %"),
    ];
    for (value, texts) in spellings {
        for text in texts.split('|') {
            for mark in [DecimalMark::Point, DecimalMark::Comma, DecimalMark::Unsettled] {
                assert_eq!(number(text, mark), Ok(value), "{text} {mark:?}");
            }
        }
    }
    assert!(matches!(read_number(b"-9223372036854775808", DecimalMark::Point), Ok(Number::Int(i64::MIN))));
}

#[test]
fn what_is_no_number_is_not_read_as_one() {
    let texts = "|-|.|$|NaN|inf|1e999|10.0.0.1|192.168.100.200|1.2.3|v1.2|0x1f|48213e12|12e|1,2,3|1,23,4|2026-01-05|10:30|\
                 555-1234|--5|(5|5)|5 apples|1 2|$5 €|1,234.567,8|1_000|e5|1.2e3e4";
    for text in texts.split('|') {
        for mark in [DecimalMark::Point, DecimalMark::Comma] {
            assert_eq!(number(text, mark), Err(Unread::Unfit), "{text} {mark:?}");
        }
    }
    assert_eq!(number("1.200.300", DecimalMark::Point), Err(Unread::Unfit));
}

#[test]
fn the_decimal_mark_settles_three_digits() {
    let marks = [DecimalMark::Point, DecimalMark::Comma, DecimalMark::Unsettled];
    assert_eq!(marks.map(|mark| number("1,234", mark)), [Ok(1234.0), Ok(1.234), Err(Unread::Ambiguous)]);
    assert_eq!(marks.map(|mark| number("1.234", mark)), [Ok(1.234), Ok(1234.0), Err(Unread::Ambiguous)]);
}

#[test]
fn decimals_round_as_the_standard_library_does() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..20_000 {
        let whole = random.i64(..) >> random.u32(..64);
        let places = random.usize(..12);
        let text = format!("{whole}.{}", String::from_iter((0..=places).map(|_| random.digit(10))));
        assert_eq!(number(&text, DecimalMark::Point), Ok(text.parse().unwrap()), "{text}");
        assert_eq!(read_number(whole.to_string().as_bytes(), DecimalMark::Point), Ok(Number::Int(whole)));
    }
}

#[test]
fn times_in_every_spelling() {
    let spellings = [
        (
            "2026-01-25T14:05:00Z",
            "2026-01-25T14:05:00Z|2026-01-25 15:05|2026-01-25t16:05:00+02|20260125T140500Z|20260125150500|202601251505|\
             25/Jan/2026:09:05:00 -0500|[25/Jan/2026:14:05:00 +0000]|25/jan/26:15:05:00|Sun, 25 Jan 2026 09:05:00 EST|\
             Sun Jan 25 15:05:00 2026|Sun Jan 25 14:05:00 UTC 2026|Sun Jan 25 14:05:00 +0000 2026|1/25/2026 3:05 PM|\
             Sun Jan 25 2026 15:05:00 GMT+0100 (Central European Standard Time)|2026-01-25 19:35:00 +0530 IST|\
             25.01.2026 15:05|1/25/26 3:05\u{202f}pm|January 25th, 2026 at 3:05 p.m.|25-JAN-26 03.05.00 PM|\
             2026/01/25 15:05:00|2026-01-25T15:05:00+01:00[Europe/Paris]|1769349900|1769349900000| 1769349900 |\
             1769349900000000|1769349900000000000|1.7693499e9|1,769,349,900",
        ),
        (
            "2026-01-25T14:05:00.25Z",
            "2026-01-25 15:05:00,250|2026-01-25T14:05:00.250000999Z|1769349900.25|1769349900250.0",
        ),
        (
            "2025-12-31T23:00:00Z",
            "2026-01-01|20260101|1 Jan 2026|1/1/2026 12:00 AM|2026-01|Jan 2026|2025-12-31T24:00:00",
        ),
        ("2025-10-26T00:30:00Z", "2025-10-26 02:30:00"),
    ];
    for (expected, texts) in spellings {
        for text in texts.split('|') {
            assert_eq!(time(text, DayOrder::Unsettled).as_deref(), Ok(expected), "{text}");
        }
    }
}

#[test]
fn what_is_no_time_is_not_read_as_one() {
    let texts = "|-|soon|2026-02-30|20261345|2026-01-05T25:00:00Z|2026-01-05T10:61:00Z|10.0.0.1|1.2.10|Jan  5 10:00:00|\
                 10:00:00|2026-01-05 10:00:00 XYZ|1/5/2026 13:00 PM|13/13/2026|0000-00-00 00:00:00|1e30|1 2 2026";
    for text in texts.split('|') {
        assert_eq!(time(text, DayOrder::DayFirst), Err(Unread::Unfit), "{text}");
    }
}

#[test]
fn times_agree_with_jiff() {
    let mut random = fastrand::Rng::with_seed(3);
    let zone = Zone::named("America/St_Johns").unwrap();
    let mut reader = TimeReader::new(&zone, DayOrder::MonthFirst);
    let mut micros = 0;
    for _ in 0..2000 {
        micros = if micros > 0 && random.bool() { micros + SECOND } else { random.i64(9000 * DAY..30_000 * DAY) };
        let zoned = Zone::timestamp(micros).to_zoned_datetime(zone.rules().clone());
        for format in ["%FT%T%.f%:z", "%d/%b/%Y:%T%.f %z", "%a, %-d %B %Y %T%.f %z", "%-m/%-d/%y %-I:%M:%S%.f %p %z"] {
            let text = zoned.strftime(format).to_string();
            assert_eq!(reader.read(text.as_bytes()), Ok(micros), "{text}");
        }
        assert_eq!(reader.read_number(Number::Float(micros as f64 / 1e6)), Ok(micros));
    }
}

#[test]
fn damaged_text_never_panics() {
    let mut random = fastrand::Rng::with_seed(4);
    let mut reader = TimeReader::new(&Zone::named("Asia/Tehran").unwrap(), DayOrder::Unsettled);
    let seeds = ["9999-12-29T23:59:59.9+01:00", "05/Jan/0001:10:00:00 -0100", "(€1.234,50e-3)", "99999999999999999999"];
    for _ in 0..30_000 {
        let mut text = seeds[random.usize(..seeds.len())].as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..text.len());
            let byte = *random.choice(b"0123456789:+-.,/ e%T\xff").unwrap();
            text.splice(at..at + random.usize(..2), random.bool().then_some(byte));
        }
        Evidence::default().observe(&text);
        assert!(reader.read(&text).is_ok_and(|time| time.abs() < 3_000_000 * DAY) || reader.read(&text).is_err());
        assert!(read_number(&text, DecimalMark::Comma).ok().is_none_or(|number| number.as_float().is_finite()));
    }
}

#[test]
fn evidence_settles_a_field_or_says_that_it_cannot() {
    let reading = |values| evidence(values).reading(DecimalMark::Point);
    assert_eq!(reading("1,234|2,5").decimal_mark, DecimalMark::Comma);
    assert_eq!(reading("1,234|7").decimal_mark, DecimalMark::Point);
    assert_eq!(reading("1,234|2,5|2.5").decimal_mark, DecimalMark::Unsettled);
    assert_eq!(reading("03/04/2025|13/04/2025").day_order, DayOrder::DayFirst);
    assert_eq!(reading("03/04/25|03/14/25").day_order, DayOrder::MonthFirst);
    assert_eq!(reading("03.04.2025").day_order, DayOrder::DayFirst);
    for mixed in ["03/04/2025|05/04/2025", "13/04/2025|04/13/2025", "25-03-04|25-03-05"] {
        assert_eq!(reading(mixed).day_order, DayOrder::Unsettled, "{mixed}");
    }
    assert_eq!(time("03/04/2025", DayOrder::Unsettled), Err(Unread::Ambiguous));
    assert_eq!(time("25-03-04", DayOrder::Unsettled), Err(Unread::Ambiguous));
    assert!(evidence("03/04/2025").is_unsettled() && !evidence("03/04/2025|03/14/2025").is_unsettled());
    let looks = ["", "1|$2|n/a", "2026-01-05", "10.0.0.1|7"].map(|values| reading(values).looks);
    assert_eq!(looks, [Looks::Unknown, Looks::Number, Looks::Time, Looks::Words]);
}
