//! Real servers, each on free ports of 127.0.0.1 and stopped when it is dropped. One that is not
//! installed is a panic.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::Certificate;

const START_UP: Duration = Duration::from_secs(180);

/// A server that is one process, with a folder of its own.
struct Process {
    child: Child,
    folder: TempDir,
}

impl Process {
    /// Runs the program that `variable` names, or else `name` from the `PATH`.
    fn start(name: &str, variable: &str, arguments: &[String], folder: TempDir) -> Process {
        let program = std::env::var_os(variable).unwrap_or_else(|| name.into());
        let log = File::create(folder.path().join("log")).expect("the folder is new");
        let mut command = Command::new(&program);
        // It gets no proxy, key or configuration of the user's.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("HOME", folder.path()).env("TMPDIR", folder.path()).current_dir(folder.path());
        command.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
        let child = command.spawn().unwrap_or_else(|why| {
            panic!(
                "cannot run {}: {why}; put {name} on the PATH, or set {variable}",
                program.display()
            )
        });
        Process { child, folder }
    }

    fn wait_until(&mut self, mut is_ready: impl FnMut() -> bool) {
        let start = Instant::now();
        while !is_ready() {
            if !matches!(self.child.try_wait(), Ok(None)) || start.elapsed() > START_UP {
                let log = fs::read_to_string(self.folder.path().join("log")).unwrap_or_default();
                panic!("the server did not come up:\n{log}");
            }
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = (self.child.kill(), self.child.wait());
    }
}

/// They lie below the ports that systems hand out, so no socket gets one while its server starts.
fn free_ports<const N: usize>() -> [u16; N] {
    const FIRST: u32 = 20_000;
    const COUNT: u32 = 10_000;
    static TRIED: AtomicU32 = AtomicU32::new(0);
    // Processes start far apart, and the servers of one never try the same port.
    let start = std::process::id() % COUNT * 61;
    let ports = (0..COUNT).map(|_| FIRST + (start + TRIED.fetch_add(1, Relaxed)) % COUNT);
    let mut free = ports
        .map(|port| port as u16)
        .filter(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok());
    [(); N].map(|()| free.next().expect("loopback has a free port"))
}

fn is_listening(port: u16) -> bool {
    TcpStream::connect((Ipv4Addr::LOCALHOST, port)).is_ok()
}

/// nginx, serving a folder over HTTP/1.1 and over HTTP/2 with TLS. `FARFIELD_NGINX` may name the
/// program.
pub struct Nginx {
    process: Process,
    ports: [u16; 2],
}

impl Nginx {
    /// Serves the files in `root`.
    pub fn start(root: &Path, certificate: &Certificate) -> Nginx {
        let (folder, ports @ [plain, secure]) = (TempDir::new().expect("a folder"), free_ports());
        let (home, root) = (folder.path().display().to_string(), root.display());
        let scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
            .map(|kind| format!("{kind}_temp_path \"{home}/{kind}\";"))
            .concat();
        let settings = format!(
            r#"daemon off; master_process off; pid "{home}/pid"; error_log stderr; events {{}}
            http {{
                {scratch}
                log_format brief '$server_protocol $status';
                access_log "{home}/access" brief;
                server {{
                    listen 127.0.0.1:{plain};
                    listen 127.0.0.1:{secure} ssl http2;
                    ssl_certificate "{home}/server.pem";
                    ssl_certificate_key "{home}/server.pem";
                    root "{root}";
                }}
            }}"#
        );
        for (name, text) in [("nginx.conf", settings), ("server.pem", certificate.server_pem())] {
            fs::write(folder.path().join(name), text).expect("the folder is new");
        }
        let arguments = ["-e", "stderr", "-p", &home, "-c", "nginx.conf"].map(String::from);
        let mut process = Process::start("nginx", "FARFIELD_NGINX", &arguments, folder);
        process.wait_until(|| ports.into_iter().all(is_listening));
        Nginx { process, ports }
    }

    /// The `http://` and the `https://` address of a file.
    pub fn urls(&self, path: &str) -> [String; 2] {
        let [plain, secure] = self.ports;
        [format!("http://127.0.0.1:{plain}/{path}"), format!("https://127.0.0.1:{secure}/{path}")]
    }

    /// A line for each request, as in `HTTP/1.1 206`.
    pub fn log(&self) -> String {
        fs::read_to_string(self.process.folder.path().join("access")).expect("nginx has made it")
    }
}

/// SeaweedFS, as an S3 service. Anyone may read its bucket `public`, and the other buckets need
/// its keys. `FARFIELD_WEED` may name the program.
pub struct Seaweed {
    process: Process,
    filer: u16,
    s3: u16,
}

impl Seaweed {
    /// The made-up id and secret that may read every bucket.
    pub const KEYS: [&str; 2] = ["dummy-id", "dummy-secret"];

    /// With no telemetry and no files.
    pub fn start() -> Seaweed {
        let (folder, ports) = (TempDir::new().expect("a folder"), free_ports::<8>());
        let [id, secret] = Seaweed::KEYS;
        let identities = format!(
            r#"{{"identities": [
                {{"name": "anonymous", "actions": ["Read:public"]}},
                {{"name": "player", "actions": ["Read"],
                  "credentials": [{{"accessKey": "{id}", "secretKey": "{secret}"}}]}}]}}"#
        );
        fs::write(folder.path().join("s3.json"), identities).expect("the folder is new");
        let fixed = "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false \
            -master.peers=none -master.volumeSizeLimitMB=256 -volume.max=64 -volume.minFreeSpace=0 \
            -filer -filer.localSocket=filer.sock \
            -s3 -s3.config=s3.json -s3.port.iceberg=0 -s3.localSocket=s3.sock";
        let mut arguments: Vec<_> = fixed.split_whitespace().map(String::from).collect();
        for (part, pair) in ["master", "volume", "filer", "s3"].into_iter().zip(ports.chunks(2)) {
            arguments.push(format!("-{part}.port={}", pair[0]));
            arguments.push(format!("-{part}.port.grpc={}", pair[1]));
        }
        let mut process = Process::start("weed", "FARFIELD_WEED", &arguments, folder);
        process.wait_until(|| is_listening(ports[6]));
        Seaweed { process, filer: ports[4], s3: ports[6] }
    }

    /// The address of its S3 service.
    pub fn endpoint(&self) -> String {
        format!("http://127.0.0.1:{}", self.s3)
    }

    /// Stores an object under `BUCKET/KEY`, and returns its `s3://` address.
    pub fn put(&mut self, path: &str, bytes: &[u8]) -> String {
        let filer = self.filer;
        let upload = || -> io::Result<bool> {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, filer))?;
            stream.set_read_timeout(Some(START_UP))?;
            write!(
                stream,
                "PUT /buckets/{path} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n",
                bytes.len()
            )?;
            stream.write_all(bytes)?;
            let mut status = [0; 10];
            stream.read_exact(&mut status)?;
            Ok(&status == b"HTTP/1.1 2")
        };
        // It listens before it has a volume to write to.
        self.process.wait_until(|| upload().unwrap_or(false));
        format!("s3://{path}")
    }
}
