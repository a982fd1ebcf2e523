//! Making a plan's programs and weights a piece at a time, since a page is frozen for the length of each call.

use std::rc::Rc;

use super::{Gl, Resources};
use crate::base::error::Result;
use crate::plan::Plan;

/// A piece ends with the weights that take it past this. Packing them takes a few milliseconds.
const PIECE_BYTES: u64 = 1 << 20;

/// A plan on its way to an [`Executable`](super::Executable), which will find what it needs among the resources.
pub(crate) struct IncrementalLoader {
    pub plan: Plan,
    started_programs: usize,
}

impl IncrementalLoader {
    pub fn new(plan: Plan) -> Self {
        Self { plan, started_programs: 0 }
    }

    /// Does the next piece, and says whether nothing is left.
    pub fn advance(&mut self, gl: &Rc<Gl>, resources: &mut Resources) -> Result<bool> {
        let is_done = self.start_programs(gl, resources)? && self.upload_weights(gl, resources)?;
        // The GPU's process works on this piece while the page does the next.
        gl.throttle.flush(gl);
        Ok(is_done)
    }

    /// Starts all of them if the compiler has threads, and else one. Says whether all had been started before.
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
