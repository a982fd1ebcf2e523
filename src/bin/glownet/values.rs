//! `--value NAME=NUMBERS`: an input that is written out on the command line. The window demo uses this file too.

use std::str::FromStr;

use glownet::{DType, Dim, Port, Tensor};

use crate::Result;

#[derive(Clone)]
pub struct NamedValue {
    pub name: String,
    numbers: Vec<f64>,
    /// The same numbers, if all are written as integers. A double would round the largest.
    integers: Option<Vec<i64>>,
}

impl FromStr for NamedValue {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "a value is written like ratio=0.25 or scales=1,1,2,2";
        let (name, numbers) = text.rsplit_once('=').ok_or(FORM)?;
        let words = || numbers.split(',').map(str::trim);
        let integers = words().map(|word| word.parse().ok()).collect();
        let numbers: Result<_, _> = words().map(str::parse).collect();
        Ok(Self { name: name.into(), numbers: numbers.map_err(|_| FORM)?, integers })
    }
}

impl NamedValue {
    /// The index of the input that it names, and its numbers in that input's type and shape.
    pub fn resolve(&self, inputs: &[Port]) -> Result<(usize, Tensor)> {
        let Some(index) = inputs.iter().position(|port| port.name == self.name) else {
            let names: Vec<_> = inputs.iter().map(|port| &port.name).collect();
            return Err(format!("no input is called {:?}; the model's inputs are {names:?}", self.name).into());
        };
        let (port, count) = (&inputs[index], self.numbers.len());
        let shape = shape_for(port, count).ok_or(format!("input {port} cannot be made of {count} numbers"))?;
        let dtype = port.dtype.unwrap_or(DType::F32);
        if dtype.is_float() {
            return Ok((index, Tensor::from_f64(&shape, self.numbers.clone())?.cast(dtype)));
        }
        let cut_off = || self.numbers.iter().map(|&number| number as i64).collect();
        let tensor = Tensor::from_i64(&shape, self.integers.clone().unwrap_or_else(cut_off))?.cast(dtype);
        if tensor.cast(DType::F64).as_f64() != Some(&self.numbers) {
            return Err(format!("input {port} cannot hold {:?}", self.numbers).into());
        }
        Ok((index, tensor))
    }
}

/// The declared shape, if it can have this many elements. The last free axis takes what the others leave.
fn shape_for(port: &Port, count: usize) -> Option<Vec<usize>> {
    let Some(dims) = &port.shape else { return Some(vec![count]) };
    let mut shape: Vec<usize> = dims.iter().map(|dim| if let Dim::Fixed(extent) = dim { *extent } else { 1 }).collect();
    let elements = |shape: &[usize]| shape.iter().try_fold(1, |product: usize, &extent| product.checked_mul(extent));
    if let Some(free) = dims.iter().rposition(|dim| !matches!(dim, Dim::Fixed(_))) {
        shape[free] = count.checked_div(elements(&shape)?)?;
    }
    (elements(&shape)? == count).then_some(shape)
}
