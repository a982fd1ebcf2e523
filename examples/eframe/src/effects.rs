//! The part that uses glownet. eframe's version of glow is not glownet's, so only the names of textures pass between them.

use std::sync::Arc;
use std::time::Instant;

use eframe::glow::{self, HasContext, PixelUnpackData};
use glownet::{Backdrop, Device, ImageSource, ImageTarget, Paint, PredictOptions, Predictor};

use crate::Result;
use crate::video::{HEIGHT, WIDTH};

pub struct Effects {
    gl: Arc<glow::Context>,
    hands: Predictor,
    selfie: Predictor,
    start: Instant,
    camera: glow::Texture,
    blurred: glow::Texture,
    pub result: glow::Texture,
}

impl Effects {
    pub fn new(gl: Arc<glow::Context>, hand_bundle: &str, selfie_model: &str) -> Result<Self> {
        // SAFETY: eframe's context is current whenever the effects are made, used or dropped.
        let device = unsafe { Device::from_current_context() }?;
        let mut only_drawn = PredictOptions::default();
        only_drawn.reads_mask = false;
        Ok(Self {
            hands: Predictor::open(&device, hand_bundle, PredictOptions::default())?,
            selfie: Predictor::open(&device, selfie_model, only_drawn)?,
            start: Instant::now(),
            camera: new_texture(&gl)?,
            blurred: new_texture(&gl)?,
            result: new_texture(&gl)?,
            gl,
        })
    }

    /// Draws an RGBA frame to `result` with its background blurred and its hands marked, and gives their labels.
    pub fn apply(&mut self, pixels: &[u8], blur: f32) -> glownet::Result<Vec<String>> {
        fill(&self.gl, self.camera, Some(pixels));
        let (camera, time) = (source(self.camera), self.start.elapsed());
        self.selfie.track(&camera, time)?;
        self.selfie.draw(&camera, &target(self.blurred).paint(Paint::Cutout(Backdrop::Blur(blur))))?;
        let found = self.hands.track(&camera, time)?;
        self.hands.draw(&source(self.blurred), &target(self.result))?;
        Ok(found.objects.into_iter().map(|hand| hand.label).collect())
    }
}

fn source(texture: glow::Texture) -> ImageSource {
    // SAFETY: the textures live as long as the context.
    unsafe { ImageSource::texture(glownet::glow::NativeTexture(texture.0), WIDTH, HEIGHT) }
}

fn target(texture: glow::Texture) -> ImageTarget {
    // SAFETY: as above.
    unsafe { ImageTarget::texture(glownet::glow::NativeTexture(texture.0), WIDTH, HEIGHT) }
}

fn new_texture(gl: &glow::Context) -> Result<glow::Texture> {
    let texture = unsafe { gl.create_texture() }?;
    fill(gl, texture, None);
    unsafe { gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::LINEAR as i32) };
    Ok(texture)
}

fn fill(gl: &glow::Context, texture: glow::Texture, pixels: Option<&[u8]>) {
    let ([width, height], pixels) = ([WIDTH as i32, HEIGHT as i32], PixelUnpackData::Slice(pixels));
    unsafe {
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            glow::RGBA8 as i32,
            width,
            height,
            0,
            glow::RGBA,
            glow::UNSIGNED_BYTE,
            pixels,
        );
    }
}
