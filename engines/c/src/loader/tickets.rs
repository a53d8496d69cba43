//! Loading packages by name.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard};
use std::task::{Context, Wake, Waker};

use farfield::loader::{Package, Priority, Request, Ticket};

use super::{Waits, farfield_loader, farfield_package};
use crate::abi::*;

/// One load and, in time, its package.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct farfield_ticket {
    /// Opaque. Zero is no ticket.
    pub id: u64,
}

/// What to load, and how.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct farfield_load_desc {
    /// `sizeof(farfield_load_desc)`.
    pub size: usize,
    /// The package's name. Required.
    pub name: *const c_char,
    /// The kind that it must have; by default any.
    pub kind: farfield_kind,
    /// Higher is sooner. Its dependencies inherit it.
    pub priority: i32,
    /// Loads it without its dependencies.
    pub alone: MaybeUninit<bool>,
    /// Handed back to `on_done`.
    pub user: *mut c_void,
    /// Is called exactly once, so it may free `user`: when the load ends, or else when the ticket
    /// is released, which is then stale. It is called on any thread, perhaps before
    /// `farfield_loader_load` returns, and perhaps just after `farfield_ticket_release` does.
    pub on_done: Option<unsafe extern "C" fn(user: *mut c_void, ticket: farfield_ticket)>,
}

sized!(farfield_load_desc, on_done);

fn priority_of(priority: i32) -> Priority {
    Priority::new(Priority::NORMAL.get().saturating_add_signed(priority))
}

/// A package, with what C reads it through.
struct Lent {
    package: *const farfield_package,
    _arena: Arena,
    _held: Package,
}

// SAFETY: its pointers lead only into what it owns, which no thread is tied to.
unsafe impl Send for Lent {}

struct Load {
    /// Written only to set the waker, which runs none of the host's code.
    ticket: RwLock<Ticket>,
    lent: Mutex<Option<Lent>>,
    on_done: Option<Arc<OnDone>>,
    waits: Waits,
}

impl Load {
    fn ticket(&self) -> RwLockReadGuard<'_, Ticket> {
        self.ticket.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn lend(&self, package: &Package) -> *const farfield_package {
        let lay_out = || {
            let arena = Arena::default();
            Lent { package: arena.package(package), _arena: arena, _held: package.clone() }
        };
        self.lent.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(lay_out).package
    }
}

static TICKETS: Registry<Load> = Registry::new("ticket");

struct OnDone {
    call: unsafe extern "C" fn(*mut c_void, farfield_ticket),
    user: User,
    ticket: farfield_ticket,
    /// A load that ends while its waker is being set both wakes that and is seen to be ready.
    was_called: AtomicBool,
}

impl Wake for OnDone {
    fn wake(self: Arc<Self>) {
        if !self.was_called.swap(true, Ordering::AcqRel) {
            // SAFETY: the host gave both.
            call_host(|| unsafe { (self.call)(self.user.get(), self.ticket) });
        }
    }
}

/// Starts to load a package with its dependencies. Loads of one package share the work. Release
/// the ticket when you are done with it.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_loader_load(
    loader: farfield_loader,
    desc: *const farfield_load_desc,
    out_ticket: *mut farfield_ticket,
) -> farfield_status {
    guard(|| {
        let (out, desc) = (output(out_ticket, "out_ticket")?, descriptor(desc)?);
        let request = Request::new(text(desc.name, "name")?)
            .priority(priority_of(desc.priority))
            .given(non_zero(desc.kind).map(kind_from), Request::kind)
            .when(flag(desc.alone), Request::without_dependencies);
        let (started, waits) = loader.with(|it| Ok((it.loader.load(request), it.waits.clone())))?;
        let (ticket, user) = (farfield_ticket { id: new_id() }, User(desc.user));
        let on_done = |call| Arc::new(OnDone { call, user, ticket, was_called: false.into() });
        let on_done = desc.on_done.map(on_done);
        let load = Arc::new(Load { ticket: started.into(), lent: None.into(), on_done, waits });
        TICKETS.insert_as(ticket.id, load.clone());
        *out = ticket;
        if let Some(waker) = load.on_done.clone().map(Waker::from) {
            let mut locked = load.ticket.write().unwrap_or_else(PoisonError::into_inner);
            let polled = Future::poll(Pin::new(&mut *locked), &mut Context::from_waker(&waker));
            drop(locked);
            if polled.is_ready() {
                waker.wake();
            }
        }
        Ok(())
    })
}

/// The package, or `FARFIELD_PENDING`, or why the load failed. The package, with all that it
/// points to, is valid until the ticket is released.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_ticket_poll(
    ticket: farfield_ticket,
    out_package: *mut *const farfield_package,
) -> farfield_status {
    guard(|| {
        let (out, load) = (output(out_package, "out_package")?, TICKETS.get(ticket.id)?);
        let result = load.ticket().poll();
        *out = load.lend(&result.ok_or_else(|| Failure::pending("the load has not ended"))??);
        Ok(())
    })
}

/// The same, but waits for the load to end. If the time, which may be `INFINITY`, runs out first,
/// the load goes on.
///
/// Threads: any; not in a callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_ticket_wait(
    ticket: farfield_ticket,
    timeout_seconds: f64,
    out_package: *mut *const farfield_package,
) -> farfield_status {
    guard(|| {
        let (out, load) = (output(out_package, "out_package")?, TICKETS.get(ticket.id)?);
        outside_callbacks("waiting for a load")?;
        let timeout = limit(timeout_seconds, "timeout_seconds")?;
        let package = load.waits.during(|| load.ticket().wait(timeout))?;
        *out = load.lend(&package);
        Ok(())
    })
}

/// How far a load has come, from 0 to 1. It never falls, and is 1 only once it has succeeded.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn farfield_ticket_progress(
    ticket: farfield_ticket,
    out_progress: *mut f32,
) -> farfield_status {
    guard(|| {
        let out = output(out_progress, "out_progress")?;
        *out = TICKETS.get(ticket.id)?.ticket().progress().fraction();
        Ok(())
    })
}

/// Changes the priority of whatever has not started.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_ticket_set_priority(
    ticket: farfield_ticket,
    priority: i32,
) -> farfield_status {
    guard(|| TICKETS.get(ticket.id).map(|load| load.ticket().set_priority(priority_of(priority))))
}

/// Cancels a load that has not ended, or lets its package go to the cache.
///
/// Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn farfield_ticket_release(ticket: farfield_ticket) -> farfield_status {
    guard(|| {
        let on_done = TICKETS.remove(ticket.id)?.on_done.clone();
        on_done.into_iter().for_each(Wake::wake);
        Ok(())
    })
}
