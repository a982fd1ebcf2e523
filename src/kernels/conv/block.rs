//! The dense and depthwise kernels, in which a thread or a fragment computes a block in its registers. Both back ends
//! have them.

use super::input::Unpadded;
use super::{ConvNode, Dense, Depthwise, INPUTS, OUTPUTS, TAP_COLUMNS, TAP_ROWS, UNROLLED_TAPS, weight_texture};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{PassBuilder, Shader, Sums};
use crate::ir::Size;
use crate::kernels::layer::Layer;
use crate::plan::{Run, Weights};
use crate::target::{Block, Target};

/// The limit on input slices times taps in one 16-bit run, which makes 64 products for each sum.
const RUN_STEPS: usize = 16;
/// A depthwise layer with at most this many taps has its loops unrolled, and may be summed in 16 bits.
pub(super) const DEPTHWISE_TAPS: usize = 49;
/// The widest depthwise kernel for which neighbouring output pixels share their fetches.
const SHARED_COLUMNS: usize = 7;

impl ConvNode<'_> {
    /// Adds what comes before a kernel that defines `convolve` for a block.
    pub(super) fn begin_block(&self, shader: &mut Shader, block: Block, sums: Sums) -> Result<()> {
        self.begin(shader, sums)?;
        shader.begin_block(block, self.layer.output.slices(), false)
    }
}

fn fits_targets(block: Block, layer: &Layer, target: &Target) -> bool {
    target.is_compute() || block.texels(layer.output.slices()) <= target.limits.draw_buffers
}

impl Dense {
    pub(super) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        let needs_compute = self.shares_totals || !self.weight_texture;
        fits_targets(self.block, layer, target) && (target.is_compute() || !needs_compute)
    }

    /// Whether a run of 16-bit products is a whole kernel row. Otherwise it is some input slices of one tap.
    fn run_is_row(&self, layer: &Layer) -> bool {
        !self.half || (layer.taps() > 1 && layer.kernel[1] * layer.input_slices() <= RUN_STEPS)
    }

    fn run(&self, layer: &Layer) -> Run {
        match (self.half, self.run_is_row(layer)) {
            (false, _) => Run::SINGLE,
            (true, true) => Run { inputs: layer.inputs, rows: 1, columns: layer.kernel[1] },
            (true, false) => Run { inputs: 4 * RUN_STEPS, rows: 1, columns: 1 },
        }
    }

    pub(super) fn pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let (layer, target) = (conv.layer, builder.target);
        let slices = self.block.slices.min(layer.output.slices());
        let blocks = (layer.output.slices().div_ceil(slices), OUTPUTS, 4 * slices);
        let steps =
            [(layer.kernel[0], TAP_ROWS, 1), (layer.kernel[1], TAP_COLUMNS, 1), (layer.input_slices(), INPUTS, 4)];
        let (columns, lanes) = ([(slices, OUTPUTS, 4), (4, INPUTS, 1)], (4, OUTPUTS, 1));
        let in_order = Weights::new(conv.weights, &[&[blocks], &steps[..], &columns, &[lanes]].concat());
        let (texture, buffer) = if self.weight_texture || !in_order.fit_a_buffer(&target.limits) {
            // With a single output channel, a step needs one texel of weights instead of four.
            let (columns, lanes, layers) = match layer.output.channels {
                1 => (&[][..], (4, INPUTS, 1), 1),
                _ => (&columns[..], lanes, 4 * slices),
            };
            let in_layers = Weights::new(conv.weights, &[columns, &[blocks], &steps, &[lanes]].concat());
            let weights = conv.at_precision(builder, in_layers, self.run(&layer))?;
            let width = layer.taps() * layer.input_slices();
            let size = Size { width, height: blocks.0, channels: 4 * layers, batch: 1 };
            (Some(weight_texture(builder, weights, size)?), None)
        } else {
            let weights = conv.at_precision(builder, in_order, self.run(&layer))?;
            (None, Some(builder.buffer(weights)?))
        };

        let mut shader = builder.shader();
        let texels = self.block.texels(layer.output.slices());
        let sums = Sums { texels, half: self.half, are_shared: self.shares_totals };
        conv.begin(&mut shader, sums)?;
        shader.begin_block(self.block, layer.output.slices(), layer.transposes_blocks(&target))?;
        conv.add_input(&mut shader, Unpadded::of(builder, conv.node).as_ref())?;
        let weights = match texture {
            Some(texture) => shader.fetch(texture, Some("weightTexture"))?,
            None => conv.add_weight_buffer(&mut shader).map(|()| String::new())?,
        };
        // With one input slice, a literal removes that loop, and the loop along a kernel row becomes the innermost.
        let input_slices = if layer.input_slices() == 1 && layer.taps() > 1 {
            "1".into()
        } else {
            shader.uniform(layer.input_slices())
        };
        let fill = Fill::default()
            .with("weights", weights)
            .flag("WEIGHT_TEXTURE", texture.is_some())
            .with("input_slices", input_slices)
            .flag("ONE_OUTPUT", layer.output.channels == 1)
            .flag("RUN_IS_ROW", self.run_is_row(&layer))
            // The batch index costs a register, so it is left out for a batch of 1 where registers are scarce.
            .flag("IS_BATCH", layer.output.batch > 1 || !self.shares_totals)
            .with("RUN_SLICES", RUN_STEPS)
            .with("ROWS", shader.loop_bound(layer.kernel[0], false))
            .with("COLUMNS", shader.loop_bound(layer.kernel[1], false));
        shader.add(&glsl!("conv/dense.glsl"), &fill)?;
        let work = shader.end_block(conv.destination, self.block, sums)?;
        let pending = conv.pending_pass(shader, work)?;
        builder.push(conv.node, "in registers", pending, buffer)
    }
}

