//! What a model needs so that its result on a window of a picture is the same as on the whole picture.
//!
//! The picture's rows and columns are followed from node to node, with the part of them that the window's edges have not
//! spoilt. A statistic of the whole picture is gathered over all tiles first, and then takes its node's place.

mod receptive_field;
mod statistic;
mod survey;
mod sweep;
mod track;

pub(crate) use statistic::{Statistic, Tally};
pub(crate) use survey::Survey;
