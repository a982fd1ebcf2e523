//! One of a file's operators, as it is being translated.

use std::ops::{Deref, DerefMut};

use super::flex;
use super::reader::Reader;
use super::schema;
use super::table::Table;
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::DType;
use crate::graph::{Attribute, ValueId};

/// It derefs to the reader, for adding nodes and constants.
pub(super) struct Operation<'o, 'r, 'f> {
    reader: &'o mut Reader<'r, 'f>,
    pub source: &'f schema::Operator<'f>,
}

impl<'r, 'f> Deref for Operation<'_, 'r, 'f> {
    type Target = Reader<'r, 'f>;

    fn deref(&self) -> &Self::Target {
        self.reader
    }
}

impl DerefMut for Operation<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.reader
    }
}

impl<'o, 'r, 'f> Operation<'o, 'r, 'f> {
    pub fn new(reader: &'o mut Reader<'r, 'f>, source: &'f schema::Operator<'f>) -> Self {
        Self { reader, source }
    }

    pub fn options(&self) -> Table<'f> {
        self.source.options
    }

    /// An option that is a 32-bit integer, 0 by default.
    pub fn int(&self, field: usize) -> Result<i64> {
        Ok(self.options().get::<i32>(field)?.into())
    }

    /// A boolean option, as the 0 or 1 that an ONNX attribute takes.
    pub fn flag(&self, field: usize) -> Result<i64> {
        Ok(self.options().get::<bool>(field)?.into())
    }

    /// A number among the options of a custom operator.
    pub fn custom_number(&self, name: &str) -> Result<f32> {
        match flex::numbers(self.source.custom_options).unwrap_or_default().get(name) {
            Some(&Attribute::Float(number)) => Ok(number),
            Some(&Attribute::Int(number)) => Ok(number as f32),
            _ => bail!(InvalidModel, "option {name} is missing"),
        }
    }

    pub fn has(&self, input: usize) -> bool {
        self.index(input).is_ok()
    }

    /// An input's index among the subgraph's tensors.
    pub fn index(&self, input: usize) -> Result<usize> {
        let index = self.source.inputs.get(input).copied().flatten();
        index.ok_or_else(|| Error::InvalidModel(format!("input {input} is missing")))
    }

    /// What the file declares of an input.
    pub fn declared(&self, input: usize) -> Result<&'f schema::Tensor<'f>> {
        Ok(&self.reader.subgraph.tensors[self.index(input)?])
    }

    /// An input's real values, dequantised if it is quantised.
    pub fn input(&mut self, input: usize) -> Result<ValueId> {
        let index = self.index(input)?;
        self.real(index)
    }

    /// An input as it is stored, without dequantisation.
    pub fn stored_input(&mut self, input: usize) -> Result<ValueId> {
        let index = self.index(input)?;
        self.stored(index)
    }

    pub fn optional(&mut self, input: usize) -> Result<Option<ValueId>> {
        self.has(input).then(|| self.input(input)).transpose()
    }

    /// The first `N` inputs.
    pub fn inputs<const N: usize>(&mut self) -> Result<[ValueId; N]> {
        let mut values = [0; N];
        for (input, value) in values.iter_mut().enumerate() {
            *value = self.input(input)?;
        }
        Ok(values)
    }

    pub fn all(&mut self) -> Result<Vec<ValueId>> {
        self.file.budget.charge(16 * self.source.inputs.len() as u64)?;
        (0..self.source.inputs.len()).map(|input| self.input(input)).collect()
    }

    /// The elements of an input that must be constant, because ONNX takes it as an attribute.
    pub fn constant_ints(&self, input: usize) -> Result<Vec<i64>> {
        let Some(tensor) = self.constant(self.index(input)?)? else {
            bail!(Unsupported, "input {input} must be a constant");
        };
        self.file.budget.charge(8 * tensor.len() as u64)?;
        Ok(tensor.values().map(|value| value as i64).collect())
    }

    pub fn constant_axis(&self, input: usize) -> Result<i64> {
        match self.constant_ints(input)?[..] {
            [axis] => Ok(axis),
            ref axes => bail!(InvalidModel, "input {input} has {} entries, but must be one axis", axes.len()),
        }
    }

    /// A constant list of the first input's axes, without duplicates. LiteRT allows those, and ONNX does not.
    pub fn distinct_axes(&mut self, mut axes: Vec<i64>) -> Result<ValueId> {
        let rank = self.declared(0)?.shape.len() as i64;
        axes.iter_mut().filter(|axis| (-rank..0).contains(axis)).for_each(|axis| *axis += rank);
        axes.sort_unstable();
        axes.dedup();
        self.list(&axes)
    }

    /// What the file declares of the first output.
    pub fn declared_result(&self) -> Result<&'f schema::Tensor<'f>> {
        let Some(&output) = self.source.outputs.first() else { bail!(InvalidModel, "it has no output") };
        Ok(&self.reader.subgraph.tensors[output])
    }

    /// The type that the first output is computed in.
    pub fn result_type(&self) -> Result<DType> {
        let tensor = self.declared_result()?;
        if tensor.is_quantised() { Ok(DType::F32) } else { tensor.dtype() }
    }

    pub fn float(&mut self, number: f32) -> Result<ValueId> {
        self.number(DType::F32, number.into())
    }

    pub fn clip(&mut self, x: ValueId, low: f64, high: f64) -> Result<ValueId> {
        let dtype = self.result_type()?;
        let (low, high) = (self.number(dtype, low)?, self.number(dtype, high)?);
        self.node("Clip", &[x, low, high], &[])
    }

    /// Applies the activation with one of LiteRT's codes.
    pub fn activate(&mut self, x: ValueId, code: u8) -> Result<ValueId> {
        match code {
            0 => Ok(x),
            1 => self.node("Relu", &[x], &[]),
            2 => self.clip(x, -1.0, 1.0),
            3 => self.clip(x, 0.0, 6.0),
            4 => self.node("Tanh", &[x], &[]),
            _ => bail!(Unsupported, "fused activation {code} is not supported"),
        }
    }

    /// Applies the activation that an option names.
    pub fn fused(&mut self, x: ValueId, field: usize) -> Result<ValueId> {
        let code = self.options().get(field)?;
        self.activate(x, code)
    }

    pub fn transpose(&mut self, x: ValueId, order: &[i64]) -> Result<ValueId> {
        self.node("Transpose", &[x], &[("perm", order.into())])
    }

    /// An NHWC input, transposed to NCHW.
    pub fn planar(&mut self, input: usize) -> Result<ValueId> {
        let x = self.input(input)?;
        match self.shared.planar.get(&x) {
            Some(&planar) => Ok(planar),
            None => self.transpose(x, &[0, 3, 1, 2]),
        }
    }

    /// Transposes an NCHW value back to NHWC.
    pub fn interleaved(&mut self, planar: ValueId) -> Result<ValueId> {
        let x = self.transpose(planar, &[0, 2, 3, 1])?;
        self.shared.planar.insert(x, planar);
        Ok(x)
    }
}
