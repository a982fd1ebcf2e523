//! A plan as plain data: the textures, programs and passes that run a model, and the request that it was made for.
//!
//! `compile` makes plans and `gl` runs them. What both need to know goes here, and no choice of kernel or fusion does.

pub(crate) mod audit;
pub(crate) mod budget;
mod halves;
mod layout;
mod packing;
mod picture;
mod program;
mod request;
mod stage;
mod work;

use std::collections::BTreeSet;
use std::rc::Rc;

pub(crate) use budget::{Budget, check_transfer};
pub(crate) use halves::{Run, halves_third_output};
pub(crate) use layout::{Format, Layout, Scheme, TextureSpec};
pub(crate) use packing::Weights;
pub(crate) use picture::Picture;
pub(crate) use program::Program;
pub(crate) use request::{
    Drawing, FrameDrawing, InputLocation, InputSpec, OutputMode, Request, StateBinding, Style, Sweep,
};
pub(crate) use stage::{Goal, LiveValues, OutputUse, Padded, Slot, Stage, StageBoundary, live_value};
pub(crate) use work::{Dispatch, Draw, Grid, STEP_COST, Work};

use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Interval, Lineage};
use crate::target::Target;

/// An index into [`Plan::textures`].
pub(crate) type TextureId = usize;

#[derive(Debug, Clone)]
pub(crate) struct Texture {
    pub spec: TextureSpec,
    /// What a constant texture holds.
    pub contents: Option<Weights>,
}

/// One program and what it writes.
#[derive(Debug, Clone)]
pub(crate) struct Pass {
    pub label: Rc<str>,
    /// The index in the graph of the operator that its kernel computes.
    pub operator: usize,
    /// The indices of all the operators that its shader evaluates, fused ones included.
    pub operators: BTreeSet<usize>,
    pub program: usize,
    /// The `params` uniform.
    pub params: Vec<[i32; 4]>,
    /// What it reads, by texture unit.
    pub sources: Vec<TextureId>,
    /// The input whose picture it samples from the app's textures, on the units after `sources`.
    pub image: Option<usize>,
    /// An index into [`Plan::buffers`].
    pub buffer: Option<usize>,
    pub target: TextureId,
    /// The texture of its side result.
    pub side_target: Option<TextureId>,
    /// Its shader declares an image for a side result, which it may do even if it has none to write.
    pub has_side_image: bool,
    /// Earlier passes have written other slices of the target, which this one may read.
    pub continues: bool,
    pub barrier: Barrier,
    pub work: Work,
    /// The cost of one workgroup or one fragment, in multiply-adds.
    pub unit_cost: u64,
}

/// The memory barrier that follows a compute pass.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Barrier {
    /// The next pass can run at the same time.
    None,
    /// Later passes can read what has been written so far.
    BeforeFetches,
    /// They can also overwrite what has been read or written so far.
    Full,
}

