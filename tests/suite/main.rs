//! Tests through the public API, on a real context. `GLOWNET_TEST_API=gl` runs them on desktop GL.

mod conv;
mod instance_norm;
mod matmul;
mod pool;
mod prior_box;
mod resample;
mod roi;
mod styles;
mod support;
mod top_k;
