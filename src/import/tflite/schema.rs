//! The tables of a `.tflite` file that glownet reads. The numbers are those of their fields in LiteRT's schema.

use std::collections::HashMap;

use super::names::builtin_name;
use super::table::{MemoryBudget, Table, damaged};
use crate::base::error::{Result, bail, ensure};
use crate::graph::check_node_count;

const VERSION: u32 = 3;
/// The operator code that marks a custom operator, which is identified by its name.
const CUSTOM: i32 = 32;
/// The domain under which such an operator is listed, and a user's own operator is found.
pub(super) const CUSTOM_DOMAIN: &str = "custom";

pub(super) struct File<'a> {
    pub codes: Vec<Code>,
    /// There is at least one. The first is the model.
    pub subgraphs: Vec<Subgraph<'a>>,
    buffers: Vec<&'a [u8]>,
    /// A flatbuffer that describes the inputs and outputs, or nothing.
    pub metadata: &'a [u8],
    /// The names that the first subgraph's signature gives to its inputs and to its outputs, by tensor index.
    pub signature: [HashMap<usize, String>; 2],
    pub budget: &'a MemoryBudget,
}

pub(super) struct Code {
    /// Empty for a built-in operator.
    pub domain: &'static str,
    pub name: String,
    pub version: i32,
}

pub(super) struct Subgraph<'a> {
    pub tensors: Vec<Tensor<'a>>,
    pub inputs: Vec<usize>,
    pub outputs: Vec<usize>,
    pub operators: Vec<Operator<'a>>,
}

pub(super) struct Tensor<'a> {
    pub name: String,
    pub shape: Vec<i64>,
    /// The shape with -1 for each free extent. It is empty where none is free.
    pub signature: Vec<i64>,
    pub has_rank: bool,
    pub kind: u8,
    buffer: u32,
    is_external: bool,
    pub is_variable: bool,
    pub quant_params: QuantParams,
    pub sparsity: Table<'a>,
}

/// One scale for a whole tensor, or one for each index along an axis. A tensor that is not quantised has none.
#[derive(PartialEq)]
pub(super) struct QuantParams {
    pub scales: Vec<f32>,
    pub zero_points: Vec<i64>,
    pub axis: i32,
    pub details: Option<Details>,
}

/// A quantisation that the lists of [`QuantParams`] do not describe.
#[derive(PartialEq)]
pub(super) enum Details {
    Blocks(Blocks),
    Unknown,
}

/// A scale for each block of a tensor's elements.
#[derive(PartialEq)]
pub(super) struct Blocks {
    /// The indices of the tensors that hold the scales and the zero points. The second is negative if all zero points
    /// are 0.
    pub scales: i32,
    pub zero_points: i32,
    /// The block's length along the last axis. It is used only if `shape` is empty.
    pub size: i32,
    pub shape: Vec<i64>,
}

pub(super) struct Operator<'a> {
    /// An index into [`File::codes`].
    pub code: usize,
    /// `None` stands for an omitted one.
    pub inputs: Vec<Option<usize>>,
    pub outputs: Vec<usize>,
    pub options: Table<'a>,
    pub custom_options: &'a [u8],
}

impl<'a> File<'a> {
    pub fn read(bytes: &'a [u8], budget: &'a MemoryBudget) -> Result<Self> {
        let model = Table::root(bytes, budget)?;
        let codes = model.tables(1, "kinds of operators", Code::read)?;
        let subgraphs = model.tables(2, "subgraphs", |table| Subgraph::read(table, codes.len(), bytes))?;
        let buffers = model.tables(4, "buffers", |table| inside_or_after(table, [0, 1, 2], bytes))?;
        let version: u32 = model.get(0)?;
        if version != VERSION {
            bail!(
                Unsupported,
                "the file has version {version} of TensorFlow Lite's schema, and {VERSION} is supported"
            );
        }
        ensure!(!subgraphs.is_empty(), "the model has no graph");
        let entries = model.tables(6, "entries of metadata", |table| Ok((table.text(0)?, table.get::<u32>(1)?)))?;
        let described = entries.iter().find(|(name, _)| name == "TFLITE_METADATA");
        let metadata = described.and_then(|&(_, buffer)| buffers.get(buffer as usize).copied()).unwrap_or_default();
        let mut signature = [HashMap::new(), HashMap::new()];
        if let Some(own) = model.tables(7, "signatures", Ok)?.iter().find(|table| table.get::<u32>(4) == Ok(0)) {
            for (field, names) in signature.iter_mut().enumerate() {
                names.extend(own.tables(field, "ports", |port| Ok((port.get::<u32>(1)? as usize, port.text(0)?)))?);
            }
        }
        Ok(Self { codes, subgraphs, buffers, metadata, signature, budget })
    }

    /// A constant's elements. Any other tensor has none.
    pub fn data(&self, tensor: &Tensor) -> Result<&'a [u8]> {
        if tensor.is_external {
            bail!(Unsupported, "weights in a file of their own are not supported for TensorFlow Lite");
        }
        match self.buffers.get(tensor.buffer as usize) {
            Some(data) => Ok(data),
            None if tensor.buffer == 0 => Ok(&[]),
            None => bail!(InvalidModel, "its buffer {} is missing", tensor.buffer),
        }
    }
}

