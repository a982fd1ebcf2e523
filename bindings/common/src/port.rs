//! A model's inputs and outputs as plain numbers, for languages that have no `Option` of a number.

use glownet::{Dim, Port, Quantisation};

/// A port's shape, with -1 for an axis whose size is decided when the model runs. `None` if even the rank is open.
pub fn extents(port: &Port) -> Option<Vec<i64>> {
    let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent as i64 } else { -1 };
    Some(port.shape.as_ref()?.iter().map(extent).collect())
}

/// A port's quantisation. A port without any gets a scale of 1 and a zero point of 0, which change no number.
pub fn quantisation(port: &Port) -> Quantisation {
    port.quantisation.unwrap_or(Quantisation::new(1.0, 0))
}
