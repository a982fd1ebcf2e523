//! A case for each kind of convolution kernel.

use super::{Case, FAST_TOLERANCE, noise};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::graph::{GraphBuilder, Value};
use crate::ir::Size;
use crate::kernels::conv::Kernel;
use crate::kernels::{KernelProblem, Layer, Producer};
use crate::target::{Precision, Target};

/// A kind of kernel. Its case uses the first variant that `matches`, of those for a feature map of `side` x `side`.
struct Kind {
    name: &'static str,
    side: usize,
    matches: fn(&Kernel) -> bool,
}

const fn kind(name: &'static str, side: usize, matches: fn(&Kernel) -> bool) -> Kind {
    Kind { name, side, matches }
}

const DENSE: [Kind; 10] = [
    kind("convolution in registers", 256, |kernel| matches!(kernel, Kernel::Dense(_))),
    kind("direct convolution", 256, |kernel| matches!(kernel, Kernel::Direct(k) if k.split == 1 && k.pixels > 1)),
    kind("split convolution", 1, |kernel| matches!(kernel, Kernel::Direct(k) if k.split > 1)),
    kind("convolution as a matrix product", 256, |kernel| matches!(kernel, Kernel::Matrix(_))),
    kind("tiled convolution", 256, |kernel| matches!(kernel, Kernel::Tiled(_))),
    kind("Winograd convolution", 256, |kernel| matches!(kernel, Kernel::Winograd(_))),
    kind(
        "convolution, weights in a texture",
        2,
        |kernel| matches!(kernel, Kernel::Accumulate(k) if k.weight_texture && !k.has_parts),
    ),
    kind("convolution in parts", 2, |kernel| matches!(kernel, Kernel::Accumulate(k) if k.has_parts)),
    kind(
        "convolution, weights in uniforms",
        256,
        |kernel| matches!(kernel, Kernel::Accumulate(k) if !k.weight_texture && !k.winograd),
    ),
    kind("Winograd convolution", 256, |kernel| matches!(kernel, Kernel::Accumulate(k) if k.winograd)),
];
const DEPTHWISE: [Kind; 1] = [kind("depthwise convolution", 256, |_| true)];
const FAST_DENSE: [Kind; 1] = [kind("16-bit convolution", 256, |_| true)];
const FAST_DEPTHWISE: [Kind; 1] = [kind("16-bit depthwise convolution", 256, |_| true)];

/// A case for the first variant of each kind that the target has. A layer's default variant comes first in its kind.
pub(super) fn cases(target: &Target) -> Result<Vec<(&'static str, Case)>> {
    // No size is a whole number of slices or tiles, and the weights do not fit one uniform block.
    let output = Size::of(&[1, 14, 7, 19]);
    let dense = Layer { kernel: [3, 3], ..Layer::pointwise(62, output) };
    let depthwise = Layer { inputs: 1, depthwise: true, ..dense };
    let groups: [(Layer, Precision, &[Kind]); 4] = [
        (dense, Precision::F32, &DENSE),
        (depthwise, Precision::F32, &DEPTHWISE),
        (dense, Precision::Fast, &FAST_DENSE),
        (depthwise, Precision::Fast, &FAST_DEPTHWISE),
    ];
    let mut cases = Vec::new();
    for (layer, precision, kinds) in groups {
        let case = Case::of_layer(&layer, precision)?;
        for &Kind { name, side, matches } in kinds {
            let nominal = Layer { output: Size { height: side, width: side, ..output }, ..layer };
            let kernel = nominal.variants(&Target { precision, ..*target }).into_iter().find(matches);
            cases.extend(kernel.map(|kernel| (name, case.with_kernel(layer, kernel))));
        }
    }
    if !target.is_compute() {
        return Ok(cases);
    }
    let depthwise = Layer { output: Size { channels: 22, ..output }, ..depthwise };
    let fused = [("fused depthwise and 1x1 convolutions", &[14][..]), ("fused inverted residual block", &[14, 30][..])];
    for (name, outputs) in fused {
        let (case, layer) = Case::of_separable(&depthwise, outputs)?;
        let is_fused = |kernel: &Kernel| matches!(kernel, Kernel::Staged(staged) if staged.computes_producer);
        let staged = layer.variants(target).into_iter().find(is_fused);
        cases.extend(staged.map(|kernel| (name, case.with_kernel(layer, kernel))));
    }
    Ok(cases)
}

impl Case {
    /// A case for the layer, with a row and a column of zero padding at the top and left, followed by a ReLU.
    pub fn of_layer(layer: &Layer, precision: Precision) -> Result<Self> {
        let layer_case = LayerCase::new(layer)?;
        let case = Self::new(&layer_case.x, layer_case.expected(), |graph, x| Ok(layer_case.add_to(graph, x)))?;
        if precision == Precision::F32 {
            return Ok(case);
        }
        // A sum's rounding errors add up like a random walk, so they grow with the root of the number of terms.
        let terms = (layer.inputs * layer.kernel[0] * layer.kernel[1]) as f64;
        Ok(Self { precision, tolerance: FAST_TOLERANCE * terms.sqrt(), ..case })
    }

