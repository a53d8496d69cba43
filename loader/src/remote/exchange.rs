//! One request on the wire, beneath `object_store`.
//!
//! That library would re-encode a signed address and quote it in errors and logs, follow a redirect
//! with every header, and ignore `Retry-After`. So it is given no secret of a web address, and sees
//! only answers that are good.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use futures_util::StreamExt;
use http::header::{self, HeaderMap, HeaderName, HeaderValue};
use http::{StatusCode, Version};
use object_store::client::{
    HttpError, HttpErrorKind, HttpRequest, HttpRequestBody, HttpResponse, HttpService,
};
use url::Url;

use super::connections::{Connections, Route};
use super::fault::{Fault, causes};
use super::lock;
use crate::ErrorKind;

const MOST_REDIRECTS: usize = 10;
/// How much of a refusal is read, for the code that S3 puts in it.
const REFUSAL_BYTES: usize = 4096;

pub(super) struct Exchange {
    pub connections: Arc<Connections>,
    /// With its secrets. `None` for S3, where the store has made the address and signed for it.
    pub address: Option<Url>,
    /// Where the address led last time.
    pub shortcut: Option<Url>,
    /// For the origin of the address alone.
    pub secrets: HeaderMap,
    pub range: Range<u64>,
    /// Caches on the way are asked not to answer.
    pub fresh: bool,
    /// How many more connections to make to each origin on the way.
    pub dials: usize,
    pub outcome: Arc<Mutex<Option<Outcome>>>,
}

pub(super) enum Outcome {
    /// The range is on its way from `url`, as far as `end`: a server may send just the start.
    Served {
        url: Url,
        end: u64,
        multiplexed: bool,
    },
    /// The file ends before the range starts.
    PastTheEnd,
    Failed(Fault),
}

#[async_trait::async_trait]
impl HttpService for Exchange {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (response, outcome) = match self.follow(request).await {
            Ok((response, _)) if response.status() == StatusCode::RANGE_NOT_SATISFIABLE => {
                (None, Outcome::PastTheEnd)
            }
            Ok((response, url)) => {
                let multiplexed = response.version() >= Version::HTTP_2;
                match self.accept(response).await {
                    Ok((response, end)) => {
                        (Some(response), Outcome::Served { url, end, multiplexed })
                    }
                    Err(fault) => (None, Outcome::Failed(fault)),
                }
            }
            Err(fault) => (None, Outcome::Failed(fault)),
        };
        *lock(&self.outcome) = Some(outcome);
        response.ok_or_else(|| HttpError::new_boxed(HttpErrorKind::Unknown, "it failed".into()))
    }
}

impl Exchange {
    async fn follow(&self, request: HttpRequest) -> Result<(HttpResponse, Url), Fault> {
        let home = match &self.address {
            Some(address) => address.clone(),
            None => Url::parse(&request.uri().to_string()).map_err(|_| unsendable())?,
        };
        let mut secrets = request.into_parts().0.headers;
        secrets.extend(self.secrets.clone());
        let client = self.connections.client(Route::to(&home)).await?;
        // Building a request turns the user and password of its address into a header.
        let login = client.get(home.clone()).build().map_err(|_| unsendable())?;
        if let Some(value) = login.headers().get(header::AUTHORIZATION) {
            secrets.entry(header::AUTHORIZATION).or_insert(value.clone());
        }
        secrets.values_mut().for_each(|value| value.set_sensitive(true));

        let mut url = self.shortcut.clone().unwrap_or_else(|| home.clone());
        for _ in 0..=MOST_REDIRECTS {
            _ = (url.set_username(""), url.set_password(None));
            url.set_fragment(None);
            let headers = if url.origin() == home.origin() { &secrets } else { &HeaderMap::new() };
            let response = self.send(&url, headers.clone()).await?;
            let moved = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
            let Some(place) = text(&response, header::LOCATION).filter(|_| moved) else {
                return Ok((response, url));
            };
            url = match url.join(place) {
                Ok(next) if next.scheme() == "https" => next,
                Ok(next) if next.scheme() == "http" && url.scheme() == "http" => next,
                Ok(next) if next.scheme() == "http" => {
                    return Err(Fault::misbehaviour("redirects from https to http"));
                }
                _ => return Err(Fault::misbehaviour("redirects to what is no web address")),
            };
        }
        Err(Fault::misbehaviour(format_args!("redirects more than {MOST_REDIRECTS} times")))
    }

    async fn send(&self, url: &Url, mut headers: HeaderMap) -> Result<HttpResponse, Fault> {
        let range = format!("bytes={}-{}", self.range.start, self.range.end - 1);
        headers.insert(header::RANGE, range.try_into().map_err(|_| unsendable())?);
        headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        if self.fresh {
            headers.entry(header::CACHE_CONTROL).or_insert(HeaderValue::from_static("no-cache"));
        }
        let mut request = HttpRequest::new(HttpRequestBody::empty());
        *request.uri_mut() = url.as_str().parse().map_err(|_| unsendable())?;
        *request.headers_mut() = headers;
        self.connections.dial(url, self.dials).await;
        self.connections.send(url, request).await?.map_err(|error| unanswered(url, &error))
    }

