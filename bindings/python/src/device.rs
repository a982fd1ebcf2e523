//! A device.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::error::Result;
use crate::executor::{Context, Executor};
use crate::fork;
use crate::shared_context::SharedContext;
use crate::worker::Worker;

#[pyclass(frozen)]
pub struct Device(pub Arc<Executor>);

#[derive(IntoPyObject)]
struct Info {
    vendor: String,
    renderer: String,
    version: String,
    api: &'static str,
    family: &'static str,
    software: bool,
}

#[pymethods]
impl Device {
    #[staticmethod]
    fn headless(py: Python, api: Option<&str>) -> Result<Self> {
        let api = api.map(str::parse).transpose()?;
        fork::check()?;
        let open = move || api.map_or_else(glownet::Device::headless, glownet::Device::headless_with);
        Ok(Self(Executor::new(Context::Own(Worker::start(py, open)?))))
    }

    #[staticmethod]
    fn current() -> Result<Self> {
        fork::check()?;
        Ok(Self(Executor::new(Context::Shared(SharedContext::current()?))))
    }

    fn info(&self, py: Python) -> Result<Info> {
        let info = self.0.call(py, None, |objects, _| Ok(objects.device.info().clone()))?;
        Ok(Info {
            vendor: info.vendor,
            renderer: info.renderer,
            version: info.version,
            api: info.api.name(),
            family: info.family.name(),
            software: info.software,
        })
    }

    fn self_test(&self, py: Python) -> Result<()> {
        self.0.call(py, None, |objects, _| glownet_bindings::self_test(&objects.device))
    }

    fn close(&self) {
        self.0.close();
    }
}
