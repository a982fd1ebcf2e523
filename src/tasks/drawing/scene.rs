//! How each kind of result looks.

use super::canvas::{Canvas, Colour};
use super::{font, skeletons};
use crate::picture::Crop;
use crate::tasks::geometry::{centre, corners, diagonal, flat, size};
use crate::tasks::options::Task;
use crate::tasks::results::{Class, MaskKind, Object, Prediction};

/// Colours that are easy to tell apart, and light enough for dark text.
pub(super) const PALETTE: [u32; 10] =
    [0x2ee6a6, 0xffb830, 0x4db8ff, 0xff7a90, 0xc299ff, 0xc6f04d, 0xff9452, 0x5ce1e6, 0xff8ae2, 0xffe566];
const WHITE: u32 = 0xffffff;
const DARK: u32 = 0x101418;
const MASK_OPACITY: f32 = 0.45;
/// A point that is less likely than this to be visible is not drawn.
const LEAST_VISIBILITY: f32 = 0.5;
const MAX_LABEL_CHARACTERS: usize = 28;

fn opaque(rgb: u32) -> Colour {
    Colour { rgb, opacity: 1.0 }
}

/// The first texels of `glsl/tasks/overlay.glsl`'s list.
pub(super) fn mask_header(mask: Option<MaskKind>) -> Vec<[f32; 4]> {
    let (opacity, has_indices) = (mask.map_or(0.0, |_| MASK_OPACITY), mask != Some(MaskKind::Foreground));
    [[opacity, has_indices.into(), 0.0, 0.0]]
        .into_iter()
        .chain(PALETTE.map(|rgb| [rgb as f32, 0.0, 0.0, 0.0]))
        .collect()
}

/// The first of a label's synonyms, with its score. A label in a script that the font lacks is replaced by its index.
fn caption(index: usize, label: &str, score: f32) -> String {
    let name: String = label.split(',').next().unwrap_or("").chars().take(MAX_LABEL_CHARACTERS).collect();
    let is_legible = 2 * name.chars().filter(|&character| font::has(character)).count() > name.chars().count();
    let percent = (100.0 * score).round() as i64;
    if is_legible { format!("{name} {percent}%") } else { format!("class {index} {percent}%") }
}

pub(super) struct Scene<'a> {
    pub prediction: &'a Prediction,
    pub task: Task,
    pub mesh: &'a [[usize; 2]],
    pub mask: Option<MaskKind>,
}

/// A canvas, with the scale from the source's pixels to its own.
struct Pen<'a> {
    canvas: &'a mut Canvas,
    scale: [f32; 2],
    /// All widths are multiples of this, so that a drawing looks the same at any size.
    unit: f32,
}

impl Scene<'_> {
    pub fn draw(&self, canvas: &mut Canvas) {
        let scale = [0, 1].map(|axis| canvas.size[axis] / self.prediction.size[axis].max(1) as f32);
        let mut pen = Pen { unit: ((canvas.size[0] + canvas.size[1]) / 1100.0).max(0.8), canvas, scale };
        let objects = || self.prediction.objects.iter().enumerate().rev();
        for (place, object) in objects() {
            let colour = self.colour(place, object);
            if self.task == Task::Detect {
                pen.outline(object.rotated.unwrap_or(Crop::new(centre(object.bounds), size(object.bounds))), colour);
            }
            pen.points(object, self.mesh, colour);
        }
        for (place, object) in objects().filter(|_| matches!(self.task, Task::Detect | Task::Hand)) {
            let own = Class { index: object.index, label: object.label.clone(), score: object.score };
            let gesture = object.gesture.as_ref().filter(|gesture| gesture.is_gesture());
            let Class { index, label, score } = gesture.unwrap_or(&own);
            let track = object.track.map(|track| format!("#{track} ")).unwrap_or_default();
            let [left, top] = pen.place([object.bounds[0], object.bounds[1]]);
            let gap = if self.task == Task::Hand { 8.0 * pen.unit } else { 0.0 };
            let corner = [left - 1.25 * pen.unit, top - gap - pen.tag_height()];
            pen.tag(&(track + &caption(*index, label, *score)), corner, opaque(self.colour(place, object)), DARK);
        }
        for (row, Class { index, label, score }) in self.prediction.classes.iter().enumerate() {
            let corner = [10.0 * pen.unit, 10.0 * pen.unit + 1.2 * row as f32 * pen.tag_height()];
            let (back, front) =
                if row == 0 { (opaque(PALETTE[0]), DARK) } else { (Colour { rgb: DARK, opacity: 0.7 }, WHITE) };
            if corner[1] + pen.tag_height() < pen.canvas.size[1] {
                pen.tag(&caption(*index, label, *score), corner, back, front);
            }
        }
    }

    /// An object has the colour of its mask, of its track, or else of its class.
    fn colour(&self, place: usize, object: &Object) -> u32 {
        let index = match (self.mask, object.track) {
            (Some(MaskKind::Objects), _) => place,
            (_, Some(track)) => track.saturating_sub(1) as usize,
            _ => object.index,
        };
        PALETTE[index % PALETTE.len()]
    }
}

