//! Python's keyword arguments as the library's settings. One that is `None` keeps the library's default.

use std::path::PathBuf;
use std::str::FromStr;

use glownet::{Backdrop, Cache, Channels, DrawOptions, Encoding, Options, Palette, Range, Recipe};
use pyo3::prelude::*;

use crate::error::invalid;

pub fn parsed<T: FromStr>(name: &Option<String>) -> Result<Option<T>, T::Err> {
    name.as_deref().map(str::parse).transpose()
}

#[derive(FromPyObject)]
pub struct GivenOptions {
    precision: Option<String>,
    backend: Option<String>,
    family: Option<String>,
    cache: Option<PathBuf>,
}

impl GivenOptions {
    pub fn resolve(self) -> glownet::Result<Options> {
        let mut options = Options::default();
        options.precision = parsed(&self.precision)?.unwrap_or(options.precision);
        (options.backend, options.family) = (parsed(&self.backend)?, parsed(&self.family)?);
        options.cache = self.cache.map(Cache::folder);
        Ok(options)
    }
}

/// A `glownet.Encoding`.
#[derive(FromPyObject)]
pub struct GivenEncoding {
    range: Option<String>,
    mean: Option<[f32; 3]>,
    std: Option<[f32; 3]>,
    channels: Option<String>,
    axes: Option<String>,
}

impl GivenEncoding {
    pub fn resolve(&self) -> glownet::Result<Encoding> {
        let channels: Channels = parsed(&self.channels)?.unwrap_or_default();
        let mut encoding = Encoding::stated(parsed(&self.range)?, channels == Channels::Bgr, self.mean, self.std)?;
        (encoding.channels, encoding.axes) = (channels, parsed(&self.axes)?.unwrap_or_default());
        Ok(encoding)
    }
}

#[derive(FromPyObject)]
enum GivenRange {
    Named(String),
    Ends([f32; 2]),
}

/// A `glownet.Drawing`.
#[derive(FromPyObject)]
pub struct GivenDrawing {
    paint: Option<String>,
    palette: Option<Vec<[u8; 3]>>,
    #[pyo3(attribute("backdrop_colour"))]
    colour: Option<[f32; 3]>,
    has_backdrop_picture: bool,
    blur: Option<f32>,
    channel: Option<u32>,
    range: Option<GivenRange>,
    encoding: Option<GivenEncoding>,
}

impl GivenDrawing {
    /// `colour_encoding` is as in [`DrawOptions`], and yields to a stated encoding or range.
    pub fn resolve(&self, colour_encoding: Option<Encoding>) -> glownet::Result<DrawOptions> {
        let mut options = DrawOptions::default();
        (options.paint, options.channel) = (parsed(&self.paint)?, self.channel);
        options.palette = self.palette.as_deref().map(Palette::new).transpose()?;
        options.backdrop = match (self.blur, self.colour, self.has_backdrop_picture) {
            (None, None, has_picture) => has_picture.then_some(Backdrop::Transparent),
            (None, Some(colour), _) => Some(Backdrop::Colour(colour)),
            (Some(blur), None, false) => Some(Backdrop::Blur(blur)),
            _ => return Err(invalid("give a blur or a backdrop, not both")),
        };
        options.range = match &self.range {
            None => None,
            Some(GivenRange::Ends([black, white])) => Some(Range::Given(*black, *white)),
            Some(GivenRange::Named(name)) if name == "auto" => Some(Range::Auto),
            Some(_) => return Err(invalid(r#"the range of an output is "auto", or its numbers for black and white"#)),
        };
        match &self.encoding {
            Some(encoding) => options.encoding = encoding.resolve()?,
            None => {
                options.encoding = Encoding::AUTO.real();
                options.colour_encoding = colour_encoding.filter(|_| self.range.is_none());
            }
        }
        Ok(options)
    }

    /// A recipe that has nothing but these settings.
    pub fn recipe(&self, colour_encoding: Option<Encoding>) -> glownet::Result<Recipe> {
        let mut recipe = Recipe::default();
        recipe.draw(&self.resolve(colour_encoding)?).map(|()| recipe)
    }
}
