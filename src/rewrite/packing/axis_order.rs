//! A tensor's axes in another order, so that the one that is to share a texel comes second.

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
    /// The old axis at each place. `None` is a new batch of one.
    order: Vec<Option<usize>>,
}

impl AxisOrder {
    /// The frame that packs the axis with this stride, unless the shape does so already.
    pub fn packing_stride(shape: &[usize], stride: usize) -> Option<Self> {
        let packed = axis_with_stride(shape, stride)?;
        if packed == 1 || shape.len() == 1 || shape.len() == MAX_RANK {
            return None;
        }
        let mut order: Vec<Option<usize>> = (0..shape.len()).filter(|&axis| axis != packed).map(Some).collect();
        // A sequence that comes first is better off as pixels than as a batch.
        let has_batch = packed > 0 && (shape[0] == 1 || shape.iter().product::<usize>() > shape[0] * shape[packed]);
        if !has_batch {
            order.insert(0, None);
        }
        order.insert(1, Some(packed));
        Some(Self { order })
    }

    /// The frame in which a view of this shape takes whole texels from its source, unless it has no need of one.
    pub fn preserving_lanes(viewed: &ViewedValue, shape: &[usize]) -> Option<Self> {
        Self::packing_stride(shape, channels_of(viewed)?)
    }

    /// Something that each axis has, in the new order.
    pub fn arrange<T: Copy>(&self, items: &[T], for_new_axis: T) -> Vec<T> {
        self.order.iter().map(|axis| axis.map_or(for_new_axis, |axis| items[axis])).collect()
    }

    pub fn shape(&self, shape: &[usize]) -> Vec<usize> {
        self.arrange(shape, 1)
    }

    /// The new place of an axis.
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

    /// A result within the frame, in the shape that it has outside.
    pub fn leave(&self, ir: &mut Ir, result: Value, shape: &[usize]) -> Result<Value> {
        ir.view(result, self.inverse_view(shape), shape)
    }
}
