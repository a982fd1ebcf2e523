//! Layers that take and give quantised tensors.
//!
//! All of them run on the float kernels. A convolution or a product is given its operands' distances from their zero
//! points, so its sums are whole numbers.

mod conv;
mod dynamic;
mod exact;
mod matmul;
mod operand;
mod packed;
mod wrapped;

use super::{Call, Operator, convert, op, op_many};
use crate::base::error::{Result, ensure};
use crate::ir::{Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op("ConvInteger", conv::integer),
    op_many("DynamicQuantizeLinear", dynamic::quantise),
    op("MatMulInteger", matmul::integer),
    op("QLinearConv", conv::requantised),
    op("QLinearMatMul", matmul::requantised),
    onnxruntime("DequantizeLinear", convert::dequantise),
    onnxruntime("DynamicQuantizeMatMul", matmul::dynamic),
    onnxruntime("MatMulIntegerToFloat", matmul::to_float),
    onnxruntime("MatMulNBits", packed::matmul),
    onnxruntime("NhwcMaxPool", wrapped::max_pool_with_channels_last),
    onnxruntime("QGemm", matmul::gemm),
    onnxruntime("QLinearAdd", |ir, call| wrapped::binary(ir, call, "Add")),
    onnxruntime("QLinearAveragePool", |ir, call| wrapped::unary(ir, call, "AveragePool")),
    onnxruntime("QLinearConcat", wrapped::concat),
    onnxruntime("QLinearConv", conv::requantised),
    onnxruntime("QLinearGlobalAveragePool", |ir, call| wrapped::unary(ir, call, "GlobalAveragePool")),
    onnxruntime("QLinearLeakyRelu", |ir, call| wrapped::unary(ir, call, "LeakyRelu")),
    onnxruntime("QLinearMul", |ir, call| wrapped::binary(ir, call, "Mul")),
    onnxruntime("QLinearReduceMean", wrapped::mean),
    onnxruntime("QLinearSigmoid", |ir, call| wrapped::unary(ir, call, "Sigmoid")),
    onnxruntime("QLinearSoftmax", wrapped::softmax),
    onnxruntime("QLinearWhere", wrapped::select),
    onnxruntime("QuantizeLinear", convert::quantise),
];

const fn onnxruntime(name: &'static str, lower: fn(&mut Ir, &Call) -> Result<Value>) -> Operator {
    Operator { domain: "com.microsoft", ..op(name, lower) }
}

/// Which axis of an operator's input and result has the channels.
#[derive(Clone, Copy, PartialEq)]
enum Channels {
    Second,
    Last,
}

impl Channels {
    fn of(call: &Call) -> Result<Self> {
        Ok(if call.flag("channels_last", false)? { Self::Last } else { Self::Second })
    }

    fn move_to_second(self, ir: &mut Ir, x: Value) -> Result<Value> {
        self.rotate(ir, x, |axes| axes.rotate_right(1))
    }

    fn move_back(self, ir: &mut Ir, x: Value) -> Result<Value> {
        self.rotate(ir, x, |axes| axes.rotate_left(1))
    }

    fn rotate(self, ir: &mut Ir, x: Value, rotate: fn(&mut [usize])) -> Result<Value> {
        if self == Self::Second {
            return Ok(x);
        }
        ensure!(x.rank() > 2, "input {:?} has no spatial axis", x.shape());
        let mut order: Vec<usize> = (0..x.rank()).collect();
        rotate(&mut order[1..]);
        ir.transpose(x, &order)
    }
}
