//! WebGL textures and the canvas, as a network's inputs and outputs.
//!
//! `../src/describe.ts` makes the objects that are read here, and checks their types. A setting that the app has not
//! given is `undefined`, and gets the library's default.

use std::rc::Rc;
use std::str::FromStr;

use glownet::{Backdrop, Crop, DrawOptions, Encoding, Error, ImageSource, ImageTarget, Paint, Palette, Range, Recipe};
use wasm_bindgen::prelude::*;
use web_sys::WebGlTexture;

use crate::error::Result;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(typescript_type = "object")]
    pub type GivenEncoding;
    #[wasm_bindgen(method, getter)]
    fn scale(this: &GivenEncoding) -> Option<f32>;
    #[wasm_bindgen(method, getter)]
    fn mean(this: &GivenEncoding) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn std(this: &GivenEncoding) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn axes(this: &GivenEncoding) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn channels(this: &GivenEncoding) -> Option<String>;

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
    fn encoding(this: &Picture) -> Option<GivenEncoding>;

    #[wasm_bindgen(extends = Picture, typescript_type = "object")]
    pub type Source;
    #[wasm_bindgen(method, getter)]
    fn fit(this: &Source) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn filter(this: &Source) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn fill(this: &Source) -> Option<Vec<f32>>;
    /// The centre, the size and the angle.
    #[wasm_bindgen(method, getter)]
    fn crop(this: &Source) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter)]
    fn resized(this: &Source) -> Option<Vec<f32>>;

    #[wasm_bindgen(extends = Picture, typescript_type = "object")]
    pub type Target;
    /// The one that was given to `load`.
    #[wasm_bindgen(method, getter, js_name = networkEncoding)]
    fn network_encoding(this: &Target) -> Option<GivenEncoding>;
    #[wasm_bindgen(method, getter)]
    fn paint(this: &Target) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn palette(this: &Target) -> Option<Vec<u8>>;
    #[wasm_bindgen(method, getter)]
    fn blur(this: &Target) -> Option<f32>;
    #[wasm_bindgen(method, getter, js_name = backdropColour)]
    fn backdrop_colour(this: &Target) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter, js_name = hasBackdropPicture)]
    fn has_backdrop_picture(this: &Target) -> bool;
    #[wasm_bindgen(method, getter, js_name = backdropPicture)]
    fn backdrop_picture(this: &Target) -> Option<Source>;
    #[wasm_bindgen(method, getter)]
    fn channel(this: &Target) -> Option<u32>;
    #[wasm_bindgen(method, getter, js_name = hasAutoRange)]
    fn has_auto_range(this: &Target) -> bool;
    /// The numbers for black and for white.
    #[wasm_bindgen(method, getter)]
    fn range(this: &Target) -> Option<Vec<f32>>;
    #[wasm_bindgen(method, getter, js_name = mapsBack)]
    fn maps_back(this: &Target) -> Option<bool>;
}

pub fn parse<T: FromStr<Err = Error>>(name: Option<String>) -> Result<Option<T>> {
    Ok(name.map(|name| name.parse()).transpose()?)
}

fn array<const N: usize>(numbers: Option<Vec<f32>>) -> Option<[f32; N]> {
    numbers?.try_into().ok()
}

/// In JavaScript an encoding always speaks of real numbers, and never of a quantised port's integers.
pub fn convert_encoding(given: Option<GivenEncoding>) -> Result<Encoding> {
    let Some(given) = given else { return Ok(Encoding::default().real()) };
    let (scale, mean, std) = (given.scale(), array(given.mean()), array(given.std()));
    let states_numbers = scale.is_some() || mean.is_some() || std.is_some();
    let mut encoding = if states_numbers { Encoding::UNIT } else { Encoding::default() };
    encoding.scale = scale.unwrap_or(encoding.scale);
    encoding.mean = mean.unwrap_or(encoding.mean);
    encoding.std = std.unwrap_or(encoding.std);
    encoding.axes = parse(given.axes())?.unwrap_or_default();
    encoding.channels = parse(given.channels())?.unwrap_or_default();
    Ok(encoding.real())
}

