//! `--value NAME=NUMBERS`: an input that is written out on the command line.

use std::str::FromStr;

use glownet::{Port, Tensor};

use crate::Result;

#[derive(Clone)]
pub struct NamedValue {
    pub name: String,
    /// It stays text until the type of the input is known.
    numbers: String,
}

impl FromStr for NamedValue {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "a value is written like ratio=0.25 or scales=1,1,2,2";
        let (name, numbers) = text.rsplit_once('=').ok_or(FORM)?;
        if numbers.split(',').any(|word| word.trim().parse::<f64>().is_err()) {
            return Err(FORM);
        }
        Ok(Self { name: name.into(), numbers: numbers.into() })
    }
}

impl NamedValue {
    /// The index of the input that it names, and its numbers in that input's type and shape.
    pub fn resolve(&self, inputs: &[Port]) -> Result<(usize, Tensor)> {
        let Some(index) = inputs.iter().position(|port| port.name == self.name) else {
            let names: Vec<_> = inputs.iter().map(|port| &port.name).collect();
            return Err(format!("no input is called {:?}; the model's inputs are {names:?}", self.name).into());
        };
        Ok((index, inputs[index].parse_value(&self.numbers)?))
    }
}