impl Pen<'_> {
    fn place(&self, [x, y]: [f32; 2]) -> [f32; 2] {
        [x * self.scale[0], y * self.scale[1]]
    }

    fn line(&mut self, from: [f32; 2], to: [f32; 2], radius: f32, colour: Colour) {
        self.canvas.line(self.place(from), self.place(to), radius, colour);
    }

    fn outline(&mut self, rectangle: Crop, rgb: u32) {
        let corners = corners(&rectangle);
        (0..4).for_each(|side| self.line(corners[side], corners[(side + 1) % 4], 1.25 * self.unit, opaque(rgb)));
    }

    fn points(&mut self, object: &Object, mesh: &[[usize; 2]], rgb: u32) {
        let is_visible = |index: usize| object.visibility.get(index).is_none_or(|&chance| chance >= LEAST_VISIBILITY);
        let point = |index: usize| object.points.get(index).filter(|_| is_visible(index)).copied().map(flat);
        // A small object would vanish under lines of the usual width.
        let unit = self.unit * (diagonal(object.bounds) * self.scale[0] / (150.0 * self.unit)).clamp(0.5, 1.0);
        let is_face = object.points.len() > 100;
        let mut join = |ends: [usize; 2], radius: f32, colour: Colour| {
            if let [Some(from), Some(to)] = ends.map(point) {
                self.line(from, to, radius, colour);
            }
        };
        mesh.iter().for_each(|&edge| join(edge, 0.25 * unit, Colour { rgb: WHITE, opacity: 0.5 }));
        for pair in skeletons::with_points(object.points.len()).iter().flat_map(|path| path.windows(2)) {
            join([pair[0].into(), pair[1].into()], if is_face { 0.8 * unit } else { 1.5 * unit }, opaque(rgb));
        }
        for index in 0..object.points.len() {
            match is_face {
                true if mesh.is_empty() => join([index; 2], 0.6 * unit, opaque(WHITE)),
                true => {}
                false => [(3.2, rgb), (2.0, WHITE)]
                    .into_iter()
                    .for_each(|(radius, rgb)| join([index; 2], radius * unit, opaque(rgb))),
            }
        }
    }

    fn text_height(&self) -> f32 {
        11.0 * self.unit
    }

    fn tag_height(&self) -> f32 {
        1.9 * self.text_height()
    }

    /// Text on a plate, with its top left corner as near to this one as the canvas allows.
    fn tag(&mut self, text: &str, corner: [f32; 2], back: Colour, front: u32) {
        let height = self.text_height();
        let size = [(font::width(text) + 1.0) * height, self.tag_height()];
        let [left, top] = [0, 1].map(|axis| corner[axis].min(self.canvas.size[axis] - size[axis]).max(0.0));
        self.canvas.rectangle([left, top, left + size[0], top + size[1]], 0.3 * height, back);
        self.canvas.text(text, [left + 0.5 * height, top + 1.4 * height], height, opaque(front));
    }
}
