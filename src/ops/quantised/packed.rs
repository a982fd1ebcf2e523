//! Weights of a few bits each, packed into bytes, with a scale and a zero point for each block of a row.

use std::any::Any;

use super::matmul::with_bias;
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Formula, MAX_ELEMENTS, Tensor, element_count};
use crate::ir::{Ir, Value};
use crate::ops::Call;
use crate::ops::matmul::product;

/// How the zero points are given.
#[derive(Clone, Copy, PartialEq)]
enum Zeros {
    /// Half of the range, for every block.
    Middle,
    /// Packed like the weights, with each row's zero points beginning on a byte boundary.
    Packed,
    Plain,
}

/// Dequantises rows of weights. Its sources are the bytes, the scales, and the zero points if there are any.
#[derive(PartialEq)]
struct Blocks {
    bits: usize,
    /// The weights in a row and in a block.
    columns: usize,
    block: usize,
    row_bytes: usize,
    zeros: Zeros,
}

impl Blocks {
    fn per_row(&self) -> usize {
        self.columns.div_ceil(self.block)
    }

    fn bytes_for(&self, numbers: usize) -> usize {
        numbers.div_ceil(8 / self.bits)
    }

    /// The number at a given index among those packed from `first_byte` on. The first is in the lowest bits.
    fn unpack(&self, bytes: &Tensor, first_byte: usize, index: usize) -> f64 {
        let per_byte = 8 / self.bits;
        let byte = bytes.get(first_byte + index / per_byte) as u32;
        (byte >> (index % per_byte * self.bits) & ((1 << self.bits) - 1)).into()
    }

    /// The matrix `[rows, columns]` from the bytes, the scales and the zero points.
    fn weights(self, ir: &mut Ir, rows: usize, inputs: [Option<Value>; 3]) -> Result<Value> {
        let shape = [rows, self.columns];
        let count = element_count(&shape)?;
        let zeros_a_row = if self.zeros == Zeros::Packed { self.bytes_for(self.per_row()) } else { self.per_row() };
        let needs = [("weights", self.row_bytes), ("scales", self.per_row()), ("zero points", zeros_a_row)];
        let mut sources = Vec::new();
        for (input, (name, in_a_row)) in inputs.into_iter().zip(needs) {
            let Some(input) = input else { continue };
            let fits = Some(input.count()) == rows.checked_mul(in_a_row);
            ensure!(fits, "the {name} have shape {:?}, but must be {rows} rows of {in_a_row}", input.shape());
            if !ir.is_foldable(input) {
                bail!(Unsupported, "the {name} must be constant");
            }
            sources.push(ir.known(input)?);
        }
        ir.charge_budget(count)?;
        ir.constant(Tensor::derive(Box::new(self), sources, DType::F32, &shape)?)
    }
}

impl Formula for Blocks {
    fn element(&self, _: DType, sources: &[Tensor], index: usize) -> f64 {
        let (row, column) = (index / self.columns, index % self.columns);
        let (blocks, block) = (self.per_row(), column / self.block);
        let zero = match self.zeros {
            Zeros::Middle => f64::from(1 << (self.bits - 1)),
            Zeros::Packed => self.unpack(&sources[2], row * self.bytes_for(blocks), block),
            Zeros::Plain => sources[2].get(row * blocks + block),
        };
        (self.unpack(&sources[0], row * self.row_bytes, column) - zero) * sources[1].get(row * blocks + block)
    }

    fn is_same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

fn extent(call: &Call, name: &str) -> Result<usize> {
    let extent = call.required_int(name)?;
    ensure!((1..=MAX_ELEMENTS as i64).contains(&extent), "{name} is {extent}, which is out of range");
    Ok(extent as usize)
}

fn bits(call: &Call) -> Result<usize> {
    match call.int("bits")?.unwrap_or(4) {
        bits @ (2 | 4 | 8) => Ok(bits as usize),
        bits => bail!(Unsupported, "weights of {bits} bits are not supported"),
    }
}

pub(super) fn matmul(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, bytes, scales, zero_points) =
        (call.float_input(0)?, call.input(1)?, call.float_input(2)?, call.optional(3));
    if call.optional(4).is_some() || call.flag("weight_prepacked", false)? {
        bail!(Unsupported, "g_idx and weight_prepacked are not supported");
    }
    ensure!(bytes.dtype == DType::U8, "the weights are {}, but must be uint8", bytes.dtype);
    let zeros = match zero_points.map(|zeros| zeros.dtype) {
        None => Zeros::Middle,
        Some(DType::U8) => Zeros::Packed,
        Some(dtype) if dtype.is_float() => Zeros::Plain,
        Some(dtype) => bail!(InvalidModel, "the zero points are {dtype}, but must be uint8 or floats"),
    };
    let (bits, outputs, columns) = (bits(call)?, extent(call, "N")?, extent(call, "K")?);
    let block = extent(call, "block_size")?;
    ensure!(block.is_multiple_of(8 / bits), "a block of {block} weights does not fill whole bytes");
    let blocks = Blocks { bits, columns, block, row_bytes: columns.next_multiple_of(block) / (8 / bits), zeros };
    let weights = blocks.weights(ir, outputs, [Some(bytes), Some(scales), zero_points])?;

    ensure!(x.shape().last() == Some(&columns), "input {:?} does not have K = {columns} columns", x.shape());
    let rows = ir.reshape(x, &[x.count() / columns, columns])?;
    let y = product(ir, rows, weights, true)?;
    let y = ir.reshape(y, &[&x.shape()[..x.rank() - 1], &[outputs]].concat())?;
    with_bias(ir, y, call.optional(5))
}
