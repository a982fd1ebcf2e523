//! Arrays in host memory.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, OnceLock};

use half::f16;

use crate::error::{Error, Result, bail};

/// The most elements in one tensor. Shaders index with 32-bit signed integers.
pub(crate) const MAX_ELEMENTS: usize = 1 << 30;
/// The most axes of one tensor.
pub(crate) const MAX_RANK: usize = 8;

/// The type of a tensor's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum DType {
    F32,
    F16,
    /// Computed in 32 bits.
    F64,
    Bool,
    I8,
    I16,
    I32,
    /// Computed in 32 bits.
    I64,
    U8,
    U16,
    U32,
    /// Computed in 32 bits.
    U64,
}

impl DType {
    /// Whether this is one of the floating-point types.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F16 | Self::F64)
    }

    /// Bytes for each element in [`Tensor::from_bytes`] and [`Tensor::to_bytes`].
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::F16 | Self::I16 | Self::U16 => 2,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F64 | Self::I64 | Self::U64 => 8,
        }
    }

    /// An integer as this type holds it: narrow types wrap around.
    fn wrap(self, value: i64) -> i64 {
        match self {
            Self::Bool => (value != 0).into(),
            Self::I8 => (value as i8).into(),
            Self::I16 => (value as i16).into(),
            Self::I32 => (value as i32).into(),
            Self::U8 => (value as u8).into(),
            Self::U16 => (value as u16).into(),
            Self::U32 => (value as u32).into(),
            _ => value,
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let bits = self.size() * 8;
        match self {
            Self::Bool => f.write_str("bool"),
            Self::F16 | Self::F32 | Self::F64 => write!(f, "float{bits}"),
            Self::I8 | Self::I16 | Self::I32 | Self::I64 => write!(f, "int{bits}"),
            Self::U8 | Self::U16 | Self::U32 | Self::U64 => write!(f, "uint{bits}"),
        }
    }
}

/// The number of elements in a shape, if it is within the limits.
pub(crate) fn element_count(shape: &[usize]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        bail!(TooLarge, "a tensor has {} axes, and the limit is {MAX_RANK}", shape.len());
    }
    // Empty axes count as 1, so that no product of some of the axes can overflow later.
    match shape.iter().try_fold(1usize, |count, &extent| count.checked_mul(extent.max(1))) {
        Some(count) if count <= MAX_ELEMENTS => Ok(shape.iter().product()),
        _ => bail!(TooLarge, "a tensor of shape {shape:?} is past the limit of {MAX_ELEMENTS} elements"),
    }
}

enum Elements {
    Float(Vec<f32>),
    Integer(Vec<i64>),
}

struct Data {
    elements: Elements,
    /// Weights are looked up by content for every new plan, so they are hashed only once.
    hash: OnceLock<u64>,
}

/// An immutable array in row-major order. Clones share their elements.
///
/// Floating-point types are held as `f32`; integer types and `bool` as `i64`.
///
/// ```
/// let tensor = glownet::Tensor::from_f32(&[2, 2], vec![1.0, 2.0, 3.0, 4.0])?;
/// assert_eq!(tensor.cast(glownet::DType::U8).to_bytes(), [1, 2, 3, 4]);
/// # Ok::<(), glownet::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor {
    dtype: DType,
    shape: Vec<usize>,
    data: Arc<Data>,
}

impl Tensor {
    fn new(dtype: DType, shape: &[usize], elements: Elements) -> Self {
        Self { dtype, shape: shape.to_vec(), data: Arc::new(Data { elements, hash: OnceLock::new() }) }
    }

    fn checked(self) -> Result<Self> {
        let (expected, given) = (element_count(&self.shape)?, self.len());
        if expected != given {
            bail!(InvalidInput, "shape {:?} holds {expected} elements, but {given} were given", self.shape);
        }
        Ok(self)
    }

    /// A float32 tensor.
    pub fn from_f32(shape: &[usize], elements: Vec<f32>) -> Result<Self> {
        Self::new(DType::F32, shape, Elements::Float(elements)).checked()
    }

