//! Asking the driver whether it takes a plan's programs and framebuffers, before anything is run.

use super::Executable;
use crate::base::error::{Error, Result};
use crate::plan::Format;

/// What the driver would not take.
pub(crate) struct Refusal {
    pub refused: Refused,
    /// What to report if nothing else will do.
    pub error: Error,
}

pub(crate) enum Refused {
    /// Programs of these operators, by their place in the graph.
    Programs(Vec<usize>),
    Framebuffer {
        targets: usize,
        format: Format,
    },
}

impl Executable {
    /// It waits for the compiler. In a browser each answer also waits for all that the GPU's process was given, so
    /// this comes before any draw.
    pub fn refusal(&self) -> Result<Option<Refusal>> {
        self.gl.check_browser_memory("loading a network")?;
        Ok(self.refused_framebuffer()?.or(self.refused_programs()?))
    }

    /// The narrowest, since the wider ones are then refused too.
    fn refused_framebuffer(&self) -> Result<Option<Refusal>> {
        let mut refusals = Vec::new();
        for ((texture, layers), framebuffer) in &self.framebuffers {
            if let Some(error) = framebuffer.refusal(self.textures[*texture].spec)? {
                refusals.push((layers.len(), *texture, error));
            }
        }
        let narrowest = refusals.into_iter().min_by_key(|&(targets, texture, _)| (targets, texture));
        Ok(narrowest.map(|(targets, texture, error)| Refusal {
            refused: Refused::Framebuffer { targets, format: self.textures[texture].spec.format },
            error,
        }))
    }

    fn refused_programs(&self) -> Result<Option<Refusal>> {
        let (mut operators, mut first) = (Vec::new(), None);
        for pass in self.plan.setup.iter().chain(&self.plan.passes) {
            match self.programs[pass.program].bind() {
                Ok(_) => {}
                Err(error @ Error::Shader(_)) => {
                    operators.push(pass.operator);
                    first.get_or_insert_with(|| error.within(&pass.label));
                }
                Err(error) => return Err(error),
            }
        }
        // A picture's program has no other form.
        self.plan.pictures().try_for_each(|picture| self.programs[picture.program].bind().map(drop))?;
        Ok(first.map(|error| Refusal { refused: Refused::Programs(operators), error }))
    }

    /// Puts its programs in the cache that they were made with, unless they are there.
    pub fn save_programs(&self) -> Result<()> {
        self.programs.iter().try_for_each(|program| program.save())
    }
}
