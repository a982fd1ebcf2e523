//! Uploads a processor's frames to textures, and reads the resulting pictures back to host memory.

use std::rc::Rc;

use glow::HasContext;

use super::buffer::Buffer;
use super::frame_textures::{FrameTextures, placeholder_texture};
use super::framebuffer::Framebuffer;
use super::image::{FrameTarget, PROBE_SIZE};
use super::program::Program;
use super::texture_2d::{Texel, Texture2d};
use super::{Gl, ImageSource, ImageTarget};
use crate::base::error::Result;
use crate::base::template::{Fill, Source, glsl};
use crate::picture::{Frame, PixelFormat, Yuv};
use crate::plan;
use crate::target::Backend;

/// How many read-backs can be pending at once. With two, the GPU works on one frame while the host reads the other.
const IN_FLIGHT: usize = 2;

/// The pixel format of a processor's frames, and the sizes of the uploaded frame and of the result.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FrameSpec {
    pub format: PixelFormat,
    pub source: [u32; 2],
    pub result: [u32; 2],
    /// The number of channels in the model's input.
    pub input_channels: usize,
}

impl FrameSpec {
    /// The size of the texture that is read back.
    fn packed_size(&self) -> [usize; 2] {
        let [width, height] = self.result;
        if !self.format.is_planar() {
            return [width as usize, height as usize];
        }
        let row = width.div_ceil(2) as usize;
        [row, self.format.bytes(width, height).div_ceil(4 * row)]
    }

    /// The GPU memory that a [`FrameStaging`] for such frames takes.
    pub fn bytes(&self, gl: &Gl) -> u64 {
        let (texel, copies) = (Texel::of_result(self.format), IN_FLIGHT as u64 + u64::from(self.format.is_planar()));
        let picture_bytes = texel.bytes(self.result.map(|side| side as usize));
        let source_bytes = FrameTextures::bytes_with_buffer(gl, self.format, self.source);
        source_bytes + picture_bytes + copies * texel.bytes(self.packed_size())
    }

    pub fn check(&self, gl: &Gl) -> Result<()> {
        FrameTextures::check_size(gl, self.format, self.source)?;
        FrameTextures::check_size(gl, self.format, self.result)
    }

    /// A placeholder source and target, for planning only. They name no GL objects, so no run may be given them.
    pub fn placeholders(&self) -> (ImageSource, ImageTarget) {
        (FrameTextures::placeholder(self.format, self.source), self.target([placeholder_texture(); 2], true))
    }

    fn target(&self, [picture, probe]: [glow::Texture; 2], is_opaque: bool) -> ImageTarget {
        let mut target = unsafe { ImageTarget::texture(picture, self.result[0], self.result[1]) };
        let (input_channels, as_bits) = (self.input_channels, self.format.is_deep());
        target.frame = Some(FrameTarget { input_channels, as_bits, is_opaque, probe });
        target
    }
}

/// Converts an RGBA picture to the bytes of an I420 frame, on the GPU.
struct I420Packer {
    program: Program,
    picture: Texture2d,
    yuv: Yuv,
}

impl I420Packer {
    fn new(gl: &Rc<Gl>, size: [u32; 2], yuv: Yuv) -> Result<Self> {
        let mut source = Source::default();
        source.fill(&glsl!("image/pack_i420.frag"), &Fill::default())?;
        let samplers = vec!["picture".to_owned()];
        let program = plan::Program { backend: Backend::Fragment, source, samplers, external: false, half: false };
        let picture = Texture2d::new(gl, size.map(|side| side as usize), Texel::FourBytes)?;
        Ok(Self { program: Program::for_plan(gl, &program, None)?, picture, yuv })
    }

    fn pack(&self, gl: &Gl, bytes: &Readback) -> Result<()> {
        let (uniforms, [width, height]) = (self.program.bind()?, bytes.texture.size);
        let ([luma, u, v], shift) = (self.yuv.to_planes(), self.yuv.chroma_shift());
        let columns = [0.5 * shift, 0.5, 0.5 - 0.5 * shift, 0.0];
        bytes.framebuffer.bind();
        self.picture.bind();
        unsafe {
            gl.uniform_4_i32_slice(uniforms.params.as_ref(), &[width, 0, 0, 0]);
            gl.uniform_4_f32_slice(uniforms.image.as_ref(), [luma, u, v, columns].as_flattened());
            gl.set_viewport([0, 0, width, height]);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        Ok(())
    }
}

/// A texture that is read back, with a pixel buffer for each pending read-back.
struct Readback {
    texture: Texture2d,
    texel: Texel,
    framebuffer: Framebuffer,
    buffers: Vec<Buffer>,
}

impl Readback {
    fn new(gl: &Rc<Gl>, size: [usize; 2], texel: Texel) -> Result<Self> {
        let (texture, framebuffer) = (Texture2d::new(gl, size, texel)?, Framebuffer::empty(gl)?);
        framebuffer.bind();
        Framebuffer::attach_2d(gl, Some(texture.handle), 0);
        let buffer = |_| Buffer::empty(gl, glow::PIXEL_PACK_BUFFER, texture.bytes(), glow::STREAM_READ);
        let buffers = (0..IN_FLIGHT).map(buffer).collect::<Result<_>>()?;
        Ok(Self { texture, texel, framebuffer, buffers })
    }

