//! A shader, as a plan holds it.

use crate::base::error::Result;
use crate::base::template::{Dialect, Fill, Source, glsl};
use crate::target::Backend;

/// A shader without its version line, which depends on the context.
#[derive(Debug, Clone)]
pub(crate) struct Program {
    pub backend: Backend,
    pub source: Source,
    /// The sampler uniforms, by texture unit.
    pub samplers: Vec<String>,
    /// One of them is a `samplerExternalOES`.
    pub external: bool,
    /// It multiplies in 16 bits.
    pub half: bool,
}

impl Program {
    /// The whole shader. `half_types` is the driver's extension for 16-bit types, if it has one.
    pub fn complete(&self, embedded: bool, half_types: Option<&str>) -> Result<Source> {
        let compute = self.backend == Backend::Compute;
        let (mut extensions, mut body) = (Vec::new(), Source::default());
        extensions.extend(self.external.then_some("GL_OES_EGL_image_external_essl3"));
        // The fragment dialects are too old for these extensions.
        if let Some(extension) = half_types.filter(|_| self.half && compute) {
            extensions.push(extension);
            body.fill(&glsl!("pass/half_types.glsl"), &Fill::default())?;
        }
        body.append(&self.source);
        Dialect::of(embedded, compute).complete(&extensions, &body)
    }
}
