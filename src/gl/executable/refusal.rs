//! Finds out, before anything runs, whether the driver refuses any of a plan's programs or framebuffers.

use super::Executable;
use crate::base::error::{Error, Result};
use crate::plan::Format;

/// What the driver refused, and why.
pub(crate) struct Refusal {
    pub refused: Refused,
    /// The error to report if no fallback works.
    pub error: Error,
}

pub(crate) enum Refused {
    /// Programs failed to compile or link. These are the indices of their operators in the graph.
    Programs(Vec<usize>),
    /// A framebuffer with this many attachments of this format is incomplete.
    Framebuffer { targets: usize, format: Format },
}

impl Executable {
    /// What the driver refuses, if anything. It waits for the compiler. In a browser each query also waits for all the
    /// work queued in the GPU process, so call this before any draw.
    pub fn refusal(&self) -> Result<Option<Refusal>> {
        self.gl.check_browser_memory("loading a network")?;
        Ok(self.refused_framebuffer()?.or(self.refused_programs()?))
    }

    /// Of the refused framebuffers, the one with the fewest attachments. Those with more are then refused too.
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
        // A program that draws a picture has no fallback, so its failure is an error.
        self.plan.pictures().try_for_each(|picture| self.programs[picture.program].bind().map(drop))?;
        Ok(first.map(|error| Refusal { refused: Refused::Programs(operators), error }))
    }

    /// Saves the programs' binaries in the cache that they were made with, unless they are there already.
    pub fn save_programs(&self) -> Result<()> {
        self.programs.iter().try_for_each(|program| program.save())
    }
}
