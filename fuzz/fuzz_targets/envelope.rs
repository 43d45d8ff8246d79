//! Records inside JSON envelopes.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check(&["envelope"], bytes));
