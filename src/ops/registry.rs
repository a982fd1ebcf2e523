//! Which operators there are.

use super::*;

/// Whether this is the npm package's small module. What it leaves out must make a model fail to load, with
/// [`Error::UnsupportedOperators`], since that is when the package fetches its full module.
const IS_LEAN: bool = cfg!(feature = "lean");

const FAMILIES: &[&[Operator]] = &[
    activation::OPERATORS,
    arithmetic::OPERATORS,
    concat::OPERATORS,
    conv::OPERATORS,
    convert::OPERATORS,
    einsum::OPERATORS,
    gather::OPERATORS,
    generate::OPERATORS,
    grid_sample::OPERATORS,
    logic::OPERATORS,
    matmul::OPERATORS,
    normalisation::OPERATORS,
    pad::OPERATORS,
    pool::OPERATORS,
    prior_box::OPERATORS,
    rearrange::OPERATORS,
    reduce::OPERATORS,
    resize::OPERATORS,
    roi::OPERATORS,
    scatter::OPERATORS,
    shape::OPERATORS,
    slice::OPERATORS,
    softmax::OPERATORS,
    host::suppression::OPERATORS,
    top_k::OPERATORS,
    unary::OPERATORS,
];

/// Those that few models need. An operator that a release had in its small module cannot move here.
const RARE_FAMILIES: &[&[Operator]] = &[
    attention::OPERATORS,
    control::OPERATORS,
    deform::OPERATORS,
    fused::OPERATORS,
    #[cfg(feature = "tflite")]
    host::detections::OPERATORS,
    host::selection::OPERATORS,
    #[cfg(feature = "tflite")]
    litert::OPERATORS,
    quantised::OPERATORS,
    recurrent::OPERATORS,
    rotary::OPERATORS,
    sequence::OPERATORS,
    signal::OPERATORS,
    unfold::OPERATORS,
];

pub(super) fn registry() -> impl Iterator<Item = &'static Operator> {
    FAMILIES.iter().chain(const { if IS_LEAN { &[] } else { RARE_FAMILIES } }).copied().flatten()
}

pub(super) fn find(domain: &str, name: &str) -> Option<&'static Operator> {
    registry().find(|operator| operator.name == name && operator.domain == domain)
}

pub(crate) fn is_supported(domain: &str, name: &str) -> bool {
    find(domain, name).is_some()
}
