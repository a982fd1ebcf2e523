//! Estimates the samplers, uniforms and code that inlining a node adds to a shader.

use super::Chain;
use crate::codegen::library;
use crate::ir::{Kind, Node, Reading};

/// Devices guarantee 16 samplers and 224 uniform vectors, and kernels need a few themselves.
const MAX_SAMPLERS: usize = 13;
const MAX_SLOTS: usize = 176;
/// Compile time grows faster than a shader's size, so past this size two shaders compile faster than one.
pub(super) const MAX_SIZE: usize = 1500;
/// The size limit for a node that is inlined into several readers, since each level of such nodes multiplies the size.
pub(super) const MAX_REPEATED_SIZE: usize = 250;
/// About how many copies of an input's accessor a tuned kernel has, once its loops are unrolled.
const KERNEL_CALLS: usize = 4;
/// The operations to find a texel from an element's index, which takes three divisions.
const INDEXING_SIZE: usize = 40;

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct ShaderCost {
    samplers: usize,
    /// Vectors of the `params` uniform.
    slots: usize,
    /// The operations for one texel, with every call inlined as drivers do it. See [`library::inlined_size`].
    pub size: usize,
}

impl ShaderCost {
    pub const TEXTURE: Self = Self { samplers: 1, slots: 2, size: 30 };

    pub fn fits(self) -> bool {
        self.samplers <= MAX_SAMPLERS && self.slots <= MAX_SLOTS && self.size <= MAX_SIZE
    }

    /// The cost of a node without its inputs. A tuned kernel's own code is not counted, since fusion cannot change it.
    pub fn of_node(node: &Node) -> Self {
        let Kind::Function(function) = &node.kind else { return Self { slots: 1, ..Self::default() } };
        let slots = 1 + function.uniforms.iter().map(|(_, uniform)| uniform.slots()).sum::<usize>();
        let size = library::inlined_size(&function.template.text, &function.constants);
        Self { samplers: 0, slots, size: size * if function.per_element { 4 } else { 1 } }
    }

    /// The cost of a chain with its inputs. `costs` has that of each node outside the chain.
    pub fn of_chain(nodes: &[Node], chain: &Chain, costs: &[Self]) -> Self {
        let mut total = Self::default();
        for member in chain.members() {
            total.add(Self::of_node(&nodes[member]));
            for (index, input) in nodes[member].inputs.iter().enumerate() {
                if chain.members().all(|other| other != input.id) {
                    total.add(costs[input.id].called_by(&nodes[member], index, &nodes[input.id]));
                }
            }
        }
        total
    }

    fn add(&mut self, other: Self) {
        self.samplers += other.samplers;
        self.slots += other.slots;
        self.size = self.size.saturating_add(other.size);
    }

    /// What `input`, the reader's input with this index, costs for one texel of the reader.
    fn called_by(self, reader: &Node, index: usize, input: &Node) -> Self {
        let size = match &reader.kind {
            Kind::Function(function) => {
                let once = match function.operands[index].reading {
                    Reading::Texels => self.size,
                    Reading::Elements if input.kind.is_per_element() => self.size / 4,
                    Reading::Elements => self.size + INDEXING_SIZE,
                };
                once * function.calls * if function.per_element { 4 } else { 1 }
            }
            _ => self.size * KERNEL_CALLS,
        };
        Self { size, ..self }
    }
}
