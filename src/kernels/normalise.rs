//! Normalisation and softmax in one pass of a compute shader. A *row* is the elements that are normalised together.

use crate::base::error::{Result, bail};
use crate::base::template::{Fill, glsl};
use crate::codegen::{Destination, PassBuilder, PendingPass};
use crate::ir::{Node, Normalise, Size, Statistic, components};
use crate::plan::{STEP_COST, Work};
use crate::target::Target;

/// The longest row, in texels, that one workgroup takes. A longer one is faster as a reduction over the whole GPU.
const MAX_ITEMS: usize = 2048;
/// The same for a row that is a channel's whole feature map. It is lower because there are few such rows.
const MAX_PIXELS: usize = 256;
/// The most texels that one thread goes over.
const SERIAL_ITEMS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Rows {
    size: Size,
    /// The components of a position that a row runs along.
    over: [bool; 4],
}

/// How many threads share a row: a power of two. It is a uniform, so all variants share one program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct ThreadsPerRow(usize);

/// Whether this kernel should run the rows. With `is_resizable`, the answer must not depend on a feature map's size.
pub(crate) fn suits(rows: &Rows, is_resizable: bool) -> bool {
    let is_over_map = rows.over[0] && rows.over[1];
    if is_over_map { !is_resizable && rows.items() <= MAX_PIXELS } else { rows.items() <= MAX_ITEMS }
}

fn threads(target: &Target) -> usize {
    target.group_threads(target.profile().workgroup_threads)
}

impl Rows {
    pub fn of(node: &Node, normalise: &Normalise) -> Option<Self> {
        let over = components(node.inputs[0], &normalise.axes).filter(|_| normalise.members == 1)?;
        Some(Self { size: node.value.size(), over })
    }

    /// The extent of a row along each component, in texels.
    fn span(&self) -> [usize; 4] {
        [0, 1, 2, 3].map(|i| if self.over[i] { self.size.texels()[i] } else { 1 })
    }

    fn items(&self) -> usize {
        self.span().iter().product()
    }

    fn count(&self) -> usize {
        self.size.texel_count() / self.items()
    }

    pub fn cost(&self) -> u64 {
        8 * STEP_COST * self.size.texel_count() as u64
    }

    /// From the fewest threads to the most.
    pub fn variants(&self, target: &Target) -> Vec<ThreadsPerRow> {
        let least = self.items().div_ceil(SERIAL_ITEMS).next_power_of_two();
        let most = self.items().div_ceil(2).next_power_of_two().min(threads(target)).max(least);
        (least.ilog2()..=most.ilog2()).map(|bits| ThreadsPerRow(1 << bits)).collect()
    }

    /// The fewest threads for each row that keep the GPU busy.
    pub fn default_threads_per_row(&self, target: &Target) -> ThreadsPerRow {
        let (profile, variants) = (target.profile(), self.variants(target));
        let is_enough =
            |row_threads: &ThreadsPerRow| profile.is_cpu || row_threads.0 * self.count() >= profile.busy_threads;
        variants.iter().copied().find(is_enough).unwrap_or(variants[variants.len() - 1])
    }
}

impl ThreadsPerRow {
    pub fn pass(
        self,
        builder: &mut PassBuilder,
        node: &Node,
        normalise: &Normalise,
        destination: Destination,
    ) -> Result<()> {
        let Some(rows) = Rows::of(node, normalise) else { bail!(Shader, "its rows do not suit one pass") };
        let (threads, span, texels) = (threads(&builder.target), rows.span(), rows.size.texels());
        let length: usize = normalise.axes.iter().map(|&axis| node.inputs[0].shape()[axis]).product();
        let (epsilon, is_centred) = match normalise.statistic {
            Statistic::Standard { epsilon } => (epsilon, true),
            Statistic::Rms { epsilon } => (epsilon, false),
            Statistic::Softmax => (0.0, true),
        };
        let mut shader = builder.shader();
        let x = shader.read(node.inputs[0].id)?;
        shader.store(destination, 1)?;
        let fill = Fill::default()
            .with("x", x)
            .with("THREADS", threads)
            .flag("SOFTMAX", normalise.statistic == Statistic::Softmax)
            .flag("IS_CENTRED", is_centred)
            .flag("ACROSS_LANES", rows.over[2])
            .flag("IS_STRAIGHT", rows.over.iter().filter(|&&over| over).count() == 1)
            .with("row_bits", shader.uniform((threads / self.0).ilog2() as usize))
            .with("along", shader.uniform(rows.over.map(usize::from)))
            .with("span", shader.uniform(span))
            .with("kept", shader.uniform([0, 1, 2, 3].map(|i| texels[i] / span[i])))
            .with("items", shader.uniform(rows.items()))
            .with("length", shader.uniform(length as f32))
            .with("epsilon", shader.uniform(epsilon));
        shader.add(&glsl!("normalise/rows.comp"), &fill)?;
        let pending = PendingPass::new(
            shader,
            destination,
            Work::linear_dispatch(rows.count().div_ceil(threads / self.0)),
            rows.cost(),
        )?;
        builder.push(
            node,
            if normalise.statistic == Statistic::Softmax { "softmax" } else { "normalise" },
            pending,
            None,
        )
    }
}
