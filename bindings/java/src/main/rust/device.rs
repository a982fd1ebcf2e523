//! Devices, and what every handle can do.

use glownet_bindings::self_test;
use jni::EnvUnowned;
use jni::objects::{JClass, JString};

use crate::call::call;
use crate::handle::Handle;

#[unsafe(no_mangle)]
extern "system" fn Java_glownet_Native_version<'a>(env: EnvUnowned<'a>, _: JClass) -> JString<'a> {
    call(env, |env| Ok(env.new_string(env!("CARGO_PKG_VERSION"))?))
}

#[unsafe(no_mangle)]
extern "system" fn Java_glownet_Native_newDevice(env: EnvUnowned, _: JClass) -> i64 {
    call(env, |_| Handle::new_device())
}

#[unsafe(no_mangle)]
extern "system" fn Java_glownet_Native_newHeadlessDevice(env: EnvUnowned, _: JClass) -> i64 {
    call(env, |_| Handle::new_headless_device())
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_selfTest(env: EnvUnowned, _: JClass, handle: i64) {
    call(env, |_| Ok(self_test(&unsafe { Handle::current(handle) }?.device)?))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_setStateSaving(_: EnvUnowned, _: JClass, handle: i64, saves: bool) {
    unsafe { Handle::at(handle) }.device.set_state_saving(saves);
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_markLost(_: EnvUnowned, _: JClass, handle: i64) {
    unsafe { Handle::at(handle) }.device.mark_lost();
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_glownet_Native_free(env: EnvUnowned, _: JClass, handle: i64) {
    call(env, |_| {
        unsafe { Handle::free(handle) };
        Ok(())
    })
}
