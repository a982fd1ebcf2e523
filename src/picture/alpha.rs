//! The transparent parts of a frame.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::{Frame, PixelFormat};

/// A pixel with less alpha than this would have none in 8 bits.
const LEAST_VISIBLE: f32 = 0.5 / 255.0;

impl Frame {
    /// Whether no pixel is transparent, not even in part.
    pub fn is_opaque(&self) -> bool {
        match self.format() {
            PixelFormat::I420(_) => true,
            // With no early exit, the compiler checks many pixels at a time.
            PixelFormat::Rgba => {
                self.bytes.as_chunks().0.iter().fold(u32::MAX, |all, &pixel| all & u32::from_le_bytes(pixel)) >> 24
                    == 255
            }
            _ => self.alphas().all(|alpha| alpha >= 1.0),
        }
    }

    fn alphas(&self) -> impl Iterator<Item = f32> {
        let (format, component) = (self.format(), self.format().component_bytes());
        self.bytes.chunks_exact(4 * component).map(move |pixel| format.decode(&pixel[3 * component..]))
    }

    /// Gives each invisible pixel the colour of the nearest visible one. A model or a filter mixes neighbouring pixels,
    /// so whatever lay under alpha 0, usually black, would otherwise show as a rim.
    pub(crate) fn with_colours_bled(&self) -> Cow<'_, Self> {
        if self.is_opaque() {
            return Cow::Borrowed(self);
        }
        let mut has_colour: Vec<bool> = self.alphas().map(|alpha| alpha >= LEAST_VISIBLE).collect();
        let (width, count) = (self.size()[0] as usize, has_colour.len());
        // At the picture's edge, a pixel stands in for its missing neighbour.
        let neighbours = |pixel: usize| {
            let column = pixel % width;
            let (left, right) = (pixel - usize::from(column > 0), pixel + usize::from(column + 1 < width));
            let below = if pixel + width < count { pixel + width } else { pixel };
            [left, right, pixel.checked_sub(width).unwrap_or(pixel), below]
        };
        let is_on_border =
            |&pixel: &usize| has_colour[pixel] && neighbours(pixel).iter().any(|&next| !has_colour[next]);
        let mut queue: VecDeque<usize> = (0..count).filter(is_on_border).collect();

        let (mut bled, component) = (self.clone(), self.format().component_bytes());
        while let Some(pixel) = queue.pop_front() {
            for next in neighbours(pixel) {
                if !std::mem::replace(&mut has_colour[next], true) {
                    let colour = 4 * component * pixel;
                    bled.bytes.copy_within(colour..colour + 3 * component, 4 * component * next);
                    queue.push_back(next);
                }
            }
        }
        Cow::Owned(bled)
    }
}
