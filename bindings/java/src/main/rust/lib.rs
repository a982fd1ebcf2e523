//! The native methods of `glownet.Native`, which is in `java/`. They fill in the C interface's structs from Java's
//! objects, and so share its checks.
//!
//! The class `Handle` makes one call at a time on a device, and passes only addresses that were given to it here.

mod device;
mod fields;
mod handle;
mod lists;
mod network;
mod pictures;
mod processor;
mod tensors;

use std::time::Duration;

use jni::errors::ThrowRuntimeExAndDefault;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, jni_str};

use crate::{Error, Progress};

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Glownet(#[from] Error),
    #[error(transparent)]
    Java(#[from] jni::errors::Error),
}

type Result<T> = std::result::Result<T, Failure>;

fn invalid(message: impl Into<String>) -> Failure {
    Error::InvalidInput(message.into()).into()
}

/// Runs the body of a native method. Errors become `GlownetException`, and panics `RuntimeException`.
fn call<'a, T: Default>(mut env: EnvUnowned<'a>, work: impl FnOnce(&mut Env<'a>) -> Result<T>) -> T {
    let outcome = env.with_env(|env| match work(env) {
        Ok(value) => Ok(value),
        Err(Failure::Java(error)) => Err(error),
        Err(Failure::Glownet(error)) => {
            let class = match error {
                Error::ContextLost => jni_str!("glownet/GlownetException$ContextLost"),
                Error::OutOfMemory(_) => jni_str!("glownet/GlownetException$OutOfMemory"),
                _ => jni_str!("glownet/GlownetException"),
            };
            env.throw_new(class, JNIString::new(error.to_string())).map(|()| T::default())
        }
    });
    outcome.resolve::<ThrowRuntimeExAndDefault>()
}

fn int(count: usize) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

fn left(progress: Progress) -> i32 {
    int(progress.total - progress.done)
}

fn budget(milliseconds: i64) -> Duration {
    Duration::from_millis(milliseconds.try_into().unwrap_or(0))
}
