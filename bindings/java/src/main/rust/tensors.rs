//! Tensors from Java and for Java, and the arrays and buffers that they are made of.

use glownet::{DType, Port, Tensor};
use glownet_bindings::OutputTensor;
use jni::objects::{JByteBuffer, JFloatArray, JIntArray, JObject, JObjectArray, JString};
use jni::strings::JNIStr;
use jni::{Env, jni_sig, jni_str};

use crate::call::{Result, int, invalid};
use crate::enums::DTYPE;
use crate::fields::{Fields, memory, null};

pub const CLASS: &JNIStr = jni_str!("glownet/Glownet$Tensor");
/// The local references that making one element of an array may take. A detection takes the most.
const ELEMENT_REFERENCES: usize = 24;

/// An object's field `shape`.
pub fn shape(fields: &mut Fields) -> Result<Vec<usize>> {
    let extents = fields.ints("shape")?;
    let shape: Option<Vec<usize>> = extents.iter().map(|&extent| extent.try_into().ok()).collect();
    shape.ok_or_else(|| invalid(format!("shape {extents:?} has a negative extent")))
}

/// Reads a `Glownet.Tensor`. If it holds floats, they are converted to the type that `input` takes.
pub fn tensor(fields: &mut Fields, input: Option<&Port>) -> Result<Tensor> {
    let shape = shape(fields)?;
    if let Some(floats) = fields.any_floats("data")? {
        return Ok(Tensor::from_f32(&shape, floats)?.cast(input.and_then(|port| port.dtype).unwrap_or(DType::F32)));
    }
    let dtype = fields.constant("type", &DTYPE)?.ok_or_else(|| null("type"))?;
    // SAFETY: the tensor keeps its buffer alive while the bytes are copied.
    Ok(Tensor::from_bytes(dtype, &shape, unsafe { &*fields.buffer("bytes")? })?)
}

/// A Java string, or null for `None`.
pub fn optional_string<'a>(env: &mut Env<'a>, text: Option<&str>) -> Result<JString<'a>> {
    Ok(text.map(|text| env.new_string(text)).transpose()?.unwrap_or_default())
}

pub fn int_array<'a>(env: &mut Env<'a>, elements: &[i32]) -> Result<JIntArray<'a>> {
    let array = JIntArray::new(env, elements.len())?;
    array.set_region(env, 0, elements)?;
    Ok(array)
}

pub fn float_array<'a>(env: &mut Env<'a>, elements: &[f32]) -> Result<JFloatArray<'a>> {
    let array = JFloatArray::new(env, elements.len())?;
    array.set_region(env, 0, elements)?;
    Ok(array)
}

/// A Java array of `class`, with the object that `make` gives for each item.
pub fn object_array<'a, T>(
    env: &mut Env<'a>,
    class: &JNIStr,
    items: &[T],
    make: impl for<'b> Fn(&mut Env<'b>, &T) -> Result<JObject<'b>>,
) -> Result<JObjectArray<'a>> {
    let array = env.new_object_array(int(items.len()), class, JObject::null())?;
    for (index, item) in items.iter().enumerate() {
        env.with_local_frame(ELEMENT_REFERENCES, |env| -> Result<()> {
            let object = make(env, item)?;
            Ok(array.set_element(env, index, &object)?)
        })?;
    }
    Ok(array)
}

/// Copies bytes to the start of a direct buffer, which is made if `into` is null.
pub fn filled<'a>(env: &mut Env<'a>, into: JByteBuffer<'a>, bytes: &[u8]) -> Result<JByteBuffer<'a>> {
    let buffer = if into.is_null() {
        let (class, signature) = (jni_str!("java/nio/ByteBuffer"), jni_sig!("(I)Ljava/nio/ByteBuffer;"));
        let made = env.call_static_method(class, jni_str!("allocateDirect"), signature, &[int(bytes.len()).into()])?;
        env.cast_local::<JByteBuffer>(made.l()?)?
    } else {
        into
    };
    let room = memory(env, &buffer)?;
    if room.len() < bytes.len() {
        return Err(invalid(format!("the result takes {} bytes, but the buffer has {}", bytes.len(), room.len())));
    }
    unsafe { room.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(buffer)
}

fn shape_of<'a>(env: &mut Env<'a>, tensor: &Tensor) -> Result<JIntArray<'a>> {
    int_array(env, &tensor.shape().iter().copied().map(int).collect::<Vec<_>>())
}

/// A `Glownet.Tensor` of floats.
pub fn as_floats<'a>(env: &mut Env<'a>, tensor: &Tensor) -> Result<JObject<'a>> {
    let is_rounded = |&&integer: &&i64| integer as f32 as i128 != i128::from(integer);
    if let Some(integer) = tensor.as_i64().unwrap_or_default().iter().find(is_rounded) {
        return Err(invalid(format!("an output holds {integer}, which a float cannot; read it into a ByteBuffer")));
    }
    let shape = shape_of(env, tensor)?;
    let data = float_array(env, tensor.cast(DType::F32).as_f32().unwrap_or_default())?;
    Ok(env.new_object(CLASS, jni_sig!("([I[F)V"), &[(&shape).into(), (&data).into()])?)
}

/// A `Glownet.Tensor` in the tensor's own type, whose bytes go to `into`, or to a new buffer if that is null.
pub fn as_bytes<'a>(env: &mut Env<'a>, output: &OutputTensor, into: JByteBuffer<'a>) -> Result<JObject<'a>> {
    let (dtype, bytes) = (env.new_string(DTYPE.name(output.tensor.dtype())?)?, output.bytes());
    let (shape, buffer) = (shape_of(env, &output.tensor)?, filled(env, into, bytes)?);
    let arguments = [(&dtype).into(), (&shape).into(), (&buffer).into(), int(bytes.len()).into()];
    Ok(env.new_object(CLASS, jni_sig!("(Ljava/lang/String;[ILjava/nio/ByteBuffer;I)V"), &arguments)?)
}
