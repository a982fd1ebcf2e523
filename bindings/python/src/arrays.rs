//! Between numpy's arrays and tensors. Float32 is copied in neither direction.

use glownet::{DType, Input, Tensor};
use numpy::ndarray::{ArrayViewD, IxDyn};
use numpy::{PyArray1, PyArrayDescrMethods, PyArrayDyn, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::error::{Failure, Result, invalid};

/// The memory of a contiguous array, which a device's thread can read.
#[derive(Debug)]
pub struct Array {
    pub dtype: DType,
    pub shape: Vec<usize>,
    bytes: *const [u8],
    /// It keeps the memory alive, also after an interrupted call has returned.
    _owner: Py<PyUntypedArray>,
}

// SAFETY: the memory belongs to no thread, and is only read.
unsafe impl Send for Array {}

fn dtype_of(array: &Bound<PyUntypedArray>) -> Option<DType> {
    let dtype = array.dtype();
    let candidates: &[DType] = match dtype.kind() {
        b'f' => &[DType::F32, DType::F16, DType::F64],
        b'i' => &[DType::I8, DType::I16, DType::I32, DType::I64],
        b'u' => &[DType::U8, DType::U16, DType::U32, DType::U64],
        b'b' => &[DType::Bool],
        _ => &[],
    };
    candidates.iter().copied().find(|own| own.size() == dtype.itemsize() && dtype.is_native_byteorder() != Some(false))
}

impl<'py> FromPyObject<'_, 'py> for Array {
    type Error = Failure;

    /// The Python side has made it contiguous.
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Result<Self> {
        let array = object.cast::<PyUntypedArray>().map_err(PyErr::from)?;
        let Some(dtype) = dtype_of(&array).filter(|_| array.is_c_contiguous()) else {
            return Err(invalid(format!("an array of {} cannot be given to a model", array.dtype())).into());
        };
        // SAFETY: the object is an array.
        let data = unsafe { (*array.as_array_ptr()).fields.data };
        let bytes = std::ptr::slice_from_raw_parts(data.cast_const().cast(), array.len() * dtype.size());
        Ok(Self { dtype, shape: array.shape().to_vec(), bytes, _owner: array.to_owned().unbind() })
    }
}

impl Array {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the owner keeps the memory alive.
        if self.bytes.is_empty() { &[] } else { unsafe { &*self.bytes } }
    }

    pub fn tensor(&self) -> glownet::Result<Tensor> {
        Tensor::from_bytes(self.dtype, &self.shape, self.bytes())
    }

    /// The array as an input that needs no copy, if it can be one.
    pub fn borrowed(&self) -> Option<Input<'_>> {
        let floats = bytemuck::try_cast_slice(self.bytes()).ok().filter(|_| self.dtype == DType::F32)?;
        Some(Input::Floats(&self.shape, floats))
    }
}

/// The owner of an array's memory.
#[pyclass(frozen)]
struct Storage(#[expect(dead_code)] Tensor);

/// A result that is ready to become an array. It is made without the GIL.
pub enum NewArray {
    Floats(Tensor),
    Bytes(DType, Vec<usize>, Vec<u8>),
}

impl From<Tensor> for NewArray {
    fn from(mut tensor: Tensor) -> Self {
        match tensor.as_f32_mut() {
            Some([_, ..]) => Self::Floats(tensor),
            _ => Self::Bytes(tensor.dtype(), tensor.shape().to_vec(), tensor.to_bytes()),
        }
    }
}

impl<'py> IntoPyObject<'py> for NewArray {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        match self {
            Self::Floats(mut tensor) => {
                let shape = IxDyn(tensor.shape());
                let floats = tensor.as_f32_mut().unwrap_or_default().as_mut_ptr();
                let storage = Bound::new(py, Storage(tensor))?.into_any();
                // SAFETY: no other tensor shares the floats, and `storage` keeps them in place and never reads them.
                Ok(unsafe { PyArrayDyn::borrow_from_array(&ArrayViewD::from_shape_ptr(shape, floats), storage) }
                    .into_any())
            }
            Self::Bytes(dtype, shape, bytes) => PyArray1::from_vec(py, bytes)
                .call_method1("view", (dtype.to_string(),))?
                .call_method1("reshape", (shape,)),
        }
    }
}

pub fn new_arrays(tensors: Vec<Tensor>) -> Vec<NewArray> {
    tensors.into_iter().map(NewArray::from).collect()
}
