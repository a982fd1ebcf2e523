//! The product of two matrices that are read as tensors. With constant weights it is a 1x1 convolution instead.

use super::layer::Layer;
use super::matrix::{Matrix, RowGrouping};
use crate::base::error::{Result, bail};
use crate::base::template::{Fill, glsl};
use crate::codegen::{Destination, PassBuilder, PendingPass, Shader, Sums};
use crate::ir::{Node, Number, Product};
use crate::target::{Block, HAS_COMPUTE_KERNELS, Target};

const BLOCKS: [Block; 5] =
    [Block::of(4, 1, 2), Block::of(4, 1, 1), Block::of(2, 1, 2), Block::of(2, 1, 1), Block::of(8, 1, 1)];

/// The shape of a product, which is all that the choice of its kernel depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Matrices {
    /// The 1x1 convolution that does the same work.
    pub layer: Layer,
    are_floats: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kernel {
    /// See `glsl/product/block.glsl`.
    Registers(Block),
    Matrix(Matrix),
}

impl Matrices {
    pub fn of(node: &Node) -> Self {
        let layer = Layer::pointwise(node.inputs[0].size().channels, node.value.size());
        Self { layer, are_floats: node.value.number() == Number::Float }
    }

    fn can_be_tiled(&self, target: &Target) -> bool {
        target.is_compute() && self.are_floats
    }

    pub fn default_kernel(&self, target: &Target) -> Kernel {
        let tiled = self.can_be_tiled(target).then(|| Matrix::default_for(&self.layer, RowGrouping::OfProduct, target));
        let block = target.in_32_bits().block().unwrap_or(Block::for_sequence(target));
        tiled.flatten().map_or(self.in_registers(block, target), Kernel::Matrix)
    }

    fn in_registers(&self, block: Block, target: &Target) -> Kernel {
        Kernel::Registers(self.layer.dense(block, &target.in_32_bits()).block)
    }

    pub fn variants(&self, target: &Target) -> Vec<Kernel> {
        let tiled = Matrix::variants(target).filter(|_| self.can_be_tiled(target)).map(Kernel::Matrix);
        tiled.chain(BLOCKS.map(|block| self.in_registers(block, target))).collect()
    }
}

impl Shader<'_> {
    /// Adds `glsl/product/multiply.glsl`.
    pub fn add_multiplication(&mut self, number: Number, transposed: bool) -> Result<()> {
        let fill = Fill::default().with("TEXEL", number.texel()).flag("TRANSPOSED", transposed);
        self.add(&glsl!("product/multiply.glsl"), &fill)
    }
}

impl Kernel {
    pub const FALLBACK: Self = Self::Registers(Block::of(1, 1, 1));

    pub fn pass(
        self,
        builder: &mut PassBuilder,
        node: &Node,
        product: Product,
        destination: Destination,
    ) -> Result<()> {
        let (layer, mut shader) = (Matrices::of(node).layer, builder.shader());
        let work = match self {
            Self::Registers(block) => {
                let sums = Sums::in_32_bits(block.texels(layer.output.slices()));
                shader.begin_sums(destination, sums)?;
                shader.begin_block(block, layer.output.slices(), false)?;
                let fill = add_operands(&mut shader, node, product)?.with("steps", shader.uniform(layer.steps()));
                shader.add(&glsl!("product/block.glsl"), &fill)?;
                shader.end_block(destination, block, sums)?
            }
            _ if !HAS_COMPUTE_KERNELS => bail!(Unsupported, "this build has no kernels for compute shaders"),
            Self::Matrix(matrix) => {
                shader.begin_sums(destination, matrix.sums())?;
                add_operands(&mut shader, node, product)?;
                matrix.add_to(&mut shader, &layer, RowGrouping::OfProduct)?
            }
        };
        let pending = PendingPass::new(shader, destination, work, layer.cost())?;
        builder.push(node, "product", pending, None)
    }
}

fn add_operands(shader: &mut Shader, node: &Node, product: Product) -> Result<Fill> {
    shader.add_multiplication(node.value.number(), product.transposed)?;
    let fill = Fill::default()
        .with("TEXEL", node.value.number().texel())
        .with("left", shader.read(node.inputs[0].id)?)
        .with("right", shader.read(node.inputs[1].id)?)
        .flag("TRANSPOSED", product.transposed)
        .flag("HAS_TAIL", !node.inputs[0].size().channels.is_multiple_of(4));
    shader.add(&glsl!("product/operands.glsl"), &fill)?;
    Ok(fill)
}
