//! Takes a job to where a device's objects are, and lets Python hold one of those objects from any thread.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use pyo3::prelude::*;

use crate::error::Result;
use crate::objects::{Key, Objects, Report};
use crate::shared_context::SharedContext;
use crate::worker::Worker;
use crate::{fork, logging};

pub enum Context {
    Own(Worker),
    Shared(SharedContext),
}

/// In a forked process the context is never touched, not even to drop it.
pub struct Executor(ManuallyDrop<Context>);

impl Executor {
    pub fn new(context: Context) -> Arc<Self> {
        Arc::new(Self(ManuallyDrop::new(context)))
    }

    pub fn is_shared(&self) -> bool {
        matches!(*self.0, Context::Shared(_))
    }

    /// Runs a job without the GIL, and waits for it. `progress` is called on this thread.
    pub fn call<T: Send + 'static>(
        &self,
        py: Python,
        progress: Option<&Py<PyAny>>,
        job: impl FnOnce(&mut Objects, Report) -> glownet::Result<T> + Send + 'static,
    ) -> Result<T> {
        fork::check()?;
        let result = match &*self.0 {
            Context::Own(worker) => worker.call(py, progress, job),
            Context::Shared(shared) => shared.call(py, progress, job),
        };
        logging::flush(py)?;
        result
    }

    pub fn close(&self) {
        match &*self.0 {
            _ if fork::has_happened() => {}
            Context::Own(worker) => worker.stop(),
            Context::Shared(shared) => shared.close(),
        }
    }
}

impl Drop for Executor {
    fn drop(&mut self) {
        if !fork::has_happened() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.0) };
        }
    }
}

/// Owns an object of type `T` on a device.
pub struct Handle<T> {
    pub executor: Arc<Executor>,
    pub key: Key,
    object: PhantomData<fn() -> T>,
}

impl<T: 'static> Handle<T> {
    pub fn new(
        py: Python,
        executor: &Arc<Executor>,
        make: impl FnOnce(&glownet::Device) -> glownet::Result<T> + Send + 'static,
    ) -> Result<Self> {
        static NEXT_KEY: AtomicU64 = AtomicU64::new(0);
        let key = NEXT_KEY.fetch_add(1, Ordering::Relaxed);
        // The handle comes first, so that it frees the object if the wait is interrupted.
        let handle = Self { executor: executor.clone(), key, object: PhantomData };
        executor.call(py, None, move |objects, _| make(&objects.device).map(|object| objects.insert(key, object)))?;
        Ok(handle)
    }

    pub fn call<R: Send + 'static>(
        &self,
        py: Python,
        job: impl FnOnce(&mut T) -> glownet::Result<R> + Send + 'static,
    ) -> Result<R> {
        self.call_with(py, None, |object, _, _| job(object))
    }

    /// For a job that needs the device's other objects, or that is long.
    pub fn call_with<R: Send + 'static>(
        &self,
        py: Python,
        progress: Option<&Py<PyAny>>,
        job: impl FnOnce(&mut T, &mut Objects, Report) -> glownet::Result<R> + Send + 'static,
    ) -> Result<R> {
        let key = self.key;
        self.executor
            .call(py, progress, move |objects, report| job(&mut objects.get::<T>(key)?.borrow_mut(), objects, report))
    }
}

impl<T> Handle<T> {
    /// Frees the object, and does not wait for that.
    pub fn close(&self) {
        match &*self.executor.0 {
            _ if fork::has_happened() => {}
            Context::Own(worker) => worker.remove(self.key),
            Context::Shared(shared) => shared.remove(self.key),
        }
    }
}

impl<T> Drop for Handle<T> {
    fn drop(&mut self) {
        self.close();
    }
}
