//! What a plan is made for: a device's limits and family, and the user's options.

mod api;
mod family;
mod limits;
mod options;
mod workarounds;

pub use api::Api;
pub(crate) use family::DriverName;
pub use family::Family;
pub use limits::Limits;
pub use options::{Backend, Options, Precision};
pub(crate) use workarounds::Workarounds;
