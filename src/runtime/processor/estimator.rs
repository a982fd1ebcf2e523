//! Plans a recipe for pictures of various sizes without running it, to learn their results' sizes and their memory.

use super::Recipe;
use crate::base::error::Result;
use crate::compile::TilingAnalysis;
use crate::gl::{FrameSpec, FrameTextures, ImageSource};
use crate::picture::{Frame, Paint, PixelFormat};
use crate::runtime::network::{Network, Output, RunEstimate};

/// The least and the greatest side of the picture that is planned to choose the output. In a smaller one, strides would
/// distort the outputs' proportions.
const SAMPLE_SIDES: [u32; 2] = [256, 1024];

pub(super) struct Estimator<'a> {
    pub network: &'a mut Network,
    pub recipe: &'a Recipe,
    pub format: PixelFormat,
    pub frame: [u32; 2],
    input_channels: usize,
    /// The index of the output that is drawn.
    pub output: usize,
}

impl<'a> Estimator<'a> {
    pub fn new(network: &'a mut Network, recipe: &'a Recipe, format: PixelFormat, frame: [u32; 2]) -> Result<Self> {
        let sample = frame.map(|side| side.clamp(SAMPLE_SIDES[0], SAMPLE_SIDES[1]));
        let input_channels = network.picture_channels(recipe.input.axes)?;
        let mut shapes_at =
            |size: [u32; 2]| network.output_shapes(recipe.source(FrameTextures::placeholder(format, size)));
        // If the sample is refused, as it is by a model whose state has the frame's size, the frame's own size is
        // tried.
        let shapes = shapes_at(sample).or_else(|_| shapes_at(frame));
        let output = recipe.choose_output(network.model(), shapes)?;
        Ok(Self { network, recipe, format, frame, input_channels, output })
    }

    pub fn is_cutout(&self) -> bool {
        matches!(self.recipe.paint, Paint::Cutout(_))
    }

    fn frame_spec(&self, source: [u32; 2], result: [u32; 2]) -> FrameSpec {
        FrameSpec { format: self.format, source, result, input_channels: self.input_channels }
    }

    /// The GPU memory of the textures that are not the network's.
    pub fn staging_bytes(&self, frame_spec: FrameSpec) -> u64 {
        let gl = self.network.gl();
        let bytes = |backdrop: &Frame| FrameTextures::bytes_with_buffer(gl, backdrop.format(), backdrop.size());
        frame_spec.bytes(gl) + self.recipe.backdrop.as_ref().map_or(0, bytes)
    }

    pub fn query<T>(
        &mut self,
        size: [u32; 2],
        query: impl FnOnce(&mut Network, ImageSource, &[Output]) -> Result<T>,
    ) -> Result<T> {
        let (source, target) = self.frame_spec(size, size).placeholders();
        let outputs = self.recipe.outputs(self.network, self.output, target);
        query(self.network, self.recipe.source(source), &outputs)
    }

    /// Estimates a run on a picture of this size. Its memory includes the textures for the upload and the read-back.
    pub fn run(&mut self, size: [u32; 2]) -> Result<(FrameSpec, RunEstimate)> {
        let mut run = self.query(size, Network::estimate)?;
        let scaled = |side: usize| run.drawn[side] * f64::from(size[side]) / f64::from(run.input[side]);
        // A segmenter's map is often coarser than its input, and its makers scale it up again.
        let is_coarse_map = self.recipe.preparation.is_some() && run.drawn[0] < f64::from(run.input[0]);
        let result = if self.is_cutout() || is_coarse_map {
            size
        } else {
            [0, 1].map(|side| (scaled(side) - 1e-6).ceil() as u32)
        };
        let frame_spec = self.frame_spec(size, result);
        frame_spec.check(self.network.gl())?;
        run.bytes += self.staging_bytes(frame_spec);
        Ok((frame_spec, run))
    }

    /// The model's receptive field and statistics at this size. It is `None` if the model refuses the size or cannot be
    /// tiled exactly.
    pub fn analysis(&mut self, size: [u32; 2]) -> Option<TilingAnalysis> {
        self.query(size, Network::analysis).ok()?
    }
}
