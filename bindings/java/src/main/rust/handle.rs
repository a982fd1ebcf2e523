//! The native object whose address a Java `Handle` holds.
//!
//! A handle on the app's context may be used on whichever thread has that context current. Its `Rc`s are still safe,
//! because Java holds one lock for all handles of a device during each call.

use std::ffi::{c_char, c_void};
use std::thread::{self, ThreadId};

use glownet::{Device, Error, Predictor, Processor};
use glownet_bindings::{HostNetwork, headless_device};

use crate::call::{Result, invalid};

#[link(name = "EGL")]
unsafe extern "system" {
    fn eglGetProcAddress(name: *const c_char) -> *const c_void;
    safe fn eglGetCurrentContext() -> *const c_void;
}

/// Where a device's OpenGL functions may be called.
#[derive(Clone, Copy)]
enum Owner {
    /// On any thread where this EGL context of the app is current.
    Context(*const c_void),
    /// On this thread. A headless device makes its own context current.
    Thread(ThreadId),
}

impl Owner {
    fn check(self) -> Result<()> {
        let complaint = match self {
            Self::Context(context) if eglGetCurrentContext() != context => {
                "the EGL context that this was made on is not current"
            }
            Self::Thread(id) if thread::current().id() != id => {
                "a headless device can only be used on the thread that made it"
            }
            _ => return Ok(()),
        };
        Err(Error::Context(complaint.into()).into())
    }
}

pub struct Handle {
    owner: Owner,
    pub device: Device,
    pub holds: Holds,
}

/// What a handle owns besides its reference to the device.
pub enum Holds {
    Nothing,
    Network(Box<HostNetwork>),
    Processor(Box<Processor>),
    Predictor(Box<Predictor>),
}

impl Handle {
    pub fn new_device() -> Result<i64> {
        // SAFETY: `current` and `free` check that the context is current.
        let device = unsafe { Device::from_loader(|name| eglGetProcAddress(name.as_ptr())) }?;
        Ok(Self { owner: Owner::Context(eglGetCurrentContext()), device, holds: Holds::Nothing }.give())
    }

    pub fn new_headless_device() -> Result<i64> {
        Ok(Self { owner: Owner::Thread(thread::current().id()), device: headless_device()?, holds: Holds::Nothing }
            .give())
    }

    /// Another handle on the same device.
    pub fn derive(&self, holds: Holds) -> i64 {
        Self { owner: self.owner, device: self.device.clone(), holds }.give()
    }

    fn give(self) -> i64 {
        Box::into_raw(Box::new(self)).expose_provenance() as i64
    }

    /// For work that calls no OpenGL function. In this function and those below, `address` must come from
    /// `give` and not have been freed, and Java must hold its lock.
    pub unsafe fn at<'a>(address: i64) -> &'a mut Self {
        unsafe { &mut *std::ptr::with_exposed_provenance_mut(address as usize) }
    }

    /// For work that calls OpenGL.
    pub unsafe fn current<'a>(address: i64) -> Result<&'a mut Self> {
        let handle = unsafe { Self::at(address) };
        if !handle.device.is_lost() {
            handle.owner.check()?;
        }
        Ok(handle)
    }

    pub unsafe fn free(address: i64) {
        let handle = unsafe { Box::from_raw(Self::at(address)) };
        // Deleting OpenGL objects now would hit another context's. They are freed when their own context is destroyed.
        if handle.owner.check().is_err() {
            handle.device.mark_lost();
        }
    }

    pub fn network(&mut self) -> Result<&mut HostNetwork> {
        if let Holds::Network(network) = &mut self.holds { Ok(network) } else { Err(invalid("this is no network")) }
    }

    pub fn processor(&mut self) -> Result<&mut Processor> {
        if let Holds::Processor(held) = &mut self.holds { Ok(held) } else { Err(invalid("this is no processor")) }
    }

    pub fn predictor(&mut self) -> Result<&mut Predictor> {
        if let Holds::Predictor(held) = &mut self.holds { Ok(held) } else { Err(invalid("this is no predictor")) }
    }
}
