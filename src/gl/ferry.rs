//! Takes frames from host memory to textures, and the pictures that were drawn from them back.

use std::rc::Rc;

use glow::{HasContext, PixelPackData, PixelUnpackData};

use super::buffer::Buffer;
use super::framebuffer::Framebuffer;
use super::program::Program;
use super::{Gl, ImageSource, ImageTarget};
use crate::error::{Error, Result, bail};
use crate::options::Backend;
use crate::picture::{Frame, PixelFormat, Yuv};
use crate::plan;
use crate::template::{Fill, Source, glsl};

/// The format and the sizes of what goes to the GPU and comes back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Cargo {
    pub format: PixelFormat,
    pub source: [u32; 2],
    pub result: [u32; 2],
}

impl Cargo {
    /// The size of the RGBA texture that is read back.
    fn packed_size(&self) -> [usize; 2] {
        let [width, height] = self.result;
        let row = width.div_ceil(if self.format == PixelFormat::Rgba { 1 } else { 2 }) as usize;
        [row, self.format.bytes(width, height).div_ceil(4 * row)]
    }

    /// The GPU memory of a ferry for it.
    pub fn bytes(&self) -> u64 {
        let area = |[width, height]: [usize; 2]| 4 * width as u64 * height as u64;
        let copies = Ferry::BERTHS + usize::from(self.format != PixelFormat::Rgba);
        let source = self.format.bytes(self.source[0], self.source[1]) as u64;
        source + area(self.result.map(|side| side as usize)) + copies as u64 * area(self.packed_size())
    }

    pub fn check(&self, gl: &Gl) -> Result<()> {
        let longest =
            gl.capabilities.viewport.iter().fold(gl.capabilities.limits.texture_size, |a, &b| a.min(b as usize));
        for [width, height] in [self.source, self.result] {
            if width.max(height) as usize > longest || self.format.bytes(width, height) > i32::MAX as usize / 2 {
                bail!(
                    TooLarge,
                    "a picture of {width}x{height} is too large for this device, whose longest side is {longest}"
                );
            }
        }
        Ok(())
    }

    /// A source and a target to plan with. They name no objects, and must not be given to a run.
    pub fn stand_ins(&self) -> (ImageSource, ImageTarget) {
        #[cfg(target_arch = "wasm32")]
        let nothing = glow::Texture::default();
        #[cfg(not(target_arch = "wasm32"))]
        let nothing = glow::NativeTexture(std::num::NonZero::<u32>::MAX);
        self.ends(&[nothing; 3], nothing)
    }

    fn ends(&self, planes: &[glow::Texture], canvas: glow::Texture) -> (ImageSource, ImageTarget) {
        let [width, height] = self.source;
        let source = match self.format {
            PixelFormat::Rgba => unsafe { ImageSource::texture(planes[0], width, height) },
            PixelFormat::I420(yuv) => unsafe { ImageSource::i420([0, 1, 2].map(|i| planes[i]), width, height, yuv) },
        };
        (source, unsafe { ImageTarget::texture(canvas, self.result[0], self.result[1]) })
    }
}

/// A 2D texture of one or four bytes a texel.
struct Sheet {
    gl: Rc<Gl>,
    handle: glow::Texture,
    size: [i32; 2],
    format: u32,
}

impl Sheet {
    fn new(gl: &Rc<Gl>, size: [usize; 2], texel_bytes: usize) -> Result<Self> {
        let (internal, format) = if texel_bytes == 1 { (glow::R8, glow::RED) } else { (glow::RGBA8, glow::RGBA) };
        let size @ [width, height] = size.map(|side| side as i32);
        let sheet = Self { gl: gl.clone(), handle: unsafe { gl.create_texture() }.map_err(Error::Gl)?, size, format };
        sheet.bind();
        unsafe {
            let nothing = PixelUnpackData::Slice(None);
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                internal as i32,
                width,
                height,
                0,
                format,
                glow::UNSIGNED_BYTE,
                nothing,
            );
            gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
        }
        gl.check(format_args!("making a texture of {width}x{height}")).map(|()| sheet)
    }

    fn bind(&self) {
        self.gl.bind_unit(0, glow::TEXTURE_2D, self.handle);
    }

    fn fill(&self, bytes: &[u8]) {
        let (gl, [width, height], bytes) = (&self.gl, self.size, PixelUnpackData::Slice(Some(bytes)));
        self.bind();
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.tex_sub_image_2d(glow::TEXTURE_2D, 0, 0, 0, width, height, self.format, glow::UNSIGNED_BYTE, bytes);
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 4);
        }
    }
}

impl Drop for Sheet {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe { gl.delete_texture(self.handle) });
    }
}

/// Turns a picture into the bytes of an I420 frame.
struct Packer {
    program: Program,
    bytes: Sheet,
    yuv: Yuv,
}

impl Packer {
    fn new(gl: &Rc<Gl>, size: [usize; 2], yuv: Yuv) -> Result<Self> {
        let mut source = Source::default();
        source.fill(&glsl!("image/pack_i420.frag"), &Fill::default())?;
        let samplers = vec!["picture".to_owned()];
        let program = plan::Program { backend: Backend::Fragment, source, samplers, external: false, half: false };
        Ok(Self { program: Program::for_plan(gl, &program, None)?, bytes: Sheet::new(gl, size, 4)?, yuv })
    }

