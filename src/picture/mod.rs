//! How pictures and a model's numbers stand for each other, as plain data.

mod affine;
mod alpha;
mod draw_options;
mod encoding;
mod frame;
mod framing;
mod layout;
mod names;
mod output_kind;
mod paint;
#[cfg(not(target_arch = "wasm32"))]
mod pixels;
mod planes;
#[cfg_attr(not(feature = "tflite"), allow(dead_code, reason = "much of it is for the predictor"))]
mod preparation;
mod tensor_axes;
mod yuv;

pub(crate) use affine::{Affine, Rectangle};
pub use draw_options::{DrawOptions, PaintKind};
pub use encoding::{Axes, Channels, Encoding, Quantisation};
pub use frame::{Frame, PixelFormat};
pub use framing::{Crop, Filter, Fit, Mapping};
pub(crate) use framing::{Framing, check_size};
pub use layout::PictureLayout;
pub use output_kind::OutputKind;
pub(crate) use output_kind::OutputValues;
pub use paint::{Backdrop, Paint, Palette, Range};
pub(crate) use paint::{DrawSettings, check_colour};
#[cfg(not(target_arch = "wasm32"))]
pub use pixels::Pixels;
pub(crate) use planes::{Planes, Sampled, Weighting};
pub(crate) use preparation::{Preparation, Resize};
pub(crate) use tensor_axes::PictureAxes;
pub use yuv::Yuv;
