//! Finds each node's receptive field in the picture, from those of its inputs.

use std::collections::BTreeSet;

use super::statistic::{Statistic, StatisticKind};
use super::tracked_axis::{TrackedAxes, TrackedAxis, both_sides, through_view};
use crate::base::tensor::Tensor;
use crate::ir;
use crate::ir::{DIV, Ir, Kind, Node, NodeId, PadMode, Reach, Reduction, Role, Value};

/// Chroma is interpolated between samples that are two pixels apart.
const CHROMA_REACH: i64 = 2;
/// A constant with more elements is taken for weights, which do not follow from the picture's size.
const MAX_NUMBERS: usize = 8;

/// How a node depends on the picture.
#[derive(Clone, Copy)]
pub(super) enum Dependence {
    /// Not at all, or through statistics alone.
    Global,
    /// Each element depends on a bounded neighbourhood of pixels.
    Local(TrackedAxes),
    /// It is a sum over the whole picture, which its reader may divide to get a mean.
    Sum { operand: Value, tracked_axes: TrackedAxes },
}

impl Dependence {
    pub fn tracked_axes(&self) -> Option<TrackedAxes> {
        if let Self::Local(tracked_axes) = self { Some(*tracked_axes) } else { None }
    }
}

/// The state of one pass over a graph's nodes, in order.
pub(super) struct ReceptiveField<'a> {
    ir: &'a mut Ir,
    window: [usize; 2],
    /// For each node so far.
    pub dependences: Vec<Dependence>,
    pub statistics: Vec<Statistic>,
    pub size_constants: Vec<(NodeId, Tensor)>,
    /// The constants that [`Self::record_numbers`] has visited.
    searched: BTreeSet<NodeId>,
}

impl<'a> ReceptiveField<'a> {
    /// Returns `None` if a node that the roots need cannot be run in tiles.
    pub fn visit_all(ir: &'a mut Ir, roots: &[Value], window: [usize; 2]) -> Option<Self> {
        let readers = ir.count_readers(roots);
        let mut field = Self {
            ir,
            window,
            dependences: Vec::new(),
            statistics: Vec::new(),
            size_constants: Vec::new(),
            searched: BTreeSet::new(),
        };
        for (id, readers) in readers.into_iter().enumerate() {
            let is_computed = readers > 0 && !field.ir.nodes[id].foldable;
            let dependence =
                if is_computed && !field.record_if_mean(id) { field.visit(id)? } else { Dependence::Global };
            field.dependences.push(dependence);
        }
        Some(field)
    }

    fn visit(&mut self, id: NodeId) -> Option<Dependence> {
        for input in self.ir.nodes[id].inputs.clone() {
            if let Dependence::Sum { operand, tracked_axes } = self.dependences[input.id] {
                self.record_sum(input.id, StatisticKind::Sum, input, operand, tracked_axes);
                self.dependences[input.id] = Dependence::Global;
            } else if self.ir.is_foldable(input) && matches!(self.ir.nodes[id].kind, Kind::Map(_) | Kind::Concat { .. })
            {
                self.record_numbers(input)?;
            }
        }
        let node = &self.ir.nodes[id];
        let read: Vec<Dependence> = node.inputs.iter().map(|input| self.dependences[input.id]).collect();
        match (&node.kind, &read[..]) {
            (Kind::Function(ir::Function { sampled: Some(sampled), .. }), _) => {
                let (size, invalid) = (node.value.size(), if sampled.planes.count() > 1 { CHROMA_REACH } else { 0 });
                let tracked_axis = |side: usize| {
                    let (stride, extent) = [(1, size.width), (size.width, size.height)][side];
                    Some(TrackedAxis {
                        stride,
                        extent,
                        pitch: 1.0,
                        valid: [invalid, self.window[side] as i64 - invalid],
                    })
                };
                both_sides(tracked_axis).map(Dependence::Local)
            }
            _ if read.iter().all(|input| matches!(input, Dependence::Global)) => Some(Dependence::Global),
            (
                Kind::Reduce(ir::Reduce { axes, .. }) | Kind::Normalise(ir::Normalise { axes, .. }),
                &[Dependence::Local(tracked_axes)],
            ) if tracked_axes.iter().all(|tracked_axis| tracked_axis.lies_in(node.inputs[0].shape(), axes)) => {
                self.image_wide(id, tracked_axes)
            }
            _ => self.follow(node).map(Dependence::Local),
        }
    }

