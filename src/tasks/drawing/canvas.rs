//! Shapes in drawing order, sorted into square tiles so that a pixel looks only at those near it.

use super::font;
use crate::tasks::geometry::Bounds;

/// The side of a tile, in pixels.
pub(super) const TILE: usize = 32;
/// Some drivers end a shader's loops early, and a tile with more shapes than this shows nothing but clutter.
const MAX_TILE_SHAPES: usize = 2048;

#[derive(Clone, Copy)]
pub(super) struct Colour {
    /// As 0xRRGGBB.
    pub rgb: u32,
    pub opacity: f32,
}

/// Two texels, as `glsl/tasks/overlay.glsl` reads them.
type Shape = [[f32; 4]; 2];

pub(super) struct Canvas {
    pub size: [f32; 2],
    columns: usize,
    tiles: Vec<Vec<Shape>>,
}

fn distance_to_line([x, y]: [f32; 2], [left, top, right, bottom]: [f32; 4]) -> f32 {
    let (along, from_start) = ([right - left, bottom - top], [x - left, y - top]);
    let share = (from_start[0] * along[0] + from_start[1] * along[1]) / (along[0].powi(2) + along[1].powi(2)).max(1e-9);
    let [x, y] = [0, 1].map(|axis| from_start[axis] - share.clamp(0.0, 1.0) * along[axis]);
    (x * x + y * y).sqrt()
}

impl Canvas {
    pub fn new(size: [u32; 2]) -> Self {
        let [columns, rows] = size.map(|side| (side as usize).div_ceil(TILE));
        Self { size: size.map(|side| side as f32), columns, tiles: vec![Vec::new(); columns * rows] }
    }

    /// A line with round ends. If those coincide, it is a dot.
    pub fn line(&mut self, from: [f32; 2], to: [f32; 2], radius: f32, colour: Colour) {
        self.add([from[0], from[1], to[0], to[1]], radius, colour, false);
    }

    /// A filled rectangle with round corners.
    pub fn rectangle(&mut self, [left, top, right, bottom]: Bounds, radius: f32, colour: Colour) {
        self.add([left + radius, top + radius, right - radius, bottom - radius], radius, colour, true);
    }

    /// `origin` is the left end of the baseline, and `height` is that of a capital.
    pub fn text(&mut self, text: &str, origin: [f32; 2], height: f32, colour: Colour) {
        let place = |[x, y]: [f32; 2]| [origin[0] + x * height, origin[1] - y * height];
        for [from, to] in font::lines(text) {
            self.line(place(from), place(to), font::STROKE_RADIUS * height, colour);
        }
    }

    fn add(&mut self, ends: [f32; 4], radius: f32, colour: Colour, is_rectangle: bool) {
        if !ends.iter().all(|end| end.abs() < 1e7) {
            return;
        }
        let (reach, rows) = (radius + 1.0, self.tiles.len() / self.columns);
        let span = |axis: usize, count: usize| {
            let [low, high] = [ends[axis].min(ends[axis + 2]) - reach, ends[axis].max(ends[axis + 2]) + reach];
            (low / TILE as f32) as usize..((high / TILE as f32 + 1.0) as usize).min(count)
        };
        for row in span(1, rows) {
            for column in span(0, self.columns) {
                let centre = [column, row].map(|index| (index as f32 + 0.5) * TILE as f32);
                let tile = &mut self.tiles[row * self.columns + column];
                let is_near = is_rectangle || distance_to_line(centre, ends) < reach + 0.71 * TILE as f32;
                if is_near && tile.len() < MAX_TILE_SHAPES {
                    tile.push([ends, [colour.rgb as f32, colour.opacity, radius, is_rectangle.into()]]);
                }
            }
        }
    }

    /// Appends to `texels` the range of each tile's shapes, and then the shapes.
    pub fn into_texels(self, mut texels: Vec<[f32; 4]>) -> Vec<[f32; 4]> {
        let mut first = texels.len() + self.tiles.len();
        for tile in &self.tiles {
            texels.push([first as f32, tile.len() as f32, 0.0, 0.0]);
            first += 2 * tile.len();
        }
        self.tiles.iter().for_each(|tile| texels.extend(tile.as_flattened()));
        texels
    }
}
