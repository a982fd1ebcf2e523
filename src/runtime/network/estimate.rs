//! What the processor needs from a network: the size and memory of a picture-to-picture run, and runs on tiles.

use std::rc::Rc;

use super::routing::{ResolvedInput, picture_shape};
use super::{Input, Network, Output};
use crate::base::error::{Result, bail};
use crate::base::tensor::Tensor;
use crate::compile::{Composed, Statistic, TilingAnalysis, multiples};
use crate::gl::{Gl, ImageSource};
use crate::graph::Port;
use crate::picture::{Axes, Mapping};
use crate::plan::{InputSpec, Plan, Sweep};

/// Which sizes of picture a model takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PictureSizes {
    Free,
    Fixed([u32; 2]),
    OneFixed,
}

/// The sizes and the GPU memory that a run would have.
pub(crate) struct RunEstimate {
    /// The width and height of the model's input, without its padding.
    pub input: [u32; 2],
    /// The width and height of the drawn output, without the part that comes from padding.
    pub drawn: [f64; 2],
    pub bytes: u64,
}

impl Network {
    pub(crate) fn keep_no_recent_plans(&mut self) {
        self.runner.keep_no_recent_plans();
    }

    pub(crate) fn gl(&self) -> &Rc<Gl> {
        &self.gl
    }

    pub(crate) fn has_state(&self) -> bool {
        !self.state.bindings().is_empty()
    }

    /// The names of the outputs that are the model's state.
    pub(crate) fn carried_outputs(&self) -> Vec<&str> {
        let ports =
            self.state.bindings().into_iter().filter_map(|binding| self.model.info().outputs.get(binding.output));
        ports.map(|port| &port.name[..]).collect()
    }

    /// The model's one input that is neither carried nor fixed. It fails unless there is exactly one.
    pub(crate) fn picture_input(&self) -> Result<&Port> {
        let ports: Vec<_> = self.state.given().map(|input| &self.model.info().inputs[input]).collect();
        let [port] = ports[..] else {
            let names: Vec<&str> = ports.iter().map(|port| &port.name[..]).collect();
            bail!(InvalidInput, "a picture can feed one input, but the model has {names:?}; carry or fix the others");
        };
        Ok(port)
    }

    /// The number of channels in the picture input.
    pub(crate) fn picture_channels(&self, axes: Axes) -> Result<usize> {
        let (axes, shape) = picture_shape(self.picture_input()?, axes, [1; 2])?;
        Ok(axes.channels.map_or(1, |axis| shape[axis]))
    }

    pub(crate) fn sides(&self, axes: Axes) -> Result<PictureSizes> {
        let port = self.picture_input()?;
        let sides = |side: u32| {
            let shaped =
                picture_shape(port, axes, [side; 2]).map_err(|error| error.within(format_args!("input {port}")));
            shaped.map(|(axes, shape)| axes.sides(&shape).map(|side| side as u32))
        };
        let (small, large) = (sides(1)?, sides(2)?);
        Ok(match [0, 1].map(|side| small[side] == large[side]) {
            [true, true] => PictureSizes::Fixed(small),
            [false, false] => PictureSizes::Free,
            _ => PictureSizes::OneFixed,
        })
    }

    /// The numbers that the input's width and height may have to be multiples of, in rising order.
    pub(crate) fn multiples(&self) -> Vec<usize> {
        multiples(&self.runner.graph)
    }

    /// Sets the request for a run on this source, so that the next plan is made for it. It abandons any current run.
    pub(crate) fn request_image_run(
        &mut self,
        source: ImageSource,
        outputs: &[Output],
    ) -> Result<(Vec<ResolvedInput>, Vec<InputSpec>)> {
        self.abandon_run();
        self.request_run(&[Input::Image(source)], outputs)
    }

    /// The shape of each output, and the width and height of the input with its padding.
    pub(crate) fn output_shapes(&mut self, source: ImageSource) -> Result<(Vec<Vec<usize>>, [usize; 2])> {
        let (_, input_specs) = self.request_image_run(source, &self.default_outputs())?;
        let composed = Composed::new(&self.runner.graph, &input_specs, &self.runner.request);
        let composed = composed.map_err(|error| self.state.explain(error))?;
        let outputs = composed.outputs(&self.runner.graph)?;
        let shapes = outputs[..self.model.info().outputs.len()].iter().map(|result| result.shape().to_vec()).collect();
        Ok((shapes, composed.padded.unwrap_or_default()))
    }

