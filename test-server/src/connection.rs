//! The life of one connection.

use std::io::{self, BufReader, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::answer::{Answer, Fault};
use crate::{Request, Shared};

/// The most that takes its turn on the line at once.
const SLICE_BYTES: usize = 16 << 10;

pub(crate) fn serve(shared: &Shared, socket: TcpStream, number: usize, accepted: Instant) {
    _ = socket.set_nodelay(true);
    // Loopback connects at once, so the first request waits here for the handshakes of a real line.
    let handshakes = if shared.tls.is_some() { 2 } else { 1 };
    let usable = accepted + shared.state().line.round_trip * handshakes;
    // It ends with an error when the client leaves.
    _ = match shared.tls.clone().map(rustls::ServerConnection::new) {
        Some(Ok(tls)) => converse(shared, rustls::StreamOwned::new(tls, socket), number, usable),
        Some(Err(error)) => Err(io::Error::other(error)),
        None => converse(shared, socket, number, usable),
    };
    if let Some(socket) = shared.state().sockets.remove(&number) {
        _ = socket.shutdown(Shutdown::Both);
    }
}

fn converse(
    shared: &Shared,
    stream: impl Read + Write,
    number: usize,
    usable: Instant,
) -> io::Result<()> {
    let mut stream = BufReader::new(stream);
    loop {
        let mut request = Request::read(&mut stream, number)?;
        let (behaviour, round_trip) = {
            let mut state = shared.state();
            request.number = state.log.len();
            state.log.push(request.clone());
            (state.behaviour.clone(), state.line.round_trip)
        };
        let fault = behaviour.map_or(Fault::None, |behaviour| behaviour(&request));
        let (file, etags) = {
            let path = if let Fault::From(path) = &fault { path } else { request.path() };
            let state = shared.state();
            (state.files.get(path).cloned(), state.etags)
        };
        let file = file.as_ref().map(|(bytes, version)| (&bytes[..], etags.of(*version, &request)));
        let answer = Answer::new(&request, &fault, file);
        sleep_until(request.time.max(usable) + round_trip);

        let (sent, slice, pause) = match fault {
            Fault::HangUp => return Ok(()),
            Fault::Stall => return stall(shared, &mut stream),
            Fault::CutBody(sent) | Fault::StallBody(sent) => (sent, SLICE_BYTES, Duration::ZERO),
            Fault::Trickle(slice, pause) => (usize::MAX, slice, pause),
            _ => (usize::MAX, SLICE_BYTES, Duration::ZERO),
        };
        let bytes =
            [answer.head().as_bytes(), &answer.body[..sent.min(answer.body.len())]].concat();
        for slice in bytes.chunks(slice) {
            let mut state = shared.state();
            state.bytes_sent += slice.len() as u64;
            let due = state.line.carry(slice.len());
            drop(state);
            sleep_until(due + pause);
            stream.get_mut().write_all(slice)?;
            stream.get_mut().flush()?;
        }
        match fault {
            _ if sent >= answer.body.len() => {}
            Fault::StallBody(_) => return stall(shared, &mut stream),
            _ => return Ok(()),
        }
    }
}

fn stall(shared: &Shared, stream: &mut impl Read) -> io::Result<()> {
    let left = io::copy(stream, &mut io::sink());
    shared.state().abandoned += 1;
    left.map(drop)
}

fn sleep_until(time: Instant) {
    sleep(time.saturating_duration_since(Instant::now()));
}
