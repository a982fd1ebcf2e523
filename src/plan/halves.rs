//! Scales and rounds weights to 16 bits.
//!
//! Each output channel's weights are divided by a power of two, its *gain*, and the channel's 32-bit total is
//! multiplied by the gain again. So weights of any size keep their precision, and no 16-bit sum can be larger than the
//! largest input.

use half::f16;

use crate::ir::Size;

/// How much a sum of up to 128 products can grow by being rounded at each step.
const ROUNDING_GROWTH: f64 = 1.07;

/// The extent of a *run*: the weights of one output channel whose products a kernel sums in 16 bits, before it adds
/// that sum to a 32-bit total. Runs cover the weights without overlap.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Run {
    pub inputs: usize,
    pub rows: usize,
    pub columns: usize,
}

impl Run {
    /// For a kernel that sums in 32 bits.
    pub const SINGLE: Self = Self { inputs: 1, rows: 1, columns: 1 };

    /// The gain of each output, for weights `[outputs, inputs, rows, columns]`.
    pub fn gains(self, weights: &[f32], shape: &[usize]) -> Vec<f32> {
        let Size { channels: inputs, height: rows, width: columns, .. } = Size::of(shape);
        let (run_rows, run_columns) = (rows.div_ceil(self.rows), columns.div_ceil(self.columns));
        let mut run_of_weight = Vec::new();
        for input in 0..inputs {
            for row in 0..rows {
                let first = (input / self.inputs * run_rows + row / self.rows) * run_columns;
                run_of_weight.extend((0..columns).map(|column| first + column / self.columns));
            }
        }
        let gain = |weights: &[f32]| {
            let mut sums = vec![0.0; inputs.div_ceil(self.inputs) * run_rows * run_columns];
            for (weight, &run) in weights.iter().zip(&run_of_weight).filter(|(weight, _)| weight.is_finite()) {
                sums[run] += f64::from(weight.abs());
            }
            let largest = sums.into_iter().fold(0.0, f64::max) * ROUNDING_GROWTH;
            2f32.powi(largest.log2().ceil().clamp(-126.0, 127.0) as i32)
        };
        weights.chunks(run_of_weight.len()).map(gain).collect()
    }

    /// The weights divided by their gains, each rounded to the nearest 16-bit float.
    pub fn scaled(self, weights: &[f32], shape: &[usize]) -> Vec<f32> {
        let mut scaled = Vec::with_capacity(weights.len());
        for (weights, gain) in weights.chunks(weights.len() / shape[0]).zip(self.gains(weights, shape)) {
            scaled.extend(weights.iter().map(|weight| f16::from_f32(weight / gain).to_f32()));
        }
        scaled
    }
}

/// Whether a layer with three outputs splits the third between its own lane and the unused fourth. See
/// `glsl/conv/diagonals.comp`.
pub(crate) fn halves_third_output(outputs: usize, inputs: usize) -> bool {
    outputs == 3 && inputs >= 4
}

/// Reorders weights for `glsl/conv/diagonals.comp`, and returns their new shape too. For each odd output channel, the
/// weights of each pair of input channels are swapped.
pub(crate) fn by_diagonals(weights: &[f32], shape: &[usize]) -> (Vec<f32>, Vec<usize>) {
    let ([outputs, inputs], taps) = ([shape[0], shape[1]], shape[2] * shape[3]);
    let halves_third = halves_third_output(outputs, inputs);
    // The last of one or three inputs has no partner.
    let paired = if inputs < 4 { inputs / 2 * 2 } else { inputs.next_multiple_of(2) };
    let shape = vec![outputs + usize::from(halves_third), inputs.max(paired), shape[2], shape[3]];
    let mut stored = Vec::with_capacity(shape.iter().product());
    for lane in 0..shape[0] {
        for column in 0..shape[1] {
            let (output, input) = (lane.min(outputs - 1), if column < paired { column ^ (lane & 1) } else { column });
            if input < inputs {
                stored.extend(&weights[(output * inputs + input) * taps..][..taps]);
            } else {
                stored.resize(stored.len() + taps, 0.0);
            }
        }
    }
    (stored, shape)
}

/// Two floats in each word, as GLSL's `unpackHalf2x16` takes them.
pub(crate) fn in_pairs(floats: &[u32]) -> Vec<u32> {
    let bits = |float: u32| u32::from(f16::from_f32(f32::from_bits(float)).to_bits());
    floats.as_chunks().0.iter().map(|&[low, high]| bits(low) | bits(high) << 16).collect()
}