    /// Makes a plan for the current request, without loading it.
    fn plan(&self, input_specs: &[InputSpec]) -> Result<Plan> {
        let runner = &self.runner;
        Plan::new(
            &runner.graph,
            input_specs,
            &runner.request,
            runner.fallback_policy.target,
            &mut runner.choices.clone(),
        )
    }

    /// Estimates a run that draws one output. No GL function is called.
    pub(crate) fn estimate(&mut self, source: ImageSource, outputs: &[Output]) -> Result<RunEstimate> {
        let (_, input_specs) = self.request_image_run(source, outputs)?;
        let plan = self.plan(&input_specs)?;
        let (Some(mapping), Some(padded), Some(picture)) = (self.mapping, plan.padded, plan.pictures().next()) else {
            bail!(InvalidInput, "the run draws no picture")
        };
        let drawn = Mapping { padded: padded.map(|side| side as u32), ..mapping }.unpadded(picture.sides());
        Ok(RunEstimate { input: mapping.size, drawn, bytes: plan.bytes() })
    }

    pub(crate) fn analysis(&mut self, source: ImageSource, outputs: &[Output]) -> Result<Option<TilingAnalysis>> {
        let (_, input_specs) = self.request_image_run(source, outputs)?;
        TilingAnalysis::new(&self.runner.graph, &input_specs, &self.runner.request)
    }

    fn request_sweep(
        &mut self,
        source: ImageSource,
        outputs: &[Output],
        sweep: &Sweep,
        tile_inputs: &[Tensor],
    ) -> Result<(Vec<ResolvedInput>, Vec<InputSpec>)> {
        let (resolved_inputs, mut input_specs) = self.request_image_run(source, outputs)?;
        self.runner.request.sweep = (*sweep != Sweep::default() || !tile_inputs.is_empty()).then(|| sweep.clone());
        input_specs.extend(tile_inputs.iter().map(InputSpec::of));
        Ok((resolved_inputs, input_specs))
    }

    /// The most GPU memory that any sweep takes. There is a sweep over the tiles for each statistic, and one to draw.
    pub(crate) fn estimate_sweeps(
        &mut self,
        source: ImageSource,
        outputs: &[Output],
        mut sweep: Sweep,
        statistics: &[Statistic],
    ) -> Result<u64> {
        let mut most = 0;
        for known in 0..=statistics.len() {
            sweep.statistics = statistics[..known].iter().map(Statistic::placeholder).collect();
            let tile_inputs = statistics.get(known).map(|next| next.tile_inputs([0.0..1.0, 0.0..1.0])).transpose()?;
            let (_, input_specs) = self.request_sweep(
                source,
                outputs,
                &sweep,
                tile_inputs.as_ref().map_or(&[], |tile_inputs| tile_inputs),
            )?;
            most = most.max(self.plan(&input_specs)?.bytes());
        }
        Ok(most)
    }

    /// [`Self::prepare_with`] for a tile.
    pub(crate) fn prepare_sweep(
        &mut self,
        source: ImageSource,
        outputs: &[Output],
        sweep: &Sweep,
        tile_inputs: &[Tensor],
    ) -> Result<bool> {
        let (_, input_specs) = self.request_sweep(source, outputs, sweep, tile_inputs)?;
        self.enter(|network| network.runner.prepare(&network.gl, &input_specs))
    }

    /// [`Self::begin_with`] for a tile. If the sweep gathers a statistic, `tile_inputs` is the tile's [`Statistic::tile_inputs`].
    pub(crate) fn begin_sweep(
        &mut self,
        source: ImageSource,
        outputs: &[Output],
        sweep: &Sweep,
        tile_inputs: &[Tensor],
    ) -> Result<()> {
        let (resolved_inputs, input_specs) = self.request_sweep(source, outputs, sweep, tile_inputs)?;
        self.start(&[Input::Image(source)], &resolved_inputs, &input_specs, tile_inputs)
    }
}
