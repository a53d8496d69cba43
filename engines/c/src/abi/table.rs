//! The tables behind handles, which make a stale one an error.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock, TryLockError};

use super::*;

/// An id that nothing else in the process has had, so that a handle of one type is stale as any
/// other.
pub(crate) fn new_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(crate) fn stale(noun: &str, id: u64) -> Failure {
    match id {
        0 => Failure::new(FARFIELD_ERROR_STALE, format_args!("the handle of the {noun} is zero")),
        _ => Failure::new(FARFIELD_ERROR_STALE, format_args!("{noun} {id} is gone, or never was")),
    }
}

/// Objects that many threads may use at once. Nothing is run or dropped under its lock.
pub(crate) struct Registry<T> {
    noun: &'static str,
    entries: RwLock<BTreeMap<u64, Arc<T>>>,
}

impl<T> Registry<T> {
    pub(crate) const fn new(noun: &'static str) -> Self {
        Self { noun, entries: RwLock::new(BTreeMap::new()) }
    }

    pub(crate) fn insert(&self, value: T) -> u64 {
        let id = new_id();
        self.insert_as(id, Arc::new(value));
        id
    }

    /// For a value that must know its [`new_id`].
    pub(crate) fn insert_as(&self, id: u64, value: Arc<T>) {
        self.entries.write().unwrap_or_else(PoisonError::into_inner).insert(id, value);
    }

    pub(crate) fn get(&self, id: u64) -> Result<Arc<T>, Failure> {
        let found = self.entries.read().unwrap_or_else(PoisonError::into_inner).get(&id).cloned();
        found.ok_or_else(|| stale(self.noun, id))
    }

    pub(crate) fn remove(&self, id: u64) -> Result<Arc<T>, Failure> {
        let found = self.entries.write().unwrap_or_else(PoisonError::into_inner).remove(&id);
        found.ok_or_else(|| stale(self.noun, id))
    }
}

/// Objects on which calls take turns. A long call on one holds up no other.
pub(crate) struct Table<T>(Registry<Mutex<Option<T>>>);

impl<T> Table<T> {
    pub(crate) const fn new(noun: &'static str) -> Self {
        Self(Registry::new(noun))
    }

    pub(crate) fn insert(&self, value: T) -> u64 {
        self.0.insert(Mutex::new(Some(value)))
    }

    pub(crate) fn with<R>(
        &self,
        id: u64,
        body: impl FnOnce(&mut T) -> Result<R, Failure>,
    ) -> Result<R, Failure> {
        let entry = self.0.get(id)?;
        let mut locked = self.lock(&entry)?;
        if entry.is_poisoned() {
            let why = format_args!("an earlier call on this {} panicked", self.0.noun);
            return Err(Failure::new(FARFIELD_ERROR_PANIC, why));
        }
        body(locked.as_mut().ok_or_else(|| stale(self.0.noun, id))?)
    }

    /// Takes an object out, once any call on it has ended.
    pub(crate) fn remove(&self, id: u64) -> Result<T, Failure> {
        let entry = self.0.get(id)?;
        let value = self.lock(&entry)?.take().ok_or_else(|| stale(self.0.noun, id))?;
        self.0.remove(id).map(|_| value)
    }

    fn lock<'a>(&self, entry: &'a Mutex<Option<T>>) -> Result<MutexGuard<'a, Option<T>>, Failure> {
        match entry.try_lock() {
            Ok(locked) => Ok(locked),
            Err(TryLockError::Poisoned(poisoned)) => Ok(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => {
                outside_callbacks(&format!("waiting for a {} that is in use", self.0.noun))?;
                Ok(entry.lock().unwrap_or_else(PoisonError::into_inner))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_a_status_and_leaves_its_object_only_to_destroy() {
        let table = Table::new("thing");
        let id = table.insert(7);
        assert_eq!(guard(|| table.with(id, |_| panic!("a bug"))), FARFIELD_ERROR_PANIC);
        // SAFETY: the message is never null, and no call fails while it is read.
        let message = unsafe { lossy_text(farfield_error_message()) };
        assert_eq!(message, "farfield panicked: a bug");
        assert_eq!(guard(|| table.with(id, |_| Ok(()))), FARFIELD_ERROR_PANIC);
        assert_eq!(table.remove(id).unwrap(), 7);
        assert_eq!(guard(|| table.with(id, |_| Ok(()))), FARFIELD_ERROR_STALE);
    }

    #[test]
    fn a_callback_never_waits_for_an_object() {
        let table = Table::new("thing");
        let (busy, idle) = (table.insert(1), table.insert(2));
        let from_inside =
            |id| guard(|| table.with(busy, |_| call_host(|| table.remove(id).map(drop))));
        assert_eq!(from_inside(busy), FARFIELD_ERROR_IN_CALLBACK);
        assert_eq!(from_inside(idle), FARFIELD_OK);
        assert_eq!(table.remove(busy).unwrap(), 1);
    }
}
