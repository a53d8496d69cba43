use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use farfield::Kind;
use farfield::loader::{ArchiveWriter, Error, Loader, RemoteOptions};
use farfield_test_server::{Fault, Request, Server};

/// Longer than any test takes, so that a hang becomes a failure.
pub const LONG: Duration = Duration::from_secs(120);
pub const PATH: &str = "game.pack";

/// Quick to retry, and too patient for a loaded machine to look like a stall.
pub fn options() -> RemoteOptions {
    RemoteOptions::default().retries(3, Duration::from_millis(2)).stall_timeout(LONG)
}

/// Uncompressed packages `p0`, `p1`... of one size, whose bytes differ by version.
pub struct Pack {
    pub bytes: Vec<u8>,
    size: usize,
}

impl Pack {
    pub fn new(version: u64, count: usize, size: usize) -> Pack {
        let (mut writer, mut random) =
            (ArchiveWriter::in_memory(), fastrand::Rng::with_seed(version));
        let mut bytes = vec![0; size];
        for n in 0..count {
            random.fill(&mut bytes);
            writer.add(&format!("p{n}"), Kind::FILE, &bytes, &[""; 0]).unwrap();
        }
        Pack { bytes: writer.finish().unwrap().into_bytes().unwrap(), size }
    }

    /// Where a package lies in the file.
    pub fn range(&self, n: usize) -> Range<u64> {
        let start = (512 + n * self.size.next_multiple_of(16)) as u64;
        start..start + self.size as u64
    }

    pub fn package(&self, n: usize) -> &[u8] {
        &self.bytes[self.range(n).start as usize..][..self.size]
    }

    /// Starts a server that has it at [`PATH`].
    pub fn serve(&self) -> Server {
        let server = Server::start();
        server.put(PATH, self.bytes.clone());
        server
    }

    /// Loads a package, which must have this version's bytes if it comes at all.
    pub fn load(&self, loader: &Loader, n: usize) -> Result<(), Error> {
        let package = loader.load(format!("p{n}")).wait(LONG)?;
        assert!(package.bytes()[..] == *self.package(n), "p{n} has the wrong bytes");
        Ok(())
    }
}

pub fn mount(address: &str, options: RemoteOptions) -> Loader {
    let loader = Loader::builder().remote(options).build().unwrap();
    loader.mount(address).unwrap();
    loader
}

/// A loader that has read the header and the index of a small archive, and a server with a clean log.
pub fn opened(pack: &Pack, options: RemoteOptions) -> (Server, Loader) {
    let server = pack.serve();
    let loader = mount(&server.url(PATH), options);
    pack.load(&loader, 0).unwrap();
    server.take_requests();
    (server, loader)
}

/// Answers the first `count` requests of the log with `fault`.
pub fn fail_first(server: &Server, count: usize, fault: Fault) {
    server
        .misbehave(move |request| if request.number < count { fault.clone() } else { Fault::None });
}

/// Holds answers back until it is opened.
#[derive(Clone, Default)]
pub struct Gate(Arc<(Mutex<bool>, Condvar)>);

impl Gate {
    pub fn before(
        server: &Server,
        holds: impl Fn(&Request) -> bool + Send + Sync + 'static,
    ) -> Gate {
        let gate = Gate::default();
        let shared = gate.0.clone();
        server.misbehave(move |request| {
            let is_shut = |open: &mut bool| !*open && holds(request);
            drop(shared.1.wait_timeout_while(shared.0.lock().unwrap(), LONG, is_shut));
            Fault::None
        });
        gate
    }

    pub fn open(&self) {
        *self.0.0.lock().unwrap() = true;
        self.0.1.notify_all();
    }
}

#[track_caller]
pub fn assert_says(error: &impl std::fmt::Display, part: &str) {
    assert!(error.to_string().contains(part), "{part:?} is not in: {error}");
}
