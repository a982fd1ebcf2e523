//! A context of the application's. Jobs run on the calling thread, on which that context must be current.

use std::sync::{Mutex, PoisonError, TryLockError};

use glownet::{Device, Error};
use pyo3::prelude::*;

use crate::error::Result;
use crate::objects::{Key, Objects, Report, closed, tell};

struct Movable(Objects);

// SAFETY: every `Rc` of the device is inside `Objects`, since a job's result is `Send`. They are used only under the
// mutex, and call OpenGL only on a thread on which their context is current.
unsafe impl Send for Movable {}

impl Drop for Movable {
    fn drop(&mut self) {
        // Another context's objects may have the same names, so these are left for their own context to free.
        if !self.0.device.is_current() {
            self.0.device.mark_lost();
        }
    }
}

pub struct SharedContext {
    /// `None` once it is closed.
    objects: Mutex<Option<Movable>>,
    /// The garbage collector can drop an object on any thread, so that is freed in the next call.
    dropped: Mutex<Vec<Key>>,
}

impl SharedContext {
    pub fn current() -> glownet::Result<Self> {
        // SAFETY: `call` and `Movable::drop` make sure that the context is current.
        let device = unsafe { Device::from_current_context() }?;
        Ok(Self { objects: Mutex::new(Some(Movable(Objects::new(device)))), dropped: Mutex::default() })
    }

    pub fn call<T: Send>(
        &self,
        py: Python,
        progress: Option<&Py<PyAny>>,
        job: impl FnOnce(&mut Objects, Report) -> glownet::Result<T> + Send,
    ) -> Result<T> {
        let mut exception = None;
        let mut report = |news| {
            exception = exception.take().or_else(|| Python::attach(|py| tell(py, progress, news)).err());
            exception.is_none()
        };
        let result =
            py.detach(|| self.with_objects(|objects| job(&mut objects.as_mut().ok_or_else(closed)?.0, &mut report)));
        match exception {
            Some(exception) => Err(exception.into()),
            None => Ok(result?),
        }
    }

    fn with_objects<T>(&self, work: impl FnOnce(&mut Option<Movable>) -> glownet::Result<T>) -> glownet::Result<T> {
        let mut guard = match self.objects.try_lock() {
            Ok(guard) => guard,
            Err(TryLockError::Poisoned(poisoned)) => poisoned.into_inner(),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::Context("the shared context is in another call".into()));
            }
        };
        if let Some(Movable(objects)) = &mut *guard {
            if !objects.device.is_current() {
                return Err(Error::Context("the shared context is not current on this thread".into()));
            }
            let dropped = std::mem::take(&mut *self.dropped.lock().unwrap_or_else(PoisonError::into_inner));
            dropped.into_iter().for_each(|key| objects.remove(key));
        }
        work(&mut guard)
    }

    pub fn remove(&self, key: Key) {
        self.dropped.lock().unwrap_or_else(PoisonError::into_inner).push(key);
    }

    pub fn close(&self) {
        if let Ok(mut objects) = self.objects.try_lock() {
            *objects = None;
        }
    }
}
