//! Running a large picture in tiles: what a model needs so that its result on a *window*, which is a tile and its
//! overlap, is the same as on the whole picture.
//!
//! The picture's rows and columns are tracked from node to node, with the range of them that the window's edges have
//! not affected. An image-wide statistic, such as an instance normalisation's mean, is first gathered in a *sweep* over
//! all tiles, and then replaces its node as a constant.

mod receptive_field;
mod statistic;
mod survey;
mod sweep;
mod track;

pub(crate) use statistic::{Statistic, Tally};
pub(crate) use survey::Survey;
