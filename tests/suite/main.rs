//! Tests through the public API, on a real context. `GLOWNET_TEST_API=gl` runs them on desktop GL.

mod conv;
mod instance_norm;
mod pool;
mod styles;
mod support;
