//! Runs `farfield_fuzz::save` under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    farfield_fuzz::save::read(bytes);
});
