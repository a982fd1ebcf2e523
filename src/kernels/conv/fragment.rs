//! The accumulating convolution, which only the fragment back end has. Each pass adds some input slices to the sums.

use super::{
    Accumulate, ConvNode, INPUTS, MATRIX_BYTES, OUTPUTS, TAP_COLUMNS, TAP_ROWS, UNROLLED_TAPS, add_weight_row,
    weight_row,
};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::base::tensor::Tensor;
use crate::codegen::{PassBuilder, PendingPass, Shader, Stored, Sums, one_draw_per_layer};
use crate::ir::{Number, Size};
use crate::kernels::layer::Layer;
use crate::plan::{Draw, Layout, Run, STEP_COST, Scheme, Weights, Work};
use crate::target::Limits;

/// The points of Winograd's F(2,3).
const WINOGRAD_POINTS: usize = 4;

#[derive(Clone, Copy)]
enum PlacedWeights {
    Texture(Stored),
    /// `pitch` is the bytes from one draw's weights to the next's.
    Uniforms {
        buffer: usize,
        pitch: usize,
    },
}

impl Accumulate {
    fn block_slices(&self, layer: &Layer) -> usize {
        self.block.slices.min(layer.output.slices())
    }

    /// The weights in one kernel row.
    pub(super) fn columns(&self, layer: &Layer) -> usize {
        if self.winograd { WINOGRAD_POINTS } else { layer.kernel[1] }
    }

    /// The bytes of weights that one draw reads.
    fn bytes(&self, layer: &Layer) -> usize {
        self.slices * self.rows * self.columns(layer) * self.block_slices(layer) * MATRIX_BYTES
    }

    /// The size of the uniform block. It is rounded up so that more layers share a program.
    fn block_bytes(&self, layer: &Layer) -> usize {
        self.bytes(layer).next_power_of_two().max(Limits::minimum().uniform_block_bytes)
    }

    fn row_groups(&self, layer: &Layer) -> usize {
        layer.kernel[0] / self.rows
    }

    fn pass_count(&self, layer: &Layer) -> usize {
        layer.input_slices().div_ceil(self.slices) * self.row_groups(layer)
    }

    pub(super) fn fits(&self, layer: &Layer, limits: &Limits) -> bool {
        let transforms = layer.allows_winograd() && self.block.columns == 2 && self.rows == 3 && !self.weight_texture;
        (transforms || !self.winograd)
            && self.block.texels(layer.output.slices()) <= limits.draw_buffers
            && (self.weight_texture || self.block_bytes(layer) <= limits.uniform_block_bytes)
    }

    pub(super) fn passes(self, builder: &mut PassBuilder, conv: ConvNode) -> Result<()> {
        if self.has_parts { self.passes_in_parts(builder, conv) } else { self.passes_in_turn(builder, conv) }
    }

    /// One pass for each group of input slices, which adds to the sums of the pass before.
    fn passes_in_turn(mut self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let layout = conv.destination.target.layout;
        let weights = self.place_weights(builder, &mut conv, layout)?;
        let (passes, mut sums) = (self.pass_count(&conv.layer), None);
        for pass in 0..passes {
            // Each pass gets a new texture here. Texture reuse later reduces them to two, which alternate.
            let destination =
                if pass + 1 == passes { conv.destination } else { builder.scratch(layout, Number::Float) };
            self.push_pass(builder, ConvNode { destination, ..conv }, weights, [pass, passes], sums)?;
            sums = Some(destination.target);
        }
        Ok(())
    }

    /// One pass that sums all groups of input slices side by side, and one that adds up those parts.
    fn passes_in_parts(mut self, builder: &mut PassBuilder, mut conv: ConvNode) -> Result<()> {
        let size = conv.destination.target.layout.size;
        let size = Size { batch: size.batch * self.pass_count(&conv.layer), ..size };
        let layout = Layout::in_blocks(size, self.block, &builder.target)?;
        let weights = self.place_weights(builder, &mut conv, layout)?;
        let parts = builder.scratch(layout, Number::Float);
        self.push_pass(builder, ConvNode { destination: parts, ..conv }, weights, [0, 1], None)?;
        self.sum_parts(builder, conv, parts.target)
    }

    /// Adds the weights to the plan, for sums of this layout.
    fn place_weights(
        &mut self,
        builder: &mut PassBuilder,
        conv: &mut ConvNode,
        layout: Layout,
    ) -> Result<PlacedWeights> {
        let (layer, limits) = (&{ conv.layer }, builder.target.limits);
        // Weights in uniforms need a draw for each tile, and only in a stacked layout is a tile a rectangle.
        if layout.scheme != Scheme::Stacked && !self.weight_texture {
            *self = Self { weight_texture: true, winograd: false, rows: layer.kernel[0], ..*self };
        }
        let weights = self.ordered(conv.weights, layer, layout);
        if self.weight_texture {
            let weights = conv.at_precision(builder, weights, Run::SINGLE)?;
            return Ok(PlacedWeights::Texture(weight_row(builder, weights)?));
        }
        let room =
            if limits.workarounds.separates_uniform_windows { self.block_bytes(layer) } else { self.bytes(layer) };
        let pitch = room.next_multiple_of(limits.uniform_alignment);
        let buffer = builder.buffer(weights.padded(self.bytes(layer), pitch, self.block_bytes(layer)))?;
        Ok(PlacedWeights::Uniforms { buffer, pitch })
    }

