//! Pasted log formats, and lines read with them.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check_pattern(bytes));
