//! Fetches one range through `object_store`.

use std::ops::Range;
use std::pin::pin;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::StreamExt;
use http::HeaderMap;
use object_store::client::{HttpClient, HttpConnector};
use object_store::http::HttpBuilder;
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, GetResult, ObjectStore, RetryConfig};
use tokio::time::timeout;
use url::Url;

use super::connections::Connections;
use super::credentials::parse_header;
use super::exchange::{Exchange, Outcome, unsendable};
use super::fault::{Fault, Outlook};
use super::location::{Location, invalid};
use super::options::OnDenied;
use super::{Credentials, RemoteOptions, lock};
use crate::{Error, ErrorKind};

/// The least time between two calls of the user's `on_denied`.
const REFRESH_PAUSE: Duration = Duration::from_secs(1);
/// For how many stall timeouts a request waits its turn on a shared connection that is busy.
const LONGEST_TURN: usize = 30;
/// A range may come in this many parts, and in one more for each `LEAST_PART_BYTES` of it.
const FREE_PARTS: u64 = 16;
const LEAST_PART_BYTES: u64 = 1024;

/// A range to fetch.
#[derive(Clone, Debug)]
pub(super) struct Fetch {
    pub range: Range<u64>,
    /// It follows wrong bytes: it goes where the address first led, and caches on the way are asked
    /// not to answer.
    pub fresh: bool,
    /// How many more connections to make meanwhile, for the requests that will follow.
    pub dials: usize,
}

pub(super) struct Client {
    pub location: Location,
    headers: HeaderMap,
    credentials: Credentials,
    on_denied: Option<OnDenied>,
    /// When `on_denied` was last called. It is held during the call.
    refreshed: tokio::sync::Mutex<Option<Instant>>,
    stall_timeout: Duration,
    connections: Arc<Connections>,
    learned: Mutex<Learned>,
    /// The pieces of bodies that have come, for all requests.
    pieces: AtomicU64,
}

/// What answers have told.
#[derive(Clone, Default)]
struct Learned {
    /// Where the address redirects to. It is used until it fails, which saves a round trip, and
    /// keeps to one version when a name such as `latest` moves on.
    shortcut: Option<Url>,
    /// Where it first led, until that place refuses. After a slip the address is asked again, since
    /// it may know of another mirror; if it leads to another version, this is the way back.
    first: Option<Url>,
    /// One connection carries all requests.
    multiplexed: bool,
}

#[derive(Debug)]
pub(super) struct Connector(pub HttpClient);

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(self.0.clone())
    }
}

/// Retrying is the dispatcher's job.
pub(super) fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

impl Client {
    /// Checks the address and the options, with no I/O.
    pub fn new(address: &str, options: &RemoteOptions) -> Result<Client, Error> {
        if options.stall_timeout.is_zero() {
            return Err(invalid("the stall timeout must be longer than zero"));
        }
        let headers = options.headers.iter().map(|(name, value)| parse_header(name, value));
        Ok(Client {
            location: Location::parse(address, options)?,
            headers: headers.collect::<Result<_, _>>()?,
            credentials: options.credentials.clone(),
            on_denied: options.on_denied.clone(),
            refreshed: Default::default(),
            stall_timeout: options.stall_timeout,
            connections: Arc::new(Connections::new(options)?),
            learned: Mutex::default(),
            pieces: AtomicU64::new(0),
        })
    }

    /// Hands over each piece of the range as it comes, with the size of the file. It is no fault if
    /// the file ends first.
    pub async fn get(&self, fetch: &Fetch, mut take: impl FnMut(Bytes, u64)) -> Result<(), Fault> {
        let mut rest = fetch.clone();
        let most_parts = FREE_PARTS + (fetch.range.end - fetch.range.start) / LEAST_PART_BYTES;
        for _ in 0..most_parts {
            let Some(result) = self.ask(&rest).await? else { return Ok(()) };
            (rest.range.start, rest.dials) = (result.range.end, 0);
            let is_last = rest.range.start >= rest.range.end.min(result.meta.size);
            self.receive(result, &mut take).await?;
            if is_last {
                return Ok(());
            }
        }
        Err(Fault::misbehaviour(format_args!("sends one range in over {most_parts} parts")))
    }

    async fn receive(
        &self,
        result: GetResult,
        take: &mut impl FnMut(Bytes, u64),
    ) -> Result<(), Fault> {
        let (size, len) = (result.meta.size, result.range.end - result.range.start);
        let (mut pieces, mut done) = (result.into_stream(), 0);
        while done < len {
            let what = match self.unless_stalled(pieces.next()).await {
                Some(Some(Ok(mut piece))) => {
                    self.pieces.fetch_add(1, Relaxed);
                    piece.truncate((len - done) as usize);
                    done += piece.len() as u64;
                    take(piece, size);
                    continue;
                }
                Some(_) => "cut the body short".to_owned(),
                None => format!("stalled for {:?}", self.stall_timeout),
            };
            let message = format_args!("the server {what}, after {done} of {len} bytes");
            return Err(Fault::passing(ErrorKind::Network, message));
        }
        // Only a body that is read to its end leaves its connection fit for the next request.
        _ = timeout(self.stall_timeout, pieces.next()).await;
        Ok(())
    }

