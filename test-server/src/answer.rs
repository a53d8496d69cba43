//! What a request is answered with.

use std::io::Write;
use std::time::Duration;

use flate2::write::GzEncoder;

use crate::Request;

/// How to answer one request.
#[derive(Clone, Debug)]
pub enum Fault {
    /// As a good host does.
    None,
    /// With this status, these headers and this body.
    Reply(u16, Vec<(&'static str, String)>, String),
    /// From the file at this other path, as an edge with another version does.
    From(String),
    /// With the whole file.
    IgnoreRange,
    /// With the range compressed by gzip.
    Compress,
    /// With a range that starts a byte late.
    WrongRange,
    /// Rightly, but with at most this many bytes of the range.
    ShortRange(u64),
    /// With every bit of the body flipped.
    Garble,
    /// Rightly, but in chunks, with no length and a malformed date.
    Sloppy,
    /// Rightly, but this many bytes at a time, with this pause before each.
    Trickle(usize, Duration),
    /// With this much of the body, and then the connection is closed.
    CutBody(usize),
    /// With this much of the body, and then nothing until the client leaves.
    StallBody(usize),
    /// With nothing until the client leaves.
    Stall,
    /// By closing the connection.
    HangUp,
}

impl Fault {
    /// A status and nothing more.
    pub fn status(status: u16) -> Fault {
        Fault::Reply(status, Vec::new(), String::new())
    }

    /// A status with one header.
    pub fn with_header(status: u16, name: &'static str, value: impl Into<String>) -> Fault {
        Fault::Reply(status, vec![(name, value.into())], String::new())
    }

    /// A temporary redirect.
    pub fn redirect(to: impl Into<String>) -> Fault {
        Fault::with_header(302, "Location", to)
    }
}

/// What a server's ETags do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ETags {
    /// One for each version.
    #[default]
    Strong,
    /// A weak one for each version.
    Weak,
    /// There are none.
    Absent,
    /// Every version has the same.
    Constant,
    /// Every answer has another, as from edges that each make their own.
    Erratic,
}

impl ETags {
    /// Every behaviour.
    pub const ALL: [ETags; 5] =
        [ETags::Strong, ETags::Weak, ETags::Absent, ETags::Constant, ETags::Erratic];

    pub(crate) fn of(self, version: usize, request: &Request) -> Option<String> {
        match self {
            ETags::Strong => Some(format!("\"v{version}\"")),
            ETags::Weak => Some(format!("W/\"v{version}\"")),
            ETags::Absent => None,
            ETags::Constant => Some("\"same\"".into()),
            ETags::Erratic => Some(format!("\"edge{}\"", request.number)),
        }
    }
}

pub(crate) struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
}

impl Answer {
    /// `file` is the bytes at the request's path, with their ETag.
    pub fn new(request: &Request, fault: &Fault, file: Option<(&[u8], Option<String>)>) -> Answer {
        let mut answer = match (fault, file) {
            (Fault::Reply(status, headers, body), _) => {
                Answer { status: *status, headers: headers.clone(), body: body.clone().into() }
            }
            (_, None) => Answer { status: 404, headers: Vec::new(), body: Vec::new() },
            (_, Some((bytes, etag))) => {
                let mut answer = Answer::part(request, fault, bytes);
                answer.headers.extend(etag.map(|etag| ("ETag", etag)));
                answer
            }
        };
        match fault {
            Fault::Garble => answer.body.iter_mut().for_each(|byte| *byte = !*byte),
            Fault::Compress => {
                let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
                let written = encoder.write_all(&answer.body).and_then(|()| encoder.finish());
                answer.body = written.expect("memory takes any bytes");
                answer.headers.push(("Content-Encoding", "gzip".into()));
            }
            Fault::Sloppy => {
                let chunks = answer.body.chunks(1000).chain([&[][..]]);
                let framed =
                    chunks.map(|c| [format!("{:x}\r\n", c.len()).as_bytes(), c, b"\r\n"].concat());
                answer.body = framed.flatten().collect();
                answer.headers.push(("Transfer-Encoding", "chunked".into()));
                answer.headers.push(("Last-Modified", "yesterday".into()));
                return answer;
            }
            _ => {}
        }
        answer.headers.push(("Content-Length", answer.body.len().to_string()));
        answer
    }

    fn part(request: &Request, fault: &Fault, bytes: &[u8]) -> Answer {
        let size = bytes.len() as u64;
        let Some(range) = request.range.as_ref().filter(|_| !matches!(fault, Fault::IgnoreRange))
        else {
            return Answer { status: 200, headers: Vec::new(), body: bytes.to_vec() };
        };
        let start = range.start + u64::from(matches!(fault, Fault::WrongRange));
        let end = match fault {
            Fault::ShortRange(most) => range.end.min(size).min(start + most),
            _ => range.end.min(size),
        };
        let (status, range, body) = match bytes.get(start as usize..end as usize) {
            Some(body) if start < end => (206, format!("{start}-{}", end - 1), body.to_vec()),
            _ => (416, "*".into(), Vec::new()),
        };
        Answer { status, headers: vec![("Content-Range", format!("bytes {range}/{size}"))], body }
    }

    pub fn head(&self) -> String {
        let fields = self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n"));
        format!("HTTP/1.1 {} -\r\n{}\r\n", self.status, fields.collect::<String>())
    }
}
