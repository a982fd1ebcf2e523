//! Attention in one pass of a compute shader.

use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{Destination, PassBuilder, PendingPass, Sums};
use crate::ir::maths::{ADD, MASK};
use crate::ir::{Attention, Node, Number, Size};
use crate::plan::Work;
use crate::target::Target;

/// The most slices of the result that a thread holds for each of its queries.
const MAX_SLICES: usize = 4;
/// The limit on a head's keys times its slices. Some drivers silently end an invocation's loops after 65,535
/// iterations.
const MAX_STEPS: usize = 1 << 17;
/// The most texels that a thread prefetches for the next iteration.
const MAX_LOADS: usize = 16;

/// The shape of an attention, which is all that the choice of its variant depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Heads {
    batch: usize,
    heads: usize,
    queries: usize,
    keys: usize,
    /// The slices of one head's queries and keys, and of its values.
    depth: usize,
    value_depth: usize,
}

/// A variant of `glsl/attention/attention.comp`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tile {
    /// A workgroup has this many sets of threads, each with its own queries.
    sets: usize,
    /// The threads in a set, which divide the keys and the slices of the values among them.
    key_threads: usize,
    /// The queries of one set: at most four.
    queries: usize,
    /// The queries, keys and values go through shared memory.
    pub uses_shared_memory: bool,
}

const fn tile(sets: usize, key_threads: usize, queries: usize, uses_shared_memory: bool) -> Tile {
    Tile { sets, key_threads, queries, uses_shared_memory }
}

/// The variants that use shared memory, from the most queries in a workgroup to the fewest.
const STAGED: [Tile; 5] =
    [tile(32, 8, 2, true), tile(16, 8, 4, true), tile(32, 4, 2, true), tile(32, 8, 1, true), tile(16, 16, 1, true)];
/// For the variants that fetch keys straight from their texture: the threads in a set, and in a workgroup.
const DIRECT_KEY_THREADS: [usize; 3] = [8, 16, 4];
const DIRECT_THREADS: usize = 64;

const fn direct(key_threads: usize, queries: usize) -> Tile {
    tile(DIRECT_THREADS / key_threads, key_threads, queries, false)
}

/// Whether this kernel can run the attention. Otherwise it is expanded into products and a softmax.
pub(crate) fn suits(heads: &Heads, target: &Target) -> bool {
    heads.keys * heads.depth.max(heads.value_depth) <= MAX_STEPS && !heads.variants(target).is_empty()
}

impl Heads {
    pub fn of(node: &Node, attention: &Attention) -> Self {
        let [queries, keys, values] = [0, 1, 2].map(|index| node.inputs[index].size());
        let tokens = |size: Size| size.width * size.height;
        Self {
            batch: queries.batch,
            heads: attention.heads,
            queries: tokens(queries),
            keys: tokens(keys),
            depth: keys.slices() / attention.heads,
            value_depth: values.slices() / attention.heads,
        }
    }

    pub fn cost(&self) -> u64 {
        (self.batch * self.heads * self.queries) as u64 * (8 * self.keys * (self.depth + self.value_depth)) as u64
    }

    pub fn variants(&self, target: &Target) -> Vec<Tile> {
        let staged = STAGED.into_iter().filter(|_| target.profile().prefers_shared_memory);
        // A thread with no slice of the values would be idle for half of the work.
        let is_used = |tile: &Tile| tile.key_threads == 4 || tile.key_threads < 2 * self.value_depth;
        let direct = DIRECT_KEY_THREADS
            .into_iter()
            .flat_map(|key_threads| [2, 3, 4].map(|queries| direct(key_threads, queries)));
        staged.chain(direct).filter(|tile| is_used(tile) && tile.fits(self, target)).collect()
    }

    pub fn default_tile(&self, target: &Target) -> Tile {
        let (variants, profile) = (self.variants(target), target.profile());
        let threads = |tile: &Tile| self.batch * self.heads * self.queries.div_ceil(tile.rows()) * tile.threads();
        let staged = || variants.iter().filter(|tile| tile.uses_shared_memory);
        // The fewer queries a group has, the more groups there are to keep the GPU busy.
        let busy = staged().find(|tile| 2 * threads(tile) >= profile.busy_threads).or(staged().next_back());
        let fits_registers =
            |tile: &&Tile| tile.queries == profile.attention_queries && self.value_depth <= 2 * tile.key_threads;
        busy.or(variants.iter().find(fits_registers)).copied().unwrap_or(direct(16, 2))
    }
}

