//! The supported TFLite operators, a file for each family. A number that is passed to `int`, `flag`, `fused` or a table
//! is the index of a field in the operator's options.

mod complex;
mod control;
mod conversion;
mod detection;
mod landmarks;
mod layers;
mod lstm;
mod maths;
mod movement;
mod operator;
mod outputs;
mod recurrent;
mod registry;
mod stablehlo;

use operator::{Operator, many, one, same, with_effects};
pub(super) use registry::{find, translate};
