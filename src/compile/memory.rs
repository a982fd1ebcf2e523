//! Lets tensors whose lifetimes do not overlap share a texture.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::plan::{Output, Plan, Texture, TextureId, TextureSpec};

/// How many times larger than a tensor a reused texture may be. A map of half the width and height, with a margin, fits.
const SLACK: u64 = 5;
/// A pass that writes more than this takes so long that its barrier does not matter.
const SMALL_BYTES: u64 = 4 << 20;

/// The first pass that writes a tensor, and the last that uses it.
type Lifetime = [usize; 2];

/// A texture, with the lifetimes of the tensors that it holds, in order.
struct SharedTexture {
    id: TextureId,
    spec: TextureSpec,
    lifetimes: Vec<Lifetime>,
}

impl SharedTexture {
    /// Whether a tensor can reuse it. The tensor may lie in a corner.
    fn holds(&self, tensor: &TextureSpec) -> bool {
        let texture = &self.spec;
        texture.format == tensor.format
            && texture.width >= tensor.width
            && texture.height >= tensor.height
            && texture.layers >= tensor.layers
            && texture.zero_column >= tensor.zero_column
    }

    /// Adds a lifetime unless it overlaps another, and returns whether it did.
    fn reserve(&mut self, [first, last]: Lifetime) -> bool {
        let place = self.lifetimes.partition_point(|earlier| earlier[1] < first);
        let is_free = self.lifetimes.get(place).is_none_or(|later| later[0] > last);
        if is_free {
            self.lifetimes.insert(place, [first, last]);
        }
        is_free
    }
}

/// The lifetime of each tensor that is needed only between passes. Writing a texture again takes a full barrier, so
/// the lifetimes of small tensors are stretched until several end together.
fn lifetimes(plan: &Plan) -> Vec<Option<Lifetime>> {
    let period = if plan.target.is_compute() { plan.target.profile().passes_per_full_barrier } else { 1 };
    let mut lifetimes: Vec<Option<Lifetime>> = vec![None; plan.textures.len()];
    for (index, pass) in plan.passes.iter().enumerate() {
        for target in pass.targets() {
            lifetimes[target].get_or_insert([index, index]);
        }
        for used in pass.targets().chain(pass.sources.iter().copied()) {
            if let Some([_, last]) = &mut lifetimes[used] {
                let is_small = plan.textures[used].spec.bytes() <= SMALL_BYTES;
                *last = if is_small { (index + 1).next_multiple_of(period) - 1 } else { index };
            }
        }
    }
    let drawn = plan.pictures().flat_map(|picture| picture.sources.iter().copied());
    plan.transferred().chain(drawn).for_each(|texture| lifetimes[texture] = None);
    lifetimes
}

/// Before, each tensor has a texture of its own. After, few do. The largest tensors are placed first, so that smaller
/// ones can fill the gaps in their textures' lifetimes.
pub(super) fn reuse_textures(plan: &mut Plan) {
    let lifetimes = lifetimes(plan);
    let tensors = std::mem::take(&mut plan.textures);
    // Tensors of one size go in the order of their passes, which needs the fewest textures.
    let priority = |id: TextureId| (tensors[id].spec.bytes(), Reverse((lifetimes[id], id)));
    let mut by_size: BinaryHeap<_> = (0..tensors.len()).map(priority).collect();
    let mut textures: Vec<Texture> = Vec::new();
    let mut shared: Vec<SharedTexture> = Vec::new();
    let mut assigned: Vec<TextureId> = vec![0; tensors.len()];
    while let Some((bytes, Reverse((lifetime, id)))) = by_size.pop() {
        let tensor = &tensors[id];
        assigned[id] = textures.len();
        if let Some(lifetime) = lifetime {
            let mut smallest_first = shared.iter_mut().rev().take_while(|other| other.spec.bytes() <= bytes * SLACK);
            let reused = smallest_first
                .find_map(|other| (other.holds(&tensor.spec) && other.reserve(lifetime)).then_some(other.id));
            if let Some(reused) = reused {
                assigned[id] = reused;
                continue;
            }
            shared.push(SharedTexture { id: textures.len(), spec: tensor.spec, lifetimes: vec![lifetime] });
        }
        textures.push(tensor.clone());
    }

    plan.textures = textures;
    let passes = plan.setup.iter_mut().chain(&mut plan.passes);
    let in_passes =
        passes.flat_map(|pass| pass.sources.iter_mut().chain([&mut pass.target]).chain(&mut pass.side_target));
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
