//! Records of several lines.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check(
    &["messages", "untimed", "continued", "paragraphs"],
    bytes
));
