//! The opaque types that more than one group of functions takes.

use glownet::Device;
use glownet_bindings::HostNetwork;

/// An OpenGL context that networks run on.
pub struct GlownetDevice {
    pub(crate) device: Device,
}

/// A model on a device, ready to run.
pub struct GlownetNetwork {
    pub(crate) host: HostNetwork,
}
