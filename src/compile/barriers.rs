//! Lets compute passes that do not depend on each other overlap on the GPU.

use crate::plan::{Pass, TextureId};

/// More would gain little, and this keeps the lists short.
const MAX_OVERLAPPING: usize = 16;

/// Keeps a barrier only before a pass that reads a texture which has been written since the last one, or that writes a
/// texture which has been used since then. The last pass keeps its barrier.
pub(super) fn drop_needless(passes: &mut [Pass]) {
    let (mut read, mut written): (Vec<TextureId>, Vec<TextureId>) = Default::default();
    for index in 1..passes.len() {
        read.extend(&passes[index - 1].sources);
        written.push(passes[index - 1].target);
        let next = &passes[index];
        let depends = next.sources.iter().chain([&next.target]).any(|texture| written.contains(texture));
        let needs_barrier = depends || read.contains(&next.target) || written.len() == MAX_OVERLAPPING;
        passes[index - 1].needs_barrier = needs_barrier;
        if needs_barrier {
            read.clear();
            written.clear();
        }
    }
}
