//! Switches with which glownet's own tests turn on the audit mode, or turn off fusion and rewrites.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// In any other build each switch is a constant, so that the linker drops the code behind it.
const CAN_CHANGE: bool = cfg!(any(test, feature = "audit"));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Switches {
    checks: bool,
    fuses: bool,
    rewrites: bool,
    shader_folder: Option<&'static Path>,
}

impl Switches {
    pub const USUAL: Self = Self { checks: false, fuses: true, rewrites: true, shader_folder: None };

    pub fn from_environment() -> Self {
        // A static holds the path so that a target can be `Copy`.
        static SHADER_FOLDER: LazyLock<Option<PathBuf>> =
            LazyLock::new(|| std::env::var_os("GLOWNET_AUDIT_SHADERS").map(PathBuf::from));
        if !cfg!(feature = "audit") {
            return Self::USUAL;
        }
        let (checks, left_out) = (std::env::var_os("GLOWNET_AUDIT").is_some(), std::env::var("GLOWNET_WITHOUT"));
        let is_left_out = |name: &str| left_out.as_ref().is_ok_and(|list| list.split(',').any(|each| each == name));
        Self {
            checks,
            fuses: !is_left_out("fusion"),
            rewrites: !is_left_out("rewrites"),
            shader_folder: SHADER_FOLDER.as_deref().filter(|_| checks),
        }
    }

    /// Whether the audit mode is on: plans are checked against their limits, and shaders check the bounds of their
    /// reads.
    pub fn checks(self) -> bool {
        CAN_CHANGE && self.checks
    }

    /// Whether nodes share passes and textures. Otherwise each has its own.
    pub fn fuses(self) -> bool {
        !CAN_CHANGE || self.fuses
    }

    /// Whether the rewrite stage runs.
    pub fn rewrites(self) -> bool {
        !CAN_CHANGE || self.rewrites
    }

    /// Where the audit mode saves the shaders of each plan.
    pub fn shader_folder(self) -> Option<&'static Path> {
        self.shader_folder
    }
}

#[cfg(all(test, feature = "headless"))]
impl Switches {
    pub const fn with_checks(self) -> Self {
        Self { checks: true, ..self }
    }

    pub const fn without_fusion(self) -> Self {
        Self { fuses: false, ..self }
    }

    pub const fn without_rewrites(self) -> Self {
        Self { rewrites: false, ..self }
    }
}
