//! What the programs for text formats share.

/// Half of the changes keep the text well formed, which libFuzzer's own seldom do.
pub fn mutate_source(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    let changed = crate::mutate_text(&data[..size], &mut rng);
    if rng.bool() || changed.len() > max_size {
        return libfuzzer_sys::fuzzer_mutate(data, size, max_size);
    }
    data[..changed.len()].copy_from_slice(&changed);
    changed.len()
}
