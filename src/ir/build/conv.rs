//! Builds convolutions, and the operations that reduce to them, such as transposed convolution.

use crate::base::error::{Result, ensure};
use crate::base::tensor::{DType, Tensor, element_count};
use crate::ir::{ADD, Conv, FunctionKind, Ir, Kind, PadMode, Padding, Size, StridedView, Value, WeightTransform};

/// The limit on input slices times taps in one kernel. Some drivers silently end an invocation's loops after 65,535
/// iterations in all, and one slice under one tap can take 30 if the inner loops are not unrolled.
pub(super) const MAX_STEPS: usize = 2048;

/// Weights for a convolution that computes all sub-pixel phases of an upsampled result at once. There are `factors`
/// phases of `outputs` channels, each padded to whole slices. `weight` is given the output, the input, the phase and
/// the tap.
fn phase_weights(
    ir: &mut Ir,
    [outputs, inputs]: [usize; 2],
    factors: [usize; 2],
    kernel: [usize; 2],
    weight: impl Fn(usize, usize, [usize; 2], [usize; 2]) -> f64,
) -> Result<Tensor> {
    let padded = outputs.next_multiple_of(4);
    let shape = [padded.saturating_mul(factors[0]).saturating_mul(factors[1]), inputs, kernel[0], kernel[1]];
    ir.charge_budget(element_count(&shape)?)?;
    Tensor::from_fn(DType::F32, &shape, |index| {
        let (tap, rest) = ([index / kernel[1] % kernel[0], index % kernel[1]], index / kernel[1] / kernel[0]);
        let (input, output, phase) = (rest % inputs, rest / inputs % padded, rest / inputs / padded);
        if output < outputs { weight(output, input, [phase / factors[1], phase % factors[1]], tap) } else { 0.0 }
    })
}

impl Ir {
    /// Convolves a rank-4 tensor that is already padded.
    pub fn conv(&mut self, x: Value, conv: Conv) -> Result<Value> {
        let (input, kernel) = (x.size(), Size::of(conv.weights.shape()));
        let reach = |axis: usize, taps: usize| taps.saturating_sub(1).saturating_mul(conv.dilation[axis]);
        let reach = [reach(0, kernel.height), reach(1, kernel.width)];
        let channels = if conv.depthwise { kernel.batch } else { kernel.channels };
        ensure!(
            input.channels == channels && input.height > reach[0] && input.width > reach[1],
            "weight {:?} does not fit the padded input {:?}",
            conv.weights.shape(),
            x.shape()
        );
        let output = Size {
            height: (input.height - reach[0] - 1) / conv.stride[0] + 1,
            width: (input.width - reach[1] - 1) / conv.stride[1] + 1,
            channels: kernel.batch,
            batch: input.batch,
        };
        match self.source_of_2x_upsample(x) {
            _ if conv.depthwise => self.push(x.dtype, &output.shape(), Kind::Conv(conv), vec![x]),
            Some((small, mode)) if (reach, conv.stride, conv.dilation) == ([2, 2], [1, 1], [1, 1]) => {
                self.conv_of_2x_upsample(small, mode, &conv.weights, output)
            }
            _ if input.slices() * kernel.height * kernel.width > MAX_STEPS => self.conv_in_parts(x, conv),
            _ => self.push(x.dtype, &output.shape(), Kind::Conv(conv), vec![x]),
        }
    }

    /// The sum of convolutions that each take some of the input channels.
    fn conv_in_parts(&mut self, x: Value, conv: Conv) -> Result<Value> {
        let (input, kernel) = (x.size(), Size::of(conv.weights.shape()));
        let taps = kernel.height * kernel.width;
        ensure!(taps <= MAX_STEPS, "weight {:?} has more than {MAX_STEPS} taps", conv.weights.shape());
        let each = 4 * input.slices().div_ceil(input.slices().div_ceil(MAX_STEPS / taps));
        let part = |ir: &mut Self, first: usize| {
            let channels = each.min(input.channels - first);
            let slice = WeightTransform::View(StridedView::slicing(&kernel.shape(), 1, first, channels));
            let weights = slice.apply(vec![conv.weights.clone()], DType::F32, &Size { channels, ..kernel }.shape())?;
            let slices = ir.slice(x, 1, first, channels)?;
            ir.conv(slices, Conv { weights, ..conv.clone() })
        };
        let zero = self.scalar(x.dtype, 0.0)?;
        (0..input.channels).step_by(each).try_fold(zero, |sum, channel| {
            let part = part(self, channel)?;
            self.keep_precise(sum);
            self.map(ADD, &[sum, part])
        })
    }

