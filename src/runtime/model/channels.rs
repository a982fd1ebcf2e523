//! The channel count of a picture input that leaves it free, as Hugging Face's exports do.

use std::collections::HashMap;

use crate::base::tensor::Tensor;
use crate::graph::{Attribute, Graph, InferredChannels, Node, ValueId};

/// Operators that may come before the first layer, and leave each axis of their input where it is.
const KEEP_AXES: &[&str] = &[
    "Add",
    "AveragePool",
    "BatchNormalization",
    "Cast",
    "Clip",
    "DequantizeLinear",
    "Div",
    "DynamicQuantizeLinear",
    "Identity",
    "InstanceNormalization",
    "MaxPool",
    "Mul",
    "QuantizeLinear",
    "Relu",
    "Resize",
    "Sub",
];

/// For each axis of a value, the axis of the model's input that it comes from, unless it has been padded.
type Origins = [Option<usize>; 4];

/// Follows an input of four axes to the first convolution that reads it, whose weights tell its channels.
pub(super) fn infer(graph: &Graph, input: ValueId) -> Option<InferredChannels> {
    let mut constants: HashMap<ValueId, &Tensor> = graph.constants.iter().map(|(id, tensor)| (*id, tensor)).collect();
    let mut pictures: HashMap<ValueId, Origins> = HashMap::from([(input, [0, 1, 2, 3].map(Some))]);
    for node in graph.nodes.iter().filter(|node| node.domain.is_empty()) {
        let Some(&Some(output)) = node.outputs.first() else { continue };
        let constant = |index: usize| constants.get(&node.input(index)?).copied();
        let Some(&origins) = node.inputs.iter().take(2).flatten().find_map(|value| pictures.get(value)) else {
            // Converted weights keep their shape, which is all that is read of them.
            let weights = match (&node.operator[..], node.attributes.get("value")) {
                ("Cast" | "DequantizeLinear" | "Identity", _) => constant(0),
                ("Constant", Some(Attribute::Tensor(tensor))) => Some(tensor),
                _ => None,
            };
            constants.extend(weights.map(|weights| (output, weights)));
            continue;
        };
        let count = match &node.operator[..] {
            "Conv" | "ConvInteger" => channels_taken(node, constant(1)?)?,
            "QLinearConv" => channels_taken(node, constant(3)?)?,
            "ConvTranspose" => *constant(1)?.shape().first()?,
            _ => {
                pictures.extend(origins_after(node, origins, constant(1)).map(|origins| (output, origins)));
                continue;
            }
        };
        return origins[1].filter(|_| (1..=4).contains(&count)).map(|axis| InferredChannels { axis, count });
    }
    None
}

fn channels_taken(convolution: &Node, weights: &Tensor) -> Option<usize> {
    let groups = usize::try_from(convolution.int("group").ok()?.unwrap_or(1)).ok()?;
    weights.shape().get(1)?.checked_mul(groups)
}

fn origins_after(node: &Node, mut origins: Origins, second_input: Option<&Tensor>) -> Option<Origins> {
    match (&node.operator[..], node.attributes.get("perm")) {
        ("Transpose", Some(Attribute::Ints(order))) => {
            let order = <[i64; 4]>::try_from(&order[..]).ok()?;
            Some(order.map(|axis| *origins.get(usize::try_from(axis).ok()?)?))
        }
        ("Pad", _) => {
            let widths = second_input.filter(|widths| widths.len() == 8 && node.input(3).is_none())?;
            for (place, width) in widths.values().enumerate() {
                if width != 0.0 {
                    origins[place % 4] = None;
                }
            }
            Some(origins)
        }
        (operator, _) => KEEP_AXES.contains(&operator).then_some(origins),
    }
}
