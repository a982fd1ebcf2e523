//! Arrays in host memory.

mod deferred;
mod dtype;
mod identity;
mod narrow;
#[cfg(not(target_arch = "wasm32"))]
mod recycler;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use half::f16;

use deferred::Deferred;
pub(crate) use deferred::Formula;
pub use dtype::DType;
pub(crate) use identity::ByOrigin;
pub(crate) use narrow::Encoding;
use narrow::Narrow;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use recycler::Recycler;

use crate::base::error::{Error, Result, bail};
use crate::base::parallel_copy;

/// The most elements in one tensor. Shaders index with 32-bit signed integers.
pub(crate) const MAX_ELEMENTS: usize = 1 << 30;
/// The most axes of one tensor.
pub(crate) const MAX_RANK: usize = 8;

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

pub(crate) fn check_count(shape: &[usize], given: usize) -> Result<()> {
    let expected = element_count(shape)?;
    if expected != given {
        bail!(InvalidInput, "shape {shape:?} holds {expected} elements, but {given} were given");
    }
    Ok(())
}

/// A model's constants keep the file's encoding (narrow), and large results of constant folding are computed on demand
/// (deferred), so a plan takes little more memory than the file. Other tensors are plain vectors (wide).
enum Elements {
    Float(Vec<f32>),
    Double(Vec<f64>),
    Integer(Vec<i64>),
    Narrow(Narrow),
    Deferred(Deferred),
}

struct Data {
    elements: Elements,
    /// A wide copy of narrow or deferred elements, made when they are first borrowed as a slice.
    widened: OnceLock<Tensor>,
    /// An `f32` copy of `f64` elements, made when they are first borrowed as `f32`.
    rounded: OnceLock<Vec<f32>>,
    /// Weights are looked up for every new plan, so they are hashed only once.
    hash: OnceLock<u64>,
    #[cfg(not(target_arch = "wasm32"))]
    recycler: std::sync::Weak<std::sync::Mutex<Vec<u32>>>,
}

