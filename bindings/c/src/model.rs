//! Models.

use std::ffi::{CString, c_char, c_void};
use std::ptr::{null, null_mut};

use glownet::{Error, Model, Port, Result};
use glownet_bindings::{extents, quantisation};

use crate::encoding::GlownetEncoding;
use crate::pointers::{array, required, result, text};
use crate::status::{GlownetStatus, c_string, guard};
use crate::tensor::type_number;

/// A neural network and its weights, in host memory. Any thread may use it.
pub struct GlownetModel {
    pub(crate) model: Model,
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
    /// An axis of -1 gets its size when the model runs. Null if the model leaves even the rank open.
    pub shape: *const i64,
}

/// A list of ports in the form that C reads.
struct Ports {
    views: Vec<GlownetPort>,
    /// The names and shapes that `views` point to.
    _storage: Vec<(CString, Option<Vec<i64>>)>,
}

impl Ports {
    fn new(ports: &[Port]) -> Self {
        let (mut views, mut storage) = (Vec::new(), Vec::new());
        for port in ports {
            storage.push((c_string(&port.name), extents(port)));
        }
        for (port, (name, shape)) in ports.iter().zip(&storage) {
            views.push(GlownetPort {
                name: name.as_ptr(),
                dtype: type_number(port.dtype),
                rank: shape.as_ref().map_or(0, Vec::len),
                shape: shape.as_ref().map_or(null(), Vec::as_ptr),
            });
        }
        Self { views, _storage: storage }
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

/// A new shape for one of a model's inputs.
#[repr(C)]
pub struct GlownetInputShape {
    pub name: *const c_char,
    pub rank: usize,
    pub shape: *const usize,
}

/// Makes another model of a .tflite file, with new shapes for some inputs, as after LiteRT's `resizeInput`. The
/// outputs' shapes are worked out anew, with -1 where only a run can tell. It fails if a layer cannot take the new
/// shape. The two models share their weights, and each must be freed.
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

/// Makes another model that has more outputs after its own: the tensors with these names in its file. The two models
/// share their weights, and each must be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_keep(
    model: *const GlownetModel,
    names: *const *const c_char,
    name_count: usize,
    keeping: *mut *mut GlownetModel,
) -> GlownetStatus {
    unsafe {
        load(keeping, || {
            let names = array(names, name_count, "names")?.iter().map(|&name| text(name, "a tensor's name"));
            required(model, "model")?.model.keeping(&names.collect::<Result<Vec<_>>>()?)
        })
    }
}

/// The model's inputs. The array is valid until the model is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_inputs(
    model: *const GlownetModel,
    ports: *mut *const GlownetPort,
    count: *mut usize,
) -> GlownetStatus {
    guard(|| unsafe { required(model, "model")?.inputs.lend(ports, count) })
}

/// The model's outputs. The array is valid until the model is freed.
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

/// The quantisation of an input or an output: `number = (integer - zero_point) * scale`. If it is not quantised, the
/// scale is 1 and the zero point 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn glownet_model_quantisation(
    model: *const GlownetModel,
    is_output: bool,
    index: usize,
    scale: *mut f32,
    zero_point: *mut i32,
) -> GlownetStatus {
    guard(|| {
        let quantisation = quantisation(unsafe { port(model, is_output, index) }?);
        unsafe { result(scale, quantisation.scale) }?;
        unsafe { result(zero_point, quantisation.zero_point) }.map(drop)
    })
}

/// The encoding that glownet chooses for an input when the image's `scale` is 0. It includes any quantisation.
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
