//! Runs `farfield_fuzz::content` under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    farfield_fuzz::content::read(bytes);
});
