//! Wrappers around other formats, and the lines that they cut.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check(
    &["cri json", "cri messages", "prefix messages", "docker untimed", "log json"],
    bytes
));
