//! The public types that load and run a model: `Model`, `Network` and `Processor`, with the tuner, the self-test and
//! custom shaders. They join the compiler to the GL layer, and make no GL call themselves.

pub mod custom;
pub(crate) mod model;
pub(crate) mod network;
pub(crate) mod polling;
pub(crate) mod processor;
pub(crate) mod self_test;
