//! Noticing results that are all black or all white, as those of a model that is fed the wrong range are.

use glownet::{Frame, PixelFormat, Yuv};

/// About this many pixels of a frame are looked at.
const SAMPLES: usize = 4096;
/// A few pixels may differ: a result that is far too bright still has specks where the model gave less than zero.
const SHARE: f64 = 0.95;
/// How many levels from black or white still count as that.
const NEAR: u8 = 3;

/// What all of a job's results have been so far.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Blankness {
    #[default]
    Unknown,
    All(&'static str),
    NotBlank,
}

impl Blankness {
    pub fn note(&mut self, source: &Frame, result: &Frame) {
        // A video may start with black frames, and their results say nothing.
        if *self != Self::NotBlank && shade(source).is_none() {
            *self = shade(result).map_or(Self::NotBlank, Self::All);
        }
    }
}

fn shade(frame: &Frame) -> Option<&'static str> {
    let levels = sampled_levels(frame);
    let (black, white) = match frame.format() {
        PixelFormat::I420(Yuv::Bt601 | Yuv::Bt709) => (16, 235),
        _ => (0, 255),
    };
    let is_mostly = |is_so: &dyn Fn(u8) -> bool| {
        levels.iter().filter(|&&level| is_so(level)).count() as f64 >= SHARE * levels.len() as f64
    };
    if is_mostly(&|level| level <= black + NEAR) {
        Some("black")
    } else if is_mostly(&|level| level >= white - NEAR) {
        Some("white")
    } else {
        None
    }
}

/// Luma, or the brightest of red, green and blue. What is transparent counts as black.
fn sampled_levels(frame: &Frame) -> Vec<u8> {
    let pixels = frame.size().iter().map(|&side| side as usize).product::<usize>();
    // An odd step does not stay in the same few columns.
    let sampled = (0..pixels).step_by((pixels / SAMPLES) | 1);
    let bytes = frame.bytes();
    match frame.format() {
        PixelFormat::Rgba => {
            let pixels = bytes.as_chunks::<4>().0;
            sampled
                .map(|index| pixels[index])
                .map(|[red, green, blue, alpha]| red.max(green).max(blue).min(alpha))
                .collect()
        }
        _ => sampled.map(|index| bytes[index]).collect(),
    }
}
