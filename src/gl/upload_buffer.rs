//! A pixel buffer through which large frames reach a GPU that has memory of its own. A driver takes several times as
//! long to upload them from the caller's memory.

use std::cell::RefCell;
use std::rc::Rc;

use super::Gl;
use super::buffer::Buffer;
use super::fence::Fence;
use crate::base::error::Result;
use crate::target::Profile;

/// A smaller frame uploads as quickly without a buffer and its fence.
const LEAST_BYTES: u64 = 256 << 10;

pub(super) struct UploadBuffer {
    buffer: Buffer,
    length: usize,
    /// It follows the latest upload.
    fence: RefCell<Option<Fence>>,
}

impl UploadBuffer {
    pub fn is_faster(gl: &Gl, bytes: u64) -> bool {
        Profile::of(gl.capabilities.limits.family).uploads_through_buffer && bytes >= LEAST_BYTES
    }

    /// `None` if frames of this many bytes are better uploaded directly.
    pub fn if_faster(gl: &Rc<Gl>, bytes: u64) -> Result<Option<Self>> {
        if !Self::is_faster(gl, bytes) {
            return Ok(None);
        }
        let buffer = Buffer::empty(gl, glow::PIXEL_UNPACK_BUFFER, bytes, glow::STREAM_DRAW)?;
        Ok(Some(Self { buffer, length: bytes as usize, fence: RefCell::default() }))
    }

    /// Whether the GPU has finished with the latest upload, so that the next one need not wait.
    pub fn is_idle(&self) -> bool {
        self.fence.borrow().as_ref().is_none_or(Fence::is_reached)
    }

    /// Runs `fill_textures` while the bound unpack buffer has what `write` has put there. It must be idle.
    pub fn upload(&self, gl: &Rc<Gl>, write: impl FnOnce(&mut [u8]), fill_textures: impl FnOnce()) -> Result<()> {
        self.buffer.while_bound(glow::PIXEL_UNPACK_BUFFER, || {
            self.buffer.write_mapped(glow::PIXEL_UNPACK_BUFFER, self.length, write).map(|()| fill_textures())
        })?;
        self.fence.replace(Some(Fence::new(gl)?));
        Ok(())
    }
}
