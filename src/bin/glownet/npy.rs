//! NumPy's `.npy` files as tensors.

use std::io::Write;

use glownet::{DType, Tensor};
use npyz::{Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use crate::Result;

pub const MAGIC: &[u8] = b"\x93NUMPY";

const TYPES: [(DType, &str); 12] = [
    (DType::F16, "f2"),
    (DType::F32, "f4"),
    (DType::F64, "f8"),
    (DType::Bool, "b1"),
    (DType::I8, "i1"),
    (DType::I16, "i2"),
    (DType::I32, "i4"),
    (DType::I64, "i8"),
    (DType::U8, "u1"),
    (DType::U16, "u2"),
    (DType::U32, "u4"),
    (DType::U64, "u8"),
];

pub fn decode(mut bytes: &[u8]) -> Result<Tensor> {
    let header = NpyHeader::from_reader(&mut bytes).map_err(|error| format!("not a whole .npy file: {error}"))?;
    let not_numbers = || format!("the array holds {}, not real numbers", header.dtype().descr());
    let npyz::DType::Plain(stored) = header.dtype() else { return Err(not_numbers().into()) };
    let code = format!("{}{}", stored.type_char(), stored.size_field());
    let &(dtype, _) = TYPES.iter().find(|(_, known)| *known == code).ok_or_else(not_numbers)?;
    let shape = header.shape().iter().map(|&extent| usize::try_from(extent)).collect::<Result<Vec<_>, _>>()?;

    // This checks the shape against the data, so that the indexing below stays in range.
    let as_stored = Tensor::from_bytes(dtype, &shape, bytes)?;
    let big_endian = stored.endianness() == Endianness::Big;
    if header.order() == Order::C && !big_endian {
        return Ok(as_stored);
    }
    let mut row_major = vec![0; bytes.len()];
    for (mut index, element) in row_major.chunks_exact_mut(dtype.size()).enumerate() {
        let mut position = 0;
        for (extent, &stride) in shape.iter().zip(header.strides()).rev() {
            position += index % extent * stride as usize;
            index /= extent;
        }
        element.copy_from_slice(&bytes[position * dtype.size()..][..dtype.size()]);
        if big_endian {
            element.reverse();
        }
    }
    Ok(Tensor::from_bytes(dtype, &shape, &row_major)?)
}

pub fn encode(tensor: &Tensor, writer: impl Write) -> Result<()> {
    let dtype = tensor.dtype();
    let (_, code) = TYPES.iter().find(|(known, _)| *known == dtype).ok_or(format!(".npy cannot hold {dtype}"))?;
    let stored = npyz::DType::Plain(format!("{}{code}", if dtype.size() == 1 { '|' } else { '<' }).parse()?);
    let shape: Vec<u64> = tensor.shape().iter().map(|&extent| extent as u64).collect();
    let mut writer = WriteOptions::new_header_only().dtype(stored).shape(&shape).writer(writer).write_header_only()?;
    Ok(writer.write_all(&tensor.to_bytes())?)
}
