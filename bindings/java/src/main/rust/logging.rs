//! Passes the log to Java's `Logging`.

use std::sync::Arc;

use glownet_bindings::{LogSink, set_log_sink};
use jni::objects::{JClass, JObject, JString};
use jni::{Env, EnvUnowned, jni_sig, jni_str};
use log::{Level, LevelFilter};

use crate::call::{Result, call};
use crate::enums::LOG_LEVEL;

fn deliver(env: &mut Env, receiver: &JObject, level: Level, message: &str) -> Result<()> {
    let (level, message) = (env.new_string(LOG_LEVEL.name(level)?)?, env.new_string(message)?);
    let signature = jni_sig!("(Ljava/lang/String;Ljava/lang/String;)V");
    env.call_method(receiver, jni_str!("receive"), signature, &[(&level).into(), (&message).into()])?;
    Ok(())
}

#[unsafe(no_mangle)]
extern "system" fn Java_glownet_Native_setLog(env: EnvUnowned, _: JClass, level: JString, receiver: JObject) {
    call(env, |env| {
        if receiver.is_null() {
            set_log_sink(LevelFilter::Off, None);
            return Ok(());
        }
        let level = LOG_LEVEL.value(&level.try_to_string(env)?)?;
        let (vm, receiver) = (env.get_java_vm()?, env.new_global_ref(&receiver)?);
        let sink: LogSink = Arc::new(move |level, message| {
            // This catches whatever the listener throws. It is dropped, so that logging cannot make a run fail.
            let _ = vm.attach_current_thread(|env| deliver(env, &receiver, level, message));
        });
        set_log_sink(level.to_level_filter(), Some(sink));
        Ok(())
    })
}
