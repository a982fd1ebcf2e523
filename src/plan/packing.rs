//! Packs constants in the order that a kernel reads them. A plan holds only a description of that order, so it copies
//! no weights, and the next plan can recognise equal ones.

use std::borrow::Cow;

use super::halves;
use super::halves::Run;
use super::layout::{Format, Layout};
use crate::base::tensor::{ByOrigin, Tensor};
use crate::ir::strides;
use crate::target::Limits;

const WINOGRAD_2_3: [[f64; 3]; 4] = [[1.0, 0.0, 0.0], [0.5, 0.5, 0.5], [0.5, -0.5, 0.5], [0.0, 0.0, 1.0]];
const WINOGRAD_4_3: [[f64; 3]; 6] = [
    [1.0 / 4.0, 0.0, 0.0],
    [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
    [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
    [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
    [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
    [0.0, 0.0, 1.0],
];

/// One of the nested loops that give the packed order of a tensor's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Loop {
    pub count: usize,
    pub axis: usize,
    /// How far along the axis one iteration moves.
    pub step: usize,
}

/// What is stored of a tensor. See [`super::halves`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    Exact,
    Halves(Run),
    Diagonals(Run),
    Gains(Run),
}

/// A constant tensor, and how to pack it into a buffer or a texture.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Weights {
    tensor: ByOrigin,
    form: Form,
    /// Each kernel row of three is first replaced by its values at the four points of Winograd's F(2,3), or the six of
    /// F(4,3).
    points: Option<usize>,
    /// Outermost first. What lies past the end of an axis is zero.
    loops: Vec<Loop>,
    /// The layout of its texels, if it is for a texture and not a buffer.
    texture: Option<Layout>,
    /// `(length, pitch)` in words: each piece of that length is padded to the pitch.
    runs: (usize, usize),
    /// Words of padding at the end.
    tail: usize,
}

impl Weights {
    /// Packs the elements in the order of nested loops, outermost first. Each loop is `(count, axis, step)`.
    pub fn new(tensor: &Tensor, loops: &[(usize, usize, usize)]) -> Self {
        let loops = loops.iter().map(|&(count, axis, step)| Loop { count, axis, step }).collect();
        let tensor = ByOrigin(tensor.clone());
        Self { tensor, form: Form::Exact, points: None, loops, texture: None, runs: (1, 1), tail: 0 }
    }

    /// A tensor of shape `[batch, channels, height, width]` in the order of its positions.
    pub fn by_position(tensor: &Tensor, layout: Layout) -> Self {
        let [width, height, slices, batch] = layout.size.texels();
        Self::new(tensor, &[(batch, 0, 1), (slices, 1, 4), (height, 2, 1), (width, 3, 1), (4, 1, 1)]).in_texture(layout)
    }

    pub fn in_texture(self, layout: Layout) -> Self {
        Self { texture: Some(layout), ..self }
    }

    pub fn at_winograd_points(self, points: Option<usize>) -> Self {
        Self { points, ..self }
    }

    pub fn in_halves(self, run: Run) -> Self {
        Self { form: Form::Halves(run), ..self }
    }

    /// Reorders 16-bit weights as [`halves::by_diagonals`] does. Other weights stay as they are.
    pub fn by_diagonals(self) -> Self {
        if let Form::Halves(run) = self.form { Self { form: Form::Diagonals(run), ..self } } else { self }
    }

    pub fn are_halves(&self) -> bool {
        matches!(self.form, Form::Halves(_) | Form::Diagonals(_))
    }

    /// The gains of these weights after [`Self::in_halves`], as a texture with a texel for each output slice.
    pub fn gains(&self, run: Run, layout: Layout) -> Self {
        let by_slice = Self::new(&self.tensor.0, &[(layout.size.width, 0, 4), (4, 0, 1)]);
        Self { form: Form::Gains(run), points: self.points, ..by_slice.in_texture(layout) }
    }

    pub fn fit_a_buffer(&self, limits: &Limits) -> bool {
        self.bytes() <= limits.storage_buffer_bytes as u64
    }

    pub fn texels(&self) -> u64 {
        self.loops.iter().map(|each| each.count as u64).product::<u64>() / 4
    }

    /// Starts a piece of `run` bytes every `pitch` bytes. The end is padded so that a range of `window` bytes can be
    /// bound at the start of any piece.
    pub fn padded(self, run: usize, pitch: usize, window: usize) -> Self {
        Self { runs: (run / 4, pitch / 4), tail: window.saturating_sub(pitch) / 4, ..self }
    }

    /// The size as a buffer.
    pub fn bytes(&self) -> u64 {
        let words = self.texels() * if self.are_halves() { 2 } else { 4 };
        (words / self.runs.0 as u64 * self.runs.1 as u64 + self.tail as u64) * 4
    }

    /// The elements as they are stored, as bits and before they are reordered, and their shape.
    fn elements(&self) -> (Cow<'_, [u32]>, Vec<usize>) {
        let ByOrigin(tensor) = &self.tensor;
        let (words, mut shape) = (tensor.saturated_words(), tensor.shape().to_vec());
        let words = match self.points {
            Some(points) => {
                shape[3] = points;
                bytemuck::cast_vec(at_points(bytemuck::cast_slice(&words), points)).into()
            }
            None => words,
        };
        let floats = bytemuck::cast_slice(&words);
        let (floats, shape) = match self.form {
            Form::Exact => return (words, shape),
            Form::Halves(run) => (run.scaled(floats, &shape), shape),
            Form::Diagonals(run) => halves::by_diagonals(&run.scaled(floats, &shape), &shape),
            Form::Gains(run) => (run.gains(floats, &shape), shape[..1].to_vec()),
        };
        (bytemuck::cast_vec(floats).into(), shape)
    }

    /// The contents of the buffer or texture. A 16-bit texture is filled from 32-bit floats.
    pub fn words(&self) -> Vec<u32> {
        let mut words = Vec::with_capacity(4 * self.texels() as usize);
        let (elements, shape) = self.elements();
        let packer = Packer { elements: &elements, strides: &strides(&shape), shape: &shape };
        packer.run(&self.loops, &mut vec![0; shape.len()], Some(0), &mut words);
        if let Some(layout) = self.texture {
            return in_layout(words, layout);
        }
        if self.are_halves() {
            words = halves::in_pairs(&words);
        }
        let (run, pitch) = self.runs;
        if run != pitch {
            words =
                words.chunks(run).flat_map(|run| run.iter().copied().chain(std::iter::repeat(0)).take(pitch)).collect();
        }
        words.resize(words.len() + self.tail, 0);
        words
    }
}

/// Applies Winograd's weight transform to each kernel row of three.
fn at_points(weights: &[f32], points: usize) -> Vec<f32> {
    let transform: &[_] = if points == 4 { &WINOGRAD_2_3 } else { &WINOGRAD_4_3 };
    let at = |row: &[f32; 3], point: &[f64; 3]| (0..3).map(|i| f64::from(row[i]) * point[i]).sum::<f64>() as f32;
    weights.as_chunks().0.iter().flat_map(|row| transform.iter().map(move |point| at(row, point))).collect()
}

/// Rearranges texels from the order of their positions to the order of a texture with this layout.
fn in_layout(mut words: Vec<u32>, layout: Layout) -> Vec<u32> {
    let length = (layout.spec(Format::Bits).bytes() / 16) as usize;
    if layout.is_in_order() {
        words.resize(4 * length, 0);
        return words;
    }
    let mut texels = vec![[0; 4]; length];
    let [width, height, slices, _] = layout.size.texels();
    for (row, run) in words.as_chunks().0.chunks(width).enumerate() {
        for (x, texel) in run.iter().enumerate() {
            texels[layout.index([x, row % height, row / height % slices, row / height / slices])] = *texel;
        }
    }
    texels.into_flattened()
}

/// Copies a tensor's elements out in the order of some nested loops.
struct Packer<'a> {
    elements: &'a [u32],
    shape: &'a [usize],
    strides: &'a [usize],
}

impl Packer<'_> {
    /// `index` is the row-major index of the coordinates `at`, or `None` once they are outside the tensor.
    fn run(&self, loops: &[Loop], at: &mut [usize], index: Option<usize>, words: &mut Vec<u32>) {
        let Some((&Loop { count, axis, step }, inner)) = loops.split_first() else { return };
        let start = at[axis];
        for i in 0..count {
            at[axis] = start + i * step;
            let index =
                index.filter(|_| at[axis] < self.shape[axis]).map(|index| index + i * step * self.strides[axis]);
            if inner.is_empty() {
                words.push(index.map_or(0, |index| self.elements[index]));
            } else {
                self.run(inner, at, index, words);
            }
        }
        at[axis] = start;
    }
}
