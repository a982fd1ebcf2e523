//! Which kernel a layer gets.

use std::collections::HashMap;

use super::{Kernel, Layer};
use crate::cache::Cache;
use crate::ir::{Conv, Node, Size};
use crate::plan::{Feed, Target};
use crate::tensor::MAX_ELEMENTS;

/// A model that takes any size is planned as for a picture of at least this many pixels.
const NOMINAL_PIXELS: usize = 512 * 512;

/// The choices that outlive a plan.
#[derive(Debug, Clone, Default)]
pub(crate) struct Choices {
    /// Kernels that take the place of the default ones.
    pub picked: HashMap<Layer, Kernel>,
    /// Where the tuner's picks are kept.
    pub cache: Option<Cache>,
    /// The layers of the latest plan, each with its operator's place in the graph.
    pub layers: Vec<(usize, Layer)>,
    /// For a model that takes any size, the size that each operator's kernel is chosen for. It stays what it was
    /// at first, so that a new size compiles nothing.
    nominal: HashMap<usize, Size>,
    /// For such a model, how many times longer than the input's the nominal sides are.
    scale: Option<usize>,
}

impl Choices {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache, ..Self::default() }
    }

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
            let scale = scale.min((MAX_ELEMENTS / node.value.count()).isqrt());
            let [height, width] = [layer.output.height, layer.output.width].map(|n| if n > 1 { n * scale } else { n });
            let nominal = self.nominal.entry(node.origin.index).or_insert(Size { height, width, ..layer.output });
            layer.output = Size { channels: layer.output.channels, ..*nominal };
        }
        self.layers.push((node.origin.index, layer));
        if !self.picked.contains_key(&layer) {
            self.picked.extend(self.recall(&layer, target).map(|kernel| (layer, kernel)));
        }
        self.picked.get(&layer).copied().unwrap_or_else(|| layer.default_kernel(target))
    }

    /// A stored pick counts only if it names a variant that the layer still has.
    fn recall(&self, layer: &Layer, target: &Target) -> Option<Kernel> {
        let stored = self.cache.as_ref()?.get(&cache_key(layer, target))?;
        layer.variants(target).into_iter().find(|kernel| format!("{kernel:?}").as_bytes() == stored)
    }

    /// Keeps the tuner's pick, for this network and in the cache.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn pick(&mut self, layer: Layer, kernel: Kernel, target: &Target) {
        self.picked.insert(layer, kernel);
        if let Some(cache) = &self.cache {
            cache.put(&cache_key(&layer, target), format!("{kernel:?}").as_bytes());
        }
    }
}

fn cache_key(layer: &Layer, target: &Target) -> String {
    format!("kernel for {layer:?} on {target:?}")
}
