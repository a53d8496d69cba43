//! Runs `farfield_fuzz::sources` under libFuzzer.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    farfield_fuzz::sources::read(bytes);
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    farfield_fuzz::libfuzzer::mutate_source(data, size, max_size, seed)
});
