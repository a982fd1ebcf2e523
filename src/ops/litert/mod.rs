//! What LiteRT's operators do that ONNX's cannot say, or not without the shapes. Only the `.tflite` reader uses these.

mod bits;
mod layers;
mod movement;

use super::{Call, Operator, op, op_many};
use crate::error::Result;
use crate::graph::OWN_DOMAIN;
use crate::ir::{Ir, Value, elementwise};

pub(super) const OPERATORS: &[Operator] = &[
    own("Atan2", atan2),
    own("BatchGather", movement::batch_gather),
    own("BatchToSpace", movement::batch_to_space),
    own("Bitcast", bits::bitcast),
    own("ConvTranspose", layers::conv_transpose),
    Operator { domain: OWN_DOMAIN, ..op_many("MaxPoolWithPlaces", layers::max_pool_with_places) },
    own("SpaceToBatch", movement::space_to_batch),
    own("StridedSlice", movement::strided_slice),
    own("SymmetricPad", movement::symmetric_pad),
    own("UnpoolFromPlaces", layers::unpool_from_places),
    own("UpdateSlice", movement::update_slice),
];

const fn own(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Value>) -> Operator {
    Operator { domain: OWN_DOMAIN, ..op(name, lower) }
}

fn atan2(ir: &mut Ir, call: &Call) -> Result<Value> {
    ir.map(elementwise("op_atan2", |x| x[0].atan2(x[1])), &[call.float_input(0)?, call.float_input(1)?])
}