/// An array in row-major order. Clones share their elements.
///
/// Floating-point types can be borrowed as `f32`, and float64 as `f64` too. Integer types and `bool` are borrowed as
/// `i64`.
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
        let data = Data {
            elements,
            widened: OnceLock::new(),
            rounded: OnceLock::new(),
            hash: OnceLock::new(),
            #[cfg(not(target_arch = "wasm32"))]
            recycler: Default::default(),
        };
        Self { dtype, shape: shape.to_vec(), data: Arc::new(data) }
    }

    fn checked(self) -> Result<Self> {
        check_count(&self.shape, self.len())?;
        Ok(self)
    }

    /// A float32 tensor.
    pub fn from_f32(shape: &[usize], elements: Vec<f32>) -> Result<Self> {
        Self::new(DType::F32, shape, Elements::Float(elements)).checked()
    }

    /// A float64 tensor.
    pub fn from_f64(shape: &[usize], elements: Vec<f64>) -> Result<Self> {
        Self::new(DType::F64, shape, Elements::Double(elements)).checked()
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
            (DType::F32, _) => {
                let mut words = vec![0u32; bytes.len() / 4];
                parallel_copy::copy(bytemuck::cast_slice_mut(&mut words), bytes);
                words.iter_mut().for_each(|word| *word = u32::from_le(*word));
                Elements::Float(bytemuck::cast_vec(words))
            }
            (DType::F64, _) => Elements::Double(decode(bytes, f64::from_le_bytes)),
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

    /// [`Self::from_fn`] for an integer type, with all 64 bits. An element that the type does not hold wraps around.
    pub(crate) fn from_integers(dtype: DType, shape: &[usize], element: impl FnMut(usize) -> i128) -> Result<Self> {
        let values = (0..element_count(shape)?).map(element).map(|value| dtype.wrap(value as i64));
        Ok(Self::new(dtype, shape, Elements::Integer(values.collect())))
    }

    fn convert(dtype: DType, values: impl Iterator<Item = f64>) -> Elements {
        match dtype {
            DType::F16 => Elements::Float(values.map(|v| f16::from_f64(v).to_f32()).collect()),
            DType::F32 => Elements::Float(values.map(|v| v as f32).collect()),
            DType::F64 => Elements::Double(values.collect()),
            // A cast of a negative float wraps around.
            DType::U64 => Elements::Integer(values.map(|v| if v < 0.0 { v as i64 } else { v as u64 as i64 }).collect()),
            DType::Bool => Elements::Integer(values.map(|v| (v != 0.0).into()).collect()),
            _ => Elements::Integer(values.map(|v| dtype.wrap(v as i64)).collect()),
        }
    }

    fn is_wide(&self) -> bool {
        matches!(self.data.elements, Elements::Float(_) | Elements::Double(_) | Elements::Integer(_))
    }

    /// The same tensor with its elements stored as `f32`, `f64` or `i64`. Unlike [`Self::as_f32`], this caches no copy.
    pub(crate) fn widened(&self) -> Self {
        if self.is_wide() {
            return self.clone();
        }
        let wide = match self.dtype {
            DType::F64 => DType::F64,
            DType::F32 | DType::F16 => DType::F32,
            _ => DType::I64,
        };
        Self::new(self.dtype, &self.shape, Self::convert(wide, self.values()))
    }

    /// The elements as a plain vector that can be borrowed, which is made and cached if need be.
    fn wide(&self) -> &Elements {
        if self.is_wide() { &self.data.elements } else { self.data.widened.get_or_init(|| self.widened()).wide() }
    }

    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The extent of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements, if the type is a floating-point one. Those of float64 are rounded.
    pub fn as_f32(&self) -> Option<&[f32]> {
        match self.dtype.is_float().then(|| self.wide())? {
            Elements::Float(values) => Some(values),
            Elements::Double(values) => {
                Some(self.data.rounded.get_or_init(|| values.iter().map(|&v| v as f32).collect()))
            }
            _ => None,
        }
    }

    /// The elements for changing, if the type is float32. They are copied first if another tensor shares them.
    pub fn as_f32_mut(&mut self) -> Option<&mut [f32]> {
        if self.dtype != DType::F32 {
            return None;
        }
        if !self.is_wide() || Arc::get_mut(&mut self.data).is_none() {
            *self = Self::new(DType::F32, &self.shape, Elements::Float(self.as_f32()?.to_vec()));
        }
        let data = Arc::get_mut(&mut self.data)?;
        data.hash.take();
        if let Elements::Float(values) = &mut data.elements { Some(values) } else { None }
    }

    /// The elements, if the type is float64.
    pub fn as_f64(&self) -> Option<&[f64]> {
        if let Elements::Double(values) = (self.dtype == DType::F64).then(|| self.wide())? {
            Some(values)
        } else {
            None
        }
    }

    /// The elements, if the type is an integer one or `bool`.
    pub fn as_i64(&self) -> Option<&[i64]> {
        if let Elements::Integer(values) = (!self.dtype.is_float()).then(|| self.wide())? { Some(values) } else { None }
    }

    /// The elements as little-endian bytes of the tensor's own type.
    pub fn to_bytes(&self) -> Vec<u8> {
        match (&self.data.elements, self.dtype) {
            (Elements::Float(all), DType::F16) => all.iter().flat_map(|&v| f16::from_f32(v).to_le_bytes()).collect(),
            (Elements::Float(all), _) => all.iter().flat_map(|v| v.to_le_bytes()).collect(),
            (Elements::Double(all), _) => all.iter().flat_map(|v| v.to_le_bytes()).collect(),
            (Elements::Integer(all), dtype) => {
                all.iter().flat_map(|v| v.to_le_bytes().into_iter().take(dtype.size())).collect()
            }
            (Elements::Narrow(_) | Elements::Deferred(_), _) => self.widened().to_bytes(),
        }
    }

    /// Converts the elements as ONNX's Cast does: fractions are cut off, and narrow integers wrap around.
    pub fn cast(&self, dtype: DType) -> Self {
        let elements = match &self.data.elements {
            _ if dtype == self.dtype || self.dtype.fits_in(dtype) => return Self { dtype, ..self.clone() },
            Elements::Narrow(_) | Elements::Deferred(_) => return self.widened().cast(dtype),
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
            Elements::Double(values) => values.len(),
            Elements::Integer(values) => values.len(),
            Elements::Narrow(_) | Elements::Deferred(_) => self.shape.iter().product(),
        }
    }

    /// The element at a row-major index, which must be in range.
    pub(crate) fn get(&self, index: usize) -> f64 {
        match &self.data.elements {
            Elements::Float(values) => values[index].into(),
            Elements::Double(values) => values[index],
            Elements::Integer(values) if self.dtype == DType::U64 => values[index] as u64 as f64,
            Elements::Integer(values) => values[index] as f64,
            Elements::Narrow(narrow) => narrow.get(index),
            Elements::Deferred(deferred) => deferred.get(index),
        }
    }

    /// [`Self::get`] for an integer type, with all 64 bits.
    pub(crate) fn integer(&self, index: usize) -> i128 {
        match &self.data.elements {
            Elements::Integer(values) if self.dtype == DType::U64 => (values[index] as u64).into(),
            Elements::Integer(values) => values[index].into(),
            _ => self.get(index) as i128,
        }
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> + '_ {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn reshaped(&self, shape: &[usize]) -> Result<Self> {
        check_count(shape, self.len())?;
        Ok(Self { shape: shape.to_vec(), ..self.clone() })
    }

    /// An element as the 32 bits that a shader sees. 64-bit integers saturate.
    pub(crate) fn word(&self, index: usize) -> u32 {
        match (&self.data.elements, self.dtype) {
            (Elements::Float(values), _) => values[index].to_bits(),
            (_, dtype) if dtype.is_float() => (self.get(index) as f32).to_bits(),
            (_, DType::U32 | DType::U64) => self.get(index) as u32,
            _ => self.get(index) as i32 as u32,
        }
    }

    /// [`Self::word`] for every element.
    pub(crate) fn saturated_words(&self) -> Cow<'_, [u32]> {
        match &self.data.elements {
            Elements::Float(values) => bytemuck::cast_slice(values).into(),
            _ => (0..self.len()).map(|index| self.word(index)).collect(),
        }
    }

    /// Like [`Self::saturated_words`], but it refuses integers that need more than 32 bits.
    pub(crate) fn words(&self) -> Result<Cow<'_, [u32]>> {
        if self.dtype.is_float() {
            return Ok(self.saturated_words());
        }
        let fits = match self.dtype {
            DType::U32 | DType::U64 => 0.0..=f64::from(u32::MAX),
            _ => f64::from(i32::MIN)..=f64::from(i32::MAX),
        };
        match self.values().find(|value| !fits.contains(value)) {
            Some(value) => {
                let (sign, size) = (if value < 0.0 { "-" } else { "" }, value.abs() as u64);
                Err(Error::InvalidInput(format!("{sign}{size} does not fit the 32 bits that a GPU computes in")))
            }
            None => Ok(self.saturated_words()),
        }
    }

    /// The inverse of [`Self::words`].
    pub(crate) fn from_words(dtype: DType, shape: &[usize], words: Vec<u32>) -> Result<Self> {
        match dtype {
            DType::F32 => Self::new(dtype, shape, Elements::Float(bytemuck::cast_vec(words))),
            DType::F16 | DType::F64 => {
                Self::new(dtype, shape, Self::convert(dtype, words.iter().map(|&w| f32::from_bits(w).into())))
            }
            DType::U32 | DType::U64 => Self::new(dtype, shape, Self::convert(dtype, words.iter().map(|&w| w.into()))),
            _ => Self::new(dtype, shape, Self::convert(dtype, words.iter().map(|&w| (w as i32).into()))),
        }
        .checked()
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 16;
        let first: Vec<f64> = self.values().take(SHOWN).collect();
        write!(f, "{} {:?} {first:?}{}", self.dtype, self.shape, if self.len() > SHOWN { " ..." } else { "" })
    }
}
