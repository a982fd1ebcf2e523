//! Reductions, as a tree with one pass for each level. A level splits the items that remain along the reduced axes into
//! chunks, and writes one result for each chunk.

use crate::base::error::{Result, bail};
use crate::base::template::{Fill, glsl};
use crate::base::tensor::Tensor;
use crate::codegen::{Destination, PassBuilder, PendingPass, Stored, one_draw_per_layer};
use crate::ir::{Node, Reduce, Reduction, Size, components};
use crate::plan::{Layout, STEP_COST, Work};
use crate::target::Target;

/// The most items that one invocation reduces. More would add rounding error, and could trip a phone's watchdog.
const SERIAL_ITEMS: usize = 256;
/// With fewer results than this, a level's time is that of one fragment's loop, so more levels with shorter loops win.
const FEW_FRAGMENTS: usize = 128;
const IDLE_SERIAL_ITEMS: usize = 32;
/// The items for each compute thread, when there are too few results to keep the GPU busy.
const ITEMS_PER_THREAD: usize = 16;
/// The bytes of shared memory that a thread needs for a mean and a variance.
const STATE_BYTES: usize = 48;

/// A reduction whose axes are whole components of a position: x, y, slice or batch.
#[derive(Clone, Copy)]
struct Aligned {
    reduction: Reduction,
    /// The components of a position that are reduced.
    over: [bool; 4],
}

struct Level {
    /// The previous level's results, or `None` if this one reads the input.
    partials: Option<Stored>,
    /// The extent of each reduced component in texels, and 1 for the others.
    span: [usize; 4],
    /// The items that are reduced to one result.
    chunk: usize,
    last: bool,
}

fn threads(builder: &PassBuilder) -> usize {
    let target = &builder.target;
    target.group_threads(target.profile().workgroup_threads.min(target.limits.shared_bytes / STATE_BYTES))
}

/// From this many results on, one thread for each keeps the GPU busy.
fn many_results(builder: &PassBuilder) -> usize {
    builder.target.profile().busy_threads.max(1 << 12)
}

/// Whether several threads may reduce one chunk together. Otherwise there is no barrier and no shared memory.
fn may_share_memory(builder: &PassBuilder, node: &Node) -> bool {
    builder.target.is_compute() && !builder.uses_fallback(node)
}

/// How many levels it takes to reduce this many items to each result.
fn level_count(builder: &PassBuilder, node: &Node, reduce: Aligned, items: usize, results: usize) -> u32 {
    // The programs depend on the number of levels, so a resizable model always gets the number for a large picture.
    let items = if builder.resizable && (reduce.over[0] || reduce.over[1]) { items.max(1 << 20) } else { items };
    if !may_share_memory(builder, node) {
        let leaves_gpu_idle =
            !builder.target.is_compute() && !builder.target.profile().is_cpu && results < FEW_FRAGMENTS;
        let serial = if leaves_gpu_idle && items > 2 * IDLE_SERIAL_ITEMS { IDLE_SERIAL_ITEMS } else { SERIAL_ITEMS };
        return (1..4).find(|&levels| items <= serial.pow(levels)).unwrap_or(4);
    }
    let is_busy = results.saturating_mul(threads(builder)) >= many_results(builder);
    let items_per_thread = if is_busy { SERIAL_ITEMS } else { ITEMS_PER_THREAD };
    if items <= threads(builder) * items_per_thread { 1 } else { 2 }
}

/// The layout of a level's result. A fragment writes one texel, or else the three moments to three layers.
pub(crate) fn layout(reduction: Reduction, size: Size, target: &Target) -> Result<Layout> {
    if reduction == Reduction::Moments { Layout::new(size, target) } else { Layout::for_one_texel(size, target) }
}

