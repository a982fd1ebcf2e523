//! Writes the shader of one pass, and adds passes to a plan.
//!
//! What all kernels share goes here. A kernel's own code goes in `kernels`, and the GLSL in `glsl/`.

mod drawing;
pub(crate) mod library;
mod pass_builder;
mod registers;
mod shader;

pub(crate) use drawing::Canvas;
pub(crate) use pass_builder::{Job, PassBuilder, one_layer_a_draw};
pub(crate) use registers::Sums;
pub(crate) use shader::{Shader, Sink, Stop, Stored};