impl Tile {
    fn threads(&self) -> usize {
        self.sets * self.key_threads
    }

    fn rows(&self) -> usize {
        self.sets * self.queries
    }

    fn is_half(&self, target: &Target) -> bool {
        self.uses_shared_memory && target.multiplies_halves()
    }

    /// The length of the shared array that holds an iteration's keys, and then its softmax weights.
    fn shared_length(&self, heads: &Heads) -> usize {
        (self.key_threads * self.rows()).max(if self.uses_shared_memory {
            heads.depth * 4 * self.key_threads
        } else {
            0
        })
    }

    fn fits(&self, heads: &Heads, target: &Target) -> bool {
        let operand_bytes = if self.is_half(target) { 8 } else { 16 };
        let tiles = heads.depth * self.rows() + heads.value_depth * (4 * self.key_threads + 1);
        let staged_bytes = if self.uses_shared_memory { operand_bytes * tiles + 16 * self.threads() } else { 0 };
        self.threads() <= target.limits.invocations
            && operand_bytes * self.shared_length(heads) + staged_bytes <= target.limits.shared_bytes
            && heads.value_depth <= MAX_SLICES * self.key_threads
            && (!self.uses_shared_memory || 4 * (heads.depth + heads.value_depth) <= MAX_LOADS * self.sets)
    }

    pub fn pass(
        self,
        builder: &mut PassBuilder,
        node: &Node,
        attention: &Attention,
        destination: Destination,
    ) -> Result<()> {
        let (heads, mut shader) = (Heads::of(node, attention), builder.shader());
        let mut fill = Fill::default();
        for (index, name) in ["queries", "keys", "values", "first_bias", "second_bias"].into_iter().enumerate() {
            fill.set(name, node.inputs.get(index).map(|input| shader.read(input.id)).transpose()?.unwrap_or_default());
        }
        let (slices, half) = (heads.value_depth.div_ceil(self.key_threads), self.is_half(&shader.target));
        shader.begin_sums(destination, Sums { texels: self.queries * slices, half, are_shared: false })?;
        shader.add(&glsl!("conv/packed.comp"), &Fill::default().flag("PACKS", half))?;
        shader.add(&glsl!("product/operand.comp"), &Fill::default())?;
        shader.add_multiplication(Number::Float, true)?;
        let [apply_first, apply_second] = attention.masks.map(|is_mask| if is_mask { MASK.glsl } else { ADD.glsl });
        let groups = [heads.queries.div_ceil(self.rows()), heads.heads, heads.batch, 1];
        let fill = fill
            .with("SETS", self.sets)
            .with("KEY_THREADS", self.key_threads)
            .with("QUERIES", self.queries)
            .with("SLICES", slices)
            .with("SHARED_LENGTH", self.shared_length(&heads))
            .with("BIASES", node.inputs.len() - 3)
            .with("APPLY_FIRST", apply_first)
            .with("APPLY_SECOND", apply_second)
            .flag("SHARED_TILES", self.uses_shared_memory)
            .flag("ARE_ROWS", node.inputs[..3].iter().all(|input| input.size().height == 1))
            .with("depth", shader.loop_bound(heads.depth, self.uses_shared_memory))
            .with("value_depth", shader.loop_bound(heads.value_depth, self.uses_shared_memory))
            .with("key_threads", shader.loop_bound(self.key_threads, self.uses_shared_memory))
            .with("groups", shader.uniform(groups))
            .with("scale", shader.uniform(attention.scale))
            .with("undefined", shader.uniform(if attention.zeroes_nans { 0.0 } else { f32::NAN }));
        shader.add(&glsl!("attention/tokens.comp"), &fill)?;
        shader.add(&glsl!("attention/attention.comp"), &fill)?;
        let pending =
            PendingPass::new(shader, destination, Work::linear_dispatch(groups.iter().product()), heads.cost())?;
        builder.push(node, "attention", pending, None)
    }
}