    /// An int64 tensor.
    pub fn from_i64(shape: &[usize], elements: Vec<i64>) -> Result<Self> {
        Self::new(DType::I64, shape, Elements::Integer(elements)).checked()
    }

    /// A tensor of any type, from little-endian bytes.
    pub fn from_bytes(dtype: DType, shape: &[usize], bytes: &[u8]) -> Result<Self> {
        fn decode<const N: usize, T>(bytes: &[u8], one: impl Fn([u8; N]) -> T) -> Vec<T> {
            bytes.as_chunks::<N>().0.iter().map(|chunk| one(*chunk)).collect()
        }
        let expected = element_count(shape)? as u64 * dtype.size() as u64;
        if bytes.len() as u64 != expected {
            bail!(InvalidInput, "{dtype} {shape:?} takes {expected} bytes, but {} were given", bytes.len());
        }
        let elements = match (dtype, dtype.size()) {
            (DType::F16, _) => Elements::Float(decode(bytes, |b| f16::from_le_bytes(b).to_f32())),
            (DType::F32, _) => Elements::Float(decode(bytes, f32::from_le_bytes)),
            (DType::F64, _) => Elements::Float(decode(bytes, |b| f64::from_le_bytes(b) as f32)),
            (_, 1) => Elements::Integer(decode(bytes, |b| dtype.wrap(u8::from_le_bytes(b).into()))),
            (_, 2) => Elements::Integer(decode(bytes, |b| dtype.wrap(u16::from_le_bytes(b).into()))),
            (_, 4) => Elements::Integer(decode(bytes, |b| dtype.wrap(u32::from_le_bytes(b).into()))),
            _ => Elements::Integer(decode(bytes, i64::from_le_bytes)),
        };
        Ok(Self::new(dtype, shape, elements))
    }

    /// Computes each element from its row-major index.
    pub(crate) fn from_fn(dtype: DType, shape: &[usize], element: impl FnMut(usize) -> f64) -> Result<Self> {
        let values = (0..element_count(shape)?).map(element);
        Ok(Self::new(dtype, shape, Self::convert(dtype, values)))
    }

    fn convert(dtype: DType, values: impl Iterator<Item = f64>) -> Elements {
        match dtype {
            DType::F16 => Elements::Float(values.map(|v| f16::from_f64(v).to_f32()).collect()),
            DType::F32 | DType::F64 => Elements::Float(values.map(|v| v as f32).collect()),
            DType::Bool => Elements::Integer(values.map(|v| (v != 0.0).into()).collect()),
            _ => Elements::Integer(values.map(|v| dtype.wrap(v as i64)).collect()),
        }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, if the type is a floating-point one.
    pub fn as_f32(&self) -> Option<&[f32]> {
        match &self.data.elements {
            Elements::Float(values) => Some(values),
            Elements::Integer(_) => None,
        }
    }

    /// The elements, if the type is an integer one or `bool`.
    pub fn as_i64(&self) -> Option<&[i64]> {
        match &self.data.elements {
            Elements::Float(_) => None,
            Elements::Integer(values) => Some(values),
        }
    }

    /// The elements as little-endian bytes of the tensor's own type.
    pub fn to_bytes(&self) -> Vec<u8> {
        match (&self.data.elements, self.dtype) {
            (Elements::Float(all), DType::F16) => all.iter().flat_map(|&v| f16::from_f32(v).to_le_bytes()).collect(),
            (Elements::Float(all), DType::F64) => all.iter().flat_map(|&v| f64::from(v).to_le_bytes()).collect(),
            (Elements::Float(all), _) => all.iter().flat_map(|v| v.to_le_bytes()).collect(),
            (Elements::Integer(all), dtype) => {
                all.iter().flat_map(|v| v.to_le_bytes().into_iter().take(dtype.size())).collect()
            }
        }
    }

    /// Converts the elements as ONNX's Cast does: fractions are cut off, and narrow integers wrap around.
    pub fn cast(&self, dtype: DType) -> Self {
        let elements = match &self.data.elements {
            _ if dtype == self.dtype => return self.clone(),
            Elements::Float(_) if matches!(dtype, DType::F32 | DType::F64) => return Self { dtype, ..self.clone() },
            Elements::Integer(all) if !dtype.is_float() => {
                Elements::Integer(all.iter().map(|&v| dtype.wrap(v)).collect())
            }
            _ => Self::convert(dtype, self.values()),
        };
        Self::new(dtype, &self.shape, elements)
    }

    pub(crate) fn len(&self) -> usize {
        match &self.data.elements {
            Elements::Float(values) => values.len(),
            Elements::Integer(values) => values.len(),
        }
    }

    /// The element at a row-major index, which must be in range.
    pub(crate) fn get(&self, index: usize) -> f64 {
        match &self.data.elements {
            Elements::Float(values) => values[index].into(),
            Elements::Integer(values) if self.dtype == DType::U64 => values[index] as u64 as f64,
            Elements::Integer(values) => values[index] as f64,
        }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> + '_ {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        Self { shape: shape.to_vec(), ..self.clone() }.checked()
    }

    /// An element as the 32 bits that a shader sees. 64-bit integers saturate.
    pub(crate) fn word(&self, index: usize) -> u32 {
        match (&self.data.elements, self.dtype) {
            (Elements::Float(values), _) => values[index].to_bits(),
            (_, DType::U32 | DType::U64) => self.get(index) as u32,
            _ => self.get(index) as i32 as u32,
        }
    }

    /// Every element as a shader sees it. Unlike [`Self::word`], this refuses integers that need more bits.
    pub(crate) fn words(&self) -> Result<std::borrow::Cow<'_, [u32]>> {
        if let Some(values) = self.as_f32() {
            return Ok(bytemuck::cast_slice(values).into());
        }
        let fits = match self.dtype {
            DType::U32 | DType::U64 => 0.0..=f64::from(u32::MAX),
            _ => f64::from(i32::MIN)..=f64::from(i32::MAX),
        };
        match self.values().find(|value| !fits.contains(value)) {
            Some(value) => Err(Error::InvalidInput(format!("{value} does not fit the 32 bits that a GPU computes in"))),
            None => Ok((0..self.len()).map(|index| self.word(index)).collect()),
        }
    }

