//! What to try next when the driver refuses a plan: a plainer kernel, fewer targets, or the fragment back end.

use crate::compile::Choices;
use crate::gl::Refused;
use crate::plan::Format;
use crate::target::{Backend, Options, Target};

#[derive(Debug, Clone, Copy)]
pub(crate) struct FallbackPolicy {
    /// The target that plans are made for now. Each fallback restricts it.
    pub target: Target,
    /// The caller has left the back end to glownet.
    may_change_backend: bool,
    /// Off in the self-test, which must report each refusal.
    pub is_enabled: bool,
}

impl FallbackPolicy {
    pub fn new(target: Target, options: &Options) -> Self {
        Self { target, may_change_backend: options.backend.is_none(), is_enabled: true }
    }

    /// Switches to the next fallback, and returns its description. Returns `None` if there is none left.
    pub fn next_fallback(&mut self, refused: &Refused, choices: &mut Choices) -> Option<&'static str> {
        if !self.is_enabled {
            return None;
        }
        let limits = &mut self.target.limits;
        let fallback = match *refused {
            Refused::Programs(ref operators)
                if operators.iter().any(|operator| !choices.fallback.contains(operator)) =>
            {
                choices.fallback.extend(operators);
                return Some("plainer kernels");
            }
            Refused::Programs(_) if self.target.backend == Backend::Compute && self.may_change_backend => {
                self.target.backend = Backend::Fragment;
                choices.fallback.clear();
                "fragment shaders"
            }
            Refused::Framebuffer { targets: targets @ 2.., .. } if targets <= limits.draw_buffers => {
                limits.draw_buffers = targets.next_power_of_two() / 2;
                "fewer render targets"
            }
            Refused::Framebuffer { format: Format::F16, .. } if limits.float16_targets => {
                limits.float16_targets = false;
                "32-bit render targets"
            }
            Refused::Framebuffer { format: Format::F32, .. } if limits.float32_targets => {
                limits.float32_targets = false;
                "integer render targets"
            }
            _ => return None,
        };
        // These kernels were picked for the previous target.
        choices.picked.clear();
        Some(fallback)
    }
}
