//! Takes frames from host memory to textures, and the pictures that were drawn from them back.

use std::rc::Rc;

use glow::{HasContext, PixelPackData};

use super::buffer::Buffer;
use super::frame_textures::{FrameTextures, Sheet, stand_in_texture};
use super::framebuffer::Framebuffer;
use super::program::Program;
use super::{Gl, ImageSource, ImageTarget};
use crate::error::Result;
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
        FrameTextures::check_size(gl, self.format, self.source)?;
        FrameTextures::check_size(gl, self.format, self.result)
    }

    /// A source and a target to plan with. They name no objects, and must not be given to a run.
    pub fn stand_ins(&self) -> (ImageSource, ImageTarget) {
        (FrameTextures::stand_in(self.format, self.source), self.target(stand_in_texture()))
    }

    fn target(&self, canvas: glow::Texture) -> ImageTarget {
        unsafe { ImageTarget::texture(canvas, self.result[0], self.result[1]) }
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
            gl.set_viewport([0, 0, width, height]);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(())
    }
}

/// The objects for frames of one size. Once it is made, it makes no other.
pub(crate) struct Ferry {
    gl: Rc<Gl>,
    pub cargo: Cargo,
    planes: FrameTextures,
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
            let planes = FrameTextures::new(gl, cargo.format, cargo.source)?;
            let canvas = Sheet::new(gl, cargo.result.map(|side| side as usize), 4)?;
            let packer = match cargo.format {
                PixelFormat::Rgba => None,
                PixelFormat::I420(yuv) => Some(Packer::new(gl, cargo.packed_size(), yuv)?),
            };
            let (framebuffer, read) =
                (Framebuffer::empty(gl)?, packer.as_ref().map_or(&canvas, |packer| &packer.bytes));
            framebuffer.bind();
            Framebuffer::attach_2d(gl, Some(read.handle), 0);
            let bytes = 4 * read.size[0] as u64 * read.size[1] as u64;
            let berths =
                (0..Self::BERTHS).map(|_| Buffer::empty(gl, glow::PIXEL_PACK_BUFFER, bytes, glow::STREAM_READ));
            let berths = berths.collect::<Result<_>>()?;
            Ok(Self { gl: gl.clone(), cargo, planes, canvas, packer, framebuffer, berths, sent: 0, taken: 0 })
        })
    }

    /// Uploads a frame of the cargo's format and size. The source and the target last as long as the ferry.
    pub fn load(&self, frame: &Frame) -> Result<(ImageSource, ImageTarget)> {
        Ok((self.planes.load(frame)?, self.cargo.target(self.canvas.handle)))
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
