//! Seeded damage, for tests that run with no fuzzer.

use fastrand::Rng;

/// `bytes` with a few changes, most of which keep the length and so get past the first checks.
pub fn mutate(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let words: [&[u8]; 8] = [
        &[0; 4],
        &[0xff; 4],
        &[0xff; 8],
        &i32::MAX.to_le_bytes(),
        &f32::MAX.to_le_bytes(),
        &f32::INFINITY.to_le_bytes(),
        &f64::MAX.to_le_bytes(),
        &f64::MIN_POSITIVE.to_le_bytes(),
    ];
    let mut out = bytes.to_vec();
    for _ in 0..rng.usize(1..4) {
        if out.is_empty() {
            break;
        }
        let (at, from) = (rng.usize(..out.len()), rng.usize(..out.len()));
        let run = rng.usize(1..24).min(out.len() - at.max(from));
        match rng.u8(..16) {
            0..3 => out[at] ^= 1 << rng.u8(..8),
            3..6 => out[at] = rng.u8(..6),
            6..8 => out[at] = out[at].wrapping_add_signed(rng.i8(-2..=2)),
            8..11 => {
                let word = words[rng.usize(..words.len())];
                out[at..].iter_mut().zip(word).for_each(|(byte, new)| *byte = *new);
            }
            11..13 => out.copy_within(from..from + run, at),
            13 => drop(out.drain(at..at + run)),
            14 => drop(out.splice(at..at, bytes.iter().copied().skip(from).take(run))),
            _ => out.truncate(at),
        }
    }
    out
}
