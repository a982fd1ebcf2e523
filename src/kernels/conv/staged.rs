//! A 1x1 convolution that stages its input in shared memory. It evaluates each input texel once, so it can compute the
//! layer before it, its [`Producer`], in the same pass.

use super::block::depthwise_loops;
use super::{ConvNode, INPUTS, Kernel, MATRIX_BYTES, OUTPUTS, add_weight_row, weight_row, weight_texture};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{PassBuilder, PendingPass, Shader, Stored, Sums};
use crate::ir::{Conv, Kind, Node, NodeId, Size};
use crate::kernels::layer::{Layer, Producer};
use crate::plan::{Run, Weights, Work};
use crate::target::Target;

const TEXEL_BYTES: usize = 16;
/// The most input texels that a workgroup keeps in shared memory.
const MAX_STAGED_TEXELS: usize = 2048;
/// One thread adds up the sums of all those that divide the input slices, so there must not be too many.
const MAX_SPLIT: usize = 64;
/// Up to this many products of a texel and a 4x4 matrix, a layer's time is mostly latency, which short loops cut.
const FEW_PRODUCTS: usize = 400_000;
/// Workgroups that share their pixels each compute the producer. Past this many repeated taps, two passes are faster.
const MAX_REPEATED_TAPS: usize = 1_200_000;
/// The limit on the matrices of a dense producer, since every workgroup computes that whole layer.
const MAX_DENSE_MATRICES: usize = 2048;

/// What a variant aims at, before it is fitted to a layer.
#[derive(Clone, Copy)]
struct Aim {
    threads: usize,
    pixels: usize,
    /// The most input slices that one thread sums, if there are threads enough for that.
    steps: usize,
    least_lanes: usize,
}

/// These three differ only in uniforms, so most 1x1 layers of a model share their programs.
const SMALL_FUSED: Aim = Aim { threads: 256, pixels: 2, steps: 4, least_lanes: 1 };
const LARGE_FUSED: Aim = Aim { steps: 12, ..SMALL_FUSED };
const SMALL_ALONE: Aim = Aim { steps: 2, least_lanes: 4, ..SMALL_FUSED };
/// The tuner's variants. A phone has room only for the last two.
const AIMS: [Aim; 9] = [
    SMALL_FUSED,
    LARGE_FUSED,
    SMALL_ALONE,
    Aim { pixels: 4, ..SMALL_FUSED },
    Aim { pixels: 4, least_lanes: 4, ..LARGE_FUSED },
    Aim { threads: 512, ..LARGE_FUSED },
    Aim { threads: 1024, pixels: 1, ..LARGE_FUSED },
    Aim { threads: 128, ..SMALL_FUSED },
    Aim { threads: 64, pixels: 4, steps: 64, least_lanes: 1 },
];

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
}

impl Layer {
    fn is_pointwise(&self) -> bool {
        self.taps() == 1 && self.stride == [1, 1] && !self.depthwise
    }

    pub(super) fn default_staged(&self, target: &Target) -> Option<Kernel> {
        let is_small = self.output.texel_count().saturating_mul(self.input_slices()) <= FEW_PRODUCTS;
        let staged = match self.producer {
            Some(Producer::Dense { input_slices }) if input_slices * self.input_slices() <= MAX_DENSE_MATRICES => {
                let threads = target.group_threads(target.profile().workgroup_threads);
                Staged { lanes: 1, ..Staged::new(self, Aim { threads, pixels: 1, ..SMALL_FUSED }) }
            }
            _ if !target.profile().stages_pointwise_layers || !self.is_pointwise() => return None,
            Some(Producer::Window { taps }) => {
                let staged = Staged::new(self, if is_small { SMALL_FUSED } else { LARGE_FUSED });
                let repeated = (self.pixels() * self.input_slices()).saturating_mul(taps * (staged.blocks(self) - 1));
                (repeated <= MAX_REPEATED_TAPS).then_some(staged)?
            }
            None if is_small && self.pixels() > 1 => Staged::new(self, SMALL_ALONE),
            _ => return None,
        };
        staged.fits(self, target).then_some(Kernel::Staged(staged))
    }

    pub(super) fn staged_variants(&self, target: &Target) -> Vec<Kernel> {
        let may_gain = match self.producer {
            Some(Producer::Window { .. }) => true,
            Some(Producer::Dense { .. }) => false,
            None => target.profile().stages_pointwise_layers && self.is_pointwise() && self.pixels() > 1,
        };
        AIMS.iter().filter(|_| may_gain).map(|&aim| Kernel::Staged(Staged::new(self, aim))).collect()
    }
}

impl Staged {
    /// The threads that the split leaves go to the output slices first, so that few workgroups compute the same input.
    fn new(layer: &Layer, Aim { threads, pixels, steps, least_lanes }: Aim) -> Self {
        let split = layer.input_slices().div_ceil(steps).next_power_of_two().min(threads / least_lanes).min(MAX_SPLIT);
        let wanted_lanes = (threads / split / layer.output.slices().next_power_of_two()).max(least_lanes);
        let useful_lanes = layer.pixels().div_ceil(pixels).next_power_of_two().min(threads / pixels);
        let fitting_lanes = 1 << (MAX_STAGED_TEXELS / (pixels * layer.input_slices())).max(1).ilog2();
        Self { threads, pixels, lanes: wanted_lanes.min(useful_lanes).min(fitting_lanes), split }
    }

