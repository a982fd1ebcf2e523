//! Finds whether a model can run in tiles, and with which alignment and overlap.

use super::receptive_field::{Dependence, ReceptiveField};
use super::statistic::{Statistic, StatisticKind};
use super::tracked_axis::{TrackedAxes, TrackedAxis};
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::compile::lowered::{Lowered, LoweredOutput};
use crate::graph::Graph;
use crate::ir::{NodeId, Reach, Taps};
use crate::plan::{InputSpec, Request, Sweep};

/// Each statistic takes one sweep over all tiles.
const MAX_STATISTICS: usize = 64;
const MAX_ALIGNMENT: usize = 256;

/// The constraints on a tile's window along one side. All three are in the picture's pixels.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct TileConstraints {
    /// A window must begin at a multiple of this, and its length must differ from the picture's by a multiple of it.
    pub alignment: usize,
    /// How much at a window's start, and at its end, gives wrong results and must overlap its neighbour.
    pub margins: [usize; 2],
    /// The distance between two neighbouring pixels of the result.
    pub pitch: f64,
}

/// How a model can be run in tiles, for one size of window.
pub(crate) struct TilingAnalysis {
    /// Along the width, and along the height.
    pub sides: [TileConstraints; 2],
    /// The image-wide statistics. Each depends only on those before it.
    pub statistics: Vec<Statistic>,
    /// The small constants that elementwise operations read. Some may follow from the picture's size.
    pub(super) size_constants: Vec<(NodeId, Tensor)>,
    /// Where the picture's columns and rows are in each node that has them.
    axes_by_node: Vec<TrackedAxes>,
}

impl TilingAnalysis {
    /// For a run that samples one picture and draws one. Returns `None` if the result's pixels depend on their position
    /// in the picture, or on arbitrarily distant pixels other than through a statistic.
    pub fn new(graph: &Graph, input_specs: &[InputSpec], request: &Request) -> Result<Option<Self>> {
        Ok(Self::of(&mut Lowered::new(graph, input_specs, request)?, input_specs))
    }

    pub(in crate::compile) fn of(lowered: &mut Lowered, input_specs: &[InputSpec]) -> Option<Self> {
        let drawing = lowered
            .outputs
            .iter()
            .find_map(|output| if let LoweredOutput::Drawn(drawing) = output { Some(drawing) } else { None })?;
        let picture = lowered.roots[drawing.picture];
        let mut roots = vec![picture];
        roots.extend(drawing.range.iter().flatten().map(|&root| lowered.roots[root]));
        let window = input_specs.iter().find(|input_spec| input_spec.sampled.is_some())?.sides()?;

        let ReceptiveField { dependences, statistics, size_constants, .. } =
            ReceptiveField::visit_all(&mut lowered.ir, &roots, window)?;
        let axes_by_node: Vec<TrackedAxes> = dependences.iter().filter_map(Dependence::tracked_axes).collect();

        let (drawn, shape) = (dependences[picture.id].tracked_axes()?, picture.shape());
        let constraints = |side: usize| {
            let own = Reach::Window(Taps { first: 0.0, step: 1.0, span: 1 });
            let result =
                drawn[side].along_axes(shape, shape, |axis| if axis == 3 - side { own } else { Reach::Any })?;
            let needed = statistics.iter().map(|statistic| statistic.tracked_axes[side]).chain([result]);
            let margins = needed
                .map(|tracked_axis| tracked_axis.margins(window[side]))
                .reduce(|a, b| [a[0].max(b[0]), a[1].max(b[1])])?;
            let alignment = axes_by_node.iter().try_fold(1, |common: usize, tracked_axes| {
                let own = tracked_axes[side].alignment(MAX_ALIGNMENT)?;
                (common..=MAX_ALIGNMENT).step_by(common).find(|multiple| multiple.is_multiple_of(own))
            })?;
            Some(TileConstraints { alignment, margins, pitch: result.pitch })
        };
        let sides = [constraints(0)?, constraints(1)?];
        (statistics.len() <= MAX_STATISTICS).then_some(Self { sides, statistics, size_constants, axes_by_node })
    }

    /// Whether the model behaves the same at another size of window. It does not if it crops the window's middle,
    /// resizes it to a fixed size, or resizes it with aligned corners.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let edges = |tracked_axis: &TrackedAxis| {
            (tracked_axis.pitch, tracked_axis.valid[0], tracked_axis.extent as i64 - tracked_axis.valid[1])
        };
        let [own, others] = [self, other].map(|analysis| analysis.axes_by_node.as_flattened().iter().map(edges));
        let [shapes, other_shapes] =
            [self, other].map(|analysis| analysis.size_constants.iter().map(|(_, number)| number.shape()));
        self.sides == other.sides
            && own.eq(others)
            && shapes.eq(other_shapes)
            && self.statistics.len() == other.statistics.len()
    }

    /// The constants that may follow from the picture's size, such as a width that the model divides by, or the count
    /// of terms in an unbiased variance.
    pub fn size_constants(&self) -> Vec<Tensor> {
        self.size_constants.iter().map(|(_, number)| number.clone()).collect()
    }

    pub fn has_plain_sums(&self) -> bool {
        self.statistics.iter().any(|statistic| statistic.kind == StatisticKind::Sum)
    }

    /// The first sweep, for windows of the size that was analysed. `whole` is the whole picture's analysis, and must
    /// agree.
    pub fn first_sweep(&self, whole: &Self) -> Sweep {
        let size_constants =
            Some(whole.size_constants()).filter(|size_constants| *size_constants != self.size_constants());
        Sweep { statistics: Vec::new(), size_constants: size_constants.unwrap_or_default() }
    }
}
