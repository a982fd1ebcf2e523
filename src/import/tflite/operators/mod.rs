//! The operators that are read, a file for each family. A number that goes to `int`, `flag`, `fused` or a table is that
//! of a field in the operator's own options.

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
