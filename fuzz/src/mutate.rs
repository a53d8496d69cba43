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

/// `bytes` with a number or a quoted word of its text replaced, so that the text still parses.
pub fn mutate_text(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    const NUMBERS: &str = "0 1 2 3 4 5 6 7 12 16 255 256 5120 5122 5123 5125 65535 65536 -1 0.5 \
        2147483647 2147483648 -2147483648 4294967295 4294967296 9223372036854775807 \
        18446744073709551615 1e-320 1e-40 1e9 1e19 3e38 1e39 1e308 -1e308";
    let mut out = bytes.to_vec();
    let is_numeric = |byte: &u8| byte.is_ascii_digit() || b"-.".contains(byte);
    let (mut numbers, mut words, mut at) = (Vec::new(), Vec::new(), 0);
    for run in bytes.chunk_by(|a, b| is_numeric(a) == is_numeric(b)) {
        numbers.extend(is_numeric(&run[0]).then_some(at..at + run.len()));
        at += run.len();
    }
    at = 0;
    for (count, run) in bytes.split(|&byte| byte == b'"').enumerate() {
        words.extend((count % 2 == 1).then_some(at..at + run.len()));
        at += run.len() + 1;
    }
    let (range, new) = if rng.u8(..4) == 0 {
        (rng.choice(words.clone()), rng.choice(words).map(|other| &bytes[other]))
    } else {
        let all: Vec<_> = NUMBERS.split(' ').map(str::as_bytes).collect();
        (rng.choice(numbers), rng.choice(all))
    };
    if let Some((range, new)) = range.zip(new) {
        out.splice(range, new.iter().copied());
    }
    out
}