    /// On a shared connection a server may send one body after another, so on a slow line a request
    /// gets nothing while others do. That is no stall.
    async fn unless_stalled<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let mut work = pin!(work);
        for _ in 0..LONGEST_TURN {
            let before = self.pieces.load(Relaxed);
            if let Ok(done) = timeout(self.stall_timeout, &mut work).await {
                return Some(done);
            }
            if !lock(&self.learned).multiplexed || self.pieces.load(Relaxed) == before {
                break;
            }
        }
        self.connections.forget();
        None
    }

    /// Asks again at once, once for each of these: a redirect that has run out, a bucket in another
    /// region, and credentials that have been refreshed.
    async fn ask(&self, fetch: &Fetch) -> Result<Option<GetResult>, Fault> {
        let (mut may_move, mut may_refresh) = (true, true);
        let mut learned = lock(&self.learned).clone();
        if fetch.fresh {
            learned.shortcut = learned.first.take().or(learned.shortcut);
        }
        loop {
            let generation = self.credentials.generation();
            let bucket = match &self.location {
                Location::S3(bucket) => Some((bucket, bucket.region())),
                Location::Web(_) => None,
            };
            let fault = match self.unless_stalled(self.ask_once(fetch, &learned)).await {
                Some(Ok(result)) => return Ok(result),
                Some(Err(fault)) => fault,
                None => {
                    let message =
                        format!("the server stalled: no answer in {:?}", self.stall_timeout);
                    Fault::passing(ErrorKind::Network, message)
                }
            };
            if let Some(failed) = learned.shortcut.take() {
                let mut known = lock(&self.learned);
                known.shortcut = None;
                known.first.take_if(|first| *first == failed && fault.kind != ErrorKind::Network);
                if fault.outlook != Outlook::Passing {
                    continue;
                }
            }
            if let Some(((bucket, asked), region)) = bucket.zip(fault.region.as_deref())
                && asked != region
                && std::mem::take(&mut may_move)
            {
                bucket.move_to(region);
                continue;
            }
            let denied = fault.kind == ErrorKind::Denied && std::mem::take(&mut may_refresh);
            if !(denied && self.refresh(generation).await) {
                return Err(fault);
            }
        }
    }

    /// Returns whether the credentials are now newer than those that were denied.
    async fn refresh(&self, denied: u64) -> bool {
        let mut last = self.refreshed.lock().await;
        if let Some(refresh) = self.on_denied.clone()
            && self.credentials.generation() == denied
            && last.is_none_or(|last| last.elapsed() >= REFRESH_PAUSE)
        {
            *last = Some(Instant::now());
            let credentials = self.credentials.clone();
            let call = tokio::task::spawn_blocking(move || refresh(&credentials));
            _ = timeout(self.stall_timeout, call).await;
            *last = Some(Instant::now());
        }
        self.credentials.generation() != denied
    }

    async fn ask_once(&self, fetch: &Fetch, learned: &Learned) -> Result<Option<GetResult>, Fault> {
        let mut secrets = self.headers.clone();
        secrets.extend(self.credentials.headers());
        let address = match &self.location {
            Location::Web(url) => Some(self.credentials.latest(url)),
            Location::S3(_) => None,
        };
        let outcome = Arc::new(Mutex::new(None));
        let connector = Connector(HttpClient::new(Exchange {
            connections: self.connections.clone(),
            address: address.clone(),
            shortcut: learned.shortcut.clone(),
            secrets: secrets.clone(),
            range: fetch.range.clone(),
            fresh: fetch.fresh,
            dials: if learned.multiplexed { 0 } else { fetch.dials },
            outcome: outcome.clone(),
        }));
        let options = GetOptions { range: Some(fetch.range.clone().into()), ..Default::default() };
        let result = match &self.location {
            Location::Web(url) => {
                let store = HttpBuilder::new().with_url(url.origin().ascii_serialization());
                let store = store.with_retry(no_retries()).with_http_connector(connector).build();
                store.map_err(|_| unsendable())?.get_opts(&Path::default(), options).await
            }
            Location::S3(bucket) => {
                let keys = bucket.signer(&self.credentials, &self.connections).await?;
                let store = bucket.store(keys.as_deref(), secrets, connector);
                store.map_err(|_| unsendable())?.get_opts(&bucket.key, options).await
            }
        };
        let outcome = lock(&outcome).take();
        match (outcome, result) {
            (Some(Outcome::Served { url, end, multiplexed }), Ok(mut result)) => {
                result.range.end = end;
                let moved = address.is_some_and(|address| {
                    (address.origin(), address.path(), address.query())
                        != (url.origin(), url.path(), url.query())
                });
                let (mut known, shortcut) = (lock(&self.learned), moved.then_some(url));
                let first = known.first.take().or_else(|| shortcut.clone());
                *known = Learned { shortcut, first, multiplexed };
                Ok(Some(result))
            }
            (Some(Outcome::PastTheEnd), _) => Ok(None),
            (Some(Outcome::Failed(fault)), _) => Err(fault),
            _ => Err(unsendable()),
        }
    }
}
