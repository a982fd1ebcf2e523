//! Processors.

use jni::objects::{JByteBuffer, JClass, JObject};
use jni::{Env, EnvUnowned, jni_sig, jni_str};

use super::handle::{Handle, Holds};
use super::{Result, budget, call, fields, int, invalid, left, pictures, tensors};
use crate::capi::frame::GlownetFrame;
use crate::{Frame, Processor, Progress};

unsafe fn current<'a>(handle: i64) -> Result<&'a mut Processor> {
    unsafe { Handle::current(handle) }?.processor()
}

fn new_frame<'a>(env: &mut Env<'a>, frame: &Frame) -> Result<JObject<'a>> {
    let (view, bytes) = (GlownetFrame::view(frame), tensors::filled(env, JByteBuffer::default(), frame.bytes())?);
    let [format, yuv, width, height] = [view.format, view.yuv, view.width, view.height].map(u32::cast_signed);
    let arguments = [format.into(), yuv.into(), width.into(), height.into(), (&bytes).into()];
    Ok(env.new_object(jni_str!("glownet/Frame"), jni_sig!("(IIIILjava/nio/ByteBuffer;)V"), &arguments)?)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_newProcessor(
    env: EnvUnowned,
    _: JClass,
    network: i64,
    recipe: JObject,
) -> i64 {
    call(env, |env| {
        let (handle, recipe) = (unsafe { Handle::current(network) }?, fields::read(env, &recipe, pictures::recipe)?);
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
        let plan = unsafe { current(handle) }?.plan(&fields::read(env, &frame, pictures::frame)?)?;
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
        let frame = fields::read(env, &frame, pictures::frame)?;
        let mut told = Ok(());
        let picture = unsafe { current(handle) }?.apply(&frame, |Progress { done, total }| {
            // No method may be called while an exception is pending.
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
    call(env, |env| Ok(unsafe { current(handle) }?.send(&fields::read(env, &frame, pictures::frame)?)?))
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
        let frame = fields::read(env, &frame, pictures::frame)?;
        Ok(left(unsafe { current(handle) }?.tune_for(&frame, budget(milliseconds))?))
    })
}
