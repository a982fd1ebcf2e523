//! The staged kernel's default variant for a layer, and the others that the tuner tries.

use super::Staged;
use crate::kernels::conv::Kernel;
use crate::kernels::layer::{Layer, Producer};
use crate::target::Target;

/// The most input texels that a workgroup keeps in shared memory.
const MAX_STAGED_TEXELS: usize = 2048;
/// One thread adds up the sums of all those that divide the input slices, so there must not be too many.
const MAX_SPLIT: usize = 64;
/// Up to this many products of a texel and a 4x4 matrix, a layer's time is mostly latency, which short loops cut.
const FEW_PRODUCTS: usize = 400_000;
/// Workgroups that share their pixels each compute the producer. Past this many repeated taps, two passes are faster.
const MAX_REPEATED_TAPS: usize = 1_200_000;
/// The limit on the matrices of a squeeze-and-excite block's first layer, since every workgroup reads them all.
const MAX_GATE_MATRICES: usize = 2048;
/// Past these limits on two 1x1 layers together, a pass for each is faster.
const MAX_PAIR_MATRICES: usize = 5000;
const MAX_PAIR_PRODUCTS: usize = 3_000_000;

/// What a variant aims at, before it is fitted to a layer.
#[derive(Clone, Copy)]
struct Aim {
    threads: usize,
    pixels: usize,
    /// The most input slices that one thread sums, if there are threads enough for that.
    steps: usize,
    least_lanes: usize,
}

/// These three differ only in uniforms, so most 1x1 layers of a model share their programs.
const SMALL_FUSED: Aim = Aim { threads: 256, pixels: 2, steps: 4, least_lanes: 1 };
const LARGE_FUSED: Aim = Aim { steps: 12, ..SMALL_FUSED };
const SMALL_ALONE: Aim = Aim { steps: 2, least_lanes: 4, ..SMALL_FUSED };
/// The tuner's variants. A phone has room only for the last two.
const AIMS: [Aim; 9] = [
    SMALL_FUSED,
    LARGE_FUSED,
    SMALL_ALONE,
    Aim { pixels: 4, ..SMALL_FUSED },
    Aim { pixels: 4, least_lanes: 4, ..LARGE_FUSED },
    Aim { threads: 512, ..LARGE_FUSED },
    Aim { threads: 1024, pixels: 1, ..LARGE_FUSED },
    Aim { threads: 128, ..SMALL_FUSED },
    Aim { threads: 64, pixels: 4, steps: 64, least_lanes: 1 },
];

impl Layer {
    fn is_pointwise(&self) -> bool {
        self.taps() == 1 && self.stride == [1, 1] && !self.depthwise
    }

    fn is_staged_alone(&self, target: &Target) -> bool {
        let has_window = matches!(self.producer, Some(Producer::Window { .. }));
        target.profile().stages_pointwise_layers && self.is_pointwise() && self.pixels() > 1 && !has_window
    }

    pub(in crate::kernels::conv) fn default_staged(&self, target: &Target) -> Option<Kernel> {
        let is_alone = self.is_staged_alone(target) && self.products() <= FEW_PRODUCTS;
        let candidates = [self.default_with_producer(target), is_alone.then(|| Staged::alone(self, SMALL_ALONE))];
        candidates.into_iter().flatten().find(|staged| staged.fits(self, target)).map(Kernel::Staged)
    }

    fn default_with_producer(&self, target: &Target) -> Option<Staged> {
        let profile = target.profile();
        match self.producer? {
            Producer::Pointwise { inputs } if self.output.width * self.output.height == 1 => {
                let (first, threads) = (self.first_layer(inputs), target.group_threads(profile.workgroup_threads));
                let staged = Staged::of_two_layers(&first, self, Aim { threads, pixels: 1, ..SMALL_FUSED }, target);
                staged.filter(|_| first.matrices() <= MAX_GATE_MATRICES)
            }
            _ if !profile.stages_pointwise_layers => None,
            Producer::Pointwise { inputs } => {
                let first = self.first_layer(inputs);
                let (matrices, products) = (first.matrices() + self.matrices(), first.products() + self.products());
                let pays = matrices <= MAX_PAIR_MATRICES && products <= MAX_PAIR_PRODUCTS;
                Staged::of_two_layers(&first, self, SMALL_FUSED, target).filter(|_| pays)
            }
            Producer::Window { taps } => {
                let staged = Staged::new(self, if self.products() <= FEW_PRODUCTS { SMALL_FUSED } else { LARGE_FUSED });
                let repeated = (self.pixels() * self.input_slices()).saturating_mul(taps * (staged.blocks(self) - 1));
                (repeated <= MAX_REPEATED_TAPS).then_some(staged)
            }
        }
    }

    pub(in crate::kernels::conv) fn staged_variants(&self, target: &Target) -> Vec<Kernel> {
        let with_producer = AIMS.iter().filter_map(|&aim| match self.producer? {
            Producer::Window { .. } => Some(Staged::new(self, aim)),
            Producer::Pointwise { inputs } => Staged::of_two_layers(&self.first_layer(inputs), self, aim, target),
        });
        let alone = AIMS.iter().filter(|_| self.is_staged_alone(target)).map(|&aim| Staged::alone(self, aim));
        with_producer.chain(alone).map(Kernel::Staged).collect()
    }
}

/// The most lanes whose input fits in shared memory, if each has this many pixels of this many slices.
fn fitting_lanes(pixels: usize, slices: usize) -> usize {
    1 << (MAX_STAGED_TEXELS / (pixels * slices)).max(1).ilog2()
}

impl Staged {
    /// The threads that the split leaves go to the output slices first, so that few workgroups compute the same input.
    fn new(layer: &Layer, Aim { threads, pixels, steps, least_lanes }: Aim) -> Self {
        let split = layer.input_slices().div_ceil(steps).next_power_of_two().min(threads / least_lanes).min(MAX_SPLIT);
        let wanted_lanes = (threads / split / layer.output.slices().next_power_of_two()).max(least_lanes);
        let useful_lanes = layer.pixels().div_ceil(pixels).next_power_of_two().min(threads / pixels);
        let lanes = wanted_lanes.min(useful_lanes).min(fitting_lanes(pixels, layer.input_slices()));
        Self { threads, pixels, lanes, split, first_split: 1, computes_producer: true }
    }

    fn alone(layer: &Layer, aim: Aim) -> Self {
        Self { computes_producer: false, ..Self::new(layer, aim) }
    }

    /// A workgroup computes all the slices of the first layer at once, so it is `None` if they outnumber the threads.
    /// Each workgroup reads all the weights, so there are no more of them than the GPU runs at a time.
    fn of_two_layers(first: &Layer, last: &Layer, Aim { threads, pixels, .. }: Aim, target: &Target) -> Option<Self> {
        let groups = (target.profile().busy_threads / threads).max(1);
        let wanted_lanes = first.pixels().div_ceil(pixels * groups).next_power_of_two().min(threads / pixels);
        let widest = first.input_slices().max(last.input_slices());
        let lanes =
            wanted_lanes.min(fitting_lanes(pixels, widest)).min(threads / first.output.slices().next_power_of_two());
        let split = |layer: &Layer| {
            let spare_threads = threads / lanes / layer.output.slices().next_power_of_two();
            spare_threads.min(layer.input_slices().next_power_of_two()).clamp(1, MAX_SPLIT)
        };
        (lanes > 0).then(|| Self {
            threads,
            pixels,
            lanes,
            split: split(last),
            first_split: split(first),
            computes_producer: true,
        })
    }
}
