//! Runs `farfield_fuzz::map` under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    farfield_fuzz::map::read(bytes);
});
