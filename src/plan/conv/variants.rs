//! The variants that a layer can have on a device, and the one that it has unless the tuner finds better.

use super::{Accumulate, Direct, Kernel, Layer, Tiled};
use crate::limits::Family;
use crate::options::Backend;
use crate::plan::Target;

/// Group, rows and slices.
const TILES: [([usize; 3], usize, usize); 14] = [
    ([16, 2, 4], 4, 2),
    ([16, 2, 8], 4, 2),
    ([16, 4, 4], 4, 2),
    ([16, 2, 4], 8, 2),
    ([32, 1, 4], 8, 2),
    ([16, 2, 4], 4, 4),
    ([16, 4, 2], 4, 4),
    ([16, 4, 2], 4, 2),
    ([16, 2, 4], 2, 2),
    ([16, 1, 8], 4, 2),
    ([16, 2, 4], 8, 1),
    ([32, 4, 1], 4, 1),
    ([32, 4, 1], 8, 1),
    ([16, 8, 1], 6, 1),
];
const WINOGRAD_TILES: [([usize; 3], usize, usize); 12] = [
    ([8, 1, 4], 8, 2),
    ([8, 1, 8], 8, 2),
    ([4, 1, 8], 8, 2),
    ([8, 1, 4], 6, 2),
    ([8, 1, 8], 6, 2),
    ([8, 1, 4], 4, 2),
    ([8, 2, 4], 4, 2),
    ([8, 1, 4], 4, 4),
    ([8, 1, 4], 6, 4),
    ([8, 1, 8], 8, 1),
    ([4, 1, 4], 8, 2),
    ([8, 1, 2], 4, 2),
];

impl Kernel {
    fn fits(&self, layer: &Layer, target: &Target) -> bool {
        match self {
            Self::Direct(direct) => direct.fits(&target.limits),
            Self::Tiled(tiled) => tiled.fits(layer, &target.limits),
            Self::Winograd(tiled) => tiled.fits_winograd(layer, &target.limits),
            Self::Accumulate(accumulate) => accumulate.fits(layer, &target.limits),
        }
    }
}

impl Layer {
    /// The default, and then every other variant that is worth timing.
    pub(crate) fn variants(&self, target: &Target) -> Vec<Kernel> {
        let mut variants = vec![self.default_kernel(target)];
        let others =
            if target.backend == Backend::Compute { self.compute_variants() } else { self.fragment_variants() };
        for kernel in others {
            if kernel.fits(self, target) && !variants.contains(&kernel) {
                variants.push(kernel);
            }
        }
        variants
    }

    fn direct(&self, pixels: usize, slices: usize, split: usize) -> Direct {
        let slices = slices.min(self.output.slices());
        let pixels = pixels.min(self.pixels());
        let lanes = self.pixels().div_ceil(pixels).next_power_of_two().min(32).min(256 / split);
        let blocks = (128 / (lanes * split)).clamp(1, self.output.slices().div_ceil(slices).min(64));
        Direct { pixels, slices, lanes, split, blocks }
    }

    fn threads(&self, direct: &Direct) -> usize {
        self.pixels().div_ceil(direct.pixels) * self.output.slices().div_ceil(direct.slices) * direct.split
    }

    fn compute_variants(&self) -> Vec<Kernel> {
        let mut variants = Vec::new();
        for (pixels, slices) in [(1, 1), (1, 2), (2, 2), (4, 2), (4, 4)] {
            for split in [1, 2, 4, 8, 16, 32].into_iter().filter(|&split| split <= self.input_slices()) {
                let direct = self.direct(pixels, slices, split);
                let is_most = 2 * split > self.input_slices().min(32);
                let threads = self.threads(&direct);
                if (split == 1 || threads <= 1 << 17) && (threads >= 1 << 13 || (is_most && pixels == 1)) {
                    variants.push(Kernel::Direct(direct));
                }
            }
        }
        if self.taps() > 1 && self.pixels() >= 1024 {
            for prefetch in [false, true] {
                let tiled = |(group, rows, slices)| Tiled { group, rows, slices, prefetch };
                let is_filled = |tiled: &Tiled| tiled.group[2] * tiled.slices < 2 * self.output.slices();
                variants.extend(TILES.into_iter().map(tiled).filter(is_filled).map(Kernel::Tiled));
                variants.extend(WINOGRAD_TILES.into_iter().map(tiled).filter(is_filled).map(Kernel::Winograd));
            }
        }
        variants
    }

    fn weight_texture(&self) -> Accumulate {
        Accumulate { weight_texture: true, slices: (512 / self.taps()).max(1), rows: self.kernel[0] }
    }

    /// Passes with weights in a uniform block, the largest first.
    fn weight_uniforms(&self) -> impl Iterator<Item = Accumulate> {
        let rows = self.kernel[0];
        let shapes = (1..=self.input_slices().min(64)).rev().map(move |slices| (slices, rows));
        let shapes = shapes.chain((1..rows).rev().map(|rows| (1, rows)));
        shapes.map(|(slices, rows)| Accumulate { weight_texture: false, slices, rows })
    }

    fn fragment_variants(&self) -> Vec<Kernel> {
        self.weight_uniforms()
            .filter(|kernel| kernel.slices.is_power_of_two())
            .chain([self.weight_texture()])
            .map(Kernel::Accumulate)
            .collect()
    }

    pub(super) fn default_kernel(&self, target: &Target) -> Kernel {
        if target.backend == Backend::Fragment {
            let large = self.output.height * self.output.width >= 1024;
            let suits = |kernel: &Accumulate| {
                (kernel.slices == 1 || kernel.slices * self.taps() <= 36) && kernel.fits(self, &target.limits)
            };
            return Kernel::Accumulate(
                self.weight_uniforms().find(|kernel| large && suits(kernel)).unwrap_or(self.weight_texture()),
            );
        }
        let slices = self.output.slices().min(2);
        let group = if self.output.slices() < 4 { [32, 4, 1] } else { [16, 2, 4] };
        let tiled = Tiled { group, rows: 4, slices, prefetch: false };
        if target.limits.family == Family::Desktop
            && tiled.fits(self, &target.limits)
            && self.taps() > 1
            && self.pixels() > 2048
        {
            return Kernel::Tiled(tiled);
        }
        Kernel::Direct(self.direct(2, 2, 1))
    }
}
