//! The parameters of each kind of node, as plain data.

mod attention;
mod conv;
mod elementwise;
mod function;
mod integers;
mod normalise;
mod pad;
mod product;
mod reduce;

pub(crate) use attention::Attention;
pub(crate) use conv::Conv;
pub(crate) use elementwise::{Elementwise, MAX_OPERANDS, elementwise};
pub(crate) use function::{Fold, Function, FunctionKind, Reading, ResultBounds, Role, Sliding, Uniform};
pub(crate) use normalise::{Normalise, Statistic};
pub(crate) use pad::{Pad, PadMode, Padding, Widths};
pub(crate) use product::{BATCH_ROWS, Product};
pub(crate) use reduce::{Reduce, Reduction, components, kept_shape};
