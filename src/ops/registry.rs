//! The list of all built-in operators, and lookup by name.

use super::operator::{HostOperator, Lower};
use super::*;
use crate::graph::Node;

const FAMILIES: &[&[Operator]] = &[
    activation::OPERATORS,
    arithmetic::OPERATORS,
    attention::OPERATORS,
    concat::OPERATORS,
    control::OPERATORS,
    conv::OPERATORS,
    convert::OPERATORS,
    deform::OPERATORS,
    einsum::OPERATORS,
    fused::OPERATORS,
    gather::OPERATORS,
    generate::OPERATORS,
    grid_sample::OPERATORS,
    #[cfg(feature = "tflite")]
    host::detections::OPERATORS,
    host::selection::OPERATORS,
    host::suppression::OPERATORS,
    #[cfg(feature = "tflite")]
    litert::OPERATORS,
    logic::OPERATORS,
    matmul::OPERATORS,
    normalisation::OPERATORS,
    pad::OPERATORS,
    pool::OPERATORS,
    prior_box::OPERATORS,
    quantised::OPERATORS,
    rearrange::OPERATORS,
    recurrent::OPERATORS,
    reduce::OPERATORS,
    resize::OPERATORS,
    roi::OPERATORS,
    rotary::OPERATORS,
    scatter::OPERATORS,
    sequence::OPERATORS,
    shape::OPERATORS,
    signal::OPERATORS,
    slice::OPERATORS,
    softmax::OPERATORS,
    top_k::OPERATORS,
    unary::OPERATORS,
    unfold::OPERATORS,
];

pub(super) fn registry() -> impl Iterator<Item = &'static Operator> {
    FAMILIES.iter().copied().flatten()
}

pub(super) fn find(domain: &str, name: &str) -> Option<&'static Operator> {
    registry().find(|operator| operator.name == name && operator.domain == domain)
}

pub(crate) fn is_supported(domain: &str, name: &str) -> bool {
    find(domain, name).is_some()
}

pub(crate) fn host_operator(node: &Node) -> Option<&'static HostOperator> {
    if let Lower::OnHost(operator) = &find(&node.domain, &node.operator)?.lower { Some(operator) } else { None }
}
