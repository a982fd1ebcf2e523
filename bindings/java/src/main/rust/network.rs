//! Networks, their state and their runs.

use jni::objects::{JByteArray, JByteBuffer, JClass, JIntArray, JObject, JObjectArray, JString};
use jni::{Env, EnvUnowned, jni_sig, jni_str};

use super::fields::{self, Fields};
use super::handle::{Handle, Holds};
use super::lists::{input_port, with_run};
use super::{Result, budget, call, int, invalid, left, pictures, tensors};
use crate::capi::mapping::GlownetMapping;
use crate::capi::options::precision;
use crate::capi::runs::GlownetNetwork;
use crate::capi::tensor::type_number;
use crate::{Backend, Cache, Dim, Encoding, Model, Network, Options, Port};

unsafe fn current<'a>(handle: i64) -> Result<&'a mut GlownetNetwork> {
    unsafe { Handle::current(handle) }?.network()
}

fn options(fields: &mut Fields) -> Result<Options> {
    Ok(Options {
        backend: fields.boolean("fragmentShaders")?.then_some(Backend::Fragment),
        precision: precision(fields.boolean("halfPrecision")?, fields.boolean("fastPrecision")?),
        cache: fields.text("cacheFolder")?.map(Cache::folder),
        ..Options::default()
    })
}

/// The model at the shapes that the options give for its inputs.
fn resized(fields: &mut Fields, model: &Model) -> Result<Model> {
    let inputs =
        fields.each("inputShapes", "Glownet$InputShape", |input| Ok((input.text("name")?, tensors::shape(input)?)))?;
    let inputs: Vec<_> = inputs.iter().map(|(name, shape)| (name.as_deref().unwrap_or_default(), &shape[..])).collect();
    Ok(model.resized(&inputs)?)
}