    /// Passes on an answer that holds the range or its start, and tells where that ends.
    async fn accept(&self, response: HttpResponse) -> Result<(HttpResponse, u64), Fault> {
        if !response.status().is_success() {
            return Err(refusal(response).await);
        }
        if let Some(coding) = text(&response, header::CONTENT_ENCODING)
            .filter(|coding| !coding.is_empty() && !coding.eq_ignore_ascii_case("identity"))
        {
            return Err(Fault::misbehaviour(format_args!(
                "compresses the archive (Content-Encoding: {}), so its ranges are of other bytes; \
                 turn compression off for it",
                word(coding).unwrap_or("other")
            )));
        }
        let (range, size) = if response.status() == StatusCode::PARTIAL_CONTENT {
            text(&response, header::CONTENT_RANGE).and_then(parse_content_range).ok_or_else(
                || {
                    Fault::misbehaviour(
                        "sends a part with no Content-Range that gives the file's size",
                    )
                },
            )?
        } else {
            // The whole of a file is a fair answer to a range that covers it.
            let size = text(&response, header::CONTENT_LENGTH).and_then(|size| size.parse().ok());
            let size = size.filter(|&size| self.range.start == 0 && size <= self.range.end);
            size.map(|size| (0..size, size)).ok_or_else(|| {
                Fault::misbehaviour(format_args!(
                    "ignores Range: it answers {} to a request for a part; a host must answer 206",
                    response.status()
                ))
            })?
        };
        if size == 0 {
            return Err(Fault::doubtful(ErrorKind::NotAnArchive, "the file is empty"));
        }
        let whole = self.range.start..self.range.end.min(size);
        if range.start != whole.start || range.end > whole.end {
            return Err(Fault::misbehaviour(format_args!(
                "sends the wrong range: bytes {range:?} when asked for {:?}",
                self.range
            )));
        }
        // `object_store` takes no answer but the whole range, so the headers always say that.
        let good = http::Response::builder()
            .status(StatusCode::PARTIAL_CONTENT)
            .header(header::CONTENT_LENGTH, whole.end - whole.start)
            .header(
                header::CONTENT_RANGE,
                format!("bytes {}-{}/{size}", whole.start, whole.end - 1),
            );
        Ok((good.body(response.into_body()).map_err(|_| unsendable())?, range.end))
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("range", &self.range).finish_non_exhaustive()
    }
}

fn text(response: &HttpResponse, name: HeaderName) -> Option<&str> {
    Some(response.headers().get(name)?.to_str().ok()?.trim())
}

/// Text of the server's that is too plain to hold an address or a token.
fn word(text: &str) -> Option<&str> {
    let plain = (1..=40).contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphabetic());
    plain.then_some(text)
}

/// `bytes 0-511/1000`, as a range and the size of the file.
fn parse_content_range(text: &str) -> Option<(Range<u64>, u64)> {
    let (_, rest) = text.split_once(' ').filter(|(unit, _)| unit.eq_ignore_ascii_case("bytes"))?;
    let (range, size) = rest.split_once('/')?;
    let (first, last) = range.split_once('-')?;
    let [first, last, size] = [first, last, size].map(|number| number.trim().parse::<u64>().ok());
    let (first, last, size) = (first?, last?, size?);
    (first <= last && last < size).then(|| (first..last + 1, size))
}

pub(super) fn unsendable() -> Fault {
    Fault::lasting(ErrorKind::InvalidAddress, "no request can be made of this address and its keys")
}

fn unanswered(url: &Url, error: &HttpError) -> Fault {
    let origin = url.origin().ascii_serialization();
    // The outer errors say only that a request failed. The innermost is the system's or that of TLS.
    let cause = causes(error).last().unwrap_or(error);
    let message = match error.kind() {
        HttpErrorKind::Timeout => format!("cannot reach {origin}: connecting timed out"),
        HttpErrorKind::Connect => format!("cannot reach {origin}: {cause}"),
        _ => format!("{origin} gave no answer: {cause}"),
    };
    match cause.is::<rustls::Error>() {
        true => Fault::doubtful(ErrorKind::Network, message),
        false => Fault::passing(ErrorKind::Network, message),
    }
}

async fn refusal(response: HttpResponse) -> Fault {
    let status = response.status();
    let retry_after = text(&response, header::RETRY_AFTER).and_then(|after| {
        let Ok(until) = httpdate::parse_http_date(after) else {
            return after.parse().ok().map(Duration::from_secs);
        };
        // By the server's clock, since the player's may be wrong.
        let now = text(&response, header::DATE).and_then(|now| httpdate::parse_http_date(now).ok());
        until.duration_since(now.unwrap_or_else(SystemTime::now)).ok()
    });
    let region = text(&response, HeaderName::from_static("x-amz-bucket-region")).map(String::from);
    let (mut body, mut chunks) = (Vec::new(), response.into_body().bytes_stream());
    while body.len() < REFUSAL_BYTES
        && let Some(Ok(chunk)) = chunks.next().await
    {
        body.extend_from_slice(&chunk);
    }
    let body = String::from_utf8_lossy(&body);
    let code = body.split_once("<Code>").and_then(|(_, rest)| word(rest.split_once("</Code>")?.0));
    let is_stale = matches!(code, Some("ExpiredToken" | "InvalidToken" | "TokenRefreshRequired"));
    let code = code.map(|code| format!(" ({code})")).unwrap_or_default();
    let message = format!("the server answers {status}{code}");
    let mut fault = match status.as_u16() {
        // Only 410 says that it is gone for good. Hosts give 404 for a moment as they publish.
        404 => Fault::doubtful(ErrorKind::NotFound, message),
        410 => Fault::lasting(ErrorKind::NotFound, message),
        401 | 403 | 407 => Fault::doubtful(ErrorKind::Denied, message),
        400 if is_stale => Fault::doubtful(ErrorKind::Denied, message),
        501 | 505 => Fault::doubtful(ErrorKind::Network, message),
        408 | 425 | 429 | 500..=599 => Fault::passing(ErrorKind::Network, message),
        _ => Fault::doubtful(ErrorKind::Network, message),
    };
    (fault.retry_after, fault.region) = (retry_after, region);
    fault
}