    pub fn add_bias(&mut self, x: Value, bias: Option<Value>) -> Result<Value> {
        let Some(bias) = bias else { return Ok(x) };
        let bias = self.per_channel(bias, x)?;
        self.map(ADD, &[x, bias])
    }

    /// If `x` is a 2x nearest-neighbour upsampling that was then padded by one: the map before upsampling, and the
    /// equivalent padding mode for it.
    fn source_of_2x_upsample(&self, x: Value) -> Option<(Value, PadMode)> {
        let node = self.node(x);
        let Kind::Pad(pad) = &node.kind else { return None };
        let (Padding { mode, before: [1, 1], after: [1, 1] }, true) = pad.of_planes()? else { return None };
        let (FunctionKind::Repeat([2, 2]), small) = self.meaning(node.inputs[0])? else { return None };
        // After upsampling, the second row equals the first, so reflecting it is the same as repeating the edge.
        Some((small, if mode == PadMode::Reflect { PadMode::Edge } else { mode }))
    }

    /// A 3x3 window on a 2x upsampled map covers only 2x2 texels of the source, so 4 taps do the work of 9.
    fn conv_of_2x_upsample(&mut self, small: Value, mode: PadMode, weights: &Tensor, output: Size) -> Result<Value> {
        // Outputs 2i-1 and 2i both read texels i-1 and i. These are the taps that fall on each, by phase.
        const TAPS: [[&[usize]; 2]; 2] = [[&[0, 1], &[2]], [&[0], &[1, 2]]];
        let inputs = small.size().channels;
        let weights = phase_weights(self, [output.channels, inputs], [2, 2], [2, 2], |m, c, phase, tap| {
            let (rows, columns) = (TAPS[phase[0]][tap[0]], TAPS[phase[1]][tap[1]]);
            rows.iter().flat_map(|y| columns.iter().map(move |x| weights.get((m * inputs + c) * 9 + y * 3 + x))).sum()
        })?;
        let padded = self.pad_planes(small, Padding { mode, before: [1, 1], after: [1, 1] })?;
        let phases = self.conv(padded, Conv::plain(weights))?;
        self.interleave_phases(phases, [2, 2], [1, 1], output)
    }

    /// A transposed convolution with weights `[inputs, outputs, rows, columns]`, as a plain one for each phase of the
    /// stride. It gives the part of the full result that begins at `start` and has the size `output`.
    pub fn conv_transposed(
        &mut self,
        x: Value,
        weights: &Tensor,
        stride: [usize; 2],
        start: [usize; 2],
        output: Size,
    ) -> Result<Value> {
        let (input, kernel) = (x.size(), Size::of(weights.shape()));
        let taps = [kernel.height.div_ceil(stride[0]), kernel.width.div_ceil(stride[1])];
        let weights = phase_weights(self, [output.channels, input.channels], stride, taps, |m, c, phase, tap| {
            let [y, x] = [0, 1].map(|axis| phase[axis] + stride[axis] * (taps[axis] - 1 - tap[axis]));
            let index = ((c * output.channels + m) * kernel.height + y) * kernel.width + x;
            if y < kernel.height && x < kernel.width { weights.get(index) } else { 0.0 }
        })?;
        let (have, want) = ([input.height, input.width], [output.height, output.width]);
        let after = [0, 1].map(|axis| (start[axis] + want[axis]).div_ceil(stride[axis]) as i64 - have[axis] as i64);
        let before = taps.map(|taps| taps as i64 - 1);
        let padded = self.pad_planes(x, Padding { mode: PadMode::Constant(0.0), before, after })?;
        let phases = self.conv(padded, Conv::plain(weights))?;
        self.interleave_phases(phases, stride, start, output)
    }
}
