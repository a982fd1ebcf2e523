//! An array texture that holds a tensor.

use std::rc::Rc;

use glow::{HasContext, PixelUnpackData};

use super::Gl;
use super::framebuffer::Framebuffer;
use crate::base::error::{Error, Result};
use crate::plan::{Format, TextureSpec};

const KIND: u32 = glow::TEXTURE_2D_ARRAY;

pub(super) struct Texture {
    gl: Rc<Gl>,
    pub handle: glow::Texture,
    pub spec: TextureSpec,
}

/// The internal format, and the format and type of a transfer, which always has 32-bit components.
pub(super) fn formats(format: Format) -> (u32, u32, u32) {
    match format {
        Format::F32 => (glow::RGBA32F, glow::RGBA, glow::FLOAT),
        Format::F16 => (glow::RGBA16F, glow::RGBA, glow::FLOAT),
        Format::Bits => (glow::RGBA32UI, glow::RGBA_INTEGER, glow::UNSIGNED_INT),
    }
}

impl Texture {
    pub fn new(gl: &Rc<Gl>, spec: TextureSpec) -> Result<Self> {
        let texture = Self { gl: gl.clone(), handle: unsafe { gl.create_texture() }.map_err(Error::Gl)?, spec };
        let (internal, format, kind) = formats(spec.format);
        let [mut width, mut height, layers] = texture.extent();
        width += i32::from(spec.zero_column);
        if gl.capabilities.workarounds.avoids_powers_of_two {
            let longest = gl.capabilities.limits.texture_size as i32;
            [width, height] =
                [width, height].map(|side| if side.count_ones() == 1 { (side + 1).max(3).min(longest) } else { side });
        }
        unsafe {
            texture.bind(0);
            if gl.capabilities.texture_storage {
                gl.tex_storage_3d(KIND, 1, internal, width, height, layers);
            } else {
                gl.tex_image_3d(
                    KIND,
                    0,
                    internal as i32,
                    width,
                    height,
                    layers,
                    0,
                    format,
                    kind,
                    PixelUnpackData::Slice(None),
                );
            }
            // With any other filter these formats are incomplete, even for texelFetch.
            gl.tex_parameter_i32(KIND, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
            gl.tex_parameter_i32(KIND, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
            gl.tex_parameter_i32(KIND, glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE as i32);
            gl.tex_parameter_i32(KIND, glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE as i32);
        }
        gl.check(format_args!("making a texture of {} MiB", spec.bytes() >> 20))?;
        let zero_columns_from = |first: i32| {
            let columns = width - first;
            let zeros = vec![0; 16 * columns as usize * height as usize * layers as usize];
            let zeros = PixelUnpackData::Slice(Some(&zeros));
            unsafe { gl.tex_sub_image_3d(KIND, 0, first, 0, 0, columns, height, layers, format, kind, zeros) };
        };
        if gl.capabilities.workarounds.initialises_textures {
            if spec.format.is_renderable(&gl.capabilities.limits) {
                // Drawing to one layer makes Firefox initialise all of them, without its warning.
                Framebuffer::new(gl, texture.handle, 0..1)?.clear(spec.format, 1);
            } else {
                zero_columns_from(0);
            }
        }
        if spec.zero_column {
            zero_columns_from(width - 1);
        }
        Ok(texture)
    }

    fn extent(&self) -> [i32; 3] {
        [self.spec.width, self.spec.height, self.spec.layers].map(|extent| extent as i32)
    }

    /// Uploads `texels`, or with `None` the bound unpack buffer. It leaves the column of zeros as it is.
    pub fn fill(&self, texels: Option<&[u32]>) {
        let (_, format, kind) = formats(self.spec.format);
        let [width, height, layers] = self.extent();
        debug_assert!(
            texels.is_none_or(|words| words.len() == self.spec.width * self.spec.height * self.spec.layers * 4)
        );
        let data = texels.map_or(PixelUnpackData::BufferOffset(0), |words| {
            PixelUnpackData::Slice(Some(bytemuck::cast_slice(words)))
        });
        self.bind(0);
        unsafe { self.gl.tex_sub_image_3d(KIND, 0, 0, 0, 0, width, height, layers, format, kind, data) };
    }

    pub fn bind(&self, unit: usize) {
        self.gl.bind_unit(unit, KIND, self.handle);
    }
}

impl Drop for Texture {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_texture(self.handle) });
    }
}
