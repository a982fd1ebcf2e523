//! A permutation of a tensor's axes that moves the axis to be packed into texels to the second position.

use crate::base::error::Result;
use crate::base::tensor::MAX_RANK;
use crate::ir::{Ir, StridedView, Value, strides};
use crate::rewrite::viewed_value::ViewedValue;

/// The stride, in a view's own row-major order, between elements that are neighbouring channels in its source.
pub(super) fn channels_of(viewed: &ViewedValue) -> Option<usize> {
    let size = viewed.value.size();
    let (channel, mut inner_count) = (size.width * size.height, 1);
    for step in viewed.view.steps.iter().rev().filter(|_| size.channels > 1) {
        let count = usize::try_from(step.stride).ok().filter(|&stride| stride > 0 && channel.is_multiple_of(stride));
        if let Some(count) = count.map(|stride| channel / stride).filter(|&count| count < step.extent) {
            return Some(inner_count * count);
        }
        inner_count *= step.extent;
    }
    None
}

/// The axis of a shape along which a step has this stride.
pub(super) fn axis_with_stride(shape: &[usize], stride: usize) -> Option<usize> {
    let strides = strides(shape);
    (0..shape.len()).find(|&axis| strides[axis] == stride && shape[axis] > 1)
}

pub(super) struct AxisOrder {
    /// The old axis at each new position. `None` is an added batch axis of extent 1.
    order: Vec<Option<usize>>,
}

impl AxisOrder {
    /// The order that packs the axis with this stride, or `None` if that axis is packed already or cannot be moved.
    pub fn packing_stride(shape: &[usize], stride: usize) -> Option<Self> {
        let packed = axis_with_stride(shape, stride)?;
        if packed == 1 || shape.len() == 1 || shape.len() == MAX_RANK {
            return None;
        }
        let mut order: Vec<Option<usize>> = (0..shape.len()).filter(|&axis| axis != packed).map(Some).collect();
        // A leading sequence axis is more efficient as pixels than as the batch, so a new batch axis goes before it.
        let has_batch = packed > 0 && (shape[0] == 1 || shape.iter().product::<usize>() > shape[0] * shape[packed]);
        if !has_batch {
            order.insert(0, None);
        }
        order.insert(1, Some(packed));
        Some(Self { order })
    }

    /// The order in which a view of this shape reads whole texels of its source, or `None` if no reordering is needed
    /// or possible.
    pub fn preserving_lanes(viewed: &ViewedValue, shape: &[usize]) -> Option<Self> {
        Self::packing_stride(shape, channels_of(viewed)?)
    }

    /// Reorders a list that has an entry for each axis.
    pub fn arrange<T: Copy>(&self, items: &[T], for_new_axis: T) -> Vec<T> {
        self.order.iter().map(|axis| axis.map_or(for_new_axis, |axis| items[axis])).collect()
    }

    pub fn shape(&self, shape: &[usize]) -> Vec<usize> {
        self.arrange(shape, 1)
    }

    /// The new position of an axis.
    pub fn axis(&self, axis: usize) -> usize {
        self.order.iter().position(|&other| other == Some(axis)).unwrap_or(axis)
    }

    pub fn axes(&self, axes: &[usize]) -> Vec<usize> {
        axes.iter().map(|&axis| self.axis(axis)).collect()
    }

    pub fn forward_view(&self, shape: &[usize]) -> StridedView {
        StridedView::transposing(shape, &self.order.iter().flatten().copied().collect::<Vec<_>>())
    }

    pub fn inverse_view(&self, shape: &[usize]) -> StridedView {
        StridedView::transposing(&self.shape(shape), &self.axes(&(0..shape.len()).collect::<Vec<_>>()))
    }

    pub fn enter(&self, ir: &mut Ir, x: Value) -> Result<Value> {
        let forward_view = self.forward_view(x.shape());
        let viewed =
            ViewedValue::of(ir, x).through(&forward_view).unwrap_or(ViewedValue { value: x, view: forward_view });
        viewed.shaped(ir, &self.shape(x.shape()))
    }

    /// Permutes a result that was computed in this order back to its original `shape`.
    pub fn leave(&self, ir: &mut Ir, result: Value, shape: &[usize]) -> Result<Value> {
        ir.view(result, self.inverse_view(shape), shape)
    }
}
