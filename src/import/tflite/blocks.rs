//! Quantisation by blocks, whose scales are a tensor of their own.

use super::schema::{self, Blocks, File, Subgraph, tensor_index};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor, element_count};

/// The parameters of blockwise quantisation, in the form that ONNX's DequantizeLinear takes.
pub(super) struct BlockParams {
    pub scales: Tensor,
    pub zeros: Tensor,
    pub axis: i64,
    pub size: i64,
}

impl Blocks {
    /// The one axis that a block runs along, and its length.
    fn direction(&self, rank: usize) -> Result<(usize, i64)> {
        ensure!(rank > 0 && [0, rank].contains(&self.shape.len()), "blocks of {:?} do not fit it", self.shape);
        let long: Vec<usize> = (0..self.shape.len()).filter(|&axis| self.shape[axis] != 1).collect();
        match long[..] {
            [] if self.shape.is_empty() => Ok((rank - 1, self.size.into())),
            [] => Ok((rank - 1, 1)),
            [axis] => Ok((axis, self.shape[axis])),
            _ => bail!(Unsupported, "its blocks are {:?}, and only those along one axis are supported", self.shape),
        }
    }

    /// Reads the scales and the zero points for the blocks of `tensor`.
    pub fn read(&self, file: &File, subgraph: &Subgraph, tensor: &schema::Tensor) -> Result<BlockParams> {
        let mut shape = tensor.extents()?;
        let (axis, size) = self.direction(shape.len())?;
        ensure!(size > 0, "a block cannot have {size} elements");
        shape[axis] = shape[axis].div_ceil(size as usize);
        let count = element_count(&shape)?;
        file.budget.charge(16 * count as u64)?;
        let per_block = |index: i32, what: &str| {
            let source = &subgraph.tensors[tensor_index(index.into(), subgraph.tensors.len())?];
            match source.constant(file)? {
                Some(numbers) if numbers.len() == count => Ok(numbers),
                _ => bail!(InvalidModel, "its {what} must be a constant with a number for each of {count} blocks"),
            }
        };

        let scales = per_block(self.scales, "scales")?;
        ensure!(scales.dtype().is_float() && scales.values().all(f64::is_finite), "its scales must be finite floats");
        let scales = Tensor::from_fn(DType::F32, &shape, |block| scales.get(block))?;
        // A writer that has no zero points leaves the field out, which reads as 0, or gives -1.
        let zeros = if self.zero_points > 0 {
            let given = per_block(self.zero_points, "zero points")?;
            let zeros = Tensor::from_fn(tensor.dtype()?, &shape, |block| given.get(block))?;
            ensure!(zeros.values().eq(given.values()), "a zero point is outside the range of {}", zeros.dtype());
            zeros
        } else {
            Tensor::from_fn(tensor.dtype()?, &[], |_| 0.0)?
        };
        Ok(BlockParams { scales, zeros, axis: axis as i64, size })
    }
}
