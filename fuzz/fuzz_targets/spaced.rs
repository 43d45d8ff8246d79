//! W3C logs, load-balancer logs and padded columns.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| felucca_fuzz::check(&["w3c", "fixed", "padded"], bytes));