/// The order of a depthwise layer's weights in their texture: a row for each slice, and a texel for each tap.
pub(super) fn depthwise_loops(layer: &Layer) -> [(usize, usize, usize); 4] {
    let [rows, columns] = layer.kernel;
    [(layer.output.slices(), OUTPUTS, 4), (rows, TAP_ROWS, 1), (columns, TAP_COLUMNS, 1), (4, OUTPUTS, 1)]
}

impl Depthwise {
    pub(super) fn block(&self) -> Block {
        Block { columns: self.columns, rows: 1, slices: 1 }
    }

    /// Whether neighbouring output pixels in a row read the same inputs, and few enough to keep in registers.
    fn shares_taps(layer: &Layer) -> bool {
        layer.dilation[1] == 1 && layer.stride[1] < layer.kernel[1] && layer.kernel[1] <= SHARED_COLUMNS
    }

    pub(super) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        fits_targets(self.block(), layer, target) && (self.columns == 1 || Self::shares_taps(layer))
    }

    pub(super) fn pass(self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let (layer, target) = (conv.layer, builder.target);
        let [rows, columns] = layer.kernel;
        let run = if self.half { Run { inputs: 1, rows, columns } } else { Run::SINGLE };
        let weights = conv.at_precision(builder, Weights::new(conv.weights, &depthwise_loops(&layer)), run)?;
        let size = Size { width: layer.taps(), height: layer.output.slices(), channels: 4, batch: 1 };
        let texture = weight_texture(builder, weights, size)?;

        let mut shader = builder.shader();
        let unpadded = Unpadded::of(builder, conv.node);
        let sums = Sums { texels: self.columns, half: self.half, are_shared: false };
        conv.begin_block(&mut shader, self.block(), sums)?;
        conv.add_input(&mut shader, unpadded.as_ref())?;
        let filled_rows = match unpadded.filter(Unpadded::has_zeros) {
            Some(Unpadded { stored, padding, .. }) => {
                [padding.before[0], padding.before[0] + stored.layout.size.height as i64].map(|row| row as i32)
            }
            None => [0, i32::MAX],
        };
        // A block of one pixel gains nothing from a literal stride, so a uniform lets layers share a program.
        let mut pair = |[y, x]: [usize; 2]| match self.columns {
            1 => shader.uniform([x, y, 0, 0]),
            _ => format!("ivec2({x}, {y})"),
        };
        let fill = Fill::default()
            .with("stride", pair(layer.stride))
            .with("dilation", pair(layer.dilation))
            .with("KERNEL_X", columns)
            .with("weights", shader.fetch(texture, Some("weightTexture"))?)
            .flag("SKIPS_ROWS", target.pads_textures())
            .with("rows", shader.uniform([filled_rows[0], filled_rows[1], 0, 0]))
            .with("ROWS", shader.loop_bound(rows, layer.taps() <= DEPTHWISE_TAPS))
            .with("COLUMNS", shader.loop_bound(columns, columns <= UNROLLED_TAPS));
        shader.add(&glsl!("conv/depthwise.glsl"), &fill)?;
        let work = shader.end_block(conv.destination, self.block(), sums)?;
        let pending = conv.pending_pass(shader, work)?;
        builder.push(conv.node, "depthwise", pending, None)
    }
}
