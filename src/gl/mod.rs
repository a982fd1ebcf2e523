//! Everything that calls OpenGL.
//!
//! Each `unsafe` block here is a call into the driver, and is sound for one reason: it is made on the context's own
//! thread (nothing here is `Send`), with the context current (see [`Gl::enter`]), on objects that this module owns.
#![allow(unsafe_code)]

mod buffer;
mod capabilities;
mod executable;
mod fence;
mod framebuffer;
mod program;
mod texture;
mod transfer;

use std::ops::Deref;
use std::rc::Rc;

pub use capabilities::DeviceInfo;
pub(crate) use executable::{Executable, Resources};
use glow::HasContext;

use crate::error::{Error, Result};
use capabilities::Capabilities;

/// A context, and what is known of it. Every GL object holds one, so that it can free itself.
pub(crate) struct Gl {
    context: glow::Context,
    pub capabilities: Capabilities,
    /// Draws have no attributes, but a core profile wants a vertex array bound.
    empty_vertex_array: glow::VertexArray,
    #[cfg(feature = "headless")]
    headless: Option<crate::context::Headless>,
}

impl Deref for Gl {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        &self.context
    }
}

impl Gl {
    /// The context must be current.
    fn new(context: glow::Context) -> Result<Self> {
        let capabilities = Capabilities::probe(&context)?;
        let empty_vertex_array = unsafe { context.create_vertex_array() }.map_err(Error::Gl)?;
        Ok(Self {
            context,
            capabilities,
            empty_vertex_array,
            #[cfg(feature = "headless")]
            headless: None,
        })
    }

    #[cfg(feature = "headless")]
    pub fn headless(api: crate::Api) -> Result<Rc<Self>> {
        let (headless, context) = crate::context::Headless::new(api)?;
        let mut gl = Self::new(context)?;
        gl.headless = Some(headless);
        if gl.capabilities.parallel_compile {
            // As many as the driver likes. NVIDIA's uses none until asked.
            unsafe { gl.max_shader_compiler_threads(u32::MAX) };
        }
        Ok(Rc::new(gl))
    }

    /// Several headless devices can take turns on one thread.
    fn make_current(&self) -> Result<()> {
        #[cfg(feature = "headless")]
        if let Some(headless) = &self.headless {
            headless.make_current()?;
        }
        Ok(())
    }

    /// Runs work that calls GL, with the context current and in the state that the work expects.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.make_current()?;
        unsafe { self.bind_vertex_array(Some(self.empty_vertex_array)) };
        let result = work()?;
        self.check("running a network")?;
        Ok(result)
    }

    /// Frees an object, from a `Drop`.
    fn release(&self, delete: impl FnOnce(&glow::Context)) {
        if self.make_current().is_ok() {
            delete(&self.context);
        }
    }

    /// Takes the driver's pending error, if it has one.
    fn check(&self, doing: impl std::fmt::Display) -> Result<()> {
        match unsafe { self.get_error() } {
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => Err(Error::OutOfMemory(doing.to_string())),
            glow::CONTEXT_LOST => Err(Error::ContextLost),
            code => Err(Error::Gl(format!("{code:#06x} while {doing}"))),
        }
    }

    /// Waits until the GPU has done all that it was given.
    pub fn wait_idle(&self) {
        unsafe { self.finish() }
    }
}

impl Drop for Gl {
    fn drop(&mut self) {
        self.release(|gl| unsafe { gl.delete_vertex_array(self.empty_vertex_array) });
    }
}
