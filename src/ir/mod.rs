//! The intermediate representation: the few primitives that operators are composed from, at fixed shapes and for no
//! device in particular.
//!
//! Adding a node computes nothing. Views and elementwise functions stay plain data, so that [`crate::rewrite`] can
//! match them. The planner later decides which values get a texture, and which are inlined into the shader that reads
//! them.
//!
//! `primitive` has each kind of node as data, `build` has the methods that add nodes, and `fold` computes constants.

mod build;
mod cpu;
mod fold;
mod fold_state;
mod graph;
mod interval;
pub(crate) mod maths;
mod node;
mod primitive;
#[cfg(not(target_arch = "wasm32"))]
mod probe;
mod reach;
mod rebuild;
mod strided_view;
mod value;
mod weight_transform;

pub(crate) use build::{BLUR_TEXELS, broadcast_shape};
pub(crate) use graph::Ir;
pub(crate) use interval::Interval;
pub(crate) use maths::{ADD, DIV, MUL, SUB};
pub(crate) use node::{Kind, Lineage, Node, Origin};
pub(crate) use primitive::{
    Attention, BATCH_ROWS, Conv, Elementwise, Fold, Function, FunctionKind, MAX_OPERANDS, Normalise, Pad, PadMode,
    Padding, Product, Reading, Reduce, Reduction, ResultBounds, Role, Sliding, Statistic, Uniform, Widths, components,
    elementwise, kept_shape,
};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use probe::{Probe, spread_probes};
pub(crate) use reach::{Reach, Taps};
pub(crate) use strided_view::{Digit, Digits, Step, StridedView};
pub(crate) use value::{NodeId, Number, Size, Value, strides};
pub(crate) use weight_transform::WeightTransform;