    /// The inverse of [`Self::words`].
    pub(crate) fn from_words(dtype: DType, shape: &[usize], words: Vec<u32>) -> Result<Self> {
        match dtype {
            DType::F32 | DType::F64 => Self::new(dtype, shape, Elements::Float(bytemuck::cast_vec(words))),
            DType::F16 => {
                Self::new(dtype, shape, Self::convert(dtype, words.iter().map(|&w| f32::from_bits(w).into())))
            }
            DType::U32 | DType::U64 => Self::new(dtype, shape, Self::convert(dtype, words.iter().map(|&w| w.into()))),
            _ => Self::new(dtype, shape, Self::convert(dtype, words.iter().map(|&w| (w as i32).into()))),
        }
        .checked()
    }

    /// The memory of a float tensor that nothing else shares.
    pub(crate) fn into_spare_words(self) -> Option<Vec<u32>> {
        match Arc::into_inner(self.data)?.elements {
            Elements::Float(values) => Some(bytemuck::cast_vec(values)),
            Elements::Integer(_) => None,
        }
    }

    fn bits(&self) -> &[u8] {
        match &self.data.elements {
            Elements::Float(values) => bytemuck::cast_slice(values),
            Elements::Integer(values) => bytemuck::cast_slice(values),
        }
    }
}

/// Tensors are equal when their types, shapes and bits are.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        (self.dtype, &self.shape) == (other.dtype, &other.shape)
            && (Arc::ptr_eq(&self.data, &other.data) || self.bits() == other.bits())
    }
}

impl Eq for Tensor {}

impl Hash for Tensor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let content = self.data.hash.get_or_init(|| {
            let mut hasher = DefaultHasher::new();
            hasher.write(self.bits());
            hasher.finish()
        });
        (self.dtype, &self.shape, content).hash(state);
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 16;
        let first: Vec<f64> = self.values().take(SHOWN).collect();
        write!(f, "{} {:?} {first:?}{}", self.dtype, self.shape, if self.len() > SHOWN { " ..." } else { "" })
    }
}
