//! glownet's types as JavaScript classes. Nothing here waits: `../src` polls, and is the public interface.

mod device;
mod error;
mod maths;
mod model;
mod network;
mod picture;
mod prediction;
mod predictor;
mod processing;
mod tensor;
mod tools;
