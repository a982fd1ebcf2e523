//! Running a large picture in tiles: what a model needs so that its result on a *window*, which is a tile and its
//! overlap, is the same as on the whole picture.
//!
//! The picture's rows and columns are tracked from node to node, with the range of them that the window's edges have
//! not affected. An image-wide statistic, such as an instance normalisation's mean, is first gathered in a *sweep* over
//! all tiles, and then replaces its node as a constant.

mod analysis;
mod receptive_field;
mod statistic;
mod sweep;
mod tracked_axis;

pub(crate) use analysis::TilingAnalysis;
pub(crate) use statistic::{Statistic, StatisticAccumulator};
