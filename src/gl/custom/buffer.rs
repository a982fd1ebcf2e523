//! A buffer for a custom kernel.

use std::rc::Rc;

use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::gl::{Device, Gl, buffer};

/// GPU memory for a storage block or a uniform block, with 32 bits for each of a tensor's elements.
pub struct Buffer {
    pub(super) gl: Rc<Gl>,
    pub(super) object: buffer::Buffer,
    dtype: DType,
    shape: Vec<usize>,
}

impl Buffer {
    /// Makes a buffer that holds the elements of `contents`, which must not be empty.
    pub fn new(device: &Device, contents: &Tensor) -> Result<Self> {
        if contents.len() == 0 {
            bail!(InvalidInput, "a buffer cannot be empty");
        }
        let (gl, words) = (device.gl.clone(), contents.words()?);
        let object = gl.enter(|| buffer::Buffer::constant(&gl, glow::UNIFORM_BUFFER, &words))?;
        Ok(Self { gl, object, dtype: contents.dtype(), shape: contents.shape().to_vec() })
    }

    /// Reads the buffer back, as a tensor of the type and shape that it was made with. It waits for the GPU.
    pub fn read(&self) -> Result<Tensor> {
        Tensor::from_words(self.dtype, &self.shape, self.gl.enter(|| self.object.read(self.words(), Vec::new()))?)
    }

    pub(super) fn words(&self) -> usize {
        self.shape.iter().product()
    }
}

impl std::fmt::Debug for Buffer {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Buffer").field("dtype", &self.dtype).field("shape", &self.shape).finish_non_exhaustive()
    }
}
