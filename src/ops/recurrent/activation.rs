//! The activations that a recurrent layer names.

use super::Call;
use crate::base::error::{Error, Result, ensure};

/// An activation that ONNX allows, with the defaults of the parameters that it takes.
struct Kind {
    name: &'static str,
    /// An expression in `x`, `alpha` and `beta`.
    glsl: &'static str,
    alpha: Option<f32>,
    beta: Option<f32>,
}

const KINDS: &[Kind] = &[
    Kind { name: "Relu", glsl: "op_relu(x)", alpha: None, beta: None },
    Kind { name: "Tanh", glsl: "op_tanh(x)", alpha: None, beta: None },
    Kind { name: "Sigmoid", glsl: "op_sigmoid(x)", alpha: None, beta: None },
    Kind { name: "Softsign", glsl: "op_softsign(x)", alpha: None, beta: None },
    Kind { name: "Softplus", glsl: "op_softplus(x)", alpha: None, beta: None },
    Kind { name: "LeakyRelu", glsl: "op_prelu(x, alpha)", alpha: Some(0.01), beta: None },
    Kind { name: "ThresholdedRelu", glsl: "op_thresholded_relu(x, alpha)", alpha: Some(1.0), beta: None },
    Kind { name: "Elu", glsl: "op_elu(x, alpha)", alpha: Some(1.0), beta: None },
    Kind { name: "HardSigmoid", glsl: "op_hard_sigmoid(x, alpha, beta)", alpha: Some(0.2), beta: Some(0.5) },
    Kind { name: "Affine", glsl: "alpha * x + beta", alpha: Some(1.0), beta: Some(0.0) },
    Kind { name: "ScaledTanh", glsl: "alpha * op_tanh(beta * x)", alpha: Some(1.0), beta: Some(1.0) },
];

#[derive(Clone, Copy)]
pub(super) struct Activation {
    pub glsl: &'static str,
    pub alpha: f32,
    pub beta: f32,
}

/// For each direction, as many as there are `defaults`.
pub(super) fn activations(call: &Call, defaults: &[&str], directions: usize) -> Result<Vec<Vec<Activation>>> {
    let names = match call.texts("activations")? {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => defaults.repeat(directions),
    };
    let needed = defaults.len() * directions;
    // ONNX's default for RNN names two, even for one direction.
    let fits = names.len() == needed || (needed, names.len()) == (1, 2);
    ensure!(fits, "it takes {needed} activations, but has {}", names.len());

    // Only the activations that take an alpha or a beta consume an entry of these lists.
    let mut alphas = call.floats("activation_alpha")?.unwrap_or_default().iter().copied();
    let mut betas = call.floats("activation_beta")?.unwrap_or_default().iter().copied();
    let mut all = Vec::new();
    for name in &names[..needed] {
        let kind = KINDS.iter().find(|kind| kind.name.eq_ignore_ascii_case(name));
        let kind = kind.ok_or_else(|| Error::Unsupported(format!("activation {name:?} is not supported")))?;
        all.push(Activation {
            glsl: kind.glsl,
            alpha: kind.alpha.map_or(0.0, |default| alphas.next().unwrap_or(default)),
            beta: kind.beta.map_or(0.0, |default| betas.next().unwrap_or(default)),
        });
    }
    Ok(all.chunks(defaults.len()).map(<[_]>::to_vec).collect())
}
