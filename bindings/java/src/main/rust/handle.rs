//! What the address in a Java `Handle` points at. Unlike a C handle it belongs to a context, and not to a thread: the
//! lock that a device's handles share keeps their `Rc`s safe.

use std::ffi::{c_char, c_void};

use super::{Result, invalid};
use crate::capi::runs::GlownetNetwork;
use crate::{Device, Error, Processor};

#[link(name = "EGL")]
unsafe extern "system" {
    fn eglGetProcAddress(name: *const c_char) -> *const c_void;
    safe fn eglGetCurrentContext() -> *const c_void;
}

pub struct Handle {
    context: *const c_void,
    pub device: Device,
    pub holds: Holds,
}

/// What a handle has beside its device.
pub enum Holds {
    Nothing,
    Network(Box<GlownetNetwork>),
    Processor(Box<Processor>),
}

impl Handle {
    pub fn new_device() -> Result<i64> {
        // SAFETY: `current` and `free` check that the context is current.
        let device = unsafe { Device::from_loader(|name| eglGetProcAddress(name.as_ptr())) }?;
        Ok(Self { context: eglGetCurrentContext(), device, holds: Holds::Nothing }.give())
    }

    /// Another handle on the same device.
    pub fn derive(&self, holds: Holds) -> i64 {
        Self { context: self.context, device: self.device.clone(), holds }.give()
    }

    fn give(self) -> i64 {
        Box::into_raw(Box::new(self)).expose_provenance() as i64
    }

    /// For work that calls no OpenGL function. `address` is live and locked, here and below.
    pub unsafe fn at<'a>(address: i64) -> &'a mut Self {
        unsafe { &mut *std::ptr::with_exposed_provenance_mut(address as usize) }
    }

    pub unsafe fn current<'a>(address: i64) -> Result<&'a mut Self> {
        let handle = unsafe { Self::at(address) };
        if !handle.device.is_lost() && eglGetCurrentContext() != handle.context {
            return Err(Error::Context("the EGL context that this was made on is not current".into()).into());
        }
        Ok(handle)
    }

    pub unsafe fn free(address: i64) {
        let handle = unsafe { Box::from_raw(Self::at(address)) };
        // The objects then go with their context.
        if eglGetCurrentContext() != handle.context {
            handle.device.mark_lost();
        }
    }

    pub fn network(&mut self) -> Result<&mut GlownetNetwork> {
        if let Holds::Network(network) = &mut self.holds { Ok(network) } else { Err(invalid("this is no network")) }
    }

    pub fn processor(&mut self) -> Result<&mut Processor> {
        if let Holds::Processor(held) = &mut self.holds { Ok(held) } else { Err(invalid("this is no processor")) }
    }
}