    fn start(&self, index: usize) {
        self.framebuffer.bind();
        self.buffers[index % IN_FLIGHT].receive_pixels(|| self.texture.read());
    }

    fn finish(&self, index: usize, format: PixelFormat, [width, height]: [u32; 2]) -> Result<Frame> {
        let (buffer, length) = (&self.buffers[index % IN_FLIGHT], format.bytes(width, height));
        if self.texel == Texel::FourBytes {
            return Frame::new(format, width, height, buffer.read(length, Vec::new())?);
        }
        let mut frame = Frame::blank(format, [width, height])?;
        let floats = buffer.read::<f32>(length / format.component_bytes(), Vec::new())?;
        for (float, bytes) in floats.into_iter().zip(frame.bytes.chunks_exact_mut(format.component_bytes())) {
            format.encode(float, bytes);
        }
        Ok(frame)
    }
}

/// A result that has been read back.
pub(crate) struct DrawnFrame {
    pub picture: Frame,
    /// Samples of the model's output, row by row. See [`PROBE_SIZE`].
    pub probe: Vec<f32>,
}

/// The textures and buffers for frames of one format and size. All are made up front, so a frame allocates none.
pub(crate) struct FrameStaging {
    gl: Rc<Gl>,
    pub frame_spec: FrameSpec,
    pub planes: FrameTextures,
    packer: Option<I420Packer>,
    result: Readback,
    probe: Readback,
    /// How many read-backs have been started, and how many of their results have been taken.
    sent: usize,
    taken: usize,
}

impl FrameStaging {
    pub fn new(gl: &Rc<Gl>, frame_spec: FrameSpec) -> Result<Self> {
        frame_spec.check(gl)?;
        gl.enter(|| {
            let planes = FrameTextures::new(gl, frame_spec.format, frame_spec.source)?;
            let packer = match frame_spec.format {
                PixelFormat::I420(yuv) => Some(I420Packer::new(gl, frame_spec.result, yuv)?),
                _ => None,
            };
            let texel = Texel::of_result(frame_spec.format);
            let result = Readback::new(gl, frame_spec.packed_size(), texel)?;
            let probe = Readback::new(gl, PROBE_SIZE.map(|side| side as usize), texel)?;
            Ok(Self { gl: gl.clone(), frame_spec, planes, packer, result, probe, sent: 0, taken: 0 })
        })
    }

    /// Uploads a frame that matches the spec. The source and the target are valid for as long as `self` lives.
    pub fn load(&self, frame: &Frame) -> Result<(ImageSource, ImageTarget)> {
        Ok((self.planes.load(frame)?, self.target(frame.is_opaque())))
    }

    /// Where the result for a frame is drawn. It is valid for as long as `self` lives.
    pub fn target(&self, is_opaque: bool) -> ImageTarget {
        let picture = self.packer.as_ref().map_or(&self.result.texture, |packer| &packer.picture);
        self.frame_spec.target([picture.handle, self.probe.texture.handle], is_opaque)
    }

    /// Whether a result must be [taken](Self::take) before another read-back can start.
    pub fn is_full(&self) -> bool {
        self.sent - self.taken == IN_FLIGHT
    }

    /// Starts to read back what has been drawn to the target.
    pub fn start_readback(&mut self) -> Result<()> {
        let gl = &self.gl;
        gl.enter(|| {
            self.packer.iter().try_for_each(|packer| packer.pack(gl, &self.result))?;
            self.probe.start(self.sent);
            self.result.start(self.sent);
            gl.throttle.flush(gl);
            Ok(())
        })?;
        self.sent += 1;
        Ok(())
    }

    /// Waits for the oldest pending read-back, if there is one.
    pub fn take(&mut self) -> Result<Option<DrawnFrame>> {
        if self.taken == self.sent {
            return Ok(None);
        }
        let index = self.taken;
        self.taken += 1;
        self.gl.enter(|| {
            let picture = self.result.finish(index, self.frame_spec.format, self.frame_spec.result)?;
            // Each of the probe's pixels holds the four bytes of a float.
            let probe = self.probe.finish(index, PixelFormat::Rgba, PROBE_SIZE)?;
            let probe = probe.bytes().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
            Ok(Some(DrawnFrame { picture, probe }))
        })
    }
}
