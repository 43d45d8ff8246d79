//! What needs no server. `.ci/cassandra` tests the rest against the real one.

use scylla::frame::response::result::{CollectionType, ColumnType, NativeType};
use scylla::value::{CqlDate, CqlDecimal, CqlTimestamp, CqlValue};

use super::parse::Parser;
use super::settings::Settings;
use super::table::{boundary, quoted_list};
use super::values::{text_of, value_of};
use crate::data::{DecimalMark, Reading, Value, Zone};

fn parsed(text: &str, ty: NativeType) -> Option<CqlValue> {
    Parser::new(Reading::default(), &Zone::UTC).parse(text, &ColumnType::Native(ty))
}

#[test]
fn text_comes_back_as_it_was_written() {
    use NativeType::*;
    for (text, ty) in [
        ("-123456789012345678901234567890", Varint),
        ("-0.050", Decimal),
        ("12e3", Decimal),
        ("1e-2000000000", Decimal),
        ("-9223372036854775808", BigInt),
        ("1.1", Float),
        ("0x00ff", Blob),
        ("23:59:59.000000001", Time),
        ("-14mo2d3h4m5s6ms7us8ns", Duration),
        ("9999-12-31T23:59:59.999Z", Timestamp),
        ("9999-12-31", Date),
        ("::1", Inet),
    ] {
        assert_eq!(parsed(text, ty).as_ref().map(text_of).as_deref(), Some(text));
    }
    let native = |ty| Box::new(ColumnType::Native(ty));
    let pairs = ColumnType::Tuple(vec![*native(Text), *native(Decimal)]);
    let map = ColumnType::Collection { frozen: false, typ: CollectionType::Map(native(Int), Box::new(pairs)) };
    let json = r#"{"1":["a\"",0.10],"2":[null,3]}"#;
    assert_eq!(text_of(&Parser::new(Reading::default(), &Zone::UTC).parse(json, &map).unwrap()), json);
}

#[test]
fn a_value_is_never_cut_to_fit() {
    use NativeType::*;
    let random_id = "f47ac10b-58cc-4372-a567-0e02b2c3d479";
    for (text, ty) in [
        ("128", TinyInt),
        ("1.5", Int),
        ("9223372036854775808", BigInt),
        ("1e300", Float),
        ("é", Ascii),
        ("0x0", Blob),
        ("2026-01-05T10:00:00Z", Date),
        ("3", Duration),
        (random_id, Timeuuid),
    ] {
        assert_eq!(parsed(text, ty), None, "{text}");
    }
}

#[test]
fn numbers_and_dates_have_the_protocols_encoding() {
    let reading = Reading { decimal_mark: DecimalMark::Comma, ..Reading::default() };
    let amount = Parser::new(reading, &Zone::UTC).parse("1.234,50", &ColumnType::Native(NativeType::Decimal));
    assert_eq!(amount, Some(CqlValue::Decimal(CqlDecimal::from_signed_be_bytes_and_exponent(vec![1, 0xe2, 0x3a], 2))));
    assert_eq!(value_of(&CqlValue::Date(CqlDate((1 << 31) + 1))), Some(Value::Date(1)));
    assert_eq!(value_of(&CqlValue::Timestamp(CqlTimestamp(i64::MAX))), None);
}

#[test]
fn the_ranges_cover_every_token_and_names_stay_names() {
    assert_eq!([0, 32, 64].map(boundary), [i64::MIN, 0, i64::MAX]);
    assert_eq!(quoted_list(["a", "b\" FROM c; --"].into_iter()), r#""a", "b"" FROM c; --""#);
}

#[test]
fn the_credentials_file_outranks_cqlshrc_and_certificates_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let cqlshrc = folder.path().join("cqlshrc");
    let general = "[authentication]\n  ; old\nusername = ana\npassword = old\n[connection]\nssl = True\nport: 9142\n";
    std::fs::write(&cqlshrc, general).unwrap();
    std::fs::write(folder.path().join("credentials"), "[PlainTextAuthProvider]\npassword = \"a\\b#;=\n").unwrap();
    let settings = Settings::read(cqlshrc, "db", |_| None).unwrap();
    assert_eq!(settings.login, Some(("ana".into(), "\"a\\b#;=".into())));
    assert_eq!(settings.port, 9142);
    assert!(settings.tls.unwrap().validates);
}
