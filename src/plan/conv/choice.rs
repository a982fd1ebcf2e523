//! Which kernel a layer gets.

use std::collections::HashMap;

use super::{Accumulate, Direct, Kernel, Layer, Tiled};
use crate::ir::{Conv, Node, Size};
use crate::limits::Family;
use crate::options::Backend;
use crate::plan::{Feed, Target};

/// A model that takes any size is planned as for a picture of at least this many pixels.
const NOMINAL_PIXELS: usize = 512 * 512;

/// The choices that outlive a plan.
#[derive(Debug, Clone, Default)]
pub(crate) struct Choices {
    /// Kernels that take the place of the default ones.
    pub picked: HashMap<Layer, Kernel>,
    /// The layers of the latest plan.
    pub layers: Vec<Layer>,
    /// For a model that takes any size, the size that each operator's kernel is chosen for. It stays what it was
    /// at first, so that a new size compiles nothing.
    nominal: HashMap<usize, Size>,
    /// For such a model, how many times longer than the input's the nominal sides are.
    scale: Option<usize>,
}

impl Choices {
    pub(in crate::plan) fn begin_plan(&mut self, resizable: bool, feeds: &[Feed]) {
        let pixels = feeds.iter().map(|feed| feed.shape.iter().product::<usize>() / 3).max().unwrap_or(0);
        self.scale = resizable.then(|| (NOMINAL_PIXELS / pixels.max(1)).isqrt().max(1));
        self.layers.clear();
    }

    pub(in crate::plan) fn resizable(&self) -> bool {
        self.scale.is_some()
    }

    pub(in crate::plan) fn kernel(&mut self, node: &Node, conv: &Conv, target: &Target) -> Kernel {
        let mut layer = Layer::of(node, conv);
        if let Some(scale) = self.scale {
            let [height, width] = [layer.output.height, layer.output.width].map(|n| if n > 1 { n * scale } else { n });
            let nominal = self.nominal.entry(node.origin.index).or_insert(Size { height, width, ..layer.output });
            layer.output = Size { channels: layer.output.channels, ..*nominal };
        }
        self.layers.push(layer);
        let picked = self.picked.get(&layer).filter(|kernel| kernel.fits(&layer, target));
        picked.copied().unwrap_or_else(|| layer.default_kernel(target))
    }
}

impl Kernel {
    pub(crate) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        match (self, target.backend) {
            (Self::Direct(direct), Backend::Compute) => direct.fits(&target.limits),
            (Self::Tiled(tiled), Backend::Compute) => tiled.fits(layer, &target.limits),
            (Self::Accumulate(accumulate), Backend::Fragment) => accumulate.fits(layer, &target.limits),
            _ => false,
        }
    }
}

impl Layer {
    fn default_kernel(&self, target: &Target) -> Kernel {
        if target.backend == Backend::Fragment {
            let large = self.output.height * self.output.width >= 1024;
            let slices = (1..=self.input_slices().min(36 / self.taps()).max(1)).rev();
            let shapes = slices.flat_map(|slices| (1..=self.kernel[0]).rev().map(move |rows| (slices, rows)));
            let mut uniforms = shapes.map(|(slices, rows)| Accumulate { weight_texture: false, slices, rows });
            let texture = Accumulate { weight_texture: true, slices: (512 / self.taps()).max(1), rows: self.kernel[0] };
            return Kernel::Accumulate(
                uniforms.find(|kernel| large && kernel.fits(self, &target.limits)).unwrap_or(texture),
            );
        }
        let slices = self.output.slices().min(2);
        let tiled = Tiled { group: [16, 2, 4], rows: 4, slices };
        if target.limits.family == Family::Desktop && tiled.fits(self, &target.limits) && self.pixels() > 2048 {
            return Kernel::Tiled(tiled);
        }
        Kernel::Direct(Direct { pixels: 2, slices, lanes: 32, split: 1, blocks: 1 })
    }
}
