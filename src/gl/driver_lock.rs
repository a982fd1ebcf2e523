//! A process-wide lock for drivers that crash when two threads call them at once, even on unrelated contexts.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

static DRIVER: Mutex<()> = Mutex::new(());

thread_local! {
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
}

/// Holds the lock until it is dropped.
pub(crate) struct DriverLock {
    _driver: MutexGuard<'static, ()>,
}

impl DriverLock {
    /// Waits for the lock. Returns `None` if this thread holds it already, as when an object is dropped inside a call.
    pub fn take() -> Option<Self> {
        let is_nested = HOLDS_LOCK.replace(true);
        (!is_nested).then(|| Self { _driver: DRIVER.lock().unwrap_or_else(PoisonError::into_inner) })
    }
}

impl Drop for DriverLock {
    fn drop(&mut self) {
        HOLDS_LOCK.set(false);
    }
}
