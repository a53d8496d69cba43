//! Runs `farfield_fuzz::level` under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    farfield_fuzz::level::read(bytes);
});
