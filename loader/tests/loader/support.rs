use std::sync::Arc;
use std::time::Duration;

use farfield_loader::sim::{SimSource, VirtualClock};
use farfield_loader::{
    ArchiveWriter, Codec, Error, Kind, Loader, LoaderBuilder, MemorySource, Package, Request,
};

/// Longer than any test takes, so that a hang becomes a failure.
pub const LONG: Duration = Duration::from_secs(120);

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

/// An archive of packages named `0`, `1` and so on.
pub fn numbered(codec: Codec, sizes: impl IntoIterator<Item = usize>) -> Vec<u8> {
    let named: Vec<_> =
        (0..).zip(sizes).map(|(index, size): (u32, _)| (index.to_string(), size)).collect();
    pack(codec, &named.iter().map(|(name, size)| (name.as_str(), *size, NONE)).collect::<Vec<_>>())
}

#[track_caller]
pub fn assert_intact(package: &Package) {
    let expected = content(package.name(), package.entry().decoded_bytes() as usize);
    assert!(**package.bytes() == expected, "{package:?} has the wrong bytes");
    assert_eq!(package.bytes().as_ptr().addr() % 16, 0);
    package.dependencies().iter().for_each(assert_intact);
}

pub fn in_memory(builder: LoaderBuilder, archive: Vec<u8>) -> Loader {
    let loader = builder.build().unwrap();
    loader.mount_source(MemorySource::new("test.pack", archive)).unwrap();
    loader
}

/// The names from the package that was asked for to the one at fault.
pub fn chain(error: &Error) -> String {
    error.chain().chain(error.package()).collect::<Vec<_>>().join(" ")
}

/// A loader with no threads, on a simulated source in virtual time.
pub struct Rig {
    pub loader: Loader,
    pub source: SimSource,
    pub clock: VirtualClock,
}

impl Rig {
    pub fn new(archive: Vec<u8>) -> Rig {
        Rig::with(archive, 1, Loader::builder(), |_| {})
    }

    pub fn with(
        archive: Vec<u8>,
        seed: u64,
        builder: LoaderBuilder,
        set_up: impl FnOnce(&SimSource),
    ) -> Rig {
        let clock = VirtualClock::new();
        let source = SimSource::new(archive, &clock, seed);
        set_up(&source);
        let loader = builder.workers(0).clock(Arc::new(clock.clone())).build().unwrap();
        loader.mount_source(source.clone()).unwrap();
        Rig { loader, source, clock }
    }

    pub fn load(&self, request: impl Into<Request>) -> Result<Package, Error> {
        self.loader.load(request).wait(LONG)
    }

    /// Runs every job that is due.
    pub fn settle(&self) {
        while self.loader.run_job() {}
    }

    /// Checks that, once the cache is emptied, no request, read or byte is left.
    #[track_caller]
    pub fn assert_nothing_left(&self) {
        self.loader.set_spare_limit(0);
        self.settle();
        assert_eq!(self.loader.ledger(), Default::default());
        assert_eq!((self.loader.counters().open_requests(), self.source.reads_in_flight()), (0, 0));
        assert_eq!(self.loader.next_retry(), None);
        self.loader.set_spare_limit(u64::MAX);
    }
}
