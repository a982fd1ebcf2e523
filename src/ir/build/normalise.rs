//! Normalisation and softmax: each element is scaled by a statistic of the row that it lies in.

use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::ir::maths::{SHIFTED_EXP, SQUARE, STANDARDISE};
use crate::ir::{ADD, DIV, Ir, Kind, Normalise, Reduction, Statistic, Value};

impl Ir {
    /// Normalises floats over some axes.
    pub fn normalise(&mut self, statistic: Statistic, x: Value, axes: &[usize]) -> Result<Value> {
        self.normalise_as(Normalise { statistic, axes: axes.to_vec(), members: 1 }, x)
    }

    pub fn normalise_as(&mut self, normalise: Normalise, x: Value) -> Result<Value> {
        if self.is_foldable(x) {
            return self.normalise_in_steps(&normalise, x);
        }
        self.push(x.dtype, x.shape(), Kind::Normalise(normalise), vec![x])
    }

    /// Builds a normalisation from separate reductions and maps, which works for rows of any length.
    pub fn normalise_in_steps(&mut self, normalise: &Normalise, x: Value) -> Result<Value> {
        let axes = &normalise.axes[..];
        let (epsilon, [mean, variance]) = match normalise.statistic {
            Statistic::Standard { epsilon } if normalise.members == 1 => (epsilon, self.moments(x, axes)?),
            Statistic::Standard { epsilon } => (epsilon, self.moments_of_groups(x, axes, normalise.members)?),
            Statistic::Rms { epsilon } => {
                let squares = self.map_to(if x.dtype == DType::F64 { x.dtype } else { DType::F32 }, SQUARE, &[x])?;
                (epsilon, [self.scalar(DType::F32, 0.0)?, self.mean(squares, axes)?])
            }
            Statistic::Softmax => {
                let [peak, sum] = self.max_and_exp_sum(x, axes)?;
                // Computing these a second time is cheaper than a pass that stores them.
                let exponentials = self.map(SHIFTED_EXP, &[x, peak])?;
                return self.map(DIV, &[exponentials, sum]);
            }
        };
        let epsilon = self.scalar(DType::F32, epsilon.into())?;
        self.map(STANDARDISE, &[x, mean, variance, epsilon])
    }

    /// The maximum, and the sum of `exp(x - maximum)`, which cannot overflow.
    pub fn max_and_exp_sum(&mut self, x: Value, axes: &[usize]) -> Result<[Value; 2]> {
        let peak = self.reduce(Reduction::Max, x, axes)?;
        let exponentials = self.map(SHIFTED_EXP, &[x, peak])?;
        Ok([peak, self.reduce(Reduction::Sum, exponentials, axes)?])
    }

    /// The input is read once, for each channel's moments. A group's variance is the mean of its channels' variances
    /// plus the variance of their means.
    fn moments_of_groups(&mut self, x: Value, axes: &[usize], members: usize) -> Result<[Value; 2]> {
        let [means, variances] = self.moments(x, axes)?;
        let grouped = [means.count() / members, members];
        let (grouped_means, grouped_variances) = (self.reshape(means, &grouped)?, self.reshape(variances, &grouped)?);
        let ([centre, between], within) = (self.moments(grouped_means, &[1])?, self.mean(grouped_variances, &[1])?);
        let variance = self.map(ADD, &[within, between])?;
        let to_members = [(grouped[0], 1), (members, 0)];
        Ok([
            self.strided(centre, 0, &to_members, means.shape())?,
            self.strided(variance, 0, &to_members, means.shape())?,
        ])
    }
}
