//! What a plan is made for: a device's limits, family and workarounds, and the user's options.
//!
//! All of it is plain data, so plans can be made for devices that are not there. Tuning figures for a family go in
//! `profile`, and ways around a driver's bugs in `workarounds`.

mod api;
mod block;
mod description;
mod family;
mod limits;
mod options;
mod profile;
mod switches;
mod workarounds;

pub use api::Api;
pub(crate) use block::{Block, MAX_TARGETS, Tiled, tile};
pub(crate) use description::{HAS_COMPUTE_KERNELS, Target};
pub(crate) use family::DriverName;
pub use family::Family;
pub use limits::Limits;
pub use options::{Backend, Options, Precision};
#[cfg(not(target_arch = "wasm32"))]
pub(crate) use profile::Profile;
#[cfg(all(test, feature = "headless"))]
pub(crate) use switches::Switches;
pub(crate) use workarounds::Workarounds;
