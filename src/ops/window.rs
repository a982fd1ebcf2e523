//! The sliding window that convolution and pooling share.

use super::Call;
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::MAX_ELEMENTS;
use crate::ir::{Reach, Sliding, Taps};

/// Each list has an entry for each spatial axis, outermost first.
#[derive(Clone)]
pub(super) struct Window {
    pub kernel: Vec<usize>,
    pub stride: Vec<usize>,
    pub dilation: Vec<usize>,
    pub before: Vec<i64>,
    pub after: Vec<i64>,
}

/// A list attribute with one entry for each spatial axis, none of them below `least`.
pub(super) fn per_axis(call: &Call, name: &str, axes: usize, least: usize) -> Result<Vec<usize>> {
    let Some(values) = call.ints(name)?.filter(|values| !values.is_empty()) else { return Ok(vec![least; axes]) };
    ensure!(values.len() == axes, "{name} {values:?} must have {axes} entries");
    let range = least as i64..=MAX_ELEMENTS as i64;
    ensure!(values.iter().all(|value| range.contains(value)), "{name} {values:?} must lie in {range:?}");
    Ok(values.iter().map(|&value| value as usize).collect())
}

impl Window {
    /// The window with the padding that the `pads` attribute gives.
    pub fn explicit(call: &Call, kernel: &[usize]) -> Result<Self> {
        let axes = kernel.len();
        if !(1..=3).contains(&axes) {
            bail!(Unsupported, "there are {axes} spatial axes, and 1 to 3 are supported");
        }
        ensure!(!kernel.contains(&0), "the kernel {kernel:?} is empty");
        let pads: Vec<i64> = per_axis(call, "pads", 2 * axes, 0)?.into_iter().map(|pad| pad as i64).collect();
        Ok(Self {
            kernel: kernel.to_vec(),
            stride: per_axis(call, "strides", axes, 1)?,
            dilation: per_axis(call, "dilations", axes, 1)?,
            before: pads[..axes].to_vec(),
            after: pads[axes..].to_vec(),
        })
    }

    /// The window over an input with the given spatial extents, following `auto_pad`.
    pub fn over(call: &Call, kernel: &[usize], extents: &[usize]) -> Result<Self> {
        ensure!(kernel.len() == extents.len(), "the kernel {kernel:?} does not fit the spatial axes {extents:?}");
        let mut window = Self::explicit(call, kernel)?;
        let mode = call.text("auto_pad")?.unwrap_or("NOTSET");
        for (axis, &extent) in extents.iter().enumerate() {
            let (extent, stride) = (extent as i64, window.stride[axis] as i64);
            let same = (((extent + stride - 1) / stride - 1) * stride + window.span(axis) - extent).max(0);
            match mode {
                "NOTSET" | "" => {}
                "VALID" => window.share_padding(axis, 0, true),
                "SAME_UPPER" | "SAME_LOWER" => window.share_padding(axis, same, mode == "SAME_UPPER"),
                _ => bail!(InvalidModel, "auto_pad {mode:?} is unknown"),
            }
        }
        Ok(window)
    }

    /// Splits padding between the two ends. If the total is odd, `upper` says which end gets the extra element.
    pub fn share_padding(&mut self, axis: usize, total: i64, upper: bool) {
        let half = total.div_euclid(2);
        (self.before[axis], self.after[axis]) = if upper { (half, total - half) } else { (total - half, half) };
    }

    /// How much of an axis the window covers.
    pub fn span(&self, axis: usize) -> i64 {
        (self.kernel[axis] as i64 - 1) * self.dilation[axis] as i64 + 1
    }

    pub fn sliding(&self) -> Sliding {
        let spatial = |[x, y, depth, _]: [i32; 4]| [x, y, depth];
        Sliding {
            kernel: spatial(innermost_first(&self.kernel, 1)),
            stride: spatial(innermost_first(&self.stride, 1)),
            dilation: spatial(innermost_first(&self.dilation, 1)),
            before: spatial(innermost_first(&self.before, 0)),
        }
    }

    /// The receptive field of a window with two axes, on an operand that is not padded yet.
    pub fn reach(&self) -> Option<[Reach; 4]> {
        let sliding = |axis: usize| Reach::sliding(self.before[axis], self.stride[axis], self.span(axis) as usize);
        (self.kernel.len() == 2).then(|| [0, 1].map(sliding)).and_then(Reach::of_planes)
    }

    /// The receptive field of a transposed convolution with this window.
    pub fn transposed_reach(&self) -> Option<[Reach; 4]> {
        let upsampling = |axis: usize| {
            let (stride, span) = (self.stride[axis], self.span(axis));
            let first = (self.before[axis] + 1 - span) as f64 / stride as f64;
            Reach::Window(Taps { first, step: 1.0 / stride as f64, span: span as usize / stride + 2 })
        };
        (self.kernel.len() == 2).then(|| [0, 1].map(upsampling)).and_then(Reach::of_planes)
    }

    /// The number of whole windows along each axis.
    pub fn positions(&self, extents: &[usize]) -> Result<Vec<usize>> {
        let along = |(axis, &extent): (usize, &usize)| {
            let room = extent as i64 + self.before[axis] + self.after[axis] - self.span(axis);
            ensure!(room >= 0, "the kernel {:?} is larger than the padded input {extents:?}", self.kernel);
            Ok((room / self.stride[axis] as i64 + 1) as usize)
        };
        extents.iter().enumerate().map(along).collect()
    }
}

/// A list with an entry for each spatial axis as a shader takes it: `(x, y, depth)`, filled up with `rest`.
pub(super) fn innermost_first<T: Copy + TryInto<i32>>(values: &[T], rest: i32) -> [i32; 4] {
    [0, 1, 2, 3].map(|i| values.iter().rev().nth(i).map_or(rest, |&value| value.try_into().unwrap_or(i32::MAX)))
}
