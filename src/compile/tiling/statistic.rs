//! Image-wide statistics: gathering one tile by tile, and replacing its node with the result.

use std::ops::Range;

use super::tracked_axis::TrackedAxes;
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};
use crate::ir::maths::{SQUARE, STANDARDISE, WHERE};
use crate::ir::{DIV, Ir, Node, NodeId, Reduction, SUB, Value, kept_shape};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum StatisticKind {
    Sum,
    Mean,
    /// The mean and the variance, which the node normalises its operand with.
    Moments {
        epsilon: f32,
    },
    Extreme(Reduction),
}

/// A node that reduces or normalises over the whole picture.
pub(crate) struct Statistic {
    pub(super) node: NodeId,
    pub(super) kind: StatisticKind,
    operand: Value,
    /// The operand's shape, reshaped so that each group of channels that share a statistic is one row.
    shape: Vec<usize>,
    axes: Vec<usize>,
    pub(super) tracked_axes: TrackedAxes,
}

impl Statistic {
    pub(super) fn new(
        node: NodeId,
        kind: StatisticKind,
        operand: Value,
        axes: Vec<usize>,
        members: usize,
        tracked_axes: TrackedAxes,
    ) -> Self {
        if members == 1 {
            return Self { node, kind, operand, shape: operand.shape().to_vec(), axes, tracked_axes };
        }
        let rows = operand.shape()[0] * operand.shape()[1] / members;
        Self { node, kind, operand, shape: vec![1, rows, 1, operand.count() / rows], axes: vec![3], tracked_axes }
    }

    /// The extra inputs of a tile that counts the pixels `own` of its window: a mask of columns, a mask of rows, and
    /// the number of terms that they select.
    pub fn tile_inputs(&self, own: [Range<f64>; 2]) -> Result<[Tensor; 3]> {
        let mut terms: f64 = self.axes.iter().map(|&axis| self.shape[axis] as f64).product();
        let mut mask = |side: usize| {
            let tracked_axis = self.tracked_axes[side];
            // The edges of `own` lie between whole columns, so testing a column's middle is safe from rounding.
            let is_own = |index: usize| own[side].contains(&((index as f64 + 0.5) * tracked_axis.pitch));
            terms *=
                (0..tracked_axis.extent).filter(|&index| is_own(index)).count() as f64 / tracked_axis.extent as f64;
            Tensor::from_fn(DType::F32, &[tracked_axis.extent], |index| is_own(index).into())
        };
        Ok([mask(0)?, mask(1)?, Tensor::from_f32(&[], vec![terms as f32])?])
    }

    /// Placeholder values to plan with, before the real ones are known.
    pub fn placeholder(&self) -> Vec<f64> {
        let rows: usize =
            (0..self.shape.len()).filter(|axis| !self.axes.contains(axis)).map(|axis| self.shape[axis]).product();
        vec![0.5; if let StatisticKind::Moments { .. } = self.kind { 2 * rows } else { rows }]
    }

    /// Adds the nodes that compute one tile's part of it. The tile's masks and count are the inputs from `first_input`
    /// on.
    pub(super) fn partial_result(&self, ir: &mut Ir, first_input: usize) -> Result<Vec<Value>> {
        let mut masks = Vec::new();
        for (input, tracked_axis) in (first_input..).zip(self.tracked_axes) {
            let mask = ir.input(input, DType::F32, &[tracked_axis.extent], None)?;
            let steps =
                [(self.operand.count() / tracked_axis.span(), 0), (tracked_axis.extent, 1), (tracked_axis.stride, 0)];
            masks.push(ir.strided(mask, 0, &steps, &self.shape)?);
        }
        let terms = ir.input(first_input + 2, DType::F32, &[], None)?;
        let over_own = |ir: &mut Ir, reduction: Reduction, x: Value| {
            let neutral = ir.scalar(DType::F32, reduction.identity(DType::F32))?;
            let masked = masks.iter().try_fold(x, |x, &mask| {
                let is_own = ir.cast(mask, DType::Bool)?;
                ir.map_to(DType::F32, WHERE, &[is_own, x, neutral])
            })?;
            let total = ir.reduce(reduction, masked, &self.axes)?;
            if reduction == Reduction::Sum { ir.map(DIV, &[total, terms]) } else { Ok(total) }
        };
        let x = ir.reshape(self.operand, &self.shape)?;
        Ok(match self.kind {
            StatisticKind::Extreme(reduction) => vec![over_own(ir, reduction, x)?],
            StatisticKind::Sum | StatisticKind::Mean => vec![over_own(ir, Reduction::Sum, x)?],
            StatisticKind::Moments { .. } => {
                let mean = over_own(ir, Reduction::Sum, x)?;
                let centred = ir.map_to(DType::F32, SUB, &[x, mean])?;
                let squares = ir.map(SQUARE, &[centred])?;
                vec![mean, over_own(ir, Reduction::Sum, squares)?]
            }
        })
    }

    /// What replaces its node, once its values over the whole picture are known.
    pub(super) fn replacement(&self, ir: &mut Ir, node: &Node, numbers: &[f64]) -> Result<Value> {
        let StatisticKind::Moments { epsilon } = self.kind else {
            return ir.constant(Tensor::from_fn(node.value.dtype, node.value.shape(), |index| numbers[index])?);
        };
        let x = ir.reshape(node.inputs[0], &self.shape)?;
        let (means, variances) = numbers.split_at(numbers.len() / 2);
        let mut constant =
            |numbers: &[f64]| ir.constant(Tensor::from_fn(DType::F32, &kept_shape(x, &self.axes), |i| numbers[i])?);
        let operands = [x, constant(means)?, constant(variances)?, ir.scalar(DType::F32, epsilon.into())?];
        let standard = ir.map(STANDARDISE, &operands)?;
        ir.reshape(standard, node.value.shape())
    }
}

/// Accumulates a statistic over the tiles.
pub(crate) struct StatisticAccumulator {
    kind: StatisticKind,
    terms: f64,
    /// The means or the extremes.
    values: Vec<f64>,
    variances: Vec<f64>,
}

impl StatisticAccumulator {
    pub fn new(statistic: &Statistic) -> Self {
        Self { kind: statistic.kind, terms: 0.0, values: Vec::new(), variances: Vec::new() }
    }

    /// Adds a tile, given its extra inputs (the masks and the count of terms) and its outputs.
    pub fn add(&mut self, tile_inputs: &[Tensor; 3], parts: &[Tensor]) {
        let terms = tile_inputs[2].get(0);
        if terms == 0.0 {
            return;
        }
        if self.terms == 0.0 {
            self.values = parts[0].values().collect();
            self.variances = parts[1..].iter().flat_map(Tensor::values).collect();
        }
        self.terms += terms;
        let weight = terms / self.terms;
        for (index, value) in self.values.iter_mut().enumerate() {
            let (part, gap) = (parts[0].get(index), parts[0].get(index) - *value);
            *value = match self.kind {
                StatisticKind::Extreme(Reduction::Max) => value.max(part),
                StatisticKind::Extreme(_) => value.min(part),
                StatisticKind::Sum | StatisticKind::Mean | StatisticKind::Moments { .. } => *value + weight * gap,
            };
            if let Some(variance) = self.variances.get_mut(index) {
                *variance = (1.0 - weight) * (*variance + weight * gap * gap) + weight * parts[1].get(index);
            }
        }
    }

    pub fn finish(mut self) -> Vec<f64> {
        if self.kind == StatisticKind::Sum {
            self.values.iter_mut().for_each(|mean| *mean *= self.terms);
        }
        [self.values, self.variances].concat()
    }
}
