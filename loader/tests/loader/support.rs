use farfield_loader::{ArchiveWriter, Codec, Kind};

pub const NONE: &[&str] = &[];
pub const BLOCK: usize = 256 << 10;
pub const CODECS: &[Codec] = &[
    Codec::None,
    Codec::Lz4,
    #[cfg(feature = "zstd")]
    Codec::Zstd,
];

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn of(name: &str) -> Random {
        Random(
            name.bytes()
                .fold(7, |seed: u64, byte| seed.wrapping_mul(257).wrapping_add(byte.into())),
        )
    }
}

/// Bytes that differ by name and do not compress.
pub fn noise(name: &str, len: usize) -> Vec<u8> {
    let mut random = Random::of(name);
    (0..len).map(|_| random.below(256) as u8).collect()
}

/// Bytes that differ by name and compress to about half.
pub fn content(name: &str, len: usize) -> Vec<u8> {
    let mut bytes = noise(name, len);
    bytes.chunks_exact_mut(64).for_each(|chunk| chunk[32..].fill(0));
    bytes
}

/// An archive of (name, size, dependencies), each filled by [`content`].
pub fn pack(codec: Codec, packages: &[(&str, usize, &[&str])]) -> Vec<u8> {
    let mut writer = ArchiveWriter::in_memory();
    writer.set_codec(codec);
    for (name, len, dependencies) in packages {
        writer.add(name, Kind::FILE, &content(name, *len), dependencies).unwrap();
    }
    finish(writer)
}

pub fn finish(writer: ArchiveWriter) -> Vec<u8> {
    writer.finish().unwrap().into_bytes().unwrap()
}

/// Runs the named test again in a process of its own, after a shell command that sets its limits.
/// Returns `true` in that process, and `false` here once it has passed.
#[cfg(unix)]
pub fn is_child(test: &str, limits: &str) -> bool {
    if std::env::var_os("FARFIELD_TEST_CHILD").is_some() {
        return true;
    }
    let mut shell = std::process::Command::new("sh");
    shell
        .arg("-c")
        .arg(format!("{limits}; exec \"$0\" --exact {test}"))
        .arg(std::env::current_exe().unwrap());
    let output = shell.env("FARFIELD_TEST_CHILD", "1").output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && printed.contains("1 passed"), "{printed}");
    false
}
