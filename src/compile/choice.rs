//! Chooses each node's kernel variant: the tuner's pick, the default, or the fallback.

use std::collections::{BTreeSet, HashMap};

use crate::base::cache::Cache;
use crate::base::tensor::MAX_ELEMENTS;
use crate::ir::{Node, NodeId, Origin, Size};
use crate::kernels::{Kernel, KernelProblem, Layer, Producer};
use crate::plan::{InputLocation, InputSpec};
use crate::target::Target;

/// A model that takes any size is planned as for a picture of at least this many pixels.
const NOMINAL_PIXELS: usize = 512 * 512;

/// Without a tuner, every problem has its default kernel, and the linker drops the lists of variants.
const HAS_TUNER: bool = !cfg!(target_arch = "wasm32");

/// A node that has kernel variants, and that runs in every frame.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the tuner reads it"))]
pub(crate) struct TunableNode {
    pub problem: KernelProblem,
    pub node: NodeId,
}

/// How far the tuner has come with a problem, as indices into [`KernelProblem::variants`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct TuningState {
    pub best: usize,
    /// The first that has not been tried.
    pub next: usize,
}

/// The choices that outlive a plan.
#[derive(Debug, Clone, Default)]
pub(crate) struct Choices {
    /// Kernels that take the place of the default ones.
    pub picked: HashMap<KernelProblem, Kernel>,
    /// The indices of the operators that get their fallback kernel, because the driver refused a program.
    pub fallback: BTreeSet<usize>,
    /// Where the tuner's picks are kept.
    pub cache: Option<Cache>,
    /// The nodes of the latest plan that could have another kernel.
    pub tunable_nodes: Vec<TunableNode>,
    /// The tuning states that this network has recorded, by their keys in the cache.
    #[cfg(not(target_arch = "wasm32"))]
    tuning_states: HashMap<String, TuningState>,
    /// For a model that takes any size, the size that each operator's kernel is chosen for. It is fixed by the first
    /// plan, so that a new input size compiles nothing.
    nominal: HashMap<Origin, Size>,
    /// For such a model, the nominal sides divided by the input's sides.
    scale: Option<usize>,
}

impl Choices {
    pub fn new(cache: Option<Cache>) -> Self {
        Self { cache, ..Self::default() }
    }

    pub(super) fn begin_plan(&mut self, resizable: bool, input_specs: &[InputSpec]) {
        let pixels = input_specs
            .iter()
            .filter(|input_spec| input_spec.place != InputLocation::Constant)
            .map(|input_spec| input_spec.shape.iter().product::<usize>() / 3)
            .max()
            .unwrap_or(0);
        self.scale = resizable.then(|| (NOMINAL_PIXELS / pixels.max(1)).isqrt().max(1));
    }

    pub(super) fn resizable(&self) -> bool {
        self.scale.is_some()
    }

    /// Whether a node's kernel may be one in which threads work together, through barriers and shared memory.
    pub(super) fn may_share_memory(&self, node: &Node, target: &Target) -> bool {
        target.is_compute() && !self.fallback.contains(&node.origin.index)
    }

    /// The kernel for a node, or `None` if the node has no tuned kernel.
    pub(super) fn kernel(&mut self, node: &Node, producer: Option<Producer>, target: &Target) -> Option<Kernel> {
        let problem = match KernelProblem::of(node)? {
            problem if self.fallback.contains(&node.origin.index) => return problem.fallback_kernel(),
            KernelProblem::Conv(layer) => KernelProblem::Conv(self.at_nominal_size(Layer { producer, ..layer }, node)),
            problem => problem,
        };
        if !HAS_TUNER {
            return Some(problem.default_kernel(target));
        }
        self.tunable_nodes.extend((!node.constant).then_some(TunableNode { problem, node: node.value.id }));
        if self.cache.is_some() && !self.picked.contains_key(&problem) {
            let variants = problem.variants(target);
            let best = self.recall(&problem, &variants, target).map_or(0, |tuning_state| tuning_state.best);
            self.picked.insert(problem, variants[best]);
        }
        Some(self.picked.get(&problem).copied().unwrap_or_else(|| problem.default_kernel(target)))
    }

    fn at_nominal_size(&mut self, layer: Layer, node: &Node) -> Layer {
        let Some(scale) = self.scale else { return layer };
        let scale = scale.min((MAX_ELEMENTS / node.value.count()).isqrt());
        let [height, width] = [layer.output.height, layer.output.width].map(|n| if n > 1 { n * scale } else { n });
        let nominal = self.nominal.entry(node.origin.clone()).or_insert(Size { height, width, ..layer.output });
        Layer { output: Size { channels: layer.output.channels, ..*nominal }, ..layer }
    }

    /// The state that tuning resumes from.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn tuning_state(&self, problem: &KernelProblem, variants: &[Kernel], target: &Target) -> TuningState {
        let own = self.tuning_states.get(&cache_key(problem, variants, target)).copied();
        own.or_else(|| self.recall(problem, variants, target)).unwrap_or(TuningState { best: 0, next: 1 })
    }

    fn recall(&self, problem: &KernelProblem, variants: &[Kernel], target: &Target) -> Option<TuningState> {
        let [best, next] = self.cache.as_ref()?.get(&cache_key(problem, variants, target))?[..] else { return None };
        let tuning_state = TuningState { best: best.into(), next: next.into() };
        (tuning_state.best < tuning_state.next && tuning_state.next <= variants.len()).then_some(tuning_state)
    }

    /// Keeps the tuner's findings, for this network and in the cache.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn record(&mut self, problem: &KernelProblem, variants: &[Kernel], target: &Target, tuning_state: TuningState) {
        self.picked.insert(*problem, variants[tuning_state.best]);
        let key = cache_key(problem, variants, target);
        if let (Some(cache), Ok(best), Ok(next)) =
            (&self.cache, tuning_state.best.try_into(), tuning_state.next.try_into())
        {
            cache.put(&key, &[best, next]);
        }
        self.tuning_states.insert(key, tuning_state);
    }
}

/// The key includes the variants, since a tuning state holds indices into that very list.
fn cache_key(problem: &KernelProblem, variants: &[Kernel], target: &Target) -> String {
    let Target { backend, precision, limits, switches: _ } = target;
    format!("kernel for {problem:?} on {backend:?} in {precision:?} within {limits:?} among {variants:?}")
}
