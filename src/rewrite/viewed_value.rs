//! Pattern matching that looks through views.

use crate::base::error::Result;
use crate::ir::{DIV, Elementwise, Ir, Kind, MUL, Node, StridedView, Value};

/// The elements of `value` in the order of `view`. Everything that a rule reaches from one node is in that node's
/// element order, so two that are equal hold the same number at every index.
#[derive(Debug, Clone)]
pub(super) struct ViewedValue {
    pub value: Value,
    pub view: StridedView,
}

impl PartialEq for ViewedValue {
    fn eq(&self, other: &Self) -> bool {
        self.value.id == other.value.id && self.view == other.view
    }
}

impl ViewedValue {
    /// The source and the view behind a value, or the value itself if it is not a view.
    pub fn of(ir: &Ir, value: Value) -> Self {
        match ir.node(value) {
            Node { kind: Kind::View(view), inputs, .. } => {
                let mut source = inputs[0];
                source.dtype = value.dtype;
                Self { value: source, view: view.clone() }
            }
            _ => Self::identity(value),
        }
    }

    pub fn identity(value: Value) -> Self {
        Self { value, view: StridedView::in_order(value.count()) }
    }

    pub fn inputs_of(ir: &Ir, node: &Node) -> Vec<Self> {
        node.inputs.iter().map(|&input| Self::of(ir, input)).collect()
    }

    pub fn through(&self, outer: &StridedView) -> Option<Self> {
        Some(Self { value: self.value, view: outer.after(&self.view)? })
    }

    pub fn is_plain(&self) -> bool {
        self.view.is_in_order(self.value.count())
    }

    /// The view that undoes this one, if this one is only a permutation.
    pub fn inverse_view(&self) -> Option<StridedView> {
        self.view.inverse(self.value.count())
    }

    pub fn shaped(&self, ir: &mut Ir, shape: &[usize]) -> Result<Value> {
        ir.view(self.value, self.view.clone(), shape)
    }

    /// An input of the node, seen through this view. The node must have the same size as its input, as a map has.
    pub fn input(&self, ir: &Ir, index: usize) -> Option<Self> {
        Self::of(ir, *ir.node(self.value).inputs.get(index)?).through(&self.view)
    }

    /// Its operands, if it is this function.
    pub fn operands<const N: usize>(&self, ir: &Ir, function: Elementwise) -> Option<[Self; N]> {
        let node = ir.node(self.value);
        if node.kind != Kind::Map(function) {
            return None;
        }
        (0..node.inputs.len()).map(|index| self.input(ir, index)).collect::<Option<Vec<_>>>()?.try_into().ok()
    }

    /// Both orders of its operands, if it is this function.
    pub fn either_order(&self, ir: &Ir, function: Elementwise) -> impl Iterator<Item = [Self; 2]> + use<> {
        self.operands(ir, function).into_iter().flat_map(both_orders)
    }

    /// Its value, if it is a broadcast scalar constant.
    pub fn number(&self, ir: &Ir) -> Option<f64> {
        match &ir.node(self.value).kind {
            Kind::Constant(tensor) if tensor.len() == 1 => Some(tensor.get(0)),
            _ => None,
        }
    }

    /// Splits off a constant factor, which is 1 if there is none.
    pub fn scaled(&self, ir: &Ir) -> Scaled {
        let product = self.either_order(ir, MUL).find_map(|[x, factor]| Some((x, factor.number(ir)?)));
        let quotient = || self.operands(ir, DIV).and_then(|[x, divisor]| Some((x, divisor.number(ir)?.recip())));
        let (rest, factor) = product.or_else(quotient).unwrap_or((self.clone(), 1.0));
        Scaled { rest, factor }
    }
}

pub(super) struct Scaled {
    pub rest: ViewedValue,
    pub factor: f64,
}

pub(super) fn both_orders([a, b]: [ViewedValue; 2]) -> [[ViewedValue; 2]; 2] {
    [[a.clone(), b.clone()], [b, a]]
}

/// The operands of the node at hand, if it is this function of floats.
pub(super) fn operands<const N: usize>(ir: &Ir, node: &Node, function: Elementwise) -> Option<[ViewedValue; N]> {
    let applies = node.kind == Kind::Map(function) && node.value.dtype.is_float();
    applies.then(|| ViewedValue::inputs_of(ir, node))?.try_into().ok()
}
