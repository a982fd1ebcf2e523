//! Models.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use super::encoding::GlownetEncoding;
use super::status::{GlownetStatus, c_string, guard};
use super::tensor::type_number;
use super::{array, required, result, text};
use crate::base::error::{Error, Result};
use crate::{Dim, Model, Port};

/// A neural network and its weights, in host memory. Any thread may use it.
pub struct GlownetModel {
    pub(super) model: Model,
    inputs: Ports,
    outputs: Ports,
}

/// One of a model's inputs or outputs.
#[repr(C)]
pub struct GlownetPort {
    pub name: *const c_char,
    /// A `GlownetType`.
    pub dtype: u32,
    pub rank: usize,
    /// An extent of -1 is decided when the model runs. Null if the model leaves even the rank open.
    pub shape: *const i64,
}

struct Ports {
    views: Vec<GlownetPort>,
    /// What the views point into.
    _owned: Vec<(CString, Option<Vec<i64>>)>,
}

impl Ports {
    fn new(ports: &[Port]) -> Self {
        let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent as i64 } else { -1 };
        let own =
            |port: &Port| (c_string(&port.name), port.shape.as_ref().map(|dims| dims.iter().map(extent).collect()));
        let owned: Vec<(CString, Option<Vec<i64>>)> = ports.iter().map(own).collect();
        let views = ports.iter().zip(&owned).map(|(port, (name, shape))| GlownetPort {
            name: name.as_ptr(),
            dtype: type_number(port.dtype),
            rank: shape.as_ref().map_or(0, Vec::len),
            shape: shape.as_ref().map_or(null(), Vec::as_ptr),
        });
        Self { views: views.collect(), _owned: owned }
    }

    unsafe fn lend(&self, ports: *mut *const GlownetPort, count: *mut usize) -> Result<()> {
        unsafe { result(ports, self.views.as_ptr()) }?;
        unsafe { result(count, self.views.len()) }.map(drop)
    }
}

unsafe fn load(model: *mut *mut GlownetModel, load: impl FnOnce() -> Result<Model>) -> GlownetStatus {
    guard(|| {
        let (handle, model) = (unsafe { result(model, null_mut()) }?, load()?);
        let (inputs, outputs) = (Ports::new(&model.info().inputs), Ports::new(&model.info().outputs));
        *handle = Box::into_raw(Box::new(GlownetModel { model, inputs, outputs }));
        Ok(())
    })
}

/// Loads an ONNX or .tflite file, and any files of weights that an ONNX file names in its own folder.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_open(path: *const c_char, model: *mut *mut GlownetModel) -> GlownetStatus {
    unsafe { load(model, || Model::open(text(path, "path")?)) }
}

/// Loads the bytes of an ONNX or .tflite file that holds its own weights. They are not needed afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_from_bytes(
    data: *const c_void,
    bytes: usize,
    model: *mut *mut GlownetModel,
) -> GlownetStatus {
    unsafe { load(model, || Model::from_bytes(array(data.cast(), bytes, "data")?)) }
}

/// Another name for `glownet_model_from_bytes`. It takes either format too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_from_onnx(
    data: *const c_void,
    bytes: usize,
    model: *mut *mut GlownetModel,
) -> GlownetStatus {
    unsafe { glownet_model_from_bytes(data, bytes, model) }
}

/// A new shape for one of a model's inputs.
#[repr(C)]
pub struct GlownetInputShape {
    pub name: *const c_char,
    pub rank: usize,
    pub shape: *const usize,
}

/// Makes another model of a .tflite file, with new shapes for some inputs, as after LiteRT's `resizeInput`. Its outputs
/// have the shapes that follow, or -1 where only a run can tell. A model whose layers cannot follow is refused. The two
/// share their weights, and each must be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_resize(
    model: *const GlownetModel,
    inputs: *const GlownetInputShape,
    input_count: usize,
    resized: *mut *mut GlownetModel,
) -> GlownetStatus {
    unsafe {
        load(resized, || {
            let mut shapes = Vec::new();
            for input in array(inputs, input_count, "inputs")? {
                shapes.push((text(input.name, "an input's name")?, array(input.shape, input.rank, "shape")?));
            }
            required(model, "model")?.model.resized(&shapes)
        })
    }
}

/// The model's inputs, which last as long as it does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_inputs(
    model: *const GlownetModel,
    ports: *mut *const GlownetPort,
    count: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe { required(model, "model")?.inputs.lend(ports, count) })
}

/// The model's outputs, which last as long as it does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_outputs(
    model: *const GlownetModel,
    ports: *mut *const GlownetPort,
    count: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe { required(model, "model")?.outputs.lend(ports, count) })
}

unsafe fn port<'a>(model: *const GlownetModel, is_output: bool, index: usize) -> Result<&'a Port> {
    let info = unsafe { required(model, "model") }?.model.info();
    let (ports, kind) = if is_output { (&info.outputs, "output") } else { (&info.inputs, "input") };
    ports.get(index).ok_or_else(|| Error::InvalidInput(format!("the model has no {kind} {index}")))
}

/// What the integers of an input or an output stand for: `number = (integer - zero_point) * scale`. Unless a .tflite file
/// has quantised it, they are 1 and 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_quantisation(
    model: *const GlownetModel,
    is_output: bool,
    index: usize,
    scale: *mut f32,
    zero_point: *mut i32,
) -> GlownetStatus {
    guard(|| {
        let quantisation = unsafe { port(model, is_output, index) }?.quantisation;
        unsafe { result(scale, quantisation.map_or(1.0, |grid| grid.scale)) }?;
        unsafe { result(zero_point, quantisation.map_or(0, |grid| grid.zero_point)) }.map(drop)
    })
}

/// How an input is given a picture whose numbers are left to the model. For a quantised input it gives the integers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_input_encoding(
    model: *const GlownetModel,
    index: usize,
    encoding: *mut GlownetEncoding,
) -> GlownetStatus {
    guard(|| unsafe { result(encoding, GlownetEncoding::of_input(port(model, false, index)?)) }.map(drop))
}

/// Frees a model, or nothing if it is null. Its networks go on working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_free(model: *mut GlownetModel) {
    if !model.is_null() {
        drop(unsafe { Box::from_raw(model) });
    }
}