    /// How many workgroups have the same pixels, and divide the output slices among them.
    fn blocks(&self, layer: &Layer) -> usize {
        layer.output.slices().div_ceil(self.threads / (self.lanes * self.split))
    }

    fn group_pixels(&self) -> usize {
        self.lanes * self.pixels
    }

    /// It is rounded up generously, so that most layers share one.
    fn shared_length(&self, layer: &Layer) -> usize {
        let input = (self.group_pixels() * layer.input_slices()).next_power_of_two();
        input.max(self.threads * self.pixels).max(4 * self.threads.min(256))
    }

    pub(super) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        let (limits, matrices) = (&target.limits, layer.input_slices().saturating_mul(layer.output.slices()));
        let (has_threads, dense_sums) = match layer.producer {
            Some(Producer::Dense { .. }) => {
                (self.group_pixels() == 1 && layer.input_slices() <= self.threads, self.threads)
            }
            _ => (self.group_pixels() <= self.threads, 0),
        };
        has_threads
            && self.threads <= limits.invocations
            && self.shared_length(layer) + dense_sums <= limits.shared_bytes / TEXEL_BYTES
            && matrices <= limits.storage_buffer_bytes / MATRIX_BYTES
    }

    pub(super) fn pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let layer = conv.layer;
        let fused = FusedLayer::find(builder, conv.node.inputs[0].id)?;
        let is_dense = fused.is_some_and(|fused| !fused.layer.depthwise);
        let loops =
            [(layer.output.slices(), OUTPUTS, 4), (4, INPUTS, 1), (layer.input_slices(), INPUTS, 4), (4, OUTPUTS, 1)];
        let weights = Weights::new(conv.weights, &loops);
        // A gate scales whole feature maps, so its weights keep their 32 bits.
        let weights = if is_dense { weights } else { conv.at_precision(builder, weights, Run::SINGLE)? };
        let buffer = builder.buffer(weights)?;

        let mut shader = builder.shader();
        conv.begin(&mut shader, Sums::in_32_bits(self.pixels))?;
        shader.add(&glsl!("conv/staged_group.comp"), &Fill::default().with("THREADS", self.threads))?;
        fused.map_or(Ok(()), |fused| fused.add_to(&mut shader))?;
        let blocks = self.blocks(&layer);
        let [lane_bits, split_bits, pixel_bits] =
            [self.lanes, self.split, self.group_pixels()].map(|count| count.ilog2() as usize);
        let fill = conv
            .input(&mut shader)?
            .with("PIXELS", self.pixels)
            .with("SHARED_LENGTH", self.shared_length(&layer))
            .flag("HAS_DENSE_PRODUCER", is_dense)
            .with("shape", shader.uniform([lane_bits, split_bits, blocks, pixel_bits]));
        shader.add(&glsl!("conv/staged.comp"), &fill)?;
        let work = Work::linear_dispatch(layer.pixels().div_ceil(self.group_pixels()) * blocks);
        let cost = layer.cost() + fused.map_or(0, |fused| fused.layer.cost() * blocks as u64);
        let pending = PendingPass::new(shader, conv.destination, work, cost)?;
        builder.push(conv.node, "staged", pending, Some(buffer))
    }
}

/// A convolution that is computed inside the pass of the one after it.
#[derive(Clone, Copy)]
struct FusedLayer<'a> {
    node: &'a Node,
    layer: Layer,
    weights: Stored,
}

impl<'a> FusedLayer<'a> {
    /// Looks for a convolution without a texture among the nodes that this one is computed from, and adds its weights to
    /// the plan.
    fn find(builder: &mut PassBuilder<'a>, id: NodeId) -> Result<Option<Self>> {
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
        let slices = layer.output.slices();
        let weights = if layer.depthwise {
            let size = Size { width: layer.taps(), height: slices, channels: 4, batch: 1 };
            weight_texture(builder, Weights::new(&conv.weights, &depthwise_loops(&layer)), size)?
        } else {
            let loops = [(slices, OUTPUTS, 4), (layer.input_slices(), INPUTS, 4), (4, INPUTS, 1), (4, OUTPUTS, 1)];
            weight_row(builder, Weights::new(&conv.weights, &loops))?
        };
        Ok(Self { node, layer, weights })
    }

    /// Defines its accessor.
    fn add_to(&self, shader: &mut Shader) -> Result<()> {
        let Layer { kernel: [rows, columns], stride, dilation, output, .. } = self.layer;
        let fill = Fill::default().with("x", shader.read(self.node.inputs[0].id)?);
        if !self.layer.depthwise {
            add_weight_row(shader, self.weights)?;
            let slice_bits = shader.uniform(output.slices().next_power_of_two().ilog2() as usize);
            return shader.add_accessor(
                self.node,
                &glsl!("conv/fused_dense.comp"),
                fill.with("slice_bits", slice_bits),
            );
        }
        let fill = fill
            .with("weights", shader.fetch(self.weights, Some("weightTexture"))?)
            .with("ROWS", rows)
            .with("COLUMNS", columns)
            .with("spacing", shader.uniform([stride[1], stride[0], dilation[1], dilation[0]]));
        shader.add_accessor(self.node, &glsl!("conv/fused_depthwise.glsl"), fill)
    }
}
