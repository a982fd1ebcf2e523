//! What a plan is asked for: its inputs, and what becomes of each output.

use super::stage::Stage;
use crate::base::tensor::{DType, Tensor};
use crate::ir::Interval;
use crate::picture::{Axes, PictureAxes, Rectangle, Sampled};

/// Where an input's elements are when a run begins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum InputLocation {
    Host,
    Gpu,
    /// They are on the host, and the plan treats them as a constant.
    Constant,
}

/// What the planner needs to know about one input.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct InputSpec {
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// Needed only where the elements decide a shape. A plan keeps them only then.
    pub elements: Option<Tensor>,
    /// For integers on the GPU, the interval that the plan which computed them has found for them.
    pub interval: Option<Interval>,
    pub place: InputLocation,
    /// It is a picture, and so is padded if the model needs that.
    pub picture: Option<PictureAxes>,
    /// The picture is sampled from the app's textures, and not uploaded.
    pub sampled: Option<Sampled>,
}

impl InputSpec {
    pub fn shaped(dtype: DType, shape: &[usize]) -> Self {
        Self {
            dtype,
            shape: shape.to_vec(),
            elements: None,
            interval: None,
            place: InputLocation::Host,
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

    /// Whether the two have the same type, shape and form of picture.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.dtype, &self.shape, self.picture, self.sampled)
            == (other.dtype, &other.shape, other.picture, other.sampled)
    }
}

/// The part of a [`Paint`](crate::picture::Paint) that changes the shader. The rest is in uniforms.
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
        /// One of the app's pictures is drawn behind the cut-out.
        has_backdrop: bool,
    },
}

/// What a plan needs to know about a drawing that becomes a processor's result frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct FrameDrawing {
    pub source: Sampled,
    /// The channels of the model's input. The chroma or alpha that the model does not see is copied from the source.
    pub input_channels: usize,
    /// The target is an integer texture, which receives the bits of floats.
    pub as_bits: bool,
}

/// What a plan knows of an output that is drawn. All else can change from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Drawing {
    pub axes: Axes,
    pub style: Style,
    /// The area whose minimum and maximum set the drawn range, in fractions of the input without its padding.
    pub range_of: Option<Rectangle>,
    pub frame: Option<FrameDrawing>,
}

/// What becomes of one output.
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
    /// One for each of the graph's outputs. If it is empty, all outputs are packed and none is cropped.
    pub output_modes: Vec<OutputMode>,
    /// The packed outputs that are not read back.
    pub kept_outputs: Vec<usize>,
    /// Each is one more packed output, after the graph's own.
    pub bindings: Vec<StateBinding>,
    /// `None` for the model's first stage, which for most models is the only one.
    pub stage: Option<Stage>,
    /// Operators that may need 64 bits run on the host. Otherwise they run on the GPU, with a range check.
    pub avoids_range_checks: bool,
    /// Set if the picture is one tile of a larger one, whose statistics the model must use.
    pub sweep: Option<super::Sweep>,
    /// The model's named tensors are followed through the rewrites.
    #[cfg(not(target_arch = "wasm32"))]
    pub has_probes: bool,
}

impl Request {
    pub fn for_stage(stage: Stage, output_modes: Vec<OutputMode>) -> Self {
        Self { stage: Some(stage), output_modes, ..Self::default() }
    }

    pub fn output_mode(&self, output: usize) -> OutputMode {
        self.output_modes.get(output).copied().unwrap_or(OutputMode::Packed)
    }
}

/// One sweep over all tiles of a picture. It gathers the next image-wide statistic, or draws once all are known.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Sweep {
    /// The values of the statistics that earlier sweeps have gathered, in order.
    pub statistics: Vec<Vec<f64>>,
    /// The constants that follow from the whole picture's size, such as a count of pixels. Empty if a tile has the
    /// same.
    pub size_constants: Vec<Tensor>,
}

impl InputSpec {
    /// Whether its values lie within an interval, as far as is known before the run.
    pub fn is_within(&self, interval: Interval) -> bool {
        match self.known_interval() {
            Some(own) => interval.contains(own),
            None => {
                self.place != InputLocation::Gpu
                    || self.dtype.is_float()
                    || interval.contains(Interval::on_gpu(self.dtype))
            }
        }
    }

    pub fn known_interval(&self) -> Option<Interval> {
        self.elements.as_ref().map(Interval::of_tensor).or(self.interval)
    }
}
