//! The kernels: convolution, matrix product, attention, normalisation, reduction, and one for any other function. A
//! kernel writes its passes through a [`PassBuilder`](crate::codegen::PassBuilder), and knows nothing of fusion.
//!
//! Most operators need no kernel, since `evaluate` runs their GLSL function. To add a kernel:
//!
//! 1. Write its shader in `glsl/`, and a file here that fills it in and calls `PassBuilder::push`. `excite` is a short
//!    example.
//! 2. Give it a primitive, a variant of [`Kind`](crate::ir::Kind), which an operator or a rewrite produces.
//! 3. If it has variants to tune, add it to [`KernelProblem`] and [`Kernel`]. If not, call it from `Planner::compute`
//!    in `compile`.
//! 4. If some targets cannot run it, take the primitive apart for them in `compile::expand`.
//!
//! A new kernel for convolutions is instead a variant of [`conv::Kernel`], listed in `conv/variants.rs`.

pub(crate) mod attention;
pub(crate) mod conv;
pub(crate) mod evaluate;
pub(crate) mod excite;
mod kernel;
mod layer;
mod matrix;
pub(crate) mod normalise;
mod product;
pub(crate) mod reduce;

pub(crate) use kernel::{Kernel, KernelProblem, Reads};
pub(crate) use layer::Layer;
