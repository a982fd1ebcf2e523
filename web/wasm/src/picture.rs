//! WebGL textures and the canvas, as a network's inputs and outputs.

use std::rc::Rc;

use glownet::{Axes, Channels, Encoding, ImageSource, ImageTarget};
use wasm_bindgen::prelude::*;
use web_sys::WebGlTexture;

#[wasm_bindgen]
extern "C" {
    /// `Picture` of `../src/picture.ts`, which has checked it.
    #[wasm_bindgen(typescript_type = "object")]
    pub type Picture;

    #[wasm_bindgen(method, getter)]
    fn texture(this: &Picture) -> Option<WebGlTexture>;
    #[wasm_bindgen(method, getter)]
    fn width(this: &Picture) -> u32;
    #[wasm_bindgen(method, getter)]
    fn height(this: &Picture) -> u32;
    #[wasm_bindgen(method, getter)]
    fn flipped(this: &Picture) -> bool;
    #[wasm_bindgen(method, getter, js_name = linearLight)]
    fn linear_light(this: &Picture) -> bool;
    #[wasm_bindgen(method, getter)]
    fn axes(this: &Picture) -> String;
    #[wasm_bindgen(method, getter)]
    fn channels(this: &Picture) -> String;
    #[wasm_bindgen(method, getter)]
    fn scale(this: &Picture) -> f32;
    #[wasm_bindgen(method, getter)]
    fn mean(this: &Picture) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn std(this: &Picture) -> Vec<f32>;
}

impl Picture {
    fn encoding(&self) -> Encoding {
        let mut encoding = Encoding::UNIT;
        encoding.axes = match self.axes().as_str() {
            "nchw" => Axes::ChannelsFirst,
            "nhwc" => Axes::ChannelsLast,
            _ => Axes::Auto,
        };
        encoding.channels = match self.channels().as_str() {
            "bgr" => Channels::Bgr,
            "luma" => Channels::Luma,
            _ => Channels::Rgb,
        };
        encoding.scale = self.scale();
        encoding.mean = self.mean().try_into().unwrap_or([f32::NAN; 3]);
        encoding.std = self.std().try_into().unwrap_or([f32::NAN; 3]);
        encoding
    }
}

/// The textures that glow has been told of. What is made from them must not be used once this is dropped.
pub struct Textures {
    gl: Rc<glow::Context>,
    keys: Vec<glow::Texture>,
}

// Each key is live until `drop`, and WebGL itself checks the texture behind it.
impl Textures {
    pub fn new(gl: &Rc<glow::Context>) -> Self {
        Self { gl: gl.clone(), keys: Vec::new() }
    }

    fn key(&mut self, picture: &Picture) -> Option<glow::Texture> {
        let key = unsafe { self.gl.register_external_texture(picture.texture()?) };
        self.keys.push(key);
        Some(key)
    }

    pub fn source(&mut self, picture: &Picture) -> Option<ImageSource> {
        let source = unsafe { ImageSource::texture(self.key(picture)?, picture.width(), picture.height()) };
        Some(source.encoding(picture.encoding()).flipped(picture.flipped()).linear_light(picture.linear_light()))
    }

    /// A picture with no texture is the canvas.
    pub fn target(&mut self, picture: &Picture) -> ImageTarget {
        let target = match self.key(picture) {
            Some(key) => unsafe { ImageTarget::texture(key, picture.width(), picture.height()) },
            None => unsafe { ImageTarget::framebuffer(None, picture.width(), picture.height()) },
        };
        target.encoding(picture.encoding()).flipped(picture.flipped()).linear_light(picture.linear_light())
    }
}

impl Drop for Textures {
    fn drop(&mut self) {
        self.keys.iter().for_each(|&key| drop(self.gl.unregister_external_texture(key)));
    }
}
