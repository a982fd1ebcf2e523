//! Compiles a plan's programs and uploads its weights in small pieces, since each call freezes a web page.

use std::rc::Rc;

use super::{Gl, Resources};
use crate::base::error::Result;
use crate::plan::Plan;

/// A piece ends once it has uploaded this many bytes of weights. Packing that much takes a few milliseconds.
const PIECE_BYTES: u64 = 1 << 20;

/// Fills [`Resources`] ahead of time, so that making the plan's [`Executable`](super::Executable) is then quick.
pub(crate) struct IncrementalLoader {
    pub plan: Plan,
    started_programs: usize,
}

impl IncrementalLoader {
    pub fn new(plan: Plan) -> Self {
        Self { plan, started_programs: 0 }
    }

    /// Does the next piece of work, and returns whether all is done.
    pub fn advance(&mut self, gl: &Rc<Gl>, resources: &mut Resources) -> Result<bool> {
        let is_done = self.start_programs(gl, resources)? && self.upload_weights(gl, resources)?;
        // The browser's GPU process works on this piece while the page prepares the next.
        gl.throttle.flush(gl);
        Ok(is_done)
    }

    /// Starts compiling all programs if the driver compiles in parallel, and otherwise the next one. Returns whether
    /// none was left to start.
    fn start_programs(&mut self, gl: &Rc<Gl>, resources: &mut Resources) -> Result<bool> {
        let left = &self.plan.programs[self.started_programs..];
        let count = if gl.capabilities.parallel_compile { left.len() } else { left.len().min(1) };
        resources.start_programs(gl, &left[..count], None)?;
        self.started_programs += count;
        Ok(count == 0)
    }

    fn upload_weights(&self, gl: &Rc<Gl>, resources: &mut Resources) -> Result<bool> {
        let mut bytes = 0;
        for texture in &self.plan.textures {
            if bytes < PIECE_BYTES && resources.lacks_constant(texture) {
                bytes += resources.texture(gl, texture)?.spec.bytes();
            }
        }
        for contents in &self.plan.buffers {
            if bytes < PIECE_BYTES && resources.lacks_buffer(contents) {
                resources.buffer(gl, contents)?;
                bytes += contents.bytes();
            }
        }
        Ok(bytes < PIECE_BYTES)
    }
}