pub(crate) fn passes(builder: &mut PassBuilder, node: &Node, reduce: &Reduce, destination: Destination) -> Result<()> {
    let Some(over) = components(node.inputs[0], &reduce.axes) else { bail!(Shader, "its axes are not aligned") };
    let reduce = Aligned { reduction: reduce.reduction, over };
    let input = node.inputs[0].size().texels();
    let mut span = [0, 1, 2, 3].map(|i| if reduce.over[i] { input[i] } else { 1 });
    let kept = [0, 1, 2, 3].map(|i| input[i] / span[i]);
    // In a partial result, this component of the position numbers the chunks.
    let along = reduce.over.iter().position(|&over| over).unwrap_or(0);
    let levels = level_count(builder, node, reduce, span.iter().product(), kept.iter().product());
    let mut partials = None;
    for left in (1..=levels).rev() {
        let items: usize = span.iter().product();
        let chunk = if left == 1 {
            items
        } else if may_share_memory(builder, node) {
            (threads(builder) * ITEMS_PER_THREAD).max(items.isqrt()).min(items)
        } else {
            (items as f64).powf(1.0 / f64::from(left)).ceil() as usize
        };
        let mut extent = kept;
        extent[along] = items.div_ceil(chunk);
        let channels = extent[2] * if reduce.reduction == Reduction::Moments { 16 } else { 4 };
        let size = Size { width: extent[0], height: extent[1], channels, batch: extent[3] };
        let destination = if left == 1 {
            destination
        } else {
            builder.scratch(layout(reduce.reduction, size, &builder.target)?, node.value.number())
        };
        let level = Level { partials, span, chunk, last: left == 1 };
        let pending = level_pass(builder, node, reduce, &level, along, extent.iter().product(), destination)?;
        builder.push(node, "reduce", pending, None)?;
        partials = Some(destination.target);
        span = [0, 1, 2, 3].map(|i| if i == along { extent[i] } else { 1 });
    }
    Ok(())
}

fn level_pass(
    builder: &PassBuilder,
    node: &Node,
    reduce: Aligned,
    level: &Level,
    along: usize,
    results: usize,
    destination: Destination,
) -> Result<PendingPass> {
    let (dtype, moments) = (node.value.dtype, reduce.reduction == Reduction::Moments);
    let mut shader = builder.shader();
    let x = match level.partials {
        Some(partials) => shader.fetch(partials, None)?,
        None => shader.read(node.inputs[0].id)?,
    };
    let draws_all_moments = moments && builder.target.limits.draw_buffers >= 3 && !builder.uses_fallback(node);
    shader.store(destination, if draws_all_moments { 3 } else { 1 })?;
    let identity = Tensor::from_fn(dtype, &[], |_| reduce.reduction.identity(dtype))?.word(0);
    let merge = match reduce.reduction {
        Reduction::Sum | Reduction::Moments => "op_add",
        Reduction::Product => "op_mul",
        Reduction::Max => "max",
        Reduction::Min => "min",
    };
    let fill = Fill::default()
        .with("x", x)
        .with("TEXEL", node.value.number().texel())
        .with("MERGE", merge)
        .with("FROM_BITS", node.value.number().bit_cast())
        .flag("MOMENTS", moments)
        // The flags are off where they change nothing, so that the levels share a program.
        .flag("FIRST", moments && level.partials.is_none())
        .flag("LAST", level.last && (moments || reduce.over[2]))
        .flag("MASK_LANES", reduce.over[2] && level.partials.is_none())
        .flag("ACROSS_LANES", reduce.over[2])
        .with("identity", shader.uniform(identity as i32))
        .with("span", shader.uniform(level.span))
        .with("along", shader.uniform([0, 1, 2, 3].map(|i| usize::from(i == along))))
        .with("chunk", shader.uniform(level.chunk));
    shader.add(&glsl!("reduce/state.glsl"), &fill)?;

    let work = if builder.target.is_compute() {
        let (threads, may_share_memory) = (threads(builder), may_share_memory(builder, node));
        let each = if results >= many_results(builder) { SERIAL_ITEMS } else { 4 };
        let threads_per_chunk =
            if may_share_memory { level.chunk.div_ceil(each).next_power_of_two().min(threads) } else { 1 };
        let fill = fill
            .with("THREADS", threads)
            .flag("SHARES_CHUNKS", may_share_memory)
            .with("chunk_thread_bits", shader.uniform(threads_per_chunk.ilog2() as usize));
        shader.add(&glsl!("reduce/reduce.comp"), &fill)?;
        Work::linear_dispatch(results.div_ceil(threads / threads_per_chunk))
    } else {
        shader.add(&glsl!("reduce/reduce.frag"), &fill)?;
        let layout = destination.target.layout;
        if draws_all_moments { Work::Draws(layout.draws(0..3).collect()) } else { one_draw_per_layer(layout) }
    };
    let cost = results as u64 * level.chunk as u64 * shader.steps() * STEP_COST;
    PendingPass::new(shader, destination, work, cost)
}
