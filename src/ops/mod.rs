//! ONNX operators, a file for each family. Each reads its attributes, checks its shapes, and composes its results
//! from the primitives in [`crate::ir`].
//!
//! To add an operator, list it in the `OPERATORS` of its family. A new family also gets a line in `registry`.

mod activation;
mod arithmetic;
mod attention;
mod call;
mod compose;
mod concat;
mod control;
mod conv;
mod convert;
mod custom;
mod deform;
mod einsum;
mod fused;
mod gather;
mod generate;
mod grid_sample;
mod host;
#[cfg(feature = "tflite")]
mod litert;
mod logic;
mod lowering;
mod matmul;
mod normalisation;
mod operator;
mod pad;
mod pool;
mod prepare;
mod prior_box;
mod quant_params;
mod quantised;
mod rearrange;
mod recurrent;
mod reduce;
mod registry;
mod resize;
mod roi;
mod rotary;
mod scatter;
mod scope;
mod sequence;
mod shape;
mod signal;
mod slice;
mod softmax;
#[cfg(test)]
mod tests;
mod top_k;
mod unary;
mod unfold;
mod window;

use call::Call;
pub(crate) use lowering::{HostStep, Lowering, compute_on_cpu, lower};
use operator::{Operator, op, op_many, op_on_items};
pub(crate) use prepare::prepare;
pub(crate) use registry::{host_operator, is_supported};
