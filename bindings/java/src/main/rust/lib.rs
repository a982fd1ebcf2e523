//! The native methods of the Java class `glownet.Native`. They convert between Java's objects and glownet's public API.
//!
//! The unsafe code relies on the Java class `Handle`. It allows one call at a time on a device, and passes only
//! addresses that it got from this crate and has not freed.

mod call;
mod device;
mod encoding;
mod enums;
mod fields;
mod frames;
mod handle;
mod images;
mod lists;
mod logging;
mod model;
mod network;
mod prediction;
mod predictor;
mod processor;
mod tensors;
