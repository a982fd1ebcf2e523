//! Lets tensors whose lifetimes do not overlap share a texture.

use crate::plan::{Output, Plan, Texture, TextureId, TextureSpec};

/// How many times larger than a tensor a reused texture may be. A much larger one is better kept for a later tensor.
const SLACK: u64 = 4;

/// Whether a tensor can reuse a texture. It may lie in the corner of a larger one.
fn holds(texture: &TextureSpec, tensor: &TextureSpec) -> bool {
    texture.format == tensor.format
        && texture.width >= tensor.width
        && texture.height >= tensor.height
        && texture.layers >= tensor.layers
        && texture.zero_column >= tensor.zero_column
        && texture.bytes() <= tensor.bytes() * SLACK
}

/// Before, each tensor has a texture of its own. After, there are as few as their lifetimes allow.
pub(super) fn reuse_textures(plan: &mut Plan) {
    let tensors = std::mem::take(&mut plan.textures);
    let mut last_read = vec![None; tensors.len()];
    for (index, pass) in plan.passes.iter().enumerate() {
        pass.sources.iter().for_each(|&source| last_read[source] = Some(index));
    }
    let mut temporary = vec![false; tensors.len()];
    plan.passes.iter().for_each(|pass| temporary[pass.target] = true);
    plan.transferred()
        .chain(plan.pictures().flat_map(|picture| picture.sources.iter().copied()))
        .for_each(|texture| temporary[texture] = false);

    let mut textures: Vec<Texture> = Vec::new();
    let mut assigned: Vec<TextureId> = vec![0; tensors.len()];
    for (id, tensor) in tensors.iter().enumerate().filter(|(id, _)| !temporary[*id]) {
        assigned[id] = textures.len();
        textures.push(tensor.clone());
    }
    let mut free: Vec<TextureId> = Vec::new();
    for (index, pass) in plan.passes.iter().enumerate() {
        if temporary[pass.target] && !pass.continues {
            let tensor = &tensors[pass.target];
            let fitting = (0..free.len()).filter(|&i| holds(&textures[free[i]].spec, &tensor.spec));
            assigned[pass.target] = match fitting.min_by_key(|&i| textures[free[i]].spec.bytes()) {
                Some(i) => free.swap_remove(i),
                None => {
                    textures.push(tensor.clone());
                    textures.len() - 1
                }
            };
        }
        for &source in &pass.sources {
            if temporary[source] && last_read[source].take_if(|last| *last == index).is_some() {
                free.push(assigned[source]);
            }
        }
    }

    plan.textures = textures;
    let passes = plan.setup.iter_mut().chain(&mut plan.passes);
    let in_passes = passes.flat_map(|pass| pass.sources.iter_mut().chain([&mut pass.target]));
    let outputs = plan.outputs.iter_mut().flat_map(|output| match output {
        Output::Packed { texture, .. } => std::slice::from_mut(texture),
        Output::Picture(picture) => &mut picture.sources,
        Output::Known(_) | Output::Unread => &mut [],
    });
    let checked = plan.range_check.iter_mut().map(|check| &mut check.texture);
    in_passes
        .chain(outputs)
        .chain(checked)
        .chain(plan.uploads.iter_mut().map(|upload| &mut upload.1))
        .for_each(|id| *id = assigned[*id]);
}
