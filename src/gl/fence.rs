//! A sync object, to poll whether the GPU has reached a point in its work.

use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use crate::base::error::{Error, Result};

pub(super) struct Fence {
    gl: Rc<Gl>,
    handle: glow::Fence,
}

impl Fence {
    pub fn new(gl: &Rc<Gl>) -> Result<Self> {
        let handle = unsafe { gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) }.map_err(Error::Gl)?;
        // A fence that stays in the driver's queue is never reached.
        unsafe { gl.flush() };
        gl.throttle.reset();
        Ok(Self { gl: gl.clone(), handle })
    }

    pub fn is_reached(&self) -> bool {
        let flags = if self.gl.capabilities.workarounds.flushes_in_polls { glow::SYNC_FLUSH_COMMANDS_BIT } else { 0 };
        unsafe { self.gl.client_wait_sync(self.handle, flags, 0) != glow::TIMEOUT_EXPIRED }
    }
}

impl Drop for Fence {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_sync(self.handle) });
    }
}
