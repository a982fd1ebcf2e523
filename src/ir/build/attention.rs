//! Attention: the softmax of scaled products of queries and keys, times values.

use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::ir::maths::{IS_NAN, MASK, WHERE};
use crate::ir::{ADD, Attention, Ir, Kind, MUL, Node, Normalise, Product, Size, Statistic, Value};

/// The most scores that unfused attention holds at a time, unless a single query has more.
const MAX_SCORES: usize = 1 << 22;

impl Ir {
    pub fn attention(&mut self, attention: Attention, inputs: Vec<Value>) -> Result<Value> {
        let size = Size { channels: inputs[2].size().channels, ..inputs[0].size() };
        self.push(inputs[2].dtype, &size.shape(), Kind::Attention(attention), inputs)
    }

    /// Builds attention from separate products and a softmax, in chunks of queries to limit the memory for scores.
    pub fn attention_in_steps(&mut self, attention: Attention, node: &Node) -> Result<Value> {
        let mut by_head = |x: Value| {
            let Size { width, height, channels, batch } = x.size();
            self.reshape(x, &[batch * attention.heads, channels / attention.heads, 1, width * height])
        };
        let [queries, keys, values] = [by_head(node.inputs[0])?, by_head(node.inputs[1])?, by_head(node.inputs[2])?];
        let ([heads, depth, _, key_count], query_count) = (values.size().shape(), queries.size().width);
        let each = (MAX_SCORES / (heads * key_count)).max(1);
        let (dtype, mut parts) = (node.value.dtype, Vec::new());
        for first in (0..query_count).step_by(each) {
            let count = each.min(query_count - first);
            let operands = vec![self.slice(queries, 3, first, count)?, keys];
            let product = Kind::Product(Product { transposed: true });
            let scores = self.push(dtype, &[heads, key_count, 1, count], product, operands)?;
            let biases = node.inputs[3..].iter().map(|&bias| self.slice(bias, 3, first, count));
            let biases = biases.collect::<Result<Vec<_>>>()?;
            let operands = vec![self.attention_weights(attention, scores, &biases)?, values];
            parts.push(self.push(
                dtype,
                &[heads, depth, 1, count],
                Kind::Product(Product { transposed: false }),
                operands,
            )?);
        }
        let whole = self.concat(&parts, 3)?;
        self.reshape(whole, node.value.shape())
    }

    fn attention_weights(&mut self, attention: Attention, products: Value, biases: &[Value]) -> Result<Value> {
        let scale = self.scalar(DType::F32, attention.scale.into())?;
        let mut scores = self.map(MUL, &[products, scale])?;
        for (&bias, is_mask) in biases.iter().zip(attention.masks) {
            scores = self.map(if is_mask { MASK } else { ADD }, &[scores, bias])?;
        }
        // The scores stay in 32 bits, because the exponential turns their absolute error into a relative one.
        self.nodes[scores.id].precise = true;
        let softmax = Normalise { statistic: Statistic::Softmax, axes: vec![1], members: 1 };
        let weights = self.normalise_in_steps(&softmax, scores)?;
        if !attention.zeroes_nans {
            return Ok(weights);
        }
        let (is_nan, zero) = (self.map_to(DType::Bool, IS_NAN, &[weights])?, self.scalar(DType::F32, 0.0)?);
        self.map_to(weights.dtype, WHERE, &[is_nan, zero, weights])
    }
}
