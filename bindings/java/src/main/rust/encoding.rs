//! Java's `Encoding`.

use glownet::{Encoding, Quantisation};
use jni::objects::{JClass, JFloatArray, JObject};
use jni::{Env, EnvUnowned};

use crate::call::{Result, call};
use crate::enums::{AXES, CHANNELS, ENCODING_PRESET};
use crate::fields::{self, Fields};
use crate::tensors::float_array;

/// One of the library's encodings, with whatever the app has changed in it.
pub fn encoding(fields: &mut Fields) -> Result<Encoding> {
    let mut encoding = fields.constant("preset", &ENCODING_PRESET)?.unwrap_or_default();
    encoding.axes = fields.constant("axes", &AXES)?.unwrap_or(encoding.axes);
    encoding.channels = fields.constant("channels", &CHANNELS)?.unwrap_or(encoding.channels);
    encoding.mean = fields.floats("mean")?.unwrap_or(encoding.mean);
    encoding.std = fields.floats("std")?.unwrap_or(encoding.std);
    if fields.boolean("hasScale")? {
        encoding.scale = fields.float("scale")?;
    }
    Ok(encoding)
}

/// The scale, the three means and the three deviations, as `Encoding.withNumbers` takes them.
pub fn numbers<'a>(env: &mut Env<'a>, encoding: Encoding) -> Result<JFloatArray<'a>> {
    float_array(env, &[&[encoding.scale][..], &encoding.mean, &encoding.std].concat())
}

#[unsafe(no_mangle)]
extern "system" fn Java_glownet_Native_quantised<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    real: JObject,
    scale: f32,
    zero_point: i32,
) -> JFloatArray<'a> {
    call(env, |env| {
        let real = fields::read(env, &real, encoding)?;
        numbers(env, real.quantised(Some(Quantisation::new(scale, zero_point))))
    })
}