    /// Records a reduction or a normalisation over both the picture's width and its height as a statistic.
    fn image_wide(&mut self, node: usize, tracked_axes: TrackedAxes) -> Option<Dependence> {
        let operand = self.ir.nodes[node].inputs[0];
        let (kind, axes, members) = match &self.ir.nodes[node].kind {
            _ if !operand.dtype.is_float() => return None,
            Kind::Reduce(reduce) => match reduce.reduction {
                Reduction::Sum => return Some(Dependence::Sum { operand, tracked_axes }),
                Reduction::Max | Reduction::Min => (StatisticKind::Extreme(reduce.reduction), reduce.axes.clone(), 1),
                Reduction::Product | Reduction::Moments => return None,
            },
            Kind::Normalise(ir::Normalise { statistic: ir::Statistic::Standard { epsilon }, axes, members }) => {
                (StatisticKind::Moments { epsilon: *epsilon }, axes.clone(), *members)
            }
            _ => return None,
        };
        self.statistics.push(Statistic::new(node, kind, operand, axes, members, tracked_axes));
        Some(if let StatisticKind::Moments { .. } = kind {
            Dependence::Local(tracked_axes)
        } else {
            Dependence::Global
        })
    }

    /// Whether a node divides a sum over the picture by the number of its terms. If so, it is recorded as a mean.
    fn record_if_mean(&mut self, id: NodeId) -> bool {
        let Node { kind: Kind::Map(map), inputs, .. } = &self.ir.nodes[id] else { return false };
        let (true, &[sum, divisor]) = (*map == DIV, &inputs[..]) else { return false };
        let Dependence::Sum { operand, tracked_axes } = self.dependences[sum.id] else { return false };
        let terms = f64::from((operand.count() / sum.count()) as f32);
        let is_mean = self.ir.is_foldable(divisor)
            && self.ir.known(divisor).is_ok_and(|divisor| divisor.values().all(|divisor| divisor == terms));
        if is_mean {
            self.record_sum(id, StatisticKind::Mean, sum, operand, tracked_axes);
        }
        is_mean
    }

    fn record_sum(&mut self, node: NodeId, kind: StatisticKind, sum: Value, operand: Value, tracked_axes: TrackedAxes) {
        if let Kind::Reduce(reduce) = &self.ir.node(sum).kind {
            self.statistics.push(Statistic::new(node, kind, operand, reduce.axes.clone(), 1, tracked_axes));
        }
    }

    /// Records the small constants that a constant has been broadcast or computed from.
    fn record_numbers(&mut self, constant: Value) -> Option<()> {
        let mut pending = vec![constant.id];
        while let Some(id) = pending.pop() {
            let Node { value, kind, inputs, .. } = &self.ir.nodes[id];
            match kind {
                _ if !self.searched.insert(id) => {}
                Kind::View(_) | Kind::Map(_) if value.count() > 1 => {
                    pending.extend(inputs.iter().map(|input| input.id))
                }
                _ if value.count() <= MAX_NUMBERS => self.size_constants.push((id, self.ir.known(*value).ok()?)),
                _ => {}
            }
        }
        Some(())
    }

