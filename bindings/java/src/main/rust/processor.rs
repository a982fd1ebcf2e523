//! Processors.

use glownet::{Processor, Progress};
use jni::objects::{JClass, JObject, JString};
use jni::{EnvUnowned, jni_sig, jni_str};

use crate::call::{Result, budget, call, int, invalid, left};
use crate::frames::{self, new_frame};
use crate::handle::{Handle, Holds};
use crate::{fields, tensors};

unsafe fn current<'a>(handle: i64) -> Result<&'a mut Processor> {
    unsafe { Handle::current(handle) }?.processor()
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_newProcessor(
    env: EnvUnowned,
    _: JClass,
    network: i64,
    recipe: JObject,
) -> i64 {
    call(env, |env| {
        let (handle, recipe) = (unsafe { Handle::current(network) }?, fields::read(env, &recipe, frames::recipe)?);
        let Holds::Network(held) = std::mem::replace(&mut handle.holds, Holds::Nothing) else {
            return Err(invalid("another processor has this network"));
        };
        Ok(handle.derive(Holds::Processor(Box::new(Processor::new(held.network, recipe)?))))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_plan<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    frame: JObject,
) -> JObject<'a> {
    call(env, |env| {
        let plan = unsafe { current(handle) }?.plan(&fields::read(env, &frame, frames::frame)?)?;
        let ([width, height], bytes) = (plan.size.map(u32::cast_signed), plan.peak_bytes.cast_signed());
        let arguments = [width.into(), height.into(), int(plan.tiles).into(), bytes.into(), plan.is_exact.into()];
        Ok(env.new_object(jni_str!("glownet/Processor$Plan"), jni_sig!("(IIIJZ)V"), &arguments)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_apply<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
    frame: JObject,
    listener: JObject,
) -> JObject<'a> {
    call(env, |env| {
        let frame = fields::read(env, &frame, frames::frame)?;
        let mut told = Ok(());
        let picture = unsafe { current(handle) }?.apply(&frame, |Progress { done, total, .. }| {
            // Once the listener has thrown, its exception is pending, and JNI forbids further calls to Java.
            if told.is_ok() {
                let arguments = [int(done).into(), int(total).into()];
                told = env.call_method(&listener, jni_str!("onProgress"), jni_sig!("(II)V"), &arguments).map(drop);
            }
        });
        told?;
        new_frame(env, &picture?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_send(env: EnvUnowned, _: JClass, handle: i64, frame: JObject) {
    call(env, |env| Ok(unsafe { current(handle) }?.send(&fields::read(env, &frame, frames::frame)?)?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_receive<'a>(env: EnvUnowned<'a>, _: JClass, handle: i64) -> JObject<'a> {
    call(env, |env| match unsafe { current(handle) }?.receive()? {
        Some(picture) => new_frame(env, &picture),
        None => Ok(JObject::null()),
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_tuneFrame(
    env: EnvUnowned,
    _: JClass,
    handle: i64,
    milliseconds: i64,
    frame: JObject,
) -> i32 {
    call(env, |env| {
        let frame = fields::read(env, &frame, frames::frame)?;
        Ok(left(unsafe { current(handle) }?.tune_for(&frame, budget(milliseconds))?))
    })
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_rangeWarning<'a>(
    env: EnvUnowned<'a>,
    _: JClass,
    handle: i64,
) -> JString<'a> {
    call(env, |env| tensors::optional_string(env, unsafe { Handle::at(handle) }.processor()?.range_warning()))
}
