//! A network's state and its runs.

use glownet::Network;
use glownet_bindings::{HostNetwork, MappingMatrices};
use jni::objects::{JByteBuffer, JClass, JIntArray, JObject, JObjectArray, JString};
use jni::{EnvUnowned, jni_sig, jni_str};

use crate::call::{Result, budget, call, invalid, left};
use crate::handle::{Handle, Holds};
use crate::lists::{input_port, with_run};
use crate::{fields, tensors};

unsafe fn current<'a>(handle: i64) -> Result<&'a mut HostNetwork> {
    unsafe { Handle::current(handle) }?.network()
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
            Holds::Predictor(held) => held.reset(),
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
        tensors::as_bytes(env, output, into)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_mapping<'a>(env: EnvUnowned<'a>, _: JClass, handle: i64) -> JObject<'a> {
    call(env, |env| {
        let Some(mapping) = unsafe { Handle::at(handle) }.network()?.network.mapping() else {
            return Ok(JObject::null());
        };
        let MappingMatrices { to_source, to_input } = MappingMatrices::of(&mapping);
        let [width, height] = mapping.input_size().map(u32::cast_signed);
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
