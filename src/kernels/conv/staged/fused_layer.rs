//! The convolutions that the staged kernel computes before its own.

use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{Destination, PassBuilder, Shader, Stored};
use crate::ir::{Conv, Kind, Node, NodeId, Number, Size};
use crate::kernels::conv::block::depthwise_loops;
use crate::kernels::conv::{ConvNode, INPUTS, OUTPUTS, weight_texture};
use crate::kernels::layer::Layer;
use crate::plan::Weights;

/// The order of a 1x1 layer's weights: a row for each lane of each output slice's matrices.
pub(super) fn pointwise_loops(layer: &Layer) -> [(usize, usize, usize); 4] {
    [(layer.output.slices(), OUTPUTS, 4), (4, INPUTS, 1), (layer.input_slices(), INPUTS, 4), (4, OUTPUTS, 1)]
}

/// A depthwise or 1x1 convolution that is computed inside the pass of a later one.
#[derive(Clone, Copy)]
pub(super) struct FusedLayer<'a> {
    pub node: &'a Node,
    pub layer: Layer,
    weights: Stored,
}

impl<'a> FusedLayer<'a> {
    /// Looks for a convolution without a texture among the nodes that this one is computed from, and adds its weights to
    /// the plan.
    pub fn find(builder: &mut PassBuilder<'a>, id: NodeId) -> Result<Option<Self>> {
        let node = &builder.nodes[id];
        if builder.stored(id).is_some() {
            return Ok(None);
        }
        if let Kind::Conv(conv) = &node.kind {
            return Self::new(builder, node, conv).map(Some);
        }
        for input in &node.inputs {
            if let Some(fused) = Self::find(builder, input.id)? {
                return Ok(Some(fused));
            }
        }
        Ok(None)
    }

    fn new(builder: &mut PassBuilder, node: &'a Node, conv: &Conv) -> Result<Self> {
        let layer = Layer::of(node, conv);
        let (loops, width, height) = if layer.depthwise {
            (depthwise_loops(&layer), layer.taps(), layer.output.slices())
        } else {
            (pointwise_loops(&layer), layer.input_slices(), 4 * layer.output.slices())
        };
        let size = Size { width, height, channels: 4, batch: 1 };
        let weights = weight_texture(builder, Weights::new(&conv.weights, &loops), size)?;
        Ok(Self { node, layer, weights })
    }

    /// Defines a depthwise layer's accessor.
    pub fn add_depthwise(&self, shader: &mut Shader) -> Result<()> {
        let Layer { kernel: [rows, columns], stride, dilation, .. } = self.layer;
        let fill = Fill::default()
            .with("x", shader.read(self.node.inputs[0].id)?)
            .with("weights", shader.fetch(self.weights, None)?)
            .with("ROWS", rows)
            .with("COLUMNS", columns)
            .with("spacing", shader.uniform([stride[1], stride[0], dilation[1], dilation[0]]));
        shader.add_accessor(self.node, &glsl!("conv/fused_depthwise.glsl"), fill)
    }

    /// Defines `first_matrix` and `first_result` for a 1x1 layer that comes before `last`.
    pub fn add_pointwise(&self, shader: &mut Shader, last: &ConvNode) -> Result<()> {
        let (last_input, Destination { side, target, .. }) = (last.node.inputs[0].id, last.destination);
        let first_total = Fill::default().with("variable", "first_total");
        shader.add_accessor(self.node, &glsl!("pass/kernel_result.glsl"), first_total)?;
        // The code for a side result is there in any case, so that passes with and without one share a program.
        let (side_value, side_target) = side.unwrap_or((last_input, Stored { number: Number::Float, ..target }));
        shader.store_side_result(side_value, side_target)?;
        let fill = Fill::default()
            .with("x", shader.read(last_input)?)
            .with("weights", shader.fetch(self.weights, None)?)
            .with("has_side_result", shader.uniform(usize::from(side.is_some())));
        shader.add(&glsl!("conv/staged_first.comp"), &fill)
    }
}
