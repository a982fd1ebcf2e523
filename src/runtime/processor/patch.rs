//! Cutting a window out of a frame, and pasting a tile's picture into the result.

use crate::base::error::Result;
use crate::ir::PadMode;
use crate::picture::Frame;

/// Where a tile's picture goes along one side, in the result's pixels.
#[derive(Debug, Clone, Copy)]
pub(super) struct Placement {
    pub origin: usize,
    /// The first pixel that is pasted, and the one past the last.
    pub part: [usize; 2],
    /// Over this many pixels at its beginning, it fades in over what is there.
    pub fade: usize,
}

impl Placement {
    /// The same placement in a subsampled plane, where one sample covers `coarseness` pixels a side.
    fn subsampled(self, coarseness: usize, [result, tile]: [usize; 2]) -> Self {
        let origin = self.origin / coarseness;
        let end = self.part[1].div_ceil(coarseness).min(result).min(origin + tile);
        Self { origin, part: [(self.part[0] / coarseness).min(end), end], fade: self.fade / coarseness }
    }

    fn weight(&self, place: usize) -> f32 {
        (((place - self.part[0]) as f32 + 0.5) / self.fade as f32).min(1.0)
    }
}

impl Frame {
    /// A frame of this size with this one in its top left corner, and mirror images of it in the rest. Unlike a plain
    /// colour, those keep the picture's statistics, on which instance normalisation depends.
    pub fn mirror_padded(&self, width: u32, height: u32) -> Result<Self> {
        // Reflecting on a grid of half pixels puts the mirror at the frame's edge, so that the last pixel is repeated.
        mirrored_window(self, [0, 0], [width, height], |place, extent| reflect(2 * place + 1, 2 * extent + 1) / 2)
    }
}

fn reflect(place: usize, extent: usize) -> usize {
    PadMode::Reflect.source(place as i64, extent).unwrap_or(0)
}

/// Past the frame's right and lower edges it is reflected, exactly as the GPU pads a frame that is run whole.
pub(super) fn cut(frame: &Frame, origin: [usize; 2], size: [u32; 2]) -> Result<Frame> {
    mirrored_window(frame, origin, size, reflect)
}

/// `mirror` takes a place and the extent of a side, and gives the place inside the frame that is shown there.
fn mirrored_window(
    frame: &Frame,
    origin: [usize; 2],
    size: [u32; 2],
    mirror: fn(usize, usize) -> usize,
) -> Result<Frame> {
    let mut window = Frame::blank(frame.format(), size)?;
    for (from, to) in frame.planes().into_iter().zip(window.planes()) {
        let [left, top] = origin.map(|edge| edge / from.coarseness);
        let mirrored = |place: usize, side: usize| mirror(place, from.size[side]);
        let inside = to.size[0].min(from.size[0].saturating_sub(left));
        for y in 0..to.size[1] {
            let runs = [(0, inside)].into_iter().chain((inside..to.size[0]).map(|x| (x, 1)));
            for (x, samples) in runs {
                let (start, length) =
                    (from.at(mirrored(left + x, 0), mirrored(top + y, 1)), samples * from.sample_bytes);
                window.bytes[to.at(x, y)..][..length].copy_from_slice(&frame.bytes[start..][..length]);
            }
        }
    }
    Ok(window)
}

/// Tiles must be pasted row by row and from the left, so that each fades in over its neighbours. Returns the mean
/// difference from those neighbours in the overlap, in 0..1.
pub(super) fn paste(result: &mut Frame, tile: &Frame, placements: [Placement; 2]) -> f32 {
    let (format, component) = (tile.format(), tile.format().component_bytes());
    let (mut difference, mut compared) = (0.0, 0);
    for (to, from) in result.planes().into_iter().zip(tile.planes()) {
        let [across, down] =
            [0, 1].map(|side| placements[side].subsampled(to.coarseness, [to.size[side], from.size[side]]));
        let [left, right] = across.part;
        for y in (down.part[0]..down.part[1]).filter(|_| left < right) {
            let length = (right - left) * to.sample_bytes;
            let old = &mut result.bytes[to.at(left, y)..][..length];
            let new = &tile.bytes[from.at(left - across.origin, y - down.origin)..][..length];
            let faded = if down.weight(y) < 1.0 { length } else { length.min(across.fade * to.sample_bytes) };
            for start in (0..faded).step_by(component) {
                let weight = down.weight(y) * across.weight(left + start / to.sample_bytes);
                let (theirs, own) = (format.decode(&old[start..]), format.decode(&new[start..]));
                format.encode(theirs + weight * (own - theirs), &mut old[start..]);
                difference += f64::from((own - theirs).abs());
                compared += 1;
            }
            old[faded..].copy_from_slice(&new[faded..]);
        }
    }
    (difference / f64::from(compared.max(1))) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::picture::PixelFormat;

    #[test]
    fn mirror_padding_repeats_the_pixels_at_the_edge() {
        let frame = Frame::new(PixelFormat::Rgba, 3, 1, [[1; 4], [2; 4], [3; 4]].concat()).unwrap();
        let reds: Vec<u8> = frame.mirror_padded(8, 2).unwrap().bytes().iter().step_by(4).copied().collect();
        assert_eq!(reds, [1, 2, 3, 3, 2, 1, 1, 2].repeat(2));
    }
}