/// Lets `load` refuse a wrong encoding at once, and not only at the first run.
#[wasm_bindgen(js_name = checkEncoding)]
pub fn check_encoding(given: Option<GivenEncoding>) -> Result<()> {
    convert_encoding(given).map(drop)
}

impl Source {
    /// A recipe that says how the picture goes in, and nothing of the output.
    pub fn recipe(&self) -> Result<Recipe> {
        let mut recipe = Recipe::default();
        recipe.input = convert_encoding(self.encoding())?;
        recipe.fit = parse(self.fit())?;
        recipe.fill = array(self.fill()).unwrap_or(recipe.fill);
        Ok(recipe)
    }
}

impl Target {
    pub fn draw_options(&self) -> Result<DrawOptions> {
        let mut options = DrawOptions::default();
        options.paint = parse(self.paint())?;
        let colours = self.palette().filter(|bytes| !bytes.is_empty());
        options.palette = colours.map(|bytes| Palette::new(bytes.as_chunks().0)).transpose()?;
        options.backdrop = match (self.blur(), array(self.backdrop_colour())) {
            (Some(deviation), _) => Some(Backdrop::Blur(deviation)),
            (_, Some(colour)) => Some(Backdrop::Colour(colour)),
            _ => self.has_backdrop_picture().then_some(Backdrop::Transparent),
        };
        options.channel = self.channel();
        options.range = match array(self.range()) {
            Some([black, white]) => Some(Range::Given(black, white)),
            None => self.has_auto_range().then_some(Range::Auto),
        };
        options.encoding = convert_encoding(self.encoding())?;
        if self.encoding().is_none() {
            options.colour_encoding = Some(convert_encoding(self.network_encoding())?);
        }
        Ok(options)
    }

    /// A recipe that says how the output is drawn, and nothing of the input.
    pub fn recipe(&self) -> Result<Recipe> {
        let mut recipe = Recipe::default();
        recipe.draw(&self.draw_options()?)?;
        Ok(recipe)
    }
}

/// The app's textures, registered with glow. Sources and targets made from them must not be used once this is dropped.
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

    pub fn source(&mut self, given: &Source) -> Result<ImageSource> {
        let texture =
            unsafe { ImageSource::texture(self.key(given).unwrap_or_default(), given.width(), given.height()) };
        let mut source = given
            .recipe()?
            .source(texture)
            .flipped(given.flipped())
            .linear_light(given.linear_light())
            .premultiplied(given.premultiplied())
            .filter(parse(given.filter())?.unwrap_or_default());
        if let Some([x, y, width, height, angle]) = array(given.crop()) {
            source = source.crop(Crop::new([x, y], [width, height]).rotated(angle));
        }
        if let Some([width, height]) = array(given.resized()) {
            source = source.resized(width as u32, height as u32);
        }
        Ok(source)
    }

    /// A picture with no texture is the canvas.
    pub fn target(&mut self, given: &Target) -> Result<ImageTarget> {
        let surface = match self.key(given) {
            Some(key) => unsafe { ImageTarget::texture(key, given.width(), given.height()) },
            None => unsafe { ImageTarget::framebuffer(None, given.width(), given.height()) },
        };
        let mut target = given
            .recipe()?
            .target(surface)
            .flipped(given.flipped())
            .linear_light(given.linear_light())
            .premultiplied(given.premultiplied());
        if let Some(maps_back) = given.maps_back() {
            target = target.maps_back(maps_back);
        }
        if let Some(picture) = given.backdrop_picture() {
            target = target.backdrop(self.source(&picture)?);
        }
        Ok(target)
    }
}

/// Whether a target comes to a cutout, once its defaults are filled in.
#[wasm_bindgen(js_name = isCutout)]
pub fn is_cutout(target: &Target) -> Result<bool> {
    Ok(matches!(target.recipe()?.paint, Paint::Cutout(_)))
}

impl Drop for Textures {
    fn drop(&mut self) {
        self.keys.iter().for_each(|&key| drop(self.gl.unregister_external_texture(key)));
    }
}
