//! A 1x1 convolution that stages its input in shared memory. It evaluates each input texel once, so it can compute the
//! layers before it, its [`Producer`], in the same pass.

mod fused_layer;
mod variants;

use fused_layer::{FusedLayer, pointwise_loops};

use super::{ConvNode, MATRIX_BYTES};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{PassBuilder, PendingPass, Shader, Sums};
use crate::kernels::layer::{Layer, Producer};
use crate::plan::{Run, Weights, Work};
use crate::target::Target;

const TEXEL_BYTES: usize = 16;

/// A variant of `glsl/conv/staged.comp`. All its numbers are powers of two.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Staged {
    pub threads: usize,
    /// The pixels of one thread.
    pub pixels: usize,
    /// A workgroup's threads along the pixels.
    pub lanes: usize,
    /// The threads that divide the input slices among them.
    pub split: usize,
    /// The same for a producer that is a 1x1 layer too.
    pub first_split: usize,
    pub computes_producer: bool,
}

impl Staged {
    /// The blocks of output slices. A workgroup's threads compute one block at a time.
    fn blocks(&self, layer: &Layer) -> usize {
        layer.output.slices().div_ceil(self.threads / (self.lanes * self.split))
    }

    fn group_pixels(&self) -> usize {
        self.lanes * self.pixels
    }

    /// It is rounded up generously, so that most layers share one.
    fn staged_length(&self, layer: &Layer, first: Option<&Layer>) -> usize {
        let slices = layer.input_slices().max(first.map_or(0, Layer::input_slices));
        (self.group_pixels() * slices).next_power_of_two().max(4 * self.threads.min(256))
    }

    pub(super) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        let first = match layer.producer {
            Some(Producer::Pointwise { inputs }) if self.computes_producer => Some(layer.first_layer(inputs)),
            _ => None,
        };
        let shared_texels = self.staged_length(layer, first.as_ref()) + self.threads * self.pixels;
        self.group_pixels() <= self.threads
            && self.threads <= target.limits.invocations
            && shared_texels <= target.limits.shared_bytes / TEXEL_BYTES
            && layer.matrices() <= target.limits.storage_buffer_bytes / MATRIX_BYTES
    }

    pub(super) fn pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let (layer, last_input) = (conv.layer, conv.node.inputs[0].id);
        let (first, depthwise) = match FusedLayer::find(builder, last_input)? {
            Some(first) if !first.layer.depthwise => (Some(first), FusedLayer::find(builder, first.node.inputs[0].id)?),
            depthwise => (None, depthwise),
        };
        let weights = Weights::new(conv.weights, &pointwise_loops(&layer));
        // A gate scales whole feature maps, so its weights keep their 32 bits.
        let is_gate = first.is_some() && layer.output.width * layer.output.height == 1;
        let weights = if is_gate { weights } else { conv.at_precision(builder, weights, Run::SINGLE)? };
        let buffer = builder.buffer(weights)?;

        // Each workgroup repeats the first layer, so the same pixels go to several only if the GPU would be idle.
        let (pixel_groups, blocks) = (layer.pixels().div_ceil(self.group_pixels()), self.blocks(&layer));
        let idle_groups = builder.target.profile().busy_threads / 2 / self.threads / pixel_groups;
        let own_blocks = if first.is_some() { blocks.div_ceil(idle_groups.max(1)) } else { 1 };
        let sharing_groups = blocks.div_ceil(own_blocks);

        let mut shader = builder.shader();
        conv.begin_sums(&mut shader, Sums::in_32_bits(self.pixels))?;
        let [lane_bits, pixel_bits] = [self.lanes, self.group_pixels()].map(|count| count.ilog2() as usize);
        let fill = Fill::default()
            .with("THREADS", self.threads)
            .with("PIXELS", self.pixels)
            .with("STAGED_LENGTH", self.staged_length(&layer, first.as_ref().map(|first| &first.layer)))
            .with("bits", shader.uniform([lane_bits, pixel_bits, 0, 0]));
        shader.add(&glsl!("conv/staged_group.comp"), &fill)?;
        depthwise.map_or(Ok(()), |depthwise| depthwise.add_depthwise(&mut shader))?;
        if let Some(first) = first {
            first.add_pointwise(&mut shader, &conv)?;
            add_product(&mut shader, "first", &first.layer, self.first_split)?;
        }
        shader.add(&glsl!("conv/staged_last.comp"), &Fill::default())?;
        add_product(&mut shader, "last", &layer, self.split)?;
        let fill = Fill::default()
            .with("x", shader.read(first.map_or(last_input, |first| first.node.inputs[0].id))?)
            .flag("HAS_FIRST_LAYER", first.is_some())
            .with("blocks", shader.uniform([sharing_groups, own_blocks, 0, 0]));
        shader.add(&glsl!("conv/staged.comp"), &fill)?;

        let fused_cost: u64 = first.iter().chain(&depthwise).map(|fused| fused.layer.cost()).sum();
        let cost = layer.cost() + fused_cost * sharing_groups as u64;
        let work = Work::linear_dispatch(pixel_groups * sharing_groups);
        let pending = PendingPass::new(shader, conv.destination, work, cost)?;
        builder.push(conv.node, "staged", pending, Some(buffer))
    }
}

/// Defines the function `{name}_product`.
fn add_product(shader: &mut Shader, name: &str, layer: &Layer, split: usize) -> Result<()> {
    let shape = shader.uniform([layer.input_slices(), layer.output.slices(), split.ilog2() as usize, 0]);
    shader.add(&glsl!("conv/staged_product.comp"), &Fill::default().with("layer", name).with("shape", shape))
}
