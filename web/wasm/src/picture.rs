//! WebGL textures and the canvas, as a network's inputs and outputs.
//!
//! `../src/describe.ts` makes and checks the objects that are read here. A choice is its place in a list there, and an
//! empty list stands for a setting that is not given.

use std::rc::Rc;

use glownet::{Axes, Backdrop, Channels, Crop, Encoding, Filter, Fit, ImageSource, ImageTarget, Paint, Palette, Range};
use wasm_bindgen::prelude::*;
use web_sys::WebGlTexture;

use crate::error::Result;

#[wasm_bindgen]
extern "C" {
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
    fn premultiplied(this: &Picture) -> bool;
    #[wasm_bindgen(method, getter)]
    fn axes(this: &Picture) -> usize;
    #[wasm_bindgen(method, getter)]
    fn channels(this: &Picture) -> usize;
    /// The scale, three means and three deviations, as real numbers.
    #[wasm_bindgen(method, getter)]
    fn numbers(this: &Picture) -> Vec<f32>;

    #[wasm_bindgen(extends = Picture, typescript_type = "object")]
    pub type Source;
    #[wasm_bindgen(method, getter, js_name = fit)]
    fn fit_index(this: &Source) -> usize;
    #[wasm_bindgen(method, getter)]
    fn filter(this: &Source) -> usize;
    #[wasm_bindgen(method, getter, js_name = fill)]
    fn fill_list(this: &Source) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn crop(this: &Source) -> Vec<f32>;
    #[wasm_bindgen(method, getter)]
    fn resized(this: &Source) -> Vec<f32>;

    #[wasm_bindgen(extends = Picture, typescript_type = "object")]
    pub type Target;
    #[wasm_bindgen(method, getter, js_name = paint)]
    fn paint_index(this: &Target) -> usize;
    #[wasm_bindgen(method, getter)]
    fn palette(this: &Target) -> Vec<u8>;
    /// A colour, or the deviation of a blur.
    #[wasm_bindgen(method, getter)]
    fn backdrop(this: &Target) -> Vec<f32>;
    #[wasm_bindgen(method, getter, js_name = backdropPicture)]
    fn backdrop_picture(this: &Target) -> Option<Source>;
    #[wasm_bindgen(method, getter)]
    pub fn channel(this: &Target) -> Option<u32>;
    /// Black and white, or any one number for an automatic range.
    #[wasm_bindgen(method, getter, js_name = range)]
    fn range_list(this: &Target) -> Vec<f32>;
    #[wasm_bindgen(method, getter, js_name = mapsBack)]
    fn maps_back(this: &Target) -> bool;
}

impl Picture {
    pub fn encoding(&self) -> Encoding {
        let mut encoding = Encoding::AUTO;
        if let [scale, a, b, c, d, e, f] = self.numbers()[..] {
            encoding = Encoding::UNIT;
            (encoding.scale, encoding.mean, encoding.std) = (scale, [a, b, c], [d, e, f]);
        }
        encoding.axes = [Axes::Auto, Axes::ChannelsFirst, Axes::ChannelsLast][self.axes()];
        encoding.channels = [Channels::Rgb, Channels::Bgr, Channels::Luma][self.channels()];
        encoding.real()
    }
}

impl Source {
    pub fn fit(&self) -> Fit {
        [Fit::Stretch, Fit::Contain, Fit::Cover][self.fit_index()]
    }

    pub fn fill(&self) -> [f32; 3] {
        self.fill_list().try_into().unwrap_or_default()
    }
}

impl Target {
    pub fn paint(&self) -> Result<Paint> {
        let colours = self.palette();
        let palette = |usual: Palette| if colours.is_empty() { Ok(usual) } else { Palette::new(colours.as_chunks().0) };
        Ok(match (self.paint_index(), &self.backdrop()[..]) {
            (0, _) => Paint::Colours,
            (1, _) => Paint::ColourMap(palette(Palette::HEAT)?),
            (2, _) => Paint::Classes(palette(Palette::CLASSES)?),
            (_, &[deviation]) => Paint::Cutout(Backdrop::Blur(deviation)),
            (_, &[red, green, blue]) => Paint::Cutout(Backdrop::Colour([red, green, blue])),
            _ => Paint::Cutout(Backdrop::Transparent),
        })
    }

    pub fn range(&self) -> Range {
        match self.range_list()[..] {
            [] => Range::Encoded,
            [black, white] => Range::Given(black, white),
            _ => Range::Auto,
        }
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

    pub fn source(&mut self, given: &Source) -> ImageSource {
        let mut source =
            unsafe { ImageSource::texture(self.key(given).unwrap_or_default(), given.width(), given.height()) }
                .encoding(given.encoding())
                .flipped(given.flipped())
                .linear_light(given.linear_light())
                .premultiplied(given.premultiplied())
                .fit(given.fit())
                .fill(given.fill())
                .filter([Filter::Auto, Filter::Bilinear, Filter::Area][given.filter()]);
        if let [x, y, width, height, angle] = given.crop()[..] {
            source = source.crop(Crop::new([x, y], [width, height]).rotated(angle));
        }
        if let [width, height] = given.resized()[..] {
            source = source.resized(width as u32, height as u32);
        }
        source
    }

    /// A picture with no texture is the canvas.
    pub fn target(&mut self, given: &Target) -> Result<ImageTarget> {
        let surface = match self.key(given) {
            Some(key) => unsafe { ImageTarget::texture(key, given.width(), given.height()) },
            None => unsafe { ImageTarget::framebuffer(None, given.width(), given.height()) },
        };
        let mut target = surface
            .encoding(given.encoding())
            .flipped(given.flipped())
            .linear_light(given.linear_light())
            .premultiplied(given.premultiplied())
            .paint(given.paint()?)
            .range(given.range())
            .maps_back(given.maps_back());
        if let Some(picture) = given.backdrop_picture() {
            target = target.backdrop(self.source(&picture));
        }
        Ok(given.channel().map_or(target, |channel| target.channel(channel)))
    }
}

impl Drop for Textures {
    fn drop(&mut self) {
        self.keys.iter().for_each(|&key| drop(self.gl.unregister_external_texture(key)));
    }
}