impl Pass {
    /// The textures that it writes.
    pub fn targets(&self) -> impl Iterator<Item = TextureId> {
        [self.target].into_iter().chain(self.side_target)
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Output {
    /// It follows from constants and shapes alone, so the GPU does not compute it.
    Known(Tensor),
    /// Its elements are in row-major order in the texture.
    Packed {
        texture: TextureId,
        dtype: DType,
        shape: Vec<usize>,
    },
    Picture(Picture),
    Unread,
}

/// A check on the GPU that some 64-bit integers stay small enough for the plan to compute them in 32 bits.
#[derive(Debug, Clone)]
pub(crate) struct RangeCheck {
    /// It holds the greatest magnitude of each checked tensor, in row-major order.
    pub texture: TextureId,
    /// The operator that each checked tensor comes from.
    pub labels: Vec<Rc<str>>,
    pub limit: f64,
}

#[derive(Debug, Clone)]
pub(crate) struct Plan {
    pub target: Target,
    pub input_specs: Vec<InputSpec>,
    pub request: Request,
    /// The width and height of the first picture input, with its padding.
    pub padded: Option<[usize; 2]>,
    pub textures: Vec<Texture>,
    pub buffers: Vec<Weights>,
    pub programs: Vec<Program>,
    /// Passes that depend on no input, and run once.
    pub setup: Vec<Pass>,
    pub passes: Vec<Pass>,
    /// Which input goes to which texture, in row-major order.
    pub uploads: Vec<(usize, TextureId)>,
    pub outputs: Vec<Output>,
    /// How the stage ends, or `None` if the plan runs the whole model.
    pub boundary: Option<Rc<StageBoundary>>,
    pub lineage: Lineage,
    /// Each node of the IR that has a texture, with the index of the pass that finishes it.
    #[cfg(not(target_arch = "wasm32"))]
    pub results: Vec<(crate::ir::NodeId, usize)>,
    pub range_check: Option<RangeCheck>,
    /// The plan is valid only while the inputs with these indices lie within these intervals.
    pub input_intervals: Vec<(usize, Interval)>,
    /// For each output of 64-bit integers, the interval that they lie in, if it is known.
    pub output_intervals: Vec<Option<Interval>>,
}

impl Plan {
    pub fn empty(target: Target) -> Self {
        Self {
            target,
            input_specs: Vec::new(),
            request: Request::default(),
            padded: None,
            textures: Vec::new(),
            buffers: Vec::new(),
            programs: Vec::new(),
            setup: Vec::new(),
            passes: Vec::new(),
            uploads: Vec::new(),
            outputs: Vec::new(),
            boundary: None,
            lineage: Lineage::default(),
            #[cfg(not(target_arch = "wasm32"))]
            results: Vec::new(),
            range_check: None,
            input_intervals: Vec::new(),
            output_intervals: Vec::new(),
        }
    }

    /// Whether the plan is valid for these inputs.
    pub fn fits(&self, input_specs: &[InputSpec]) -> bool {
        let fits = |(planned, given): (&InputSpec, &InputSpec)| {
            // Only a stage passes inputs on, so only a stage cares where they are. One that it expects on the GPU may
            // come from the host too.
            let is_in_place = self.boundary.is_none()
                || planned.place == given.place
                || (planned.place, given.place) == (InputLocation::Gpu, InputLocation::Host);
            planned.is_like(given) && is_in_place && (planned.elements.is_none() || planned.elements == given.elements)
        };
        let is_within = |&(input, interval): &(usize, Interval)| input_specs[input].is_within(interval);
        self.input_specs.len() == input_specs.len()
            && self.input_specs.iter().zip(input_specs).all(fits)
            && self.input_intervals.iter().all(is_within)
    }

    /// An output as the input of another plan.
    pub fn input_spec_from(&self, output: usize) -> Result<InputSpec> {
        match self.outputs.get(output) {
            Some(Output::Known(tensor)) => Ok(InputSpec::of(tensor)),
            Some(Output::Packed { dtype, shape, .. }) => {
                let interval = self.output_intervals.get(output).copied().flatten();
                Ok(InputSpec { place: InputLocation::Gpu, interval, ..InputSpec::shaped(*dtype, shape) })
            }
            Some(Output::Picture(_)) => bail!(InvalidInput, "output {output} of the other network was drawn, not kept"),
            Some(Output::Unread) => bail!(InvalidInput, "output {output} of the other network was left unread"),
            None => bail!(InvalidInput, "the other network has no output {output}"),
        }
    }

    /// How many of the outputs are the graph's. One for each state binding follows, unless the plan is only a stage.
    pub fn own_outputs(&self) -> usize {
        self.outputs.len() - if self.boundary.is_some() { 0 } else { self.request.bindings.len() }
    }

    pub fn pictures(&self) -> impl Iterator<Item = &Picture> {
        self.outputs
            .iter()
            .filter_map(|output| if let Output::Picture(picture) = output { Some(picture) } else { None })
    }

    /// The textures that are uploaded or read back.
    pub fn transferred(&self) -> impl Iterator<Item = TextureId> {
        let outputs = self.outputs.iter().filter_map(|output| match output {
            Output::Packed { texture, .. } => Some(*texture),
            _ => None,
        });
        self.uploads
            .iter()
            .map(|(_, texture)| *texture)
            .chain(outputs)
            .chain(self.range_check.iter().map(|check| check.texture))
    }

    /// The GPU memory that it does not share with other plans of its model: all but the constants.
    pub fn own_bytes(&self) -> u64 {
        let textures = (0..self.textures.len()).chain(self.transferred()).map(|id| &self.textures[id]);
        textures.filter(|texture| texture.contents.is_none()).map(|texture| texture.spec.bytes()).sum()
    }

    /// All GPU memory: textures, weights, and a pixel buffer for each transfer.
    pub fn bytes(&self) -> u64 {
        let textures = (0..self.textures.len()).chain(self.transferred()).map(|id| self.textures[id].spec.bytes());
        textures.chain(self.buffers.iter().map(Weights::bytes)).sum()
    }
}
