//! Draws results over their source. The host lists the shapes, and one shader lays them and the mask over the picture.

mod canvas;
mod font;
mod scene;
mod skeletons;

use canvas::{Canvas, TILE};
use scene::Scene;

use super::options::Task;
use super::results::{MaskKind, Prediction};
use super::shaders::{ShaderCall, TEXEL_ROW, TaskGraph, integer, texel_row};
use super::source::Source;
use super::step::Context;
use crate::base::error::{Error, Result, bail};
use crate::base::template::glsl;
use crate::base::tensor::Tensor;
use crate::gl::{FrameSpec, FrameStaging, FrameTextures, ImageTarget};
use crate::picture::{Axes, Encoding, Filter, Frame, Framing, Paint, Range};
use crate::runtime::network::{Input, Network, Output};

/// The list of shapes has room for at least this many texels. It only grows, so that a steady video keeps its plan.
const LEAST_TEXELS: usize = 1 << 14;
const MASK_SHAPE: [usize; 4] = [1, 1, 0, 0];
const PLAIN: Encoding = Encoding { axes: Axes::ChannelsFirst, ..Encoding::UNIT };

/// A mask on the GPU or in host memory, if there is one.
type ShownMask<'a> = Option<(MaskKind, Input<'a>)>;

pub(super) struct Painter {
    context: Context,
    task: Task,
    has_mask: bool,
    mesh: Vec<[usize; 2]>,
    /// The latest results, without their mask.
    shown: Prediction,
    overlay: Option<Network>,
    mask_alone: Option<Network>,
    texels: usize,
    frame_textures: Option<FrameTextures>,
    staging: Option<FrameStaging>,
}

fn overlay_network(context: &Context) -> Result<Network> {
    let mut graph = TaskGraph::default();
    let (picture, mask) = (graph.input("picture", &[1, 4, 0, 0]), graph.input("mask", &MASK_SHAPE));
    let shapes = graph.input("shapes", &TEXEL_ROW);
    let drawn = graph.shader(ShaderCall {
        template: glsl!("tasks/overlay.glsl"),
        inputs: &[("picture", picture), ("mask", mask), ("shapes", shapes)],
        uniforms: &[("tile", integer(TILE)), ("colours", integer(scene::PALETTE.len()))],
        shape: None,
        iterations: None,
    });
    context.network(&graph.build(&[drawn])?)
}

/// It hands the mask on, to be drawn as any model's output is. A cutout reads the picture itself.
fn mask_network(context: &Context) -> Result<Network> {
    let mut graph = TaskGraph::default();
    graph.input("picture", &[1, 4, 8, 8]);
    let mask = graph.input("mask", &MASK_SHAPE);
    let same = graph.node("Identity", &[mask]);
    context.network(&graph.build(&[same])?)
}

impl Painter {
    pub fn new(context: &Context, task: Task, has_mask: bool, mesh: Vec<[usize; 2]>) -> Self {
        Self {
            context: context.in_32_bits(),
            task,
            has_mask,
            mesh,
            shown: Prediction::default(),
            overlay: None,
            mask_alone: None,
            texels: LEAST_TEXELS,
            frame_textures: None,
            staging: None,
        }
    }

    pub fn show(&mut self, Prediction { size, classes, objects, .. }: &Prediction) {
        self.shown = Prediction { size: *size, classes: classes.clone(), objects: objects.clone(), mask: None };
    }

    /// Returns whether it has drawn. Unless it `waits`, it does not while its shaders are being compiled.
    pub fn draw(&mut self, source: Source, target: &ImageTarget, mask: ShownMask, waits: bool) -> Result<bool> {
        target.check()?;
        if !self.has_mask && !target.draw_settings.draws_colours() {
            bail!(InvalidInput, "this model gives no mask to paint");
        }
        let mut source =
            source.on_gpu(&self.context.device.gl, &mut self.frame_textures)?.encoding(PLAIN).filter(Filter::Auto);
        source.framing = Framing::whole(source.framing.size);
        let (mut target, [width, height]) = (target.encoding(PLAIN), target.size);
        let blank = Tensor::from_f32(&[1, 1, 1, 1], vec![0.0])?;
        let (kind, mask) = mask.map_or((None, Input::Tensor(&blank)), |(kind, mask)| (Some(kind), mask));
        if kind == Some(MaskKind::Depth) && target.draw_settings.draws_colours() {
            target = target.paint(Paint::colour_map(None)).range(Range::Auto);
        }
        let shapes = target.draw_settings.draws_colours().then(|| self.shapes([width, height], kind)).transpose()?;
        let (network, build, inputs): (_, fn(&Context) -> _, _) = match &shapes {
            Some(shapes) => {
                let picture = Input::Image(source.resized(width, height));
                (&mut self.overlay, overlay_network, vec![picture, mask, Input::Tensor(shapes)])
            }
            None => (&mut self.mask_alone, mask_network, vec![Input::Image(source), mask]),
        };
        let network = match network {
            Some(network) => network,
            none => none.insert(build(&self.context)?),
        };
        let outputs = [Output::Image(target)];
        let is_ready = waits || network.prepare_with(&inputs, &outputs)?;
        if is_ready {
            network.submit(&inputs, &outputs)?;
        }
        Ok(is_ready)
    }

    fn shapes(&mut self, size: [u32; 2], mask: Option<MaskKind>) -> Result<Tensor> {
        let mut canvas = Canvas::new(size);
        Scene { prediction: &self.shown, task: self.task, mesh: &self.mesh, mask }.draw(&mut canvas);
        let texels = canvas.into_texels(scene::mask_header(mask));
        self.texels = self.texels.max(texels.len().next_power_of_two());
        texel_row(&texels, self.texels)
    }

    /// [`Self::draw_frame`] with other results than the latest.
    pub fn draw_prediction(&mut self, prediction: &Prediction, frame: &Frame, paint: Paint) -> Result<Frame> {
        let latest = std::mem::take(&mut self.shown);
        self.show(prediction);
        let drawn = self.draw_frame(
            frame,
            paint,
            prediction.mask.as_ref().map(|mask| (mask.kind, Input::Tensor(&mask.numbers))),
        );
        self.shown = latest;
        drawn
    }

    pub fn draw_frame(&mut self, frame: &Frame, paint: Paint, mask: ShownMask) -> Result<Frame> {
        let spec = FrameSpec { format: frame.format(), source: frame.size(), result: frame.size(), input_channels: 4 };
        let fitting = self.staging.take().filter(|staging| staging.frame_spec == spec);
        let mut staging = fitting.map_or_else(|| FrameStaging::new(&self.context.device.gl, spec), Ok)?;
        let (source, target) = staging.load(frame)?;
        self.draw(Source::Image(source), &target.paint(paint), mask, true)?;
        staging.start_readback()?;
        let drawn = self.staging.insert(staging).take()?;
        drawn.map(|drawn| drawn.picture).ok_or_else(|| Error::Gl("the picture did not come back".into()))
    }
}
