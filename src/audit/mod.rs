//! Tests that run in the audit mode, whatever the environment says. See `docs/testing.md`.
//!
//! Only tests go here. The checks themselves are in `plan::audit` and `codegen::shader::audit`.

mod graph_generator;
mod random_graphs;
mod tests;

use crate::target::{Switches, Target};
use crate::{Backend, Device, Model, Network, Options, Result};

pub(crate) const AUDITED: Switches = Switches::USUAL.with_checks();

/// Options for each back end that the device has.
pub(crate) fn backends(device: &Device) -> impl Iterator<Item = Options> {
    let all = [Backend::Compute, Backend::Fragment].into_iter().skip(usize::from(!device.limits().compute));
    all.map(|backend| Options { backend: Some(backend), ..Options::default() })
}

pub(crate) fn network(device: &Device, model: &Model, options: Options, switches: Switches) -> Result<Network> {
    let target = Target { switches, ..Target::new(&options, device.limits())? };
    Ok(Network::for_target(device, model, target, options))
}
