//! ONNX's tensors, whether their data is in the model or in a file beside it.

use prost::Message;

pub(super) use super::external::DataFiles;
use super::{external, proto};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Encoding, Tensor, element_count};

impl DType {
    /// From ONNX's number for a type.
    pub(crate) fn from_onnx(code: i64) -> Result<Self> {
        use DType::*;
        let name = match code {
            1..=7 => return Ok([F32, U8, I8, U16, I16, I32, I64][code as usize - 1]),
            9..=13 => return Ok([Bool, F16, F64, U32, U64][code as usize - 9]),
            8 => "string",
            14 | 15 => "complex",
            16 => "bfloat16",
            17..=20 | 24 => "8-bit float",
            21..=23 => "4-bit",
            25 | 26 => "2-bit",
            _ => bail!(InvalidModel, "{code} is not an element type"),
        };
        bail!(Unsupported, "{name} tensors are not supported")
    }
}

impl Tensor {
    /// Reads a serialised ONNX `TensorProto`, as in the `.pb` files that come with test data.
    pub fn from_onnx(bytes: &[u8]) -> Result<Self> {
        match proto::Tensor::decode(bytes) {
            Ok(tensor) if tensor.data_type != 0 => {
                // This refuses 4-bit types and bfloat16, which only a model's constants may have.
                DType::from_onnx(tensor.data_type.into())?;
                Ok(convert(tensor, None)?.widened())
            }
            _ => bail!(InvalidInput, "this is not an ONNX tensor, or it is truncated"),
        }
    }
}

impl Encoding {
    /// The encoding for one of ONNX's type codes, or `None` for a type that is not kept in the file's encoding.
    pub(crate) fn from_onnx(code: i64) -> Option<Self> {
        Some(match code {
            2 => Self::U8,
            3 => Self::I8,
            4 => Self::U16,
            5 => Self::I16,
            6 => Self::I32,
            9 => Self::Bool,
            10 => Self::F16,
            16 => Self::Bf16,
            21 => Self::U4,
            22 => Self::I4,
            _ => return None,
        })
    }
}

pub(super) fn convert(tensor: proto::Tensor, data_files: Option<&mut DataFiles>) -> Result<Tensor> {
    let encoding = Encoding::from_onnx(tensor.data_type.into());
    let dtype = encoding.map_or_else(|| DType::from_onnx(tensor.data_type.into()), |encoding| Ok(encoding.dtype()))?;
    ensure!(tensor.dims.iter().all(|&extent| extent >= 0), "shape {:?} has a negative extent", tensor.dims);
    let shape: Vec<usize> = tensor.dims.iter().map(|&extent| extent.try_into().unwrap_or(usize::MAX)).collect();
    let bits = encoding.map_or(8 * dtype.size(), Encoding::bits);
    let size = (element_count(&shape)? as u64 * bits as u64).div_ceil(8);
    // An entry of a list holds one element, or two of 4 bits.
    let entry_bytes = |entry: i64| entry.to_le_bytes().into_iter().take(bits.div_ceil(8));
    let bytes = match dtype {
        _ if tensor.is_external => external::read(&tensor.external, size, data_files)?,
        _ if !tensor.raw.is_empty() => tensor.raw,
        DType::F32 if encoding.is_none() => tensor.floats.iter().flat_map(|value| value.to_le_bytes()).collect(),
        DType::F64 => tensor.doubles.iter().flat_map(|value| value.to_le_bytes()).collect(),
        DType::I64 => tensor.int64s.iter().copied().flat_map(entry_bytes).collect(),
        DType::U32 | DType::U64 => tensor.uint64s.iter().copied().flat_map(entry_bytes).collect(),
        _ => tensor.int32s.iter().flat_map(|&entry| entry_bytes(entry.into())).collect(),
    };
    ensure!(bytes.len() as u64 == size, "{dtype} {shape:?} takes {size} bytes, but it has {}", bytes.len());
    match encoding {
        Some(encoding) => Ok(Tensor::narrow(encoding, &shape, bytes)),
        None => Tensor::from_bytes(dtype, &shape, &bytes),
    }
}
