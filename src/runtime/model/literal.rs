//! An input's value from a flat list of numbers, as a user would type it.

use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Dim, Port};

impl Port {
    /// A tensor of this input's type and shape, from numbers with commas between them, such as `1,1,2,2`. The last
    /// free axis takes the elements that the other axes leave. An integer input refuses a number that it cannot hold.
    pub fn parse_value(&self, text: &str) -> Result<Tensor> {
        let words = || text.split(',').map(str::trim);
        let Ok(numbers) = words().map(str::parse).collect::<Result<Vec<f64>, _>>() else {
            bail!(InvalidInput, "input {self} takes numbers with commas between them, not {text:?}");
        };
        let Some(shape) = self.shape_with(numbers.len()) else {
            bail!(InvalidInput, "input {self} cannot be made of {} numbers", numbers.len());
        };
        let dtype = self.dtype.unwrap_or(DType::F32);
        if dtype.is_float() {
            return Ok(Tensor::from_f64(&shape, numbers)?.cast(dtype));
        }
        // Integers are parsed again, since a double would round the largest.
        let integers = words().zip(&numbers).map(|(word, &number)| word.parse().unwrap_or(number as i64)).collect();
        let tensor = Tensor::from_i64(&shape, integers)?.cast(dtype);
        if tensor.cast(DType::F64).as_f64() != Some(&numbers) {
            bail!(InvalidInput, "input {self} cannot hold {numbers:?}");
        }
        Ok(tensor)
    }

    fn shape_with(&self, count: usize) -> Option<Vec<usize>> {
        let Some(dims) = &self.shape else { return Some(vec![count]) };
        let mut shape: Vec<usize> =
            dims.iter().map(|dim| if let Dim::Fixed(extent) = dim { *extent } else { 1 }).collect();
        let elements =
            |shape: &[usize]| shape.iter().try_fold(1, |product: usize, &extent| product.checked_mul(extent));
        if let Some(free) = dims.iter().rposition(|dim| !matches!(dim, Dim::Fixed(_))) {
            shape[free] = count.checked_div(elements(&shape)?)?;
        }
        (elements(&shape)? == count).then_some(shape)
    }
}
