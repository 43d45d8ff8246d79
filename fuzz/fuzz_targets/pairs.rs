//! TSKV and logfmt.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check(&["tskv", "logfmt"], bytes));
