//! ONNX's tensors, whether their data is in the model or in a file beside it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use prost::Message;

use super::proto;
use crate::error::{Error, Result, bail, ensure};
use crate::tensor::{DType, Tensor, element_count};

/// How many times over a data file may be read. Tied weights share their bytes, but each takes memory of its own.
const MAX_READINGS: u64 = 4;
/// Below this, sharing costs too little to matter.
const FREE_BYTES: u64 = 64 << 20;

/// Where a model's external data may be.
pub(super) struct Folder<'a> {
    path: &'a Path,
    /// The bytes that each file has given so far.
    taken: HashMap<PathBuf, u64>,
}

impl<'a> Folder<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path, taken: HashMap::new() }
    }
}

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
            Ok(tensor) if tensor.data_type != 0 => convert(tensor, None),
            _ => bail!(InvalidInput, "this is not an ONNX tensor, or it is truncated"),
        }
    }
}

pub(super) fn convert(tensor: proto::Tensor, folder: Option<&mut Folder>) -> Result<Tensor> {
    let dtype = DType::from_onnx(tensor.data_type.into())?;
    ensure!(tensor.dims.iter().all(|&extent| extent >= 0), "shape {:?} has a negative extent", tensor.dims);
    let shape: Vec<usize> = tensor.dims.iter().map(|&extent| extent.try_into().unwrap_or(usize::MAX)).collect();
    let size = element_count(&shape)? as u64 * dtype.size() as u64;
    let narrow = |all: &[i64]| all.iter().flat_map(|v| v.to_le_bytes().into_iter().take(dtype.size())).collect();
    let bytes = match dtype {
        _ if tensor.is_external => read_external(&tensor.external, size, folder)?,
        _ if !tensor.raw.is_empty() => tensor.raw,
        DType::F32 => tensor.floats.iter().flat_map(|value| value.to_le_bytes()).collect(),
        DType::F64 => tensor.doubles.iter().flat_map(|value| value.to_le_bytes()).collect(),
        DType::I64 => narrow(&tensor.int64s),
        DType::U32 | DType::U64 => narrow(&tensor.uint64s),
        _ => narrow(&tensor.int32s),
    };
    ensure!(bytes.len() as u64 == size, "{dtype} {shape:?} takes {size} bytes, but it has {}", bytes.len());
    Tensor::from_bytes(dtype, &shape, &bytes)
}

fn read_external(entries: &[proto::Entry], size: u64, folder: Option<&mut Folder>) -> Result<Vec<u8>> {
    let entry = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value[..]);
    let location = entry("location").unwrap_or_default();
    let Some(Folder { path: folder, taken }) = folder else {
        bail!(Unsupported, "its data is in the file {location:?}, so the model must be opened by its path");
    };
    let (Ok(offset), Ok(length)) =
        (entry("offset").map_or(Ok(0), str::parse::<u64>), entry("length").map_or(Ok(size), str::parse))
    else {
        bail!(InvalidModel, "its offset or length in {location:?} is not a number");
    };
    ensure!(length == size, "its shape takes {size} bytes, but it has {length} in {location:?}");

    let failed = |error| Error::Io(format!("cannot read its data file {location:?}: {error}"));
    let outside = format!("its data file {location:?} is outside the model's folder");
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    ensure!(Path::new(location).components().all(descends), "{outside}");
    // The folder of a bare file name is empty, and a symbolic link may lead anywhere.
    let folder = folder.join(".").canonicalize().map_err(failed)?;
    let path = folder.join(location).canonicalize().map_err(failed)?;
    ensure!(path.starts_with(&folder), "{outside}");

    let metadata = path.metadata().map_err(failed)?;
    ensure!(metadata.is_file(), "its data file {location:?} is not a file");
    let (end, available) = (offset.saturating_add(size), metadata.len());
    ensure!(end <= available, "its data file {location:?} is truncated: it has {available} bytes and needs {end}");
    let taken = taken.entry(path.clone()).or_default();
    *taken += size;
    if *taken > available.saturating_mul(MAX_READINGS).max(FREE_BYTES) {
        bail!(TooLarge, "tensors overlap in {location:?}, past the limit of {MAX_READINGS} times its size");
    }
    let (mut file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(size).read_to_end(&mut bytes)).map_err(failed)?;
    Ok(bytes)
}