    /// The same for a depthwise layer, with one or two 1x1 layers of these many outputs after it. The last is returned
    /// too. The result has the outputs of all the 1x1 layers, so a pass that computes two of them must store both.
    pub fn of_separable(depthwise: &Layer, outputs: &[usize]) -> Result<(Self, Layer)> {
        let (first, area) = (LayerCase::new(depthwise)?, depthwise.output.height * depthwise.output.width);
        let (mut layer, mut producer) = (*depthwise, Producer::Window { taps: depthwise.taps() });
        let (mut values, mut expected, mut all_weights) = (Vec::from_iter(first.expected()), Vec::new(), Vec::new());
        for &channels in outputs {
            let inputs = layer.output.channels;
            let weights = noise(&[channels, inputs, 1, 1])?;
            let element = |index: usize| {
                let (item, output, pixel) = (index / area / channels, index / area % channels, index % area);
                let term = |c: usize| values[(item * inputs + c) * area + pixel] * weights.get(output * inputs + c);
                (0..inputs).map(term).sum::<f64>()
            };
            layer = Layer { producer: Some(producer), ..Layer::pointwise(inputs, Size { channels, ..layer.output }) };
            values = (0..layer.pixels() * channels).map(element).collect();
            expected.extend(&values);
            all_weights.push(weights);
            producer = Producer::Pointwise { inputs };
        }
        let case = Self::new(&first.x, expected.into_iter(), |graph, x| {
            let mut results = vec![first.add_to(graph, x)];
            for (index, weights) in all_weights.into_iter().enumerate() {
                let operands = [results[index], graph.constant(weights)];
                results.push(graph.node("Conv", &operands, &[]));
            }
            let flatten = |&y| graph.node("Flatten", &[y], &[("axis", 0.into())]);
            let rows: Vec<Value> = results[1..].iter().map(flatten).collect();
            Ok(graph.node("Concat", &rows, &[("axis", 1.into())]))
        })?;
        Ok((case, layer))
    }

    pub fn with_kernel(&self, layer: Layer, kernel: Kernel) -> Self {
        // Winograd's output transform multiplies some sums, and their errors, by up to 8.
        let is_magnified = self.precision == Precision::Fast && matches!(kernel, Kernel::Winograd(_));
        let tolerance = self.tolerance * if is_magnified { 4.0 } else { 1.0 };
        // The planner marks a 3x3 layer on the model's input as direct, and this key must match. The forced kernel is
        // used all the same, even if it is Winograd's.
        let layer = Layer { is_direct: layer.kernel == [3, 3], ..layer };
        Self {
            kernel: Some((KernelProblem::Conv(layer), crate::kernels::Kernel::Conv(kernel))),
            tolerance,
            ..self.clone()
        }
    }
}

/// A layer with an input and weights.
struct LayerCase {
    layer: Layer,
    x: Tensor,
    weights: Tensor,
}

impl LayerCase {
    fn new(layer: &Layer) -> Result<Self> {
        let Size { batch, channels, height, width } = layer.output;
        let extent =
            |axis: usize, n: usize| (n - 1) * layer.stride[axis] + (layer.kernel[axis] - 1) * layer.dilation[axis];
        let inputs = if layer.depthwise { channels } else { layer.inputs };
        let x = noise(&[batch, inputs, extent(0, height), extent(1, width)])?;
        Ok(Self { layer: *layer, x, weights: noise(&[channels, layer.inputs, layer.kernel[0], layer.kernel[1]])? })
    }

    fn expected(&self) -> impl Iterator<Item = f64> {
        let count = self.layer.pixels() * self.layer.output.channels;
        (0..count).map(|index| reference(&self.layer, &self.x, &self.weights, index))
    }

    fn add_to(&self, graph: &mut GraphBuilder, x: Value) -> Value {
        let operands = [x, graph.constant(self.weights.clone())];
        let [strides, dilations] = [self.layer.stride, self.layer.dilation].map(|pair| pair.map(|n| n as i64).into());
        let groups = if self.layer.depthwise { self.layer.output.channels as i64 } else { 1 };
        let pads = [1, 1, 0, 0].into();
        let attributes = [("pads", pads), ("strides", strides), ("dilations", dilations), ("group", groups.into())];
        let y = graph.node("Conv", &operands, &attributes);
        graph.node("Relu", &[y], &[])
    }
}

fn reference(layer: &Layer, x: &Tensor, weights: &Tensor, index: usize) -> f64 {
    let (Size { channels, height, width, .. }, [rows, columns]) = (Size::of(x.shape()), layer.kernel);
    let output = layer.output;
    let (at, plane) =
        ([index / output.width % output.height, index % output.width], index / output.width / output.height);
    let (item, own) = (plane / output.channels, plane % output.channels);
    let taps = layer.inputs * rows * columns;
    let product = |tap: usize| {
        let channel = if layer.depthwise { own } else { tap / rows / columns };
        let offset = [tap / columns % rows, tap % columns];
        let place = |axis: usize| (at[axis] * layer.stride[axis] + offset[axis] * layer.dilation[axis]).checked_sub(1);
        let value = x.get(((item * channels + channel) * height + place(0)?) * width + place(1)?);
        Some(value * weights.get(own * taps + tap))
    };
    (0..taps).filter_map(product).sum::<f64>().max(0.0)
}
