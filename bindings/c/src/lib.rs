//! glownet's C interface. scripts/ci/header makes `include/glownet.h` from this crate, comments included.
//!
//! Every function is unsafe for one reason, which the header states once: each pointer must be null or valid.
//!
//! A program that was compiled with another layout of a struct must not link. So each function that takes or returns a
//! struct whose layout has changed is exported under a name with a version, such as `glownet_image_v2`, and the header
//! has a macro from the plain name to that. When you change a struct, raise the version of every function that can
//! reach it, also through a pointer in another struct, and add the names that this retires to
//! tests/hosts/old_programs.py.

mod device;
mod encoding;
mod frame;
mod framing;
mod handles;
mod image;
mod label;
mod lists;
mod logging;
mod mapping;
mod model;
mod network;
mod on_thread;
mod options;
mod paint;
mod pointers;
mod predict_options;
mod prediction;
mod predictor;
mod processor;
mod recipe;
mod state;
mod status;
mod tensor;
mod version;
