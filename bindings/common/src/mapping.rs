//! A [`Mapping`] as plain numbers, which the host language can keep after the network is gone.

use glownet::Mapping;

/// Each matrix has two rows of three, and is multiplied with the column (x, y, 1).
pub struct MappingMatrices {
    /// From pixels of the model's input to pixels of the source.
    pub to_source: [f32; 6],
    /// From pixels of the source to pixels of the model's input.
    pub to_input: [f32; 6],
}

impl MappingMatrices {
    /// Recovers the matrices from where the mapping takes three points.
    pub fn of(mapping: &Mapping) -> Self {
        Self { to_source: matrix(|point| mapping.to_source(point)), to_input: matrix(|point| mapping.to_input(point)) }
    }
}

fn matrix(affine: impl Fn([f32; 2]) -> [f32; 2]) -> [f32; 6] {
    // The points are far apart. Subtracting two large floats that are one pixel apart would leave few correct digits.
    const STEP: f32 = 4096.0;
    let [origin, right, down] = [[0.0, 0.0], [STEP, 0.0], [0.0, STEP]].map(affine);
    let row = |axis: usize| [(right[axis] - origin[axis]) / STEP, (down[axis] - origin[axis]) / STEP, origin[axis]];
    bytemuck::cast([row(0), row(1)])
}
