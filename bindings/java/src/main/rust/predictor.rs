//! Predictors.

use glownet::{PredictOptions, Predictor};
use glownet_bindings::{PredictorSource, frame_time};
use jni::objects::{JByteArray, JClass, JObject, JObjectArray, JString};
use jni::{Env, EnvUnowned, jni_str};

use crate::call::{Result, call, invalid};
use crate::encoding::encoding;
use crate::enums::{FIT, TASK};
use crate::fields::{self, Fields};
use crate::frames::{self, new_frame};
use crate::handle::{Handle, Holds};
use crate::prediction::new_prediction;
use crate::{images, model, tensors};

unsafe fn current<'a>(handle: i64) -> Result<&'a mut Predictor> {
    unsafe { Handle::current(handle) }?.predictor()
}

fn network_options(fields: &mut Fields) -> Result<glownet::Options> {
    if !fields.each("inputShapes", "Glownet$InputShape", |_| Ok(()))?.is_empty() {
        return Err(invalid("a predictor cannot resize its model's inputs"));
    }
    if fields.texts("keptTensors")?.is_some_and(|names| !names.is_empty()) {
        return Err(invalid("a predictor cannot keep its model's tensors"));
    }
    model::options(fields)
}

/// Java's `PredictOptions`. A field that is null leaves the library's default in place.
fn options(fields: &mut Fields) -> Result<PredictOptions> {
    let mut options = PredictOptions::default();
    if let Some(network) = fields.optional("network", "Glownet$Options", network_options)? {
        options.network = network;
    }
    options.min_score = fields.boolean("hasMinScore")?.then_some(fields.float("minScore")?);
    // Java's setters refuse 0, so it means that none was called.
    let (max_objects, top) = (fields.unsigned("maxObjects")? as usize, fields.unsigned("top")? as usize);
    options.max_objects = (max_objects > 0).then_some(max_objects);
    options.top = (top > 0).then_some(top);
    options.labels = fields.texts("labels")?;
    options.encoding = fields.optional("encoding", "Encoding", encoding)?.unwrap_or(options.encoding);
    options.fit = fields.constant("fit", &FIT)?;
    options.task = fields.constant("task", &TASK)?;
    options.details = fields.optional_boolean("details")?.unwrap_or(options.details);
    options.reads_mask = fields.optional_boolean("readsMask")?.unwrap_or(options.reads_mask);
    Ok(options)
}

/// `source` is a `Frame` or a `Glownet.Image`.
fn read_source(env: &mut Env, source: &JObject) -> Result<PredictorSource> {
    if env.is_instance_of(source, jni_str!("glownet/Frame"))? {
        fields::read(env, source, frames::frame).map(PredictorSource::Frame)
    } else {
        Ok(PredictorSource::Image(fields::read(env, source, images::source)?.into()))
    }
}

/// Java's `Predictor.NamedFile`.
fn file(fields: &mut Fields) -> Result<(String, Vec<u8>)> {
    Ok((fields.text("name")?.unwrap_or_default(), fields.bytes("bytes")?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_newPredictor(
    env: EnvUnowned,
    _: JClass,
    device: i64,
    model: JByteArray,
    files: JObjectArray,
    settings: JObject,
) -> i64 {
    call(env, |env| {
        let (handle, options) = (unsafe { Handle::current(device) }?, fields::read(env, &settings, options)?);
        let (model, files) = (env.convert_byte_array(&model)?, fields::read_each(env, &files, file)?);
        Ok(handle.derive(Holds::Predictor(Predictor::from_bytes(&handle.device, &model, &files, options)?.into())))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_openPredictor(
    env: EnvUnowned,
    _: JClass,
    device: i64,
    path: JString,
    settings: JObject,
) -> i64 {
    call(env, |env| {
        let (handle, options) = (unsafe { Handle::current(device) }?, fields::read(env, &settings, options)?);
        Ok(handle.derive(Holds::Predictor(Predictor::open(&handle.device, path.try_to_string(env)?, options)?.into())))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_task<'a>(env: EnvUnowned<'a>, _: JClass, handle: i64) -> JString<'a> {
    call(env, |env| Ok(env.new_string(TASK.name(unsafe { Handle::at(handle) }.predictor()?.task())?)?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_labels<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
) -> JObjectArray<'a> {
    call(env, |env| {
        let labels = unsafe { Handle::at(handle) }.predictor()?.labels();
        tensors::object_array(env, jni_str!("java/lang/String"), labels, |env, label| Ok(env.new_string(label)?.into()))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_hasMask(env: EnvUnowned, _: JClass, handle: i64) -> bool {
    call(env, |_| Ok(unsafe { Handle::at(handle) }.predictor()?.has_mask()))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_isBusy(env: EnvUnowned, _: JClass, handle: i64) -> bool {
    call(env, |_| Ok(unsafe { Handle::at(handle) }.predictor()?.is_busy()))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_predict<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    source: JObject,
) -> JObject<'a> {
    call(env, |env| {
        let prediction = unsafe { current(handle) }?.predict(&read_source(env, &source)?)?;
        new_prediction(env, &prediction)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_track<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    source: JObject,
    milliseconds: f64,
) -> JObject<'a> {
    call(env, |env| {
        let prediction = unsafe { current(handle) }?.track(&read_source(env, &source)?, frame_time(milliseconds)?)?;
        new_prediction(env, &prediction)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_beginPrediction(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    source: JObject,
    has_time: bool,
    milliseconds: f64,
) {
    call(env, |env| {
        let time = has_time.then(|| frame_time(milliseconds)).transpose()?;
        Ok(unsafe { current(handle) }?.begin(&read_source(env, &source)?, time)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_pollPrediction<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
) -> JObject<'a> {
    call(env, |env| match unsafe { current(handle) }?.poll()? {
        Some(prediction) => new_prediction(env, &prediction),
        None => Ok(JObject::null()),
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_awaitPrediction<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
) -> JObject<'a> {
    call(env, |env| new_prediction(env, &unsafe { current(handle) }?.wait()?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_draw(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    source: JObject,
    target: JObject,
) {
    call(env, |env| {
        let (source, target) = (read_source(env, &source)?, fields::read(env, &target, images::target)?);
        Ok(unsafe { current(handle) }?.draw(&source, &target)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_tryDraw(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    source: JObject,
    target: JObject,
) -> bool {
    call(env, |env| {
        let (source, target) = (read_source(env, &source)?, fields::read(env, &target, images::target)?);
        Ok(unsafe { current(handle) }?.try_draw(&source, &target)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_drawFrame<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    frame: JObject,
    paint: JObject,
) -> JObject<'a> {
    call(env, |env| {
        let frame = fields::read(env, &frame, frames::frame)?;
        let paint = fields::read(env, &paint, images::painting)?.paint;
        new_frame(env, &unsafe { current(handle) }?.draw_frame(&frame, paint)?)
    })
}
