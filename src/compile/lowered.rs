//! Lowers a graph and its requested outputs to the primitives that a target has shaders for.

use std::rc::Rc;

use super::choice::Choices;
use super::compose::Composed;
use super::wide::Bounds;
use super::{accuracy, expand, lower_to_glsl};
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};
use crate::codegen::LoweredDrawing;
use crate::graph::Graph;
use crate::ir::maths::ABS;
use crate::ir::{Interval, Ir, Origin, Reduction, Value};
use crate::picture::{Axes, PictureAxes, Rectangle};
use crate::plan::{Drawing, InputLocation, InputSpec, OutputMode, OutputUse, Request, StageBoundary, Style};
use crate::rewrite;
use crate::target::Target;

const PLANAR: PictureAxes = PictureAxes { channels: Some(1), height: 2 };

/// One of a plan's outputs, before it has a texture.
pub(super) enum LoweredOutput {
    /// It follows from constants and shapes alone.
    Known(Tensor),
    /// The root with this index holds its elements in row-major order. `like` has its type and its shape.
    Packed {
        root: usize,
        like: Value,
    },
    Drawn(LoweredDrawing),
    Unread,
}

/// What one of a plan's outputs is to be.
struct RequestedOutput {
    /// An index into the stage's results.
    result: usize,
    /// Its index among the graph's outputs, unless it is only for a later stage.
    output: Option<usize>,
    output_mode: OutputMode,
    /// The input's padding is cropped from it, if it is packed.
    is_cropped: bool,
}

impl RequestedOutput {
    fn packed(result: usize, output: Option<usize>) -> Self {
        Self { result, output, output_mode: OutputMode::Packed, is_cropped: false }
    }
}

/// A graph as primitives, for some inputs.
#[derive(Default)]
pub(super) struct Lowered {
    pub ir: Ir,
    pub outputs: Vec<LoweredOutput>,
    /// The values that the GPU must compute.
    pub roots: Vec<Value>,
    pub boundary: Option<StageBoundary>,
    /// See [`Composed::padded`].
    pub padded: Option<[usize; 2]>,
    pub bounds: Bounds,
    /// See [`Composed::intervals`].
    pub intervals: Vec<Option<Interval>>,
    /// The operators whose results the GPU checks against `bounds`. Until [`Self::prepare`], those results are the last
    /// roots. After it, one last root holds their greatest magnitudes.
    pub checked: Vec<Rc<str>>,
    /// Stored values that are read back after the plan's own outputs: each one's packed row, and the value itself.
    #[cfg(not(target_arch = "wasm32"))]
    pub probed: Vec<(Value, Value)>,
}

impl Lowered {
    /// The primitives as the operators produce them, before any rewrite.
    pub fn new(graph: &Graph, input_specs: &[InputSpec], request: &Request) -> Result<Self> {
        let Composed { mut ir, results, boundary, given, backdrops, padded, bounds, intervals } =
            Composed::new(graph, input_specs, request)?;
        accuracy::avoid_winograd_on_outliers(&mut ir, &|input| match request.stage {
            None => !request.bindings.iter().any(|binding| binding.input == input),
            Some(_) => input_specs[input].place != InputLocation::Gpu,
        });
        let unpadded = given.zip(padded).filter(|(sides, padded)| sides != padded);
        let unpadded_fraction =
            unpadded.map(|(sides, padded)| [0, 1].map(|axis| sides[axis] as f64 / padded[axis] as f64));
        let whole = || (0..results.len()).map(OutputUse::Model).collect();
        let output_uses: Vec<OutputUse> = boundary.as_ref().map_or_else(whole, |boundary| boundary.output_uses.clone());
        let mut lowered = Self {
            ir,
            outputs: Vec::new(),
            roots: Vec::new(),
            boundary,
            padded,
            bounds,
            intervals,
            checked: Vec::new(),
            #[cfg(not(target_arch = "wasm32"))]
            probed: Vec::new(),
        };

        let own = output_uses.iter().enumerate().map(|(result, purpose)| match *purpose {
            OutputUse::Model(output) => RequestedOutput {
                result,
                output: Some(output),
                output_mode: request.output_mode(output),
                is_cropped: output < request.output_modes.len(),
            },
            OutputUse::Read | OutputUse::Kept => RequestedOutput::packed(result, None),
        });
        let bindings = if lowered.boundary.is_some() { &[][..] } else { &request.bindings };
        let carried = bindings.iter().map(|binding| RequestedOutput::packed(binding.output, Some(binding.output)));
        for RequestedOutput { result, output, output_mode, is_cropped } in own.chain(carried) {
            let name = |output: usize| format!("output {:?}", graph.outputs[output].1.name);
            let (result, label) = (results[result], output.map_or_else(|| "a value for later".into(), name));
            lowered.ir.origin = Origin { index: graph.nodes.len(), label: label.as_str().into() };
            let lowered_output = match output_mode {
                OutputMode::Packed => lowered.packed(result, unpadded_fraction.filter(|_| is_cropped)),
                OutputMode::Drawn(drawing) => {
                    lowered.drawn(result, drawing, output.and_then(|output| backdrops[output]), unpadded_fraction)
                }
                OutputMode::Unread => Ok(LoweredOutput::Unread),
            };
            lowered.outputs.push(lowered_output.map_err(|error| error.within(label))?);
        }
        for value in std::mem::take(&mut lowered.bounds.checked) {
            lowered.checked.push(lowered.ir.node(value).origin.label.clone());
            lowered.add_root(value);
        }
        Ok(lowered)
    }