    /// Draws to the bound framebuffer.
    fn pack(&self, gl: &Gl, picture: &Sheet) -> Result<()> {
        let (uniforms, [width, height]) = (self.program.bind()?, self.bytes.size);
        picture.bind();
        unsafe {
            gl.uniform_4_i32_slice(uniforms.params.as_ref(), &[width, 0, 0, 0]);
            gl.uniform_4_f32_slice(uniforms.image.as_ref(), self.yuv.to_planes().as_flattened());
            gl.viewport(0, 0, width, height);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(())
    }
}

/// The objects for frames of one size. Once it is made, it makes no other.
pub(crate) struct Ferry {
    gl: Rc<Gl>,
    pub cargo: Cargo,
    planes: Vec<Sheet>,
    canvas: Sheet,
    packer: Option<Packer>,
    /// On the texture that is read back.
    framebuffer: Framebuffer,
    berths: Vec<Buffer>,
    /// How many pictures have been sent back, and how many of those have been taken.
    sent: usize,
    taken: usize,
}

impl Ferry {
    /// The pictures that can be on their way at once. With two, the GPU works on one while the host takes the other.
    const BERTHS: usize = 2;

    pub fn new(gl: &Rc<Gl>, cargo: Cargo) -> Result<Self> {
        cargo.check(gl)?;
        gl.enter(|| {
            let planes = cargo.format.planes(cargo.source).into_iter();
            let planes = planes.map(|plane| Sheet::new(gl, plane.size, plane.sample_bytes)).collect::<Result<_>>()?;
            let canvas = Sheet::new(gl, cargo.result.map(|side| side as usize), 4)?;
            let packer = match cargo.format {
                PixelFormat::Rgba => None,
                PixelFormat::I420(yuv) => Some(Packer::new(gl, cargo.packed_size(), yuv)?),
            };
            let (framebuffer, read) =
                (Framebuffer::empty(gl)?, packer.as_ref().map_or(&canvas, |packer| &packer.bytes));
            framebuffer.bind();
            unsafe {
                gl.framebuffer_texture_2d(
                    glow::FRAMEBUFFER,
                    glow::COLOR_ATTACHMENT0,
                    glow::TEXTURE_2D,
                    Some(read.handle),
                    0,
                )
            };
            let bytes = 4 * read.size[0] as u64 * read.size[1] as u64;
            let berths =
                (0..Self::BERTHS).map(|_| Buffer::empty(gl, glow::PIXEL_PACK_BUFFER, bytes, glow::STREAM_READ));
            let berths = berths.collect::<Result<_>>()?;
            Ok(Self { gl: gl.clone(), cargo, planes, canvas, packer, framebuffer, berths, sent: 0, taken: 0 })
        })
    }

    /// Uploads a frame of the cargo's format and size. The source and the target last as long as the ferry.
    pub fn load(&self, frame: &Frame) -> Result<(ImageSource, ImageTarget)> {
        if (frame.format(), frame.size()) != (self.cargo.format, self.cargo.source) {
            bail!(InvalidInput, "{frame:?} does not fit the textures that were made for it");
        }
        self.gl.enter(|| {
            self.planes.iter().zip(frame.planes()).for_each(|(sheet, plane)| sheet.fill(&frame.bytes()[plane.bytes()]));
            let planes: Vec<_> = self.planes.iter().map(|sheet| sheet.handle).collect();
            Ok(self.cargo.ends(&planes, self.canvas.handle))
        })
    }

    /// Whether a picture must be [taken](Self::take) before another is sent back.
    pub fn is_full(&self) -> bool {
        self.sent - self.taken == Self::BERTHS
    }

    /// Starts to read back what has been drawn to the target.
    pub fn send_back(&mut self) -> Result<()> {
        let (gl, [width, height]) = (&self.gl, self.cargo.packed_size().map(|side| side as i32));
        gl.enter(|| {
            self.framebuffer.bind();
            self.packer.iter().try_for_each(|packer| packer.pack(gl, &self.canvas))?;
            self.berths[self.sent % Self::BERTHS].take_pixels(|| unsafe {
                gl.read_pixels(0, 0, width, height, glow::RGBA, glow::UNSIGNED_BYTE, PixelPackData::BufferOffset(0));
            });
            gl.pacer.flush(gl);
            Ok(())
        })?;
        self.sent += 1;
        Ok(())
    }

    /// Waits for the oldest picture that is on its way, if there is one.
    pub fn take(&mut self) -> Result<Option<Frame>> {
        if self.taken == self.sent {
            return Ok(None);
        }
        let (Cargo { format, result: [width, height], .. }, berth) =
            (self.cargo, &self.berths[self.taken % Self::BERTHS]);
        self.taken += 1;
        let bytes = self.gl.enter(|| berth.read(format.bytes(width, height), Vec::new()))?;
        Frame::new(format, width, height, bytes).map(Some)
    }
}
