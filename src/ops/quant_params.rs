//! The scale and the zero point of a quantised tensor, and quantisation with them.
//!
//! Rounding gives *steps*: the distance from the zero point, as a float. Converting that to an integer is a separate
//! node, which [`crate::rewrite`] removes if it is only dequantised again.

use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Encoding};
use crate::ir::maths::{FROM_STEPS, RECIPROCAL};
use crate::ir::{Elementwise, Ir, Kind, Reduction, SUB, Value, elementwise};

/// How many nodes are searched backwards for a convolution or a product that a value comes from.
const SEARCHED_NODES: usize = 32;
/// How many views are looked through to find a constant.
const SEARCHED_VIEWS: usize = 8;

/// Takes the input, a factor, and the fewest and the most steps.
const STEPS_BY_PRODUCT: Elementwise = elementwise("op_steps_by_product", |x| bounded_steps(x[0] * x[1], x[2], x[3]));
/// Takes the input, the scale, the zero point and the type's two bounds.
const STEPS_BY_QUOTIENT: Elementwise =
    elementwise("op_steps_by_quotient", |x| bounded_steps(x[0] / x[1], x[3] - x[2], x[4] - x[2]));
const EXACT_STEPS: Elementwise = Elementwise { glsl: "op_exact_steps", ..STEPS_BY_QUOTIENT };

/// Rounds through float32 first, so that ties fall as they do on the GPU.
fn bounded_steps(steps: f64, fewest: f64, most: f64) -> f64 {
    f64::from(steps as f32).round_ties_even().max(fewest).min(most)
}

/// The scale and the zero point broadcast to the tensor, which has the zero point's type.
#[derive(Clone, Copy)]
pub(super) struct QuantParams {
    pub scale: Value,
    pub zero: Value,
    bounds: [f64; 2],
}

impl QuantParams {
    pub fn new(scale: Value, zero: Value) -> Result<Self> {
        if !matches!(zero.dtype, DType::I8 | DType::U8 | DType::I16 | DType::U16) {
            bail!(Unsupported, "{} is not supported as a quantised type", zero.dtype);
        }
        Ok(Self { scale, zero, bounds: [Reduction::Max, Reduction::Min].map(|extreme| extreme.identity(zero.dtype)) })
    }

    /// A type of 4 bits is computed in 8, and keeps its own bounds.
    pub fn within(self, encoding: Option<Encoding>) -> Self {
        match encoding {
            Some(Encoding::I4) => Self { bounds: [-8.0, 7.0], ..self },
            Some(Encoding::U4) => Self { bounds: [0.0, 15.0], ..self },
            _ => self,
        }
    }

    /// An exact division takes a driver longer to compile than the convolution that it is fused into. It matters only
    /// for ties, which after a layer depend on the order of summation anyway, so a cheaper form is used there.
    pub fn quantise(self, ir: &mut Ir, x: Value) -> Result<Value> {
        let is_after_layer = follows_a_layer(ir, x);
        if is_after_layer && ir.is_foldable(self.scale) {
            let factor = ir.map_to(DType::F32, RECIPROCAL, &[self.scale])?;
            return self.quantise_product(ir, x, factor);
        }
        let [lowest, highest] = self.bounds.map(|bound| ir.scalar(self.zero.dtype, bound));
        let function = if is_after_layer { STEPS_BY_QUOTIENT } else { EXACT_STEPS };
        let steps = ir.map_to(DType::F32, function, &[x, self.scale, self.zero, lowest?, highest?])?;
        self.integers(ir, steps)
    }

    /// Quantises `x * factor`, where `factor` already includes the division by the scale.
    pub fn quantise_product(self, ir: &mut Ir, x: Value, factor: Value) -> Result<Value> {
        // The bounds are made relative to the zero point here. Passed separately, a bound equal to the zero point would
        // be merged with it, and the layer would need a program of its own.
        let zero = ir.cast(self.zero, DType::F32)?;
        let [fewest, most] = self.bounds.map(|bound| {
            let bound = ir.scalar(DType::F32, bound)?;
            ir.map(SUB, &[bound, zero])
        });
        let steps = ir.map_to(DType::F32, STEPS_BY_PRODUCT, &[x, factor, fewest?, most?])?;
        self.integers(ir, steps)
    }

    fn integers(self, ir: &mut Ir, steps: Value) -> Result<Value> {
        // A 16-bit float holds every 8-bit step count exactly, but not every 16-bit one.
        if self.zero.dtype.size() > 1 {
            ir.keep_precise(steps);
        }
        ir.map_to(self.zero.dtype, FROM_STEPS, &[steps, self.zero])
    }
}

fn follows_a_layer(ir: &Ir, x: Value) -> bool {
    let mut found = vec![x];
    for next in 0..SEARCHED_NODES {
        let Some(node) = found.get(next).map(|&value| ir.node(value)) else { break };
        if matches!(node.kind, Kind::Conv(_) | Kind::Product(_)) {
            return true;
        }
        found.extend(node.inputs.iter().filter(|&&input| !ir.node(input).constant).take(SEARCHED_NODES));
    }
    false
}

/// The encoding in the model's file of a constant, or of the constant that a value is a view of.
pub(super) fn encoding_of(ir: &Ir, mut value: Value) -> Option<Encoding> {
    for _ in 0..SEARCHED_VIEWS {
        let node = ir.node(value);
        match &node.kind {
            Kind::Constant(tensor) => return tensor.encoding(),
            Kind::View(_) => value = node.inputs[0],
            _ => break,
        }
    }
    None
}
