//! HTTP clients, and connections that are made ahead of need.
//!
//! A new connection costs a round trip, or two with TLS. So while the header is on its way, those
//! that the next requests will need are made. The pool takes no connection from outside. Instead a
//! second client, whose requests never get further than connecting, leaves them in a stash, and the
//! first looks there before it connects.

use std::any::Any;
use std::collections::hash_map::Entry;
use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use object_store::client::{HttpError, HttpRequest, HttpResponse, HttpService};
use rustc_hash::FxHashMap;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use tokio::sync::OnceCell;
use tokio::task::JoinHandle;
use tower_service::Service;
use url::{Origin, Url};

use super::fault::Fault;
use super::location::{invalid, is_loopback};
use super::{RemoteOptions, lock};
use crate::{BoxError, Error, ErrorKind};

const LONGEST_CONNECT: Duration = Duration::from_secs(5);
/// How long a connection waits in the stash. Servers close silent ones before long.
const STASHED: Duration = Duration::from_secs(10);

tokio::task_local! {
    /// Where the request of this task is going, which a connector cannot see.
    static ORIGIN: Origin;
}

/// What decides which client a request needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Route {
    /// Reading the system's certificates takes a while, and plain HTTP does without.
    pub secure: bool,
    /// No proxy is used.
    pub direct: bool,
}

impl Route {
    pub fn to(url: &Url) -> Route {
        Route { secure: url.scheme() == "https", direct: is_loopback(url) }
    }
}

#[derive(Clone)]
struct Clients {
    requests: reqwest::Client,
    dialler: reqwest::Client,
}

pub(super) struct Connections {
    roots: Vec<CertificateDer<'static>>,
    connect_timeout: Duration,
    /// By [`Route::secure`].
    tls: [OnceCell<rustls::ClientConfig>; 2],
    clients: Mutex<FxHashMap<Route, Clients>>,
    stash: Stash,
}

impl Connections {
    pub fn new(options: &RemoteOptions) -> Result<Connections, Error> {
        let mut roots = Vec::new();
        for pem in &options.roots {
            let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem).collect();
            let found = found.ok().filter(|found| !found.is_empty());
            roots.extend(found.ok_or_else(|| invalid("the root certificates are not PEM"))?);
        }
        Ok(Connections {
            roots,
            connect_timeout: options.stall_timeout.min(LONGEST_CONNECT),
            tls: Default::default(),
            clients: Default::default(),
            stash: Stash::default(),
        })
    }

    pub async fn client(&self, route: Route) -> Result<reqwest::Client, Fault> {
        Ok(self.clients(route).await?.requests)
    }

    /// Sends a request that is addressed to `url`.
    pub async fn send(
        &self,
        url: &Url,
        request: HttpRequest,
    ) -> Result<Result<HttpResponse, HttpError>, Fault> {
        let client = &self.clients(Route::to(url)).await?.requests;
        let response = ORIGIN.scope(url.origin(), HttpService::call(client, request)).await;
        Ok(response.inspect_err(|_| self.forget()))
    }

    /// Starts `count` connections to the origin of `url`. It sends no request.
    pub async fn dial(&self, url: &Url, count: usize) {
        let Ok(clients) = self.clients(Route::to(url)).await else { return };
        for _ in 0..count {
            let request = clients.dialler.get(url.origin().ascii_serialization());
            _ = ORIGIN.scope(url.origin(), async { request.send().await }).await;
        }
    }

    /// Has later requests make new connections. When a player changes networks all the old ones die
    /// in silence, and each would use up a retry.
    pub fn forget(&self) {
        lock(&self.clients).clear();
        lock(&self.stash.0).clear();
    }

    async fn clients(&self, route: Route) -> Result<Clients, Fault> {
        let failed = |why: BoxError| {
            Fault::lasting(ErrorKind::Network, format_args!("cannot set up a client: {why}"))
        };
        let tls = self.tls[usize::from(route.secure)].get_or_try_init(|| async {
            let roots = route.secure.then(|| self.roots.clone());
            tokio::task::spawn_blocking(|| tls(roots)).await?
        });
        let tls = tls.await.map_err(failed)?;
        let build = |dials| self.build(route, tls, dials).map_err(|why| failed(why.into()));
        Ok(match lock(&self.clients).entry(route) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(slot) => {
                slot.insert(Clients { requests: build(false)?, dialler: build(true)? }).clone()
            }
        })
    }

    fn build(
        &self,
        route: Route,
        tls: &rustls::ClientConfig,
        dials: bool,
    ) -> reqwest::Result<reqwest::Client> {
        let stash = self.stash.clone();
        let layer = move |inner| Stashing { inner, stash: stash.clone(), dials };
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls.clone())
            .user_agent(concat!("farfield/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .no_gzip()
            .no_brotli()
            .no_zstd()
            .no_deflate()
            .connect_timeout(self.connect_timeout)
            .connector_layer(tower_layer::layer_fn(layer));
        if route.direct { builder.no_proxy() } else { builder }.build()
    }
}

