//! A static host on loopback, for tests and benchmarks. It serves ranges of files in memory, keeps a
//! log, and misbehaves on demand. It can also stand in for a slow line.
//!
//! ```
//! use farfield_test_server::{Fault, Server};
//!
//! let server = Server::start();
//! let address = server.put("city.pack", b"bytes".to_vec());
//! server.misbehave(|request| if request.number < 2 { Fault::status(503) } else { Fault::None });
//! assert!(address.starts_with("http://127.0.0.1:"));
//! ```

mod answer;
mod certificate;
mod connection;
mod line;
pub mod logs;
pub mod real;
mod request;

use std::collections::HashMap;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub use answer::{ETags, Fault};
pub use certificate::Certificate;
pub use request::Request;

type Behaviour = Arc<dyn Fn(&Request) -> Fault + Send + Sync>;

/// An HTTP/1.1 server on a free port of 127.0.0.1, with a thread for each connection. Dropping it
/// closes them all.
pub struct Server {
    shared: Arc<Shared>,
    socket: SocketAddr,
}

struct Shared {
    tls: Option<Arc<rustls::ServerConfig>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Each with the number of its version.
    files: HashMap<String, (Arc<Vec<u8>>, usize)>,
    versions: usize,
    log: Vec<Request>,
    behaviour: Option<Behaviour>,
    etags: ETags,
    line: line::Line,
    sockets: HashMap<usize, TcpStream>,
    connections: usize,
    bytes_sent: u64,
    abandoned: usize,
    down: bool,
    stopped: bool,
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Server {
    /// Serves `http://`.
    pub fn start() -> Server {
        Server::listen(None)
    }

    /// Serves `https://`.
    pub fn start_tls(certificate: &Certificate) -> Server {
        Server::listen(Some(certificate.server_config()))
    }

    fn listen(tls: Option<Arc<rustls::ServerConfig>>) -> Server {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("loopback has a free port");
        let socket = listener.local_addr().expect("it is bound");
        let shared = Arc::new(Shared { tls, state: Mutex::default() });
        let server = Server { shared: shared.clone(), socket };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (accepted, mut state) = (Instant::now(), shared.state());
                if state.stopped {
                    return;
                }
                let Some(handle) = stream.try_clone().ok().filter(|_| !state.down) else {
                    continue;
                };
                let (number, shared) = (state.connections, shared.clone());
                state.connections += 1;
                state.sockets.insert(number, handle);
                std::thread::spawn(move || connection::serve(&shared, stream, number, accepted));
            }
        });
        server
    }

    /// Its scheme, host and port, with no `/` after them.
    pub fn origin(&self) -> String {
        format!("{}://{}", if self.shared.tls.is_some() { "https" } else { "http" }, self.socket)
    }

    /// The address of `path`, which has no `/` before it.
    pub fn url(&self, path: &str) -> String {
        format!("{}/{path}", self.origin())
    }

    /// Adds or replaces a file, and returns its address. `path` is as requests spell it.
    pub fn put(&self, path: &str, bytes: Vec<u8>) -> String {
        let mut state = self.shared.state();
        state.versions += 1;
        let file = (Arc::new(bytes), state.versions);
        state.files.insert(path.into(), file);
        self.url(path)
    }

    /// Deletes a file.
    pub fn remove(&self, path: &str) {
        self.shared.state().files.remove(path);
    }

    /// Has `behaviour` decide how each later request is answered. It may block, to hold one back.
    pub fn misbehave(&self, behaviour: impl Fn(&Request) -> Fault + Send + Sync + 'static) {
        self.shared.state().behaviour = Some(Arc::new(behaviour));
    }

    /// Answers properly again.
    pub fn behave(&self) {
        self.shared.state().behaviour = None;
    }

    /// Chooses the ETags of later answers.
    pub fn set_etags(&self, etags: ETags) {
        self.shared.state().etags = etags;
    }

    /// While it is down, every connection is closed unanswered. It keeps its port.
    pub fn set_down(&self, down: bool) {
        let mut state = self.shared.state();
        state.down = down;
        if down {
            state.sockets.drain().for_each(|(_, socket)| _ = socket.shutdown(Shutdown::Both));
        }
    }

    /// Stands in for a line with this round trip and speed, which all connections share. A new
    /// connection costs a round trip before its first request, and another with TLS.
    pub fn shape(&self, round_trip: Duration, bits_per_second: f64) {
        self.shared.state().line = line::Line::new(round_trip, bits_per_second);
    }

    /// Every request so far, in the order that they came.
    pub fn requests(&self) -> Vec<Request> {
        self.shared.state().log.clone()
    }

    /// Returns the requests so far, and starts the log and the count of bytes afresh.
    pub fn take_requests(&self) -> Vec<Request> {
        let mut state = self.shared.state();
        state.bytes_sent = 0;
        std::mem::take(&mut state.log)
    }

    /// The bytes that it has sent, with the heads of its answers.
    pub fn bytes_sent(&self) -> u64 {
        self.shared.state().bytes_sent
    }

    /// The connections that it has accepted.
    pub fn connections(&self) -> usize {
        self.shared.state().connections
    }

    /// The connections that are open now.
    pub fn open_connections(&self) -> usize {
        self.shared.state().sockets.len()
    }

    /// The stalled answers whose connections have been closed.
    pub fn abandoned(&self) -> usize {
        self.shared.state().abandoned
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.set_down(true);
        self.shared.state().stopped = true;
        // Wakes the thread that accepts.
        _ = TcpStream::connect(self.socket);
    }
}

/// Waits for something that other threads are sure to bring about. It panics after a minute.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "it did not happen within a minute");
        std::thread::sleep(Duration::from_millis(2));
    }
}