    /// The tracked axes of a node that reads at least one local value.
    fn follow(&self, node: &Node) -> Option<TrackedAxes> {
        let to = node.value.shape();
        let along = |reach: &dyn Fn(usize) -> Reach| {
            let (x, tracked_axes) = self.only_local_input(node).filter(|(x, _)| x.rank() == to.len())?;
            both_sides(|side| tracked_axes[side].along_axes(x.shape(), to, reach))
        };
        let across = |axes: &[usize]| along(&|axis| if axes.contains(&axis) { Reach::Any } else { Reach::Own });
        match &node.kind {
            Kind::View(view) => through_view(self.only_local_input(node)?.1, node.inputs[0].count(), view),
            Kind::Map(_) | Kind::Function(ir::Function { role: Role::Map, .. }) => self.merge_inputs(node, None),
            Kind::Concat { axis } => self.merge_inputs(node, Some(*axis)),
            Kind::Pad(pad) => along(&|axis| match pad.widths[axis] {
                [0, 0] => Reach::Own,
                _ if pad.mode == PadMode::Wrap => Reach::Any,
                [before, _] => Reach::sliding(before, 1, 1),
            }),
            Kind::Conv(conv) if conv.is_pointwise() => {
                // A linear layer's tokens are arranged in rows that have nothing to do with the picture's.
                let (x, tracked_axes) = self.only_local_input(node)?;
                let [from, to] = [x, node.value].map(|x| [x.shape()[0], x.shape()[1], x.shape()[2] * x.shape()[3]]);
                both_sides(|side| {
                    tracked_axes[side].along_axes(&from, &to, |axis| [Reach::Own, Reach::Any, Reach::Own][axis])
                })
            }
            Kind::Conv(conv) => {
                let span = |axis: usize| (conv.weights.shape()[2 + axis] - 1) * conv.dilation[axis] + 1;
                let reach = Reach::of_planes([0, 1].map(|axis| Reach::sliding(0, conv.stride[axis], span(axis))))?;
                along(&|axis| reach[axis])
            }
            Kind::Function(function) if to.len() == 4 => {
                function.reach.as_ref().and_then(|reach| along(&|axis| reach[axis]))
            }
            Kind::Reduce(reduce) if reduce.reduction != Reduction::Moments => across(&reduce.axes),
            Kind::Normalise(normalise) if normalise.members == 1 => across(&normalise.axes),
            _ => None,
        }
    }

    /// The node's one local input, if its other inputs are only weights.
    fn only_local_input(&self, node: &Node) -> Option<(Value, TrackedAxes)> {
        let mut local =
            node.inputs.iter().enumerate().filter_map(|(i, x)| Some((i, *x, self.dependences[x.id].tracked_axes()?)));
        let ((index, x, tracked_axes), None) = (local.next()?, local.next()) else { return None };
        let is_picture =
            if let Kind::Function(function) = &node.kind { function.operands[index].name == "x" } else { true };
        is_picture.then_some((x, tracked_axes))
    }

    /// The tracked axes of an elementwise operation, or of a concatenation along the axis `joined`.
    fn merge_inputs(&self, node: &Node, joined: Option<usize>) -> Option<TrackedAxes> {
        let moved = |tracked_axes: TrackedAxes, from: Value, to: Value| match joined {
            Some(joined) => {
                let reach = |axis: usize| if axis == joined { Reach::Any } else { Reach::Own };
                both_sides(|side| tracked_axes[side].along_axes(from.shape(), to.shape(), reach))
            }
            None => Some(tracked_axes),
        };
        let mut local =
            node.inputs.iter().filter_map(|&x| Some(moved(self.dependences[x.id].tracked_axes()?, x, node.value)));
        let first = local.next()??;
        let tracked_axes = local.try_fold(first, |all, next| both_sides(|side| all[side].merged(next?[side])))?;
        let is_spatially_constant = |x: &Value| {
            moved(tracked_axes, node.value, *x)
                .is_some_and(|tracked_axes| self.is_spatially_constant(*x, &tracked_axes))
        };
        node.inputs
            .iter()
            .filter(|x| self.dependences[x.id].tracked_axes().is_none())
            .all(is_spatially_constant)
            .then_some(tracked_axes)
    }

    /// Whether a value is the same in every row and column.
    fn is_spatially_constant(&self, value: Value, tracked_axes: &TrackedAxes) -> bool {
        let (mut pending, mut seen) = (vec![value], BTreeSet::new());
        while let Some(x) = pending.pop() {
            let node = self.ir.node(x);
            let is_broadcast = |view: &ir::StridedView, tracked_axis: &TrackedAxis| {
                let axes = view.by_axis(&[x.count() / tracked_axis.span(), tracked_axis.extent, tracked_axis.stride]);
                axes.is_some_and(|axes| axes[1].iter().all(|step| step.stride == 0))
            };
            match &node.kind {
                _ if !seen.insert(x.id) => {}
                Kind::View(view) if tracked_axes.iter().all(|tracked_axis| is_broadcast(view, tracked_axis)) => {}
                Kind::View(view) if view.is_in_order(node.inputs[0].count()) => pending.push(node.inputs[0]),
                Kind::Map(_) => pending.extend(&node.inputs),
                _ => return false,
            }
        }
        true
    }
}
