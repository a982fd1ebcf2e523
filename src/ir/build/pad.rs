//! Padding.

use crate::base::error::{Result, ensure};
use crate::base::tensor::MAX_ELEMENTS;
use crate::ir::{Ir, Kind, Pad, Padding, Value};

impl Ir {
    pub fn pad(&mut self, x: Value, pad: Pad) -> Result<Value> {
        let widths = pad.widths.as_flattened();
        if widths.iter().all(|&width| width == 0) {
            return Ok(x);
        }
        ensure!(widths.iter().all(|pad| pad.unsigned_abs() < MAX_ELEMENTS as u64 / 2), "pads {widths:?} are too large");
        let mut shape = Vec::new();
        for (&extent, [before, after]) in x.shape().iter().zip(&pad.widths) {
            let extent = extent as i64 + before + after;
            ensure!(extent >= 0, "pads {widths:?} cut off more than shape {:?} has", x.shape());
            shape.push(extent as usize);
        }
        self.push(x.dtype, &shape, Kind::Pad(pad), vec![x])
    }

    /// Pads the height and width of a rank-4 tensor.
    pub fn pad_planes(&mut self, x: Value, Padding { mode, before, after }: Padding) -> Result<Value> {
        ensure!(x.rank() == 4, "expected 4 axes, but the shape is {:?}", x.shape());
        self.pad(x, Pad { mode, widths: vec![[0; 2], [0; 2], [before[0], after[0]], [before[1], after[1]]] })
    }
}
