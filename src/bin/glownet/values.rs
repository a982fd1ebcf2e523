//! `--value NAME=NUMBERS`: an input that is written out on the command line. The window demo uses this file too.

use std::str::FromStr;

use glownet::{DType, Dim, Port, Tensor};

use crate::Result;

#[derive(Clone)]
pub struct NamedValue {
    pub name: String,
    numbers: Vec<f64>,
}

impl FromStr for NamedValue {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "a value is written like ratio=0.25 or scales=1,1,2,2";
        let (name, numbers) = text.rsplit_once('=').ok_or(FORM)?;
        let numbers: Result<_, _> = numbers.split(',').map(|number| number.trim().parse()).collect();
        Ok(Self { name: name.into(), numbers: numbers.map_err(|_| FORM)? })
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
            let floats = self.numbers.iter().map(|&number| number as f32).collect();
            return Ok((index, Tensor::from_f32(&shape, floats)?.cast(dtype)));
        }
        let tensor = Tensor::from_i64(&shape, self.numbers.iter().map(|&number| number as i64).collect())?.cast(dtype);
        let held = tensor.as_i64().unwrap_or_default().iter().map(|&integer| integer as f64);
        if !held.eq(self.numbers.iter().copied()) {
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
