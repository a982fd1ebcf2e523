//! The kernels: convolution, matrix product, attention, normalisation, reduction, and one for any other function. A
//! kernel writes its passes through a [`PassBuilder`](crate::codegen::PassBuilder), and knows nothing of fusion.
//!
//! Most operators need no kernel, since `evaluate` runs their GLSL function. `docs/architecture.md` has the steps to
//! add one.

pub(crate) mod attention;
pub(crate) mod conv;
pub(crate) mod evaluate;
mod kernel;
mod layer;
mod matrix;
pub(crate) mod normalise;
mod product;
pub(crate) mod reduce;

pub(crate) use kernel::{Kernel, KernelProblem, Reads};
pub(crate) use layer::{Layer, Producer};
