//! A reduction as stages. Each cuts what is left of the reduced axes into chunks and leaves one result for each.

use super::Work;
use super::layout::Layout;
use super::planner::{Job, Planner, dispatch, one_layer_a_draw};
use super::shader::{Sink, Stored};
use crate::error::Result;
use crate::ir::{Node, Number, Reduce, Reduction, Size};
use crate::options::Backend;
use crate::template::{Fill, glsl};
use crate::tensor::Tensor;

/// The most items that one invocation takes in: rounding errors grow with it, and phones' watchdogs count it.
const SERIAL_ITEMS: usize = 256;
/// The items that a compute thread should take in, when there are not enough results to occupy the GPU.
const ITEMS_A_THREAD: usize = 16;
/// With this many results, each can be left to one thread.
const MANY_RESULTS: usize = 1 << 16;
/// The bytes of shared memory that a thread needs for moments.
const STATE_BYTES: usize = 48;

struct Stage {
    /// The stage before's results, unless this one reads the input.
    partials: Option<Stored>,
    /// The extent of each reduced component in texels, and 1 for the others.
    span: [usize; 4],
    chunk: usize,
    last: bool,
}

fn threads(planner: &Planner) -> usize {
    let limits = &planner.target.limits;
    1 << limits.invocations.min(limits.shared_bytes / STATE_BYTES).min(256).ilog2()
}

/// How many stages a number of items takes.
fn stage_count(planner: &Planner, reduce: Reduce, items: usize, results: usize) -> u32 {
    // The number of stages is part of the programs, so where the size can change it is that for a large picture.
    let items = if planner.resizable && (reduce.over[0] || reduce.over[1]) { items.max(1 << 20) } else { items };
    if planner.target.backend == Backend::Fragment {
        return (1..4).find(|&stages| items <= SERIAL_ITEMS.pow(stages)).unwrap_or(4);
    }
    let each = if results.saturating_mul(threads(planner)) >= MANY_RESULTS { SERIAL_ITEMS } else { ITEMS_A_THREAD };
    if items <= threads(planner) * each { 1 } else { 2 }
}

pub(super) fn passes(planner: &mut Planner, node: &Node, reduce: Reduce, sink: Sink) -> Result<()> {
    let input = node.inputs[0].size().texels();
    let mut span = [0, 1, 2, 3].map(|i| if reduce.over[i] { input[i] } else { 1 });
    let kept = [0, 1, 2, 3].map(|i| input[i] / span[i]);
    // The component of a partial result's position that counts its chunks.
    let along = reduce.over.iter().position(|&over| over).unwrap_or(0);
    let stages = stage_count(planner, reduce, span.iter().product(), kept.iter().product());
    let mut partials = None;
    for left in (1..=stages).rev() {
        let items: usize = span.iter().product();
        let chunk = match planner.target.backend {
            _ if left == 1 => items,
            Backend::Compute => (threads(planner) * ITEMS_A_THREAD).max(items.isqrt()).min(items),
            Backend::Fragment => (items as f64).powf(1.0 / f64::from(left)).ceil() as usize,
        };
        let mut extent = kept;
        extent[along] = items.div_ceil(chunk);
        let channels = extent[2] * if reduce.reduction == Reduction::Moments { 16 } else { 4 };
        let size = Size { width: extent[0], height: extent[1], channels, batch: extent[3] };
        let sink =
            if left == 1 { sink } else { planner.scratch(Layout::new(size, &planner.target)?, node.value.number()) };
        let stage = Stage { partials, span, chunk, last: left == 1 };
        let job = stage_job(planner, node, reduce, &stage, along, extent.iter().product(), sink)?;
        planner.push(node, "reduce", job, None)?;
        partials = Some(sink.target);
        span = [0, 1, 2, 3].map(|i| if i == along { extent[i] } else { 1 });
    }
    Ok(())
}

fn stage_job(
    planner: &Planner,
    node: &Node,
    reduce: Reduce,
    stage: &Stage,
    along: usize,
    results: usize,
    sink: Sink,
) -> Result<Job> {
    let (dtype, moments) = (node.value.dtype, reduce.reduction == Reduction::Moments);
    let mut shader = planner.shader();
    let x = match stage.partials {
        Some(partials) => shader.fetch(partials, None)?,
        None => shader.read(node.inputs[0].id)?,
    };
    shader.store(sink, if moments { 3 } else { 1 })?;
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
        .with("FROM_BITS", if node.value.number() == Number::Float { "intBitsToFloat" } else { "int" })
        .flag("MOMENTS", moments)
        .flag("FIRST", stage.partials.is_none())
        .flag("LAST", stage.last)
        .flag("MASK_LANES", reduce.over[2] && stage.partials.is_none())
        .flag("ACROSS_LANES", reduce.over[2])
        .with("identity", shader.uniform(identity as i32))
        .with("span", shader.uniform(stage.span))
        .with("along", shader.uniform([0, 1, 2, 3].map(|i| usize::from(i == along))))
        .with("chunk", shader.uniform(stage.chunk));
    shader.add(&glsl!("reduce/state.glsl"), &fill)?;

    let work = if planner.target.backend == Backend::Compute {
        let threads = threads(planner);
        let each = if results >= MANY_RESULTS { SERIAL_ITEMS } else { 4 };
        let team = stage.chunk.div_ceil(each).next_power_of_two().min(threads);
        let fill = fill.with("THREADS", threads).with("team_bits", shader.uniform(team.ilog2() as usize));
        shader.add(&glsl!("reduce/reduce.comp"), &fill)?;
        dispatch(results.div_ceil(threads / team))
    } else {
        shader.add(&glsl!("reduce/reduce.frag"), &fill)?;
        let layout = sink.target.layout;
        if moments { Work::Draws(layout.draws(0..3).collect()) } else { one_layer_a_draw(layout) }
    };
    Job::new(shader, sink, work)
}