/// Trusts the system's certificates and `roots`; with `None`, nobody.
fn tls(roots: Option<Vec<CertificateDer<'static>>>) -> Result<rustls::ClientConfig, BoxError> {
    #[allow(deprecated, reason = "ring has no post-quantum exchange, but builds in seconds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?;
    let mut config = match roots {
        None => builder.with_root_certificates(rustls::RootCertStore::empty()),
        Some(roots) => {
            use rustls_platform_verifier::Verifier;
            let verifier = match roots.is_empty() {
                true => Verifier::new(provider)?,
                #[cfg(not(target_os = "android"))]
                false => Verifier::new_with_extra_roots(roots, provider)?,
                #[cfg(target_os = "android")]
                false => return Err("Android takes no extra root certificates".into()),
            };
            builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier))
        }
    }
    .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// A connection that is made or on its way. Its type has no public name.
struct Dialled {
    origin: Origin,
    connection: JoinHandle<Option<Box<dyn Any + Send>>>,
}

impl Drop for Dialled {
    fn drop(&mut self) {
        self.connection.abort();
    }
}

#[derive(Clone, Default)]
struct Stash(Arc<Mutex<Vec<Dialled>>>);

impl Stash {
    fn put(&self, dialled: Dialled) {
        let (stash, id) = (Arc::downgrade(&self.0), dialled.connection.id());
        lock(&self.0).push(dialled);
        tokio::spawn(async move {
            tokio::time::sleep(STASHED).await;
            if let Some(stash) = stash.upgrade() {
                lock(&stash).retain(|dialled| dialled.connection.id() != id);
            }
        });
    }

    fn take(&self, origin: &Origin) -> Option<Dialled> {
        let mut all = lock(&self.0);
        let at = all.iter().position(|dialled| dialled.origin == *origin)?;
        Some(all.remove(at))
    }
}

/// A connector that fills the stash if it `dials`, and else draws on it.
#[derive(Clone)]
struct Stashing<S> {
    inner: S,
    stash: Stash,
    dials: bool,
}

impl<S, R> Service<R> for Stashing<S>
where
    S: Service<R, Error = BoxError, Response: Send + 'static, Future: Send + 'static>,
{
    type Response = S::Response;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<S::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, destination: R) -> Self::Future {
        // Nothing is connected until this is polled.
        let fresh = self.inner.call(destination);
        let origin = ORIGIN.try_with(Origin::clone).ok();
        if self.dials {
            if let Some(origin) = origin {
                let connect = async { Some(Box::new(fresh.await.ok()?) as Box<dyn Any + Send>) };
                self.stash.put(Dialled { origin, connection: tokio::spawn(connect) });
            }
            return Box::pin(std::future::ready(Err("it only connects".into())));
        }
        let dialled = origin.and_then(|origin| self.stash.take(&origin));
        Box::pin(async move {
            if let Some(mut dialled) = dialled
                && let Ok(Some(connection)) = (&mut dialled.connection).await
                && let Ok(connection) = connection.downcast()
            {
                return Ok(*connection);
            }
            fresh.await
        })
    }
}
