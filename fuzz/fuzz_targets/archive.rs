//! Runs `farfield_fuzz::archive` under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    farfield_fuzz::archive::read(bytes);
});
