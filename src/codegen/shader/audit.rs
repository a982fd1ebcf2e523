//! Adds the checks in `glsl/audit/` to a shader, if the audit mode is on.

use super::{Shader, Stored};
use crate::base::error::Result;
use crate::base::template::{Fill, Source, glsl};
use crate::ir::{FunctionKind, Kind, Node};
use crate::plan::audit::{POISON, REPORT};
use crate::target::Backend;

/// Whether it is the function that zeroes unused lanes. The audit poisons the unused lanes of every other.
fn zeroes_unused_lanes(node: &Node) -> bool {
    matches!(&node.kind, Kind::Function(function) if function.meaning == Some(FunctionKind::ZeroLanes))
}

/// In each `audit_` method, `fill` has the placeholders of the accessor that has just been added.
impl Shader<'_> {
    pub(super) fn audit_fetches(&mut self, fill: &Fill, stored: Stored) -> Result<()> {
        if !self.target.switches.checks() {
            return Ok(());
        }
        let node = self.stored.iter().position(|other| other.is_some_and(|other| other.texture == stored.texture));
        let poisons = !node.is_some_and(|id| zeroes_unused_lanes(&self.nodes[id]));
        self.add(&glsl!("audit/texel.glsl"), &fill.clone().flag("POISONS_LANES", poisons))
    }

    pub(super) fn audit_function(&mut self, fill: &Fill, node: &Node) -> Result<()> {
        if !self.target.switches.checks() {
            return Ok(());
        }
        self.add(&glsl!("audit/texel.glsl"), &fill.clone().flag("POISONS_LANES", !zeroes_unused_lanes(node)))
    }

    pub(super) fn audit_elements(&mut self, fill: &Fill) -> Result<()> {
        if self.target.switches.checks() { self.add(&glsl!("audit/element.glsl"), fill) } else { Ok(()) }
    }

    /// Appends the accessors and the kernel, with the audit around them.
    pub(super) fn append_body(&self, source: &mut Source) -> Result<()> {
        if !self.target.switches.checks() {
            source.append(&self.body);
            return Ok(());
        }
        let fill =
            Fill::default().with("POISON", POISON).with("REPORT", REPORT.map(|lane| lane.to_string()).join(", "));
        source.fill(&glsl!("audit/begin.glsl"), &fill)?;
        source.append(&self.body);
        source.fill(
            &if self.target.backend == Backend::Compute { glsl!("audit/end.comp") } else { glsl!("audit/end.frag") },
            &fill,
        )
    }
}
