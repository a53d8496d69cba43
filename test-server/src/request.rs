use std::io::{self, BufRead};
use std::ops::Range;
use std::time::Instant;

/// A request, as it came.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its place in the log, from 0.
    pub number: usize,
    /// The number of its connection, from 0.
    pub connection: usize,
    /// When it came.
    pub time: Instant,
    /// The path and the query.
    pub target: String,
    /// With their names in lower case.
    pub headers: Vec<(String, String)>,
    /// The bytes that it asks for.
    pub range: Option<Range<u64>>,
}

impl Request {
    /// The path, with no `/` before it.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap_or_default().trim_start_matches('/')
    }

    /// The value of a header, whose name is given in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// Whether it asks for any of these bytes.
    pub fn touches(&self, bytes: &Range<u64>) -> bool {
        self.range.as_ref().is_none_or(|range| range.start < bytes.end && bytes.start < range.end)
    }

    pub(crate) fn read(stream: &mut impl BufRead, connection: usize) -> io::Result<Request> {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            if stream.read_until(b'\n', &mut head)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
        let mut fields = [httparse::EMPTY_HEADER; 64];
        let mut parsed = httparse::Request::new(&mut fields);
        parsed.parse(&head).map_err(io::Error::other)?;
        let field = |field: &httparse::Header<'_>| {
            (field.name.to_lowercase(), String::from_utf8_lossy(field.value).into_owned())
        };
        let mut request = Request {
            number: 0,
            connection,
            time: Instant::now(),
            target: parsed.path.unwrap_or_default().into(),
            headers: parsed.headers.iter().map(field).collect(),
            range: None,
        };
        request.range = request.header("range").and_then(|range| {
            let (first, last) = range.strip_prefix("bytes=")?.split_once('-')?;
            Some(first.parse().ok()?..last.parse::<u64>().ok()? + 1)
        });
        Ok(request)
    }
}
