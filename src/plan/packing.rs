//! Constants in the order that a kernel reads them. The order is data, so a plan copies no weights, and equal
//! weights are recognised in the next plan.

use super::layout::{Format, Layout};
use crate::ir::strides;
use crate::tensor::Tensor;

/// One of the nested loops that walk a tensor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Loop {
    pub count: usize,
    pub axis: usize,
    /// How far along the axis one iteration moves.
    pub step: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Weights {
    tensor: Tensor,
    /// Outermost first. What lies past the end of an axis is zero.
    loops: Vec<Loop>,
    /// Where each run of four words goes, if they are for a texture.
    texture: Option<Layout>,
    /// Each run of `.0` words is padded to `.1`.
    runs: (usize, usize),
}

impl Weights {
    /// Each loop is `(count, axis, step)`.
    pub fn new(tensor: &Tensor, loops: &[(usize, usize, usize)]) -> Self {
        let loops = loops.iter().map(|&(count, axis, step)| Loop { count, axis, step }).collect();
        Self { tensor: tensor.clone(), loops, texture: None, runs: (1, 1) }
    }

    /// A tensor of shape `[batch, channels, height, width]` in the order of its positions.
    pub fn by_position(tensor: &Tensor, layout: Layout) -> Self {
        let [width, height, slices, batch] = layout.size.texels();
        Self::new(tensor, &[(batch, 0, 1), (slices, 1, 4), (height, 2, 1), (width, 3, 1), (4, 1, 1)]).in_texture(layout)
    }

    pub fn in_texture(self, layout: Layout) -> Self {
        Self { texture: Some(layout), ..self }
    }

    pub fn padded(self, run_bytes: usize, pitch_bytes: usize) -> Self {
        Self { runs: (run_bytes / 4, pitch_bytes / 4), ..self }
    }

    /// The size as a buffer.
    pub fn bytes(&self) -> u64 {
        let words: u64 = self.loops.iter().map(|each| each.count as u64).product();
        words / self.runs.0 as u64 * self.runs.1 as u64 * 4
    }

    /// The contents of the buffer or texture.
    pub fn words(&self) -> Vec<u32> {
        let mut words = Vec::new();
        let shape = self.tensor.shape();
        self.walk(&self.loops, &strides(shape), &mut vec![0; shape.len()], Some(0), &mut words);
        if let Some(layout) = self.texture {
            let mut texels = vec![[0; 4]; (layout.spec(Format::Bits).bytes() / 16) as usize];
            let [width, height, slices, _] = layout.size.texels();
            for (row, run) in words.as_chunks().0.chunks(width).enumerate() {
                for (x, texel) in run.iter().enumerate() {
                    texels[layout.index([x, row % height, row / height % slices, row / height / slices])] = *texel;
                }
            }
            return texels.into_flattened();
        }
        let (run, pitch) = self.runs;
        if run == pitch {
            return words;
        }
        words.chunks(run).flat_map(|run| run.iter().copied().chain(std::iter::repeat(0)).take(pitch)).collect()
    }

    /// `index` is the row-major index of the coordinates `at`, or `None` once they are outside the tensor.
    fn walk(&self, loops: &[Loop], strides: &[usize], at: &mut [usize], index: Option<usize>, words: &mut Vec<u32>) {
        let Some((&Loop { count, axis, step }, inner)) = loops.split_first() else { return };
        let (start, extent) = (at[axis], self.tensor.shape()[axis]);
        for i in 0..count {
            at[axis] = start + i * step;
            let index = index.filter(|_| at[axis] < extent).map(|index| index + i * step * strides[axis]);
            if inner.is_empty() {
                words.push(index.map_or(0, |index| self.tensor.word(index)));
            } else {
                self.walk(inner, strides, at, index, words);
            }
        }
        at[axis] = start;
    }
}
