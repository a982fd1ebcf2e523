//! What a plan is asked for: its inputs, and what becomes of each output.

use super::stage::Stage;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Interval, PictureAxes, Sampled};
use crate::picture::{Axes, Rectangle};

/// Where an input's elements are when a run begins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Place {
    Host,
    Gpu,
    /// On the host, and the plan takes them for a constant.
    Constant,
}

/// One input, as far as planning goes.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct InputSpec {
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// Needed only where the elements decide a shape. A plan keeps them only then.
    pub elements: Option<Tensor>,
    /// For integers on the GPU, what the plan that computed them knows of their size.
    pub interval: Option<Interval>,
    pub place: Place,
    /// It is a picture, and so is padded if the model needs that.
    pub picture: Option<PictureAxes>,
    /// That picture comes from the host's textures, and is not uploaded.
    pub sampled: Option<Sampled>,
}

impl InputSpec {
    pub fn shaped(dtype: DType, shape: &[usize]) -> Self {
        Self {
            dtype,
            shape: shape.to_vec(),
            elements: None,
            interval: None,
            place: Place::Host,
            picture: None,
            sampled: None,
        }
    }

    pub fn of(tensor: &Tensor) -> Self {
        Self { elements: Some(tensor.clone()), ..Self::shaped(tensor.dtype(), tensor.shape()) }
    }

    /// The width and the height, if it is a picture.
    pub fn sides(&self) -> Option<[usize; 2]> {
        Some(self.picture?.sides(&self.shape))
    }

    /// Whether the two differ in their elements at most.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.dtype, &self.shape, self.picture, self.sampled)
            == (other.dtype, &other.shape, other.picture, other.sampled)
    }
}

/// The part of a [`crate::picture::Paint`] that takes a shader of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Style {
    Colours,
    Grey,
    ColourMap,
    Classes,
    Cutout {
        source: Sampled,
        /// The width and height that the source is shrunk to, for a blurred backdrop.
        blurred: Option<[usize; 2]>,
        /// A picture of the host's lies behind it.
        has_backdrop: bool,
    },
}

/// What a plan knows of a drawing that becomes a processor's result.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FrameDrawing {
    pub source: Sampled,
    /// Those of the model's input. What it leaves out of the source's colour and alpha is added to the result.
    pub input_channels: usize,
    /// The target takes the bits of floats.
    pub as_bits: bool,
}

/// What a plan knows of an output that is drawn. All else can change from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Drawing {
    pub axes: Axes,
    pub style: Style,
    /// Where to look for the least and the greatest number, in fractions of the input without its padding.
    pub range_of: Option<Rectangle>,
    pub frame: Option<FrameDrawing>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum OutputMode {
    /// It can be read back, or copied to another plan.
    Packed,
    Drawn(Drawing),
    Unread,
}

/// An output that is the next run's input.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct StateBinding {
    pub output: usize,
    pub input: usize,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Request {
    /// For each of the graph's outputs. With none, they are all packed whole.
    pub output_modes: Vec<OutputMode>,
    /// Each is one more packed output, after the graph's own.
    pub bindings: Vec<StateBinding>,
    /// Unless the plan is for the model's first stage, which is all of most models.
    pub stage: Option<Stage>,
    /// The host computes what may need 64 bits, where otherwise the GPU would check that it does not.
    pub avoids_checks: bool,
    /// The picture is one tile of a larger one, whose statistics count.
    pub sweep: Option<super::Sweep>,
}

impl Request {
    pub fn for_stage(stage: Stage, output_modes: Vec<OutputMode>) -> Self {
        Self { stage: Some(stage), output_modes, ..Self::default() }
    }

    pub fn output_mode(&self, output: usize) -> OutputMode {
        self.output_modes.get(output).copied().unwrap_or(OutputMode::Packed)
    }
}

/// One run on each tile.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Sweep {
    /// The numbers of the first statistics, as [`Tally::finish`] gives them.
    pub known: Vec<Vec<f64>>,
    /// The whole picture's [numbers](Survey::numbers), if they are not a window's too.
    pub numbers: Vec<Tensor>,
}

impl InputSpec {
    /// Whether its numbers lie within an interval, as far as anyone can tell before the run.
    pub fn is_within(&self, interval: Interval) -> bool {
        match self.known_interval() {
            Some(own) => interval.contains(own),
            None => {
                self.place != Place::Gpu || self.dtype.is_float() || interval.contains(Interval::on_gpu(self.dtype))
            }
        }
    }

    pub fn known_interval(&self) -> Option<Interval> {
        self.elements.as_ref().map(Interval::of_tensor).or(self.interval)
    }
}