/// Bytes that are either a list in a table, or follow the flatbuffer at an offset and with a size.
fn inside_or_after<'a>(table: Table<'a>, [list, offset, size]: [usize; 3], file: &'a [u8]) -> Result<&'a [u8]> {
    let (offset, size): (u64, u64) = (table.get(offset)?, table.get(size)?);
    // The converter writes 1 as a placeholder for an offset that it has not filled in.
    if offset <= 1 {
        return table.get(list);
    }
    let after = || file.get(offset.try_into().ok()?..)?.get(..size.try_into().ok()?);
    after().ok_or_else(damaged)
}

impl Code {
    /// Whether it is the built-in operator of this name.
    pub fn is(&self, name: &str) -> bool {
        self.domain.is_empty() && self.name == name
    }

    fn read(table: Table) -> Result<Self> {
        let version = table.optional(2)?.unwrap_or(1);
        // Older files have only the 8-bit code field. Newer ones cap it at 127, and have the real code in a 32-bit
        // field.
        Ok(match table.get::<i32>(3)?.max(table.get::<i8>(0)?.into()) {
            CUSTOM => Self { domain: CUSTOM_DOMAIN, name: table.text(1)?, version },
            code => Self { domain: "", name: builtin_name(code), version },
        })
    }
}

pub(super) fn tensor_index(index: i64, count: usize) -> Result<usize> {
    ensure!((0..count as i64).contains(&index), "tensor {index} is missing from the model");
    Ok(index as usize)
}

fn tensor_indices(table: Table, field: usize, count: usize) -> Result<Vec<usize>> {
    table.ints(field)?.into_iter().map(|index| tensor_index(index, count)).collect()
}

impl<'a> Subgraph<'a> {
    fn read(table: Table<'a>, codes: usize, file: &'a [u8]) -> Result<Self> {
        let tensors = table.tables(0, "tensors", Tensor::read)?;
        let count = tensors.len();
        let operators = table.tables(3, "nodes", |table| Operator::read(table, codes, count, file))?;
        let (inputs, outputs) = (tensor_indices(table, 1, count)?, tensor_indices(table, 2, count)?);
        check_node_count(inputs.len(), "inputs")?;
        check_node_count(outputs.len(), "outputs")?;
        Ok(Self { tensors, inputs, outputs, operators })
    }

    /// The variable tensors that the chosen operators read, in order.
    pub fn variables(&self, is_chosen: impl Fn(&Operator) -> bool) -> Vec<usize> {
        let chosen = self.operators.iter().filter(|operator| is_chosen(operator));
        let read = chosen.flat_map(|operator| operator.inputs.iter().flatten().copied());
        let mut variables: Vec<usize> = read.filter(|&tensor| self.tensors[tensor].is_variable).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }
}

impl Details {
    const BLOCKWISE: u8 = 2;

    fn read(quant_params: Table) -> Result<Option<Self>> {
        Ok(match quant_params.get::<u8>(4)? {
            0 => None,
            Self::BLOCKWISE => {
                let own = quant_params.table(5)?;
                let (scales, zero_points, size) = (own.get(0)?, own.get(1)?, own.get(2)?);
                Some(Self::Blocks(Blocks { scales, zero_points, size, shape: own.ints(3)? }))
            }
            _ => Some(Self::Unknown),
        })
    }
}

impl<'a> Tensor<'a> {
    fn read(table: Table<'a>) -> Result<Self> {
        let quant_params = table.table(4)?;
        Ok(Self {
            name: table.text(3)?,
            shape: table.ints(0)?,
            signature: table.ints(7)?,
            has_rank: table.get(8)?,
            kind: table.get(1)?,
            buffer: table.get(2)?,
            is_external: table.get::<u32>(10)? != 0,
            is_variable: table.get(5)?,
            quant_params: QuantParams {
                scales: quant_params.list::<f32, f32>(2)?,
                zero_points: quant_params.list::<i64, i64>(3)?,
                axis: quant_params.get(6)?,
                details: Details::read(quant_params)?,
            },
            sparsity: table.table(6)?,
        })
    }
}

impl<'a> Operator<'a> {
    fn read(table: Table<'a>, codes: usize, tensors: usize, file: &'a [u8]) -> Result<Self> {
        let code = table.get::<u32>(0)? as usize;
        ensure!(code < codes, "operator code {code} is missing from the model");
        let input = |index: i64| (index != -1).then(|| tensor_index(index, tensors)).transpose();
        // Newer operators have their options in a second field.
        let options = table.table(4)?;
        Ok(Self {
            code,
            inputs: table.ints(1)?.into_iter().map(input).collect::<Result<_>>()?,
            outputs: tensor_indices(table, 2, tensors)?,
            options: if options.is_present() { options } else { table.table(12)? },
            custom_options: inside_or_after(table, [5, 9, 10], file)?,
        })
    }

    /// The subgraphs that it runs, in the order of its options.
    pub fn callees(&self, file: &File) -> Result<Vec<usize>> {
        let code = &file.codes[self.code];
        let fields: &[usize] = match (code.domain, &code.name[..]) {
            ("", "CALL_ONCE") => &[0],
            ("", "STABLEHLO_COMPOSITE") => &[1],
            ("", "IF" | "WHILE") => &[0, 1],
            _ => &[],
        };
        fields.iter().map(|&field| self.subgraph(file, field)).collect()
    }

    /// The subgraph that an option names.
    pub fn subgraph(&self, file: &File, field: usize) -> Result<usize> {
        let index = self.options.get::<u32>(field)? as usize;
        ensure!(index < file.subgraphs.len(), "subgraph {index} is missing from the model");
        Ok(index)
    }
}
