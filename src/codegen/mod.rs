//! Writes the shader of one pass, and adds passes to a plan.
//!
//! What all kernels share goes here. A kernel's own code goes in `kernels`, and the GLSL in `glsl/`.

mod drawing;
pub(crate) mod library;
mod pass_builder;
mod registers;
mod shader;

pub(crate) use drawing::LoweredDrawing;
pub(crate) use pass_builder::{PassBuilder, PendingPass, one_draw_per_layer};
pub(crate) use registers::Sums;
pub(crate) use shader::{Destination, FusedNodes, Shader, Stored};
