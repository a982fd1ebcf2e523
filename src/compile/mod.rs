//! From a graph and its input shapes to a plan: fusion, scheduling, memory and tiling. Nothing here calls OpenGL.
//!
//! `pipeline` has the steps in order. Decisions about the whole graph go here, and the passes of one primitive in
//! `kernels`.

mod accuracy;
mod barriers;
#[cfg(not(target_arch = "wasm32"))]
mod benchmark;
mod boundary;
mod choice;
mod compose;
mod expand;
mod explain;
mod lower_to_glsl;
mod lowered;
mod memory;
#[cfg(not(target_arch = "wasm32"))]
mod named_values;
mod pipeline;
mod planner;
#[cfg(not(target_arch = "wasm32"))]
mod probes;
mod schedule;
mod summary;
#[cfg(test)]
mod tests;
mod tiling;
mod wide;

pub(crate) use choice::Choices;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use choice::{TunableNode, TuningState};
pub(crate) use compose::{Composed, multiples};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use explain::nodes_of_passes;
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use probes::ProbedPlans;
pub(crate) use summary::summarise;
pub use summary::{PassWork, PlanSummary};
pub(crate) use tiling::{Statistic, StatisticAccumulator, TilingAnalysis};
