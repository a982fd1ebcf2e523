//! A video frame's three planes as textures, which glownet turns into RGB with a model that changes nothing.

use std::rc::Rc;

use glownet::glow::{self, HasContext, PixelUnpackData};
use glownet::{DType, Device, Dim, Frame, GraphBuilder, ImageSource, ImageTarget, Network, Options, PixelFormat};

use crate::Result;
use crate::scene::RenderTexture;

pub struct Planes {
    gl: Rc<glow::Context>,
    textures: [glow::Texture; 3],
    network: Network,
}

impl Planes {
    pub fn new(gl: &Rc<glow::Context>, device: &Device) -> Result<Self> {
        let mut graph = GraphBuilder::new();
        let shape = [1.into(), 3.into(), Dim::Free("height".into()), Dim::Free("width".into())];
        let frame = graph.input("frame", DType::F32, &shape);
        let same = graph.node("Identity", &[frame], &[]);
        graph.output("same", same);
        let textures = unsafe { [gl.create_texture()?, gl.create_texture()?, gl.create_texture()?] };
        Ok(Self { gl: gl.clone(), textures, network: Network::new(device, &graph.build()?, Options::default())? })
    }

    /// The target texture must have the frame's size.
    pub fn draw(&mut self, frame: &Frame, canvas: &RenderTexture) -> Result<()> {
        let PixelFormat::I420(yuv) = frame.format() else { return Err("a video's frames must be I420".into()) };
        let size @ [width, height] = frame.size();
        let half = size.map(|side| side.div_ceil(2));
        let mut rest = frame.bytes();
        for (texture, [across, down]) in self.textures.into_iter().zip([size, half, half]) {
            let plane;
            (plane, rest) = rest.split_at(across as usize * down as usize);
            self.upload(texture, [across as i32, down as i32], plane);
        }
        // SAFETY: these textures are never deleted.
        let source = unsafe { ImageSource::i420(self.textures, width, height, yuv) };
        let target = unsafe { ImageTarget::texture(canvas.texture, width, height) };
        Ok(self.network.render(&source, &target)?)
    }

    fn upload(&self, texture: glow::Texture, [width, height]: [i32; 2], plane: &[u8]) {
        let (gl, data) = (&self.gl, PixelUnpackData::Slice(Some(plane)));
        unsafe {
            gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                glow::R8 as i32,
                width,
                height,
                0,
                glow::RED,
                glow::UNSIGNED_BYTE,
                data,
            );
        }
    }
}
