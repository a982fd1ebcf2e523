//! How large a plan may be on any device. Each limit is far above what real models need, and keeps a small file from
//! asking for endless time or memory.

use super::work::Work;
use super::{Pass, Plan};
use crate::base::error::{Result, bail};
use crate::ir::{Kind, Node};

const MAX_PASSES: usize = 1 << 15;
const MAX_PROGRAMS: usize = 1 << 12;
const MAX_DRAWS: usize = 1 << 22;
const MAX_GIBIBYTES: u64 = 64;
/// OpenGL takes a buffer's size in 31 bits, and so does an allocator in a browser.
const MAX_TRANSFER_BYTES: u64 = i32::MAX as u64;

/// What a plan has used so far.
#[derive(Default)]
pub(crate) struct Budget {
    passes: usize,
    draws: usize,
}

fn check(count: usize, limit: usize, what: &str) -> Result<()> {
    if count > limit {
        bail!(TooLarge, "the plan goes past the limit of {limit} {what}");
    }
    Ok(())
}

impl Budget {
    /// Fails before any shader is written if more nodes need a pass than a plan may have passes.
    pub fn check_node_count<'a>(stored: impl Iterator<Item = &'a Node>) -> Result<()> {
        let computed =
            stored.filter(|node| !matches!(node.kind, Kind::Constant(_) | Kind::Upload(_) | Kind::Concat { .. }));
        (1..).zip(computed).try_for_each(|(passes, node)| {
            check(passes, MAX_PASSES, "passes").map_err(|error| error.within(&node.origin.label))
        })
    }

    /// Counts a pass. `programs` is how many programs the plan has with it.
    pub fn add_pass(&mut self, work: &Work, programs: usize) -> Result<()> {
        self.passes += 1;
        self.draws += work.pieces();
        check(self.passes, MAX_PASSES, "passes")?;
        check(self.draws, MAX_DRAWS, "draws and dispatches")?;
        check(programs, MAX_PROGRAMS, "programs")
    }
}

/// Checks the size of weights, an input or an output, which the host must hold in one buffer.
pub(crate) fn check_transfer(bytes: u64) -> Result<()> {
    if bytes > MAX_TRANSFER_BYTES {
        bail!(
            TooLarge,
            "it moves {} MiB to or from the GPU, and the limit is {}",
            bytes >> 20,
            MAX_TRANSFER_BYTES >> 20
        );
    }
    Ok(())
}

/// Checks a plan's total memory. A driver that commits memory only on first use would accept any amount, and the
/// process would be killed later.
pub(crate) fn check_memory(plan: &Plan) -> Result<()> {
    let gibibytes = plan.bytes().div_ceil(1 << 30);
    if gibibytes > MAX_GIBIBYTES {
        let written = |pass: &&Pass| plan.textures[pass.target].spec.bytes();
        let largest = plan.setup.iter().chain(&plan.passes).max_by_key(written).map_or("none", |pass| &pass.label);
        bail!(
            TooLarge,
            "the plan takes {gibibytes} GiB of GPU memory, and the limit is {MAX_GIBIBYTES}; its largest pass is {largest}"
        );
    }
    Ok(())
}
