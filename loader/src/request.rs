use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::name::Name;
use crate::{BoxError, Edition, Entry, Kind, Package, Priority};

/// Turns a loaded package into something of the caller's. See [`Request::prepare`].
pub type Preparer = Arc<dyn Fn(&Package) -> Result<Box<dyn Any + Send>, BoxError> + Send + Sync>;

type Filter = Arc<dyn Fn(&Entry) -> bool + Send + Sync>;

/// What to load, and how. A name converts into a request with the defaults.
#[derive(Clone)]
pub struct Request {
    pub(crate) name: Name,
    pub(crate) priority: Priority,
    pub(crate) kind: Option<Kind>,
    pub(crate) dependencies: bool,
    pub(crate) own_buffer: bool,
    pub(crate) hooks: Option<Box<Hooks>>,
}

/// Boxed, since most requests have none of them.
#[derive(Clone, Default)]
pub(crate) struct Hooks {
    pub preparer: Option<Preparer>,
    pub filter: Option<Filter>,
    pub edition: Option<Edition>,
}

impl Request {
    /// Asks for a package of any kind, with all its dependencies, at normal priority.
    pub fn new(name: impl AsRef<str>) -> Request {
        let name = name.as_ref().into();
        Request {
            name,
            priority: Priority::NORMAL,
            kind: None,
            dependencies: true,
            own_buffer: false,
            hooks: None,
        }
    }

    /// The package's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Sets the priority, which its dependencies inherit.
    pub fn priority(self, priority: Priority) -> Request {
        Request { priority, ..self }
    }

    /// Fails the request, before any payload is read, if the package is of another kind.
    pub fn kind(self, kind: Kind) -> Request {
        Request { kind: Some(kind), ..self }
    }

    /// Loads the package alone.
    pub fn without_dependencies(self) -> Request {
        Request { dependencies: false, ..self }
    }

    /// Loads only the dependencies that `keep` accepts. The others count as ready, and what they
    /// need is not followed. It runs on a worker.
    pub fn filter_dependencies(
        mut self,
        keep: impl Fn(&Entry) -> bool + Send + Sync + 'static,
    ) -> Request {
        self.hooks.get_or_insert_default().filter = Some(Arc::new(keep));
        self
    }

    /// Looks it up, with its dependencies, in these mounts and not in those that the loader has by
    /// then. The edition must be of the same loader. A download ignores it.
    ///
    /// For farfield's own crates: any release may change it.
    #[doc(hidden)]
    pub fn within(mut self, edition: &Edition) -> Request {
        self.hooks.get_or_insert_default().edition = Some(edition.clone());
        self
    }

    /// Gives each package a buffer to itself, so that holding it costs exactly
    /// [`Entry::footprint_bytes`]. Otherwise packages under 32 KiB that are read together share one
    /// buffer of up to 256 KiB, which is quicker, but is freed only when all of them are.
    pub fn own_buffer(self) -> Request {
        Request { own_buffer: true, ..self }
    }

    /// Runs `preparer` on a worker once the package and its dependencies are loaded. Its output
    /// is handed over by value and never cached. Its error or panic fails this request alone.
    pub fn prepare(mut self, preparer: Preparer) -> Request {
        self.hooks.get_or_insert_default().preparer = Some(preparer);
        self
    }
}

impl From<&str> for Request {
    fn from(name: &str) -> Request {
        Request::new(name)
    }
}

impl From<&String> for Request {
    fn from(name: &String) -> Request {
        Request::new(name)
    }
}

impl From<String> for Request {
    fn from(name: String) -> Request {
        Request::new(name)
    }
}

impl fmt::Debug for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Request")
            .field("name", &self.name)
            .field("priority", &self.priority)
            .finish_non_exhaustive()
    }
}
