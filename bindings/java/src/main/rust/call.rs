//! What all native methods need: errors as exceptions, and conversions of numbers.

use std::time::Duration;

use glownet::{Error, Progress};
use jni::errors::ThrowRuntimeExAndDefault;
use jni::strings::JNIString;
use jni::{Env, EnvUnowned, jni_str};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Glownet(#[from] Error),
    #[error(transparent)]
    Java(#[from] jni::errors::Error),
}

pub type Result<T> = std::result::Result<T, Failure>;

pub fn invalid(message: impl Into<String>) -> Failure {
    Error::InvalidInput(message.into()).into()
}

/// Runs the body of a native method. Errors become `GlownetException`, and panics `RuntimeException`.
pub fn call<'a, T: Default>(mut env: EnvUnowned<'a>, work: impl FnOnce(&mut Env<'a>) -> Result<T>) -> T {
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

/// A count as a Java `int`, which saturates.
pub fn int(count: usize) -> i32 {
    count.try_into().unwrap_or(i32::MAX)
}

/// The number of steps that remain.
pub fn left(progress: Progress) -> i32 {
    int(progress.total - progress.done)
}

pub fn budget(milliseconds: i64) -> Duration {
    Duration::from_millis(milliseconds.try_into().unwrap_or(0))
}
