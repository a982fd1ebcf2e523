//! The public types that load and run a model.

pub mod custom;
pub(crate) mod model;
pub(crate) mod network;
pub(crate) mod processor;
pub(crate) mod self_test;
