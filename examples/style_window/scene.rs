//! The app's own renderer, which knows nothing of glownet. Its objects live as long as the context.

use std::path::Path;
use std::rc::Rc;

use glownet::glow::{self, HasContext, PixelPackData, PixelUnpackData};
use image::{DynamicImage, ImageDecoder, ImageReader, RgbImage, RgbaImage};

use crate::{Result, Size};

/// Every device has textures of this size.
pub const LONGEST_SIDE: u32 = 2048;

/// An RGBA8 texture.
pub struct RenderTexture {
    pub texture: glow::Texture,
    pub size: Size,
}

impl RenderTexture {
    pub fn new(gl: &glow::Context) -> Result<Self> {
        let mut canvas = Self { texture: unsafe { gl.create_texture() }?, size: [0, 0] };
        canvas.fill(gl, [1, 1], None);
        Ok(canvas)
    }

    /// The picture's top goes to the first row.
    pub fn load(&mut self, gl: &glow::Context, path: &Path) -> Result<()> {
        let mut decoder = ImageReader::open(path)?.with_guessed_format()?.into_decoder()?;
        image::Limits::default().reserve(decoder.total_bytes())?;
        let orientation = decoder.orientation()?;
        let mut picture = DynamicImage::from_decoder(decoder)?;
        if picture.width().max(picture.height()) > LONGEST_SIDE {
            picture = picture.thumbnail(LONGEST_SIDE, LONGEST_SIDE);
        }
        picture.apply_orientation(orientation);
        self.fill(gl, [picture.width(), picture.height()], Some(&picture.to_rgba8()));
        Ok(())
    }

    pub fn resize(&mut self, gl: &glow::Context, size: Size) {
        if self.size != size {
            self.fill(gl, size, None);
        }
    }

    fn fill(&mut self, gl: &glow::Context, size: Size, pixels: Option<&[u8]>) {
        const KIND: u32 = glow::TEXTURE_2D;
        self.size = size;
        let ([width, height], data) = (size.map(|side| side as i32), PixelUnpackData::Slice(pixels));
        unsafe {
            gl.bind_texture(KIND, Some(self.texture));
            gl.tex_image_2d(KIND, 0, glow::RGBA8 as i32, width, height, 0, glow::RGBA, glow::UNSIGNED_BYTE, data);
            gl.tex_parameter_i32(KIND, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32);
            gl.tex_parameter_i32(KIND, glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE as i32);
            gl.tex_parameter_i32(KIND, glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE as i32);
        }
    }

    fn make_mipmaps(&self, gl: &glow::Context) {
        unsafe {
            gl.bind_texture(glow::TEXTURE_2D, Some(self.texture));
            gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::LINEAR_MIPMAP_LINEAR as i32);
            gl.generate_mipmap(glow::TEXTURE_2D);
        }
    }
}

pub struct Scene {
    gl: Rc<glow::Context>,
    program: glow::Program,
    framebuffer: glow::Framebuffer,
    picture: RenderTexture,
    pub shows_picture: bool,
}

impl Scene {
    /// The program and the vertex array are bound here, once: glownet puts them back after each call.
    pub fn new(gl: &Rc<glow::Context>) -> Result<Self> {
        let version = if gl.version().is_embedded { "300 es" } else { "330 core" };
        unsafe {
            let program = gl.create_program()?;
            for (stage, text) in
                [(glow::VERTEX_SHADER, include_str!("cover.vert")), (glow::FRAGMENT_SHADER, include_str!("scene.frag"))]
            {
                let shader = gl.create_shader(stage)?;
                gl.shader_source(shader, &format!("#version {version}\n{text}"));
                gl.compile_shader(shader);
                if !gl.get_shader_compile_status(shader) {
                    return Err(gl.get_shader_info_log(shader).into());
                }
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            gl.use_program(Some(program));
            gl.uniform_1_i32(gl.get_uniform_location(program, "picture").as_ref(), 1);
            gl.bind_vertex_array(Some(gl.create_vertex_array()?));
            let (framebuffer, picture) = (gl.create_framebuffer()?, RenderTexture::new(gl)?);
            Ok(Self { gl: gl.clone(), program, framebuffer, picture, shows_picture: false })
        }
    }

    pub fn load_picture(&mut self, path: &Path) -> Result<()> {
        self.picture.load(&self.gl, path)?;
        self.picture.make_mipmaps(&self.gl);
        self.shows_picture = true;
        Ok(())
    }

    /// Shows a picture of this size, which `draw` draws to the texture with its top in the first row.
    pub fn draw_picture(&mut self, size: Size, draw: impl FnOnce(&RenderTexture) -> Result<()>) -> Result<()> {
        self.picture.resize(&self.gl, size);
        draw(&self.picture)?;
        self.picture.make_mipmaps(&self.gl);
        self.shows_picture = true;
        Ok(())
    }

    /// Draws what a window of that size shows, stretched over a texture.
    pub fn draw_to(&self, canvas: &RenderTexture, window: Size, time: f32) {
        let (gl, texture) = (&self.gl, Some(canvas.texture));
        unsafe {
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(self.framebuffer));
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, texture, 0);
        }
        self.draw(canvas.size, window, time, None);
    }

    /// Draws to the window, with the styled frame to the right of a fraction of its width.
    pub fn present(&self, window: Size, time: f32, styled: Option<(&RenderTexture, f32)>) {
        unsafe { self.gl.bind_framebuffer(glow::FRAMEBUFFER, None) };
        self.draw(window, window, time, styled);
    }

    fn draw(&self, [width, height]: Size, window: Size, time: f32, styled: Option<(&RenderTexture, f32)>) {
        let (gl, aspect) = (&self.gl, |[width, height]: Size| width as f32 / height as f32);
        unsafe {
            let uniform = |name| gl.get_uniform_location(self.program, name);
            gl.uniform_2_f32(uniform("size").as_ref(), width as f32, height as f32);
            for (name, value) in [
                ("aspect", aspect(window)),
                ("picture_aspect", if self.shows_picture { aspect(self.picture.size) } else { 0.0 }),
                ("time", time),
                ("split", styled.map_or(100.0, |(_, split)| split)),
            ] {
                gl.uniform_1_f32(uniform(name).as_ref(), value);
            }
            gl.active_texture(glow::TEXTURE1);
            gl.bind_texture(glow::TEXTURE_2D, Some(self.picture.texture));
            gl.active_texture(glow::TEXTURE0);
            gl.bind_texture(glow::TEXTURE_2D, styled.map(|(canvas, _)| canvas.texture));
            gl.viewport(0, 0, width as i32, height as i32);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
    }

    /// What was last presented. Call it before the swap.
    pub fn screenshot(&self, [width, height]: Size) -> RgbImage {
        let mut pixels = RgbaImage::new(width, height);
        let data = PixelPackData::Slice(Some(&mut pixels));
        unsafe { self.gl.read_pixels(0, 0, width as i32, height as i32, glow::RGBA, glow::UNSIGNED_BYTE, data) };
        DynamicImage::from(pixels).flipv().into_rgb8()
    }
}
