//! The names that follow a time to say its zone.

/// Abbreviations, each with its minutes east of UTC. The notebook's zone may give one another meaning.
#[rustfmt::skip]
const ABBREVIATIONS: &[(&str, i64)] = &[
    ("z", 0), ("ut", 0), ("utc", 0), ("gmt", 0),
    ("hst", -600), ("akst", -540), ("akdt", -480), ("pst", -480), ("pdt", -420), ("mst", -420), ("mdt", -360),
    ("cst", -360), ("cdt", -300), ("est", -300), ("edt", -240), ("ast", -240), ("adt", -180), ("nst", -210),
    ("ndt", -150), ("brt", -180),
    ("wet", 0), ("west", 60), ("bst", 60), ("cet", 60), ("cest", 120), ("mez", 60), ("mesz", 120), ("eet", 120),
    ("eest", 180), ("msk", 180), ("trt", 180), ("idt", 180), ("wat", 60), ("cat", 120), ("sast", 120), ("eat", 180),
    ("pkt", 300), ("ist", 330), ("ict", 420), ("wib", 420), ("wita", 480), ("wit", 540), ("hkt", 480), ("sgt", 480),
    ("myt", 480), ("pht", 480), ("jst", 540), ("kst", 540),
    ("awst", 480), ("acst", 570), ("acdt", 630), ("aest", 600), ("aedt", 660), ("nzst", 720), ("nzdt", 780),
];

const AREAS: [&str; 13] = [
    "Africa/",
    "America/",
    "Antarctica/",
    "Arctic/",
    "Asia/",
    "Atlantic/",
    "Australia/",
    "Canada/",
    "Etc/",
    "Europe/",
    "Indian/",
    "Pacific/",
    "US/",
];

/// The abbreviation that a word is, in any letter case, and its minutes east of UTC.
pub fn abbreviation(word: &[u8]) -> Option<(&'static str, i64)> {
    ABBREVIATIONS.iter().copied().find(|(name, _)| word.eq_ignore_ascii_case(name.as_bytes()))
}

/// The IANA name, such as `Europe/Paris`, that `text` starts with.
pub fn iana_name(text: &[u8]) -> Option<&str> {
    AREAS.iter().find(|area| text.starts_with(area.as_bytes()))?;
    let length = text.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"/_-+".contains(byte)).count();
    str::from_utf8(&text[..length]).ok()
}
