//! The tuned kernels, each with its variants. A kernel writes its passes through a [`PassBuilder`](crate::codegen::PassBuilder).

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