    fn push_pass(
        &self,
        builder: &mut PassBuilder,
        conv: ConvNode,
        weights: PlacedWeights,
        [pass, passes]: [usize; 2],
        sums: Option<Stored>,
    ) -> Result<()> {
        let (layer, layout) = (&conv.layer, conv.destination.target.layout);
        let mut shader = builder.shader();
        conv.begin_block(&mut shader, self.block, Sums::in_32_bits(layout.depth()))?;
        let (label, draws, buffer) = match weights {
            PlacedWeights::Texture(row) => {
                add_weight_row(&mut shader, row)?;
                ("weight texture", layout.draws(0..layout.depth()).collect(), None)
            }
            PlacedWeights::Uniforms { buffer, pitch } => {
                let tile_draw = |tile| {
                    let start = (tile % layout.item_tiles() * passes + pass) * pitch;
                    Draw { weights: start..start + self.block_bytes(layer), ..layout.tile_draw(tile) }
                };
                ("weight uniforms", (0..layout.tiles()).map(tile_draw).collect(), Some(buffer))
            }
        };
        let fill = conv.input(&mut shader)?;
        self.add_kernel(&mut shader, fill, layer, pass, sums)?;
        let pending = PendingPass::new(shader, conv.destination, Work::Draws(draws), layer.cost() / passes as u64)?;
        builder.push(conv.node, label, pending, buffer)
    }

    /// The weights in the order that `glsl/conv/accumulate.frag` reads them.
    fn ordered(&self, weights: &Tensor, layer: &Layer, layout: Layout) -> Weights {
        let padded_slices = layer.input_slices().next_multiple_of(if self.weight_texture { 1 } else { self.slices });
        let loops = [
            (layout.item_tiles(), OUTPUTS, 4 * self.block.slices),
            (padded_slices, INPUTS, 4),
            (layer.kernel[0], TAP_ROWS, 1),
            (self.columns(layer), TAP_COLUMNS, 1),
            (self.block_slices(layer), OUTPUTS, 4),
            (4, INPUTS, 1),
            (4, OUTPUTS, 1),
        ];
        Weights::new(weights, &loops).at_winograd_points(self.winograd.then_some(WINOGRAD_POINTS))
    }

    fn sum_parts(&self, builder: &mut PassBuilder, conv: ConvNode, sums: Stored) -> Result<()> {
        let mut shader = builder.shader();
        shader.store(conv.destination, 1)?;
        let fill = Fill::default().with("sums", shader.fetch(sums, None)?);
        let fill = fill.with("parts", shader.uniform(self.pass_count(&conv.layer)));
        shader.add(&glsl!("conv/sum_parts.frag"), &fill)?;
        let cost = sums.layout.size.texel_count() as u64 * shader.steps() * STEP_COST;
        let work = one_draw_per_layer(conv.destination.target.layout);
        builder.push(conv.node, "sum of parts", PendingPass::new(shader, conv.destination, work, cost)?, None)
    }

    fn add_kernel(
        &self,
        shader: &mut Shader,
        fill: Fill,
        layer: &Layer,
        pass: usize,
        sums: Option<Stored>,
    ) -> Result<()> {
        let row_groups = self.row_groups(layer);
        let first_slice = pass / row_groups * self.slices;
        let slices = self.slices.min(layer.input_slices() - first_slice);
        let earlier = sums.map(|sums| shader.fetch(sums, Some("accumBuffer"))).transpose()?;
        let fill = fill
            .flag("FORCES_UNROLLING", self.forces_unrolling)
            .flag("PARTS", self.has_parts)
            .with("parts", shader.uniform(self.pass_count(layer)))
            .flag("WINOGRAD", self.winograd)
            .flag("ACCUMULATE", sums.is_some())
            .with("accumBuffer", earlier.unwrap_or_default())
            .with("MATRICES", if self.weight_texture { 0 } else { self.block_bytes(layer) / MATRIX_BYTES })
            .flag("WEIGHT_TEXTURE", self.weight_texture)
            .with("TILE_SLICES", self.block.slices)
            .with("SLICES", shader.uniform(slices))
            .with("ROWS", shader.loop_bound(self.rows, self.unroll && layer.taps() <= UNROLLED_TAPS))
            .with("COLUMNS", shader.loop_bound(layer.kernel[1], self.unroll && layer.kernel[1] <= UNROLLED_TAPS))
            .with("first_slice", shader.uniform(first_slice))
            .with("first_row", if row_groups > 1 { shader.uniform(pass % row_groups * self.rows) } else { "0".into() });
        shader.add(&glsl!("conv/accumulate.frag"), &fill)?;
        shader.add(&glsl!("conv/block.frag"), &fill)
    }
}
