//! Keeps all threads but one out of the driver, where two at once could crash it, even on unrelated contexts.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

static DRIVER: Mutex<()> = Mutex::new(());

thread_local! {
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
}

/// The driver is this thread's until this is dropped.
pub(crate) struct DriverLock {
    _driver: MutexGuard<'static, ()>,
}

impl DriverLock {
    /// Waits for the thread whose turn it is. Gives `None` if that is this one, as when work frees an object.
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
