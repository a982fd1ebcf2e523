//! How a model's makers resize a picture for it.

use super::{Crop, Encoding, Fit, Framing, Weighting};

/// What becomes of a picture's size and proportions.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Resize {
    Fit(Fit),
    /// The picture is resized, and the model sees its middle. With `keeps_aspect`, it is scaled to cover `resized`.
    Centre {
        resized: [u32; 2],
        keeps_aspect: bool,
        /// An odd margin is halved to the nearest even number, as torchvision does it, and is not rounded down.
        rounds_to_even: bool,
    },
    /// The model sees the square around the picture, which is sampled as MediaPipe does it.
    Square,
    /// The shorter side gets the first length, unless the longer one would then pass the second.
    Sides([u32; 2]),
    /// The picture is scaled as little as brings one side to the stated size, and both are rounded to this multiple.
    Nearest(u32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Preparation {
    pub encoding: Option<Encoding>,
    /// The width and height for a model that takes any size.
    pub size: Option<[u32; 2]>,
    pub resize: Resize,
    pub fill: [f32; 3],
    /// One of Pillow's filters, or `None` for bilinear sampling as MediaPipe and OpenCV do it, with no regard for aliasing.
    pub weighting: Option<Weighting>,
}

impl Preparation {
    pub fn bilinear(fit: Fit) -> Self {
        Self { encoding: None, size: None, resize: Resize::Fit(fit), fill: [0.0; 3], weighting: None }
    }

    /// Whether a model that takes any size gets another than the picture's.
    pub fn resizes(&self) -> bool {
        self.size.is_some() || matches!(self.resize, Resize::Sides(_))
    }

    /// Frames a source, or the part of it that its own crop shows.
    pub fn framing(&self, given: Framing) -> Framing {
        let whole = given.size.map(|side| side as f32);
        let region = given.crop.unwrap_or(Crop::new(whole.map(|side| side / 2.0), whole));
        let [width, height] = region.size;
        let stretched = Framing { fit: Fit::Stretch, resized: self.size, ..given };
        match self.resize {
            Resize::Fit(fit) => Framing { fit, ..stretched },
            Resize::Centre { resized, keeps_aspect, rounds_to_even } => {
                let (kept, least) = (self.size.unwrap_or(resized), resized.map(|side| side as f32));
                let cover = (least[0] / width).max(least[1] / height);
                let mut crop = region;
                for axis in 0..2 {
                    let side = if keeps_aspect { (region.size[axis] * cover + 1e-3).floor() } else { least[axis] };
                    let (margin, pixel) = ((side - kept[axis] as f32) / 2.0, region.size[axis] / side);
                    let whole_margin = if rounds_to_even { margin.round_ties_even() } else { margin.floor() };
                    crop.centre[axis] += (whole_margin - margin) * pixel;
                    crop.size[axis] = kept[axis] as f32 * pixel;
                }
                Framing { crop: Some(crop), ..stretched }
            }
            Resize::Square => Framing { crop: Some(Crop { size: [width.max(height); 2], ..region }), ..stretched },
            Resize::Sides([shorter, longer]) => {
                let scale = (shorter as f32 / width.min(height)).min(longer as f32 / width.max(height));
                // transformers rounds the longer side down.
                let whole =
                    |side: f32| (side * scale + if side > width.min(height) { 1e-3 } else { 0.5 }).max(1.0) as u32;
                Framing { resized: Some(region.size.map(whole)), ..stretched }
            }
            Resize::Nearest(multiple) => {
                let [across, down] =
                    self.size.map_or([1.0; 2], |size| [size[0] as f32 / width, size[1] as f32 / height]);
                let scale = if (1.0 - across).abs() < (1.0 - down).abs() { across } else { down };
                let whole =
                    |side: f32| ((side * scale / multiple as f32).round() as u32).max(1).saturating_mul(multiple);
                Framing { resized: Some(region.size.map(whole)), ..stretched }
            }
        }
    }
}