fn port<'a>(env: &mut Env<'a>, port: &Port) -> Result<JObject<'a>> {
    let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { int(*extent) } else { -1 };
    let shape = match &port.shape {
        Some(dims) => tensors::int_array(env, &dims.iter().map(extent).collect::<Vec<_>>())?,
        None => JIntArray::default(),
    };
    let (name, dtype) = (env.new_string(&port.name)?, type_number(port.dtype).cast_signed());
    let (scale, zero_point) = port.quantisation.map_or((1.0, 0), |grid| (grid.scale, grid.zero_point));
    let encoding = pictures::numbers(env, port.input_encoding(Encoding::AUTO))?;
    let arguments =
        [(&name).into(), dtype.into(), (&shape).into(), scale.into(), zero_point.into(), (&encoding).into()];
    Ok(env.new_object(jni_str!("glownet/Port"), jni_sig!("(Ljava/lang/String;I[IFI[F)V"), &arguments)?)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_newNetwork(
    env: EnvUnowned,
    _: JClass,
    device: i64,
    file: JByteArray,
    settings: JObject,
) -> i64 {
    call(env, |env| {
        let (handle, model) =
            (unsafe { Handle::current(device) }?, Model::from_bytes(&env.convert_byte_array(&file)?)?);
        let model = fields::read(env, &settings, |fields| resized(fields, &model))?;
        let network = GlownetNetwork::new(&handle.device, &model, fields::read(env, &settings, options)?)?;
        Ok(handle.derive(Holds::Network(Box::new(network))))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_ports<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    outputs: bool,
) -> JObjectArray<'a> {
    call(env, |env| {
        let info = unsafe { Handle::at(handle) }.network()?.info();
        tensors::object_array(env, jni_str!("glownet/Port"), if outputs { &info.outputs } else { &info.inputs }, port)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_carry(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    output: JString,
    input: JString,
    start: JObject,
) {
    call(env, |env| {
        let (network, input) = (unsafe { current(handle) }?, input.try_to_string(env)?);
        let read = || fields::read(env, &start, |fields| tensors::tensor(fields, input_port(network, &input)));
        let start = (!start.is_null()).then(read).transpose()?;
        Ok(network.carry(&output.try_to_string(env)?, &input, start)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_fix(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    input: JString,
    value: JObject,
) {
    call(env, |env| {
        let (network, input) = (unsafe { current(handle) }?, input.try_to_string(env)?);
        let value = fields::read(env, &value, |fields| tensors::tensor(fields, input_port(network, &input)))?;
        Ok(network.fix(&input, value)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_reset(env: EnvUnowned, _: JClass, handle: i64) {
    call(env, |_| {
        match &mut unsafe { Handle::current(handle) }?.holds {
            Holds::Network(held) => held.network.reset(),
            Holds::Processor(held) => held.network().reset(),
            Holds::Nothing => {}
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_prepare(env: EnvUnowned, _: JClass, handle: i64, run: JObject) -> bool {
    call(env, |env| unsafe { with_run(env, handle, &run, |held, run| held.start(run, Network::prepare_with)) })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_begin(env: EnvUnowned, _: JClass, handle: i64, run: JObject) {
    call(env, |env| unsafe { with_run(env, handle, &run, |held, run| held.start(run, Network::begin_with)) })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_submit(env: EnvUnowned, _: JClass, handle: i64, run: JObject) {
    call(env, |env| unsafe { with_run(env, handle, &run, |held, run| held.start(run, Network::submit)) })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_tune(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    milliseconds: i64,
    run: JObject,
) -> i32 {
    call(env, |env| unsafe {
        with_run(env, handle, &run, |held, run| held.network.tune_for(&run.inputs, budget(milliseconds))).map(left)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_step(env: EnvUnowned, _: JClass, handle: i64, passes: i32) -> i32 {
    call(env, |_| {
        let passes = passes.try_into().map_err(|_| invalid(format!("{passes} is a negative number of passes")))?;
        Ok(left(unsafe { current(handle) }?.network.step(passes)?))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_poll(env: EnvUnowned, _: JClass, handle: i64) -> bool {
    call(env, |_| Ok(unsafe { current(handle) }?.poll()?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_await(env: EnvUnowned, _: JClass, handle: i64) {
    call(env, |_| Ok(unsafe { current(handle) }?.wait()?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_outputs<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
) -> JObjectArray<'a> {
    call(env, |env| {
        let network = unsafe { Handle::at(handle) }.network()?;
        tensors::object_array(env, tensors::CLASS, &network.kept(), |env, &index| {
            tensors::as_floats(env, &network.output(index)?.tensor)
        })
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_readFloats<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    output: JString,
) -> JObject<'a> {
    call(env, |env| {
        let output = unsafe { current(handle) }?.read(&output.try_to_string(env)?)?;
        tensors::as_floats(env, &output.tensor)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_readBytes<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    output: JString,
    into: JByteBuffer<'a>,
) -> JObject<'a> {
    call(env, |env| {
        let output = unsafe { current(handle) }?.read(&output.try_to_string(env)?)?;
        tensors::as_bytes(env, &output.tensor, into)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_mapping<'a>(env: EnvUnowned<'a>, _: JClass, handle: i64) -> JObject<'a> {
    call(env, |env| {
        let Some(mapping) = unsafe { Handle::at(handle) }.network()?.network.mapping() else {
            return Ok(JObject::null());
        };
        let GlownetMapping { input_size, to_source, to_input } = GlownetMapping::of(&mapping);
        let [width, height] = input_size.map(u32::cast_signed);
        let (to_source, to_input) = (tensors::float_array(env, &to_source)?, tensors::float_array(env, &to_input)?);
        let arguments = [width.into(), height.into(), (&to_source).into(), (&to_input).into()];
        Ok(env.new_object(jni_str!("glownet/Mapping"), jni_sig!("(II[F[F)V"), &arguments)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_drawnSize<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    output: JString,
) -> JIntArray<'a> {
    call(env, |env| {
        let size = unsafe { Handle::at(handle) }.network()?.drawn_size(&output.try_to_string(env)?)?;
        tensors::int_array(env, &size.map(u32::cast_signed))
    })
}
