//! JSON lines and arrays.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check(&["json", "json_array"], bytes));
