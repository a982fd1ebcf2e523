//! Your own shaders: as a [`Kernel`] that runs by itself, or as an [`Operator`] inside a model.
//!
//! ```
//! use glownet::custom::{Argument, Extent, Format, Kernel, Template, Texture};
//!
//! let device = glownet::Device::headless()?;
//! let text = "uniform float slope; out vec4 colour;
//!             void main() { colour = vec4(slope * floor(gl_FragCoord.x) + <%START%>); }";
//! let ramp = Kernel::fragment(&device, &Template::new("ramp.frag", text).fill("START", "10.0"))?;
//! let target = Texture::new(&device, Extent::Plane([2, 1]), Format::Rgba32F)?;
//! ramp.draw(&[(&target, 0)], &[("slope", Argument::Floats(&[0.5]))])?;
//! assert_eq!(target.read()?.as_f32().unwrap()[4], 10.5);
//! # Ok::<(), glownet::Error>(())
//! ```

pub use crate::base::template::custom::Template;
pub use crate::gl::custom::{Argument, Buffer, Extent, Format, Kernel, Texture};
pub use crate::graph::Operator;