    pub fn add_root(&mut self, value: Value) -> usize {
        self.roots.push(value);
        self.roots.len() - 1
    }

    /// An output for reading back. `unpadded_fraction` is the part of the input's width and height that is not padding.
    /// A result with the input's proportions is cropped to the same part.
    pub fn packed(&mut self, mut result: Value, unpadded_fraction: Option<[f64; 2]>) -> Result<LoweredOutput> {
        if let (Some(unpadded_fraction), Some(input), 3..) = (unpadded_fraction, self.padded, result.rank()) {
            let axes = PictureAxes::of_output(result.shape(), Axes::Auto, Some(input))?;
            if axes.scale(result.shape(), input).is_some() {
                let sides = axes.sides(result.shape()).map(|side| side as f64);
                result =
                    self.ir.cropped(result, axes, Rectangle::UNIT.scaled(unpadded_fraction).scaled(sides).pixels())?;
            }
        }
        if self.ir.is_foldable(result) {
            return Ok(LoweredOutput::Known(self.ir.known(result)?));
        }
        let row = self.ir.pack(result)?;
        Ok(LoweredOutput::Packed { root: self.add_root(row), like: result })
    }

    fn drawn(
        &mut self,
        result: Value,
        Drawing { axes, style, range_of, frame }: Drawing,
        backdrop: Option<Value>,
        unpadded_fraction: Option<[f64; 2]>,
    ) -> Result<LoweredOutput> {
        let axes = PictureAxes::of_output(result.shape(), axes, self.padded)?;
        let picture = self.ir.picture(result, axes, style == Style::Colours)?;
        let mut range = None;
        if let Some(part) = range_of {
            let sides = PLANAR.sides(picture.shape()).map(|side| side as f64);
            let part = self.ir.cropped(
                picture,
                PLANAR,
                part.scaled(unpadded_fraction.unwrap_or([1.0; 2])).scaled(sides).pixels(),
            )?;
            let ends = [self.ir.reduce(Reduction::Min, part, &[2, 3])?, self.ir.reduce(Reduction::Max, part, &[2, 3])?];
            range = Some(ends.map(|end| self.add_root(end)));
        }
        let backdrop = backdrop.map(|backdrop| self.add_root(backdrop));
        Ok(LoweredOutput::Drawn(LoweredDrawing { style, frame, picture: self.add_root(picture), range, backdrop }))
    }

    /// Puts the greatest magnitude of each checked result in one root.
    fn measure_checked(&mut self) -> Result<()> {
        let (ir, mut magnitudes) = (&mut self.ir, Vec::new());
        for value in self.roots.split_off(self.roots.len() - self.checked.len()) {
            let Origin { index, label } = &ir.node(value).origin;
            ir.origin = Origin { index: *index, label: format!("the range check of {label}").into() };
            let floats = ir.cast(value, DType::F32)?;
            let sizes = ir.map(ABS, &[floats])?;
            for node in [floats, sizes] {
                ir.nodes[node.id].precise = true;
            }
            let most = ir.reduce(Reduction::Max, sizes, &Vec::from_iter(0..value.rank()))?;
            magnitudes.push(ir.reshape(most, &[1])?);
        }
        if !magnitudes.is_empty() {
            let all = ir.concat(&magnitudes, 0)?;
            self.roots.push(ir.pack(all)?);
        }
        Ok(())
    }

    /// Applies the rewrites, and then expands and lowers until the target has a shader for every primitive.
    pub fn prepare(&mut self, target: &Target, choices: &Choices) -> Result<()> {
        self.measure_checked()?;
        let (ir, roots) = (&mut self.ir, &mut self.roots[..]);
        if target.switches.rewrites() {
            rewrite::rewrite(ir, roots)?;
        }
        ir.fold_constants(roots)?;
        expand::expand(ir, roots, target, choices)?;
        if target.switches.rewrites() {
            rewrite::compose_views(ir, roots)?;
        }
        accuracy::keep_order_of_sums(ir);
        lower_to_glsl::lower_to_glsl(ir, roots, target)
    }
}
