//! Convolution passes for the fragment back end.

use super::{Accumulate, Layer};
use crate::error::Result;
use crate::ir::{Node, Number, Size};
use crate::limits::Limits;
use crate::plan::layout::{Layout, Scheme, TARGETS};
use crate::plan::planner::{Job, Planner};
use crate::plan::shader::Sink;
use crate::plan::{Draw, Weights, Work};
use crate::template::glsl;
use crate::tensor::Tensor;

const BLOCK_BYTES: usize = 64;

impl Accumulate {
    /// The 4x4 blocks of weights that one draw reads.
    fn blocks(&self, layer: &Layer) -> usize {
        self.slices * self.rows * layer.kernel[1] * layer.output.slices().min(TARGETS)
    }

    pub(super) fn fits(&self, layer: &Layer, limits: &Limits) -> bool {
        let whole = self.rows == layer.kernel[0];
        let divides = layer.input_slices().is_multiple_of(self.slices) && layer.kernel[0].is_multiple_of(self.rows);
        match self.weight_texture {
            true => whole,
            false => {
                divides && (whole || self.slices == 1) && self.blocks(layer) <= limits.uniform_block_bytes / BLOCK_BYTES
            }
        }
    }

    pub(super) fn passes(
        mut self,
        planner: &mut Planner,
        node: &Node,
        layer: &Layer,
        weights: &Tensor,
        sink: Sink,
    ) -> Result<()> {
        let layout = sink.target.layout;
        // A uniform block belongs to one tile, and only a stacked tile is a rectangle that can be drawn by itself.
        if layout.scheme != Scheme::Stacked && !self.weight_texture {
            self = Self { weight_texture: true, rows: layer.kernel[0], ..self };
        }
        let order = [
            (layout.quads(), 0, 4 * TARGETS),
            (layer.input_slices(), 1, 4),
            (layer.kernel[0], 2, 1),
            (layer.kernel[1], 3, 1),
            (layout.depth(), 0, 4),
            (4, 1, 1),
            (4, 0, 1),
        ];
        let weights = Weights::new(weights, &order);
        let bytes = self.blocks(layer) * BLOCK_BYTES;
        let pitch = bytes.next_multiple_of(planner.target.limits.uniform_alignment);
        let (texture, buffer) = if self.weight_texture {
            let row = Layout::folded(Size::row((weights.bytes() / 16) as usize), &planner.target)?;
            (Some(planner.constant(row, Number::Float, weights.in_texture(row))), None)
        } else {
            (None, Some(planner.buffer(weights.padded(bytes, pitch))?))
        };

        let row_groups = layer.kernel[0] / self.rows;
        let passes = layer.input_slices().div_ceil(self.slices) * row_groups;
        let mut sums = None;
        for pass in 0..passes {
            // Each pass gets a new texture here. Reuse by lifetime then leaves two, which take turns.
            let sink = if pass + 1 == passes { sink } else { planner.scratch(layout.size, Number::Float)? };
            let first_slice = pass / row_groups * self.slices;
            let slices = self.slices.min(layer.input_slices() - first_slice);
            let mut shader = planner.shader();
            let fill = layer
                .begin(&mut shader, node, sink, layout.depth())?
                .flag("WEIGHT_TEXTURE", self.weight_texture)
                .flag("ACCUMULATE", sums.is_some())
                .with("accumBuffer", sums.map_or(Ok(String::new()), |sums| shader.fetch(sums, Some("accumBuffer")))?)
                .with("weights", texture.map_or(Ok(String::new()), |weights| shader.fetch(weights, None))?)
                .with("BLOCK_LENGTH", if self.weight_texture { 0 } else { self.blocks(layer) })
                .with("SLICES", if self.weight_texture { shader.uniform(slices) } else { slices.to_string() })
                .with("ROWS", self.rows)
                .with("COLUMNS", layer.kernel[1])
                .with("first_slice", shader.uniform(first_slice))
                .with(
                    "first_row",
                    if row_groups > 1 { shader.uniform(pass % row_groups * self.rows) } else { "0".into() },
                );
            shader.add(&glsl!("conv/accumulate.frag"), &fill)?;
            let tile_draw = |tile| {
                let start = (tile % layout.quads() * passes + pass) * pitch;
                Draw { weights: start..start + bytes, ..layout.tile_draw(tile) }
            };
            let draws = match self.weight_texture {
                true => layout.draws(0..layout.depth()).collect(),
                false => (0..layout.tiles()).map(tile_draw).collect(),
            };
            let job = Job::new(shader, sink, Work::Draws(draws))?;
            planner.push(node, if self.weight_texture { "weight texture" } else { "weight uniforms" }, job, buffer);
            sums = Some(sink.target);
        }
        Ok(())
    }
}
