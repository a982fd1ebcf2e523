//! A case for each kind of convolution kernel.

use super::{Case, noise};
use crate::error::Result;
use crate::ir::Size;
use crate::plan::Target;
use crate::plan::conv::{Kernel, Layer};
use crate::tensor::Tensor;

/// A name, the side of a map at which the tuner would try such a kernel, and what tells it from the others.
type Kind = (&'static str, usize, fn(&Kernel) -> bool);

const KINDS: [Kind; 8] = [
    (
        "direct convolution",
        256,
        |kernel| matches!(kernel, Kernel::Direct(k) if k.split == 1 && k.pixels > 1 && !k.weight_texture),
    ),
    ("convolution, weights in a texture", 256, |kernel| matches!(kernel, Kernel::Direct(k) if k.weight_texture)),
    ("split convolution", 1, |kernel| matches!(kernel, Kernel::Direct(k) if k.split > 1)),
    ("tiled convolution", 256, |kernel| matches!(kernel, Kernel::Tiled(_))),
    ("Winograd convolution", 256, |kernel| matches!(kernel, Kernel::Winograd(_))),
    ("convolution, weights in a texture", 2, |kernel| matches!(kernel, Kernel::Accumulate(k) if k.weight_texture)),
    (
        "convolution, weights in uniforms",
        256,
        |kernel| matches!(kernel, Kernel::Accumulate(k) if !k.weight_texture && !k.winograd),
    ),
    ("Winograd convolution", 256, |kernel| matches!(kernel, Kernel::Accumulate(k) if k.winograd)),
];

/// The first variant of each kind that the target has. It is the one that a layer gets by default, if that is of the kind.
pub(super) fn cases(target: &Target) -> Result<Vec<(&'static str, Case)>> {
    // Nothing is a whole number of slices or tiles, and the weights do not fit one uniform block.
    let output = Size::of(&[1, 14, 7, 19]);
    let layer = Layer { inputs: 62, output, kernel: [3, 3], stride: [1, 1], dilation: [1, 1] };
    let case = Case::of_layer(&layer)?;
    let of_kind = |(name, side, is_of_kind): Kind| {
        let nominal = Layer { output: Size { height: side, width: side, ..output }, ..layer };
        Some((name, case.with_kernel(layer, nominal.variants(target).into_iter().find(is_of_kind)?)))
    };
    Ok(KINDS.into_iter().filter_map(of_kind).collect())
}

impl Case {
    /// The layer with one row and column of zeros before, and a ReLU after.
    pub fn of_layer(layer: &Layer) -> Result<Self> {
        let Size { batch, channels, height, width } = layer.output;
        let extent =
            |axis: usize, n: usize| (n - 1) * layer.stride[axis] + (layer.kernel[axis] - 1) * layer.dilation[axis];
        let x = noise(&[batch, layer.inputs, extent(0, height), extent(1, width)])?;
        let weights = noise(&[channels, layer.inputs, layer.kernel[0], layer.kernel[1]])?;
        let expected = (0..batch * channels * height * width).map(|index| reference(layer, &x, &weights, index));
        Self::new(&x, expected, |graph, x| {
            let operands = [x, graph.constant(weights.clone())];
            let [strides, dilations] = [layer.stride, layer.dilation].map(|pair| pair.map(|n| n as i64).into());
            let attributes = [("pads", [1, 1, 0, 0].into()), ("strides", strides), ("dilations", dilations)];
            let y = graph.node("Conv", &operands, &attributes);
            Ok(graph.node("Relu", &[y], &[]))
        })
    }

    pub fn with_kernel(&self, layer: Layer, kernel: Kernel) -> Self {
        Self { kernel: Some((layer, kernel)), ..self.clone() }
    }
}

fn reference(layer: &Layer, x: &Tensor, weights: &Tensor, index: usize) -> f64 {
    let (Size { channels: inputs, height, width, .. }, [rows, columns]) = (Size::of(x.shape()), layer.kernel);
    let output = layer.output;
    let (at, plane) =
        ([index / output.width % output.height, index % output.width], index / output.width / output.height);
    let product = |tap: usize| {
        let (channel, offset) = (tap / rows / columns, [tap / columns % rows, tap % columns]);
        let place = |axis: usize| (at[axis] * layer.stride[axis] + offset[axis] * layer.dilation[axis]).checked_sub(1);
        let value = x.get(((plane / output.channels * inputs + channel) * height + place(0)?) * width + place(1)?);
        Some(value * weights.get(plane % output.channels * inputs * rows * columns + tap))
    };
    (0..inputs * rows * columns).filter_map(product).sum::<f64>().max(0.0)
}
