//! Chooses the weakest memory barrier that can follow each compute pass.

use crate::plan::{Barrier, Pass, TextureId};

/// Longer lists would gain little.
const MAX_TEXTURES: usize = 256;

/// A pass that overwrites a texture which has been used since the last full barrier needs a full one before it. One that
/// only reads a newly written texture needs the weaker kind. The last pass keeps its full barrier.
pub(super) fn weaken(passes: &mut [Pass]) {
    let (mut used, mut written): (Vec<TextureId>, Vec<TextureId>) = Default::default();
    for index in 1..passes.len() {
        let (pass, next) = (&passes[index - 1], &passes[index]);
        used.extend(pass.targets().chain(pass.sources.iter().copied()));
        written.extend(pass.targets());
        passes[index - 1].barrier = if used.len() > MAX_TEXTURES || next.targets().any(|id| used.contains(&id)) {
            used.clear();
            written.clear();
            Barrier::Full
        } else if next.sources.iter().any(|id| written.contains(id)) {
            written.clear();
            Barrier::BeforeFetches
        } else {
            Barrier::None
        };
    }
}
