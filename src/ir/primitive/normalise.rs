//! Normalisation and softmax, which scale each element by a statistic of its row.

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Statistic {
    /// Less the mean, over the deviation.
    Standard {
        epsilon: f32,
    },
    /// Over the root of the mean square.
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
    /// How many neighbouring channels share a row, which then runs along all axes after them. Only
    /// [`Statistic::Standard`] has more than one.
    pub members: usize,
}
