//! A device with the networks, processors and predictors on it. They are not `Send`, so Python holds only their keys.

use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use glownet::{Device, Error, Progress, Result};
use pyo3::prelude::*;

pub type Key = u64;

pub struct Objects {
    table: HashMap<Key, Rc<dyn Any>>,
    pub device: Device,
    /// The memory of an earlier frame. Faulting in new pages would take longer than filling them does.
    pub spare_bytes: Vec<u8>,
}

/// Tells the caller how far a job has come, if there is news. Returns whether the caller still waits for it.
pub type Report<'a> = &'a mut dyn FnMut(Option<Progress>) -> bool;

impl Objects {
    pub fn new(device: Device) -> Self {
        Self { table: HashMap::new(), device, spare_bytes: Vec::new() }
    }

    pub fn insert<T: 'static>(&mut self, key: Key, object: T) {
        self.table.insert(key, Rc::new(RefCell::new(object)));
    }

    pub fn get<T: 'static>(&self, key: Key) -> Result<Rc<RefCell<T>>> {
        let object = self.table.get(&key).and_then(|object| object.clone().downcast().ok());
        object.ok_or_else(|| {
            Error::InvalidInput("the network, processor or predictor has been closed, or is on another device".into())
        })
    }

    pub fn remove(&mut self, key: Key) {
        self.table.remove(&key);
    }
}

/// The error of a job that has stopped early. No caller is left to see it.
pub fn abandoned() -> Error {
    Error::InvalidInput("the call was interrupted".into())
}

pub fn closed() -> Error {
    Error::Context("the device has been closed".into())
}

/// The caller's side of a [`Report`]. An exception, such as that of Ctrl-C, ends the job.
pub fn tell(py: Python, callback: Option<&Py<PyAny>>, progress: Option<Progress>) -> PyResult<()> {
    if let Some((callback, progress)) = callback.zip(progress) {
        callback.call1(py, (progress.done, progress.total))?;
    }
    py.check_signals()
}
