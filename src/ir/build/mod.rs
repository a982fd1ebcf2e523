//! The methods of [`Ir`](super::Ir) that add nodes. They check shapes, and build larger operations from primitives.

mod attention;
mod cast;
mod concat;
mod conv;
mod function;
mod image;
mod map;
mod normalise;
mod pad;
mod product;
mod reduce;
mod resample;
mod view;

pub(crate) use image::BLUR_TEXELS;
pub(crate) use map::broadcast_shape;
