//! Normalisation and softmax, which scale each element by a statistic of its row.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Statistic {
    /// Subtracts the mean, and divides by the standard deviation.
    Standard {
        epsilon: f32,
    },
    /// Divides by the root mean square.
    Rms {
        epsilon: f32,
    },
    Softmax,
}

/// It has no gain and no bias: those are maps after it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Normalise {
    pub statistic: Statistic,
    /// The axes that a row runs along.
    pub axes: Vec<usize>,
    /// The number of channels in a group, for group normalisation. A row is then those channels and all later axes.
    /// Only [`Statistic::Standard`] has more than one.
    pub members: usize,
}
