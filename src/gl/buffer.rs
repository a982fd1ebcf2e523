//! A buffer object.

use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use crate::base::error::{Error, Result, bail};
use crate::base::parallel_copy;

pub(super) struct Buffer {
    gl: Rc<Gl>,
    pub handle: glow::Buffer,
    size: i32,
}

impl Buffer {
    /// `allocate` gives the buffer its storage while it is bound to `target`.
    fn new(gl: &Rc<Gl>, target: u32, bytes: u64, allocate: impl FnOnce(i32)) -> Result<Self> {
        let Ok(size) = i32::try_from(bytes) else {
            bail!(TooLarge, "a buffer of {} MiB is needed, and the limit is 2047", bytes >> 20);
        };
        let buffer = Self { gl: gl.clone(), handle: unsafe { gl.create_buffer() }.map_err(Error::Gl)?, size };
        buffer.while_bound(target, || allocate(size));
        gl.check(format_args!("making a buffer of {} MiB", bytes >> 20))?;
        Ok(buffer)
    }

    pub fn constant(gl: &Rc<Gl>, target: u32, words: &[u32]) -> Result<Self> {
        let bytes: &[u8] = bytemuck::cast_slice(words);
        Self::new(gl, target, bytes.len() as u64, |_| unsafe {
            gl.buffer_data_u8_slice(target, bytes, glow::STATIC_DRAW)
        })
    }

    pub fn empty(gl: &Rc<Gl>, target: u32, bytes: u64, usage: u32) -> Result<Self> {
        Self::new(gl, target, bytes, |size| unsafe { gl.buffer_data_size(target, size, usage) })
    }

    /// Binds the buffer only while `work` runs. A pixel buffer left bound would redirect every later pixel transfer.
    pub fn while_bound<T>(&self, target: u32, work: impl FnOnce() -> T) -> T {
        unsafe { self.gl.bind_buffer(target, Some(self.handle)) };
        let result = work();
        unsafe { self.gl.bind_buffer(target, None) };
        result
    }

    /// Runs `read_pixels` with this as the pixel pack buffer, so that the pixels land here.
    pub fn receive_pixels(&self, read_pixels: impl FnOnce()) {
        self.while_bound(glow::PIXEL_PACK_BUFFER, || {
            // Chromium keeps a copy for each write, and warns at the next one unless the buffer has new storage.
            if cfg!(target_arch = "wasm32") {
                unsafe { self.gl.buffer_data_size(glow::PIXEL_PACK_BUFFER, self.size, glow::STREAM_READ) };
            }
            read_pixels();
        });
    }

    /// Reads the first `count` elements, reusing the allocation of `words`. It waits for the GPU to write them.
    pub fn read<T: bytemuck::Pod>(&self, count: usize, mut words: Vec<T>) -> Result<Vec<T>> {
        const TARGET: u32 = glow::PIXEL_PACK_BUFFER;
        let gl = &self.gl;
        if words.len() != count {
            words = vec![T::zeroed(); count];
        }
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut words);
        self.while_bound(TARGET, || {
            // WebGL cannot map a buffer, and OpenGL ES has no other way.
            if cfg!(target_arch = "wasm32") {
                unsafe { gl.get_buffer_sub_data(TARGET, 0, bytes) };
                return Ok(());
            }
            let mapped = self.map(TARGET, bytes.len(), glow::MAP_READ_BIT)?;
            parallel_copy::copy(bytes, unsafe { std::slice::from_raw_parts(mapped, bytes.len()) });
            unsafe { gl.unmap_buffer(TARGET) };
            Ok(())
        })?;
        Ok(words)
    }

    /// Writes to the start of the buffer, which is bound to `target`. `is_idle` says that the GPU has finished with it,
    /// so that mapping it does not wait.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn write(&self, target: u32, bytes: &[u8], is_idle: bool) -> Result<()> {
        if is_idle && bytes.len() >= parallel_copy::PIECE_BYTES {
            return self.write_mapped(target, bytes.len(), |mapped| parallel_copy::copy(mapped, bytes));
        }
        unsafe { self.gl.buffer_sub_data_u8_slice(target, 0, bytes) };
        Ok(())
    }

    /// Lets `write` fill the start of the buffer, which is bound to `target`.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn write_mapped(&self, target: u32, length: usize, write: impl FnOnce(&mut [u8])) -> Result<()> {
        let mapped = self.map(target, length, glow::MAP_WRITE_BIT)?;
        write(unsafe { std::slice::from_raw_parts_mut(mapped, length) });
        unsafe { self.gl.unmap_buffer(target) };
        Ok(())
    }

    /// The pointer is valid for `length` bytes until the buffer is unmapped.
    fn map(&self, target: u32, length: usize, access: u32) -> Result<*mut u8> {
        let mapped = unsafe { self.gl.map_buffer_range(target, 0, length as i32, access) };
        if mapped.is_null() {
            self.gl.check("mapping a buffer")?;
            bail!(Gl, "a buffer could not be mapped");
        }
        Ok(mapped)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_buffer(self.handle) });
    }
}
