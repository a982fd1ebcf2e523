//! The shader that draws an output for the host. On either back end, only a fragment shader can write to whatever that has.

use super::lowered::Canvas;
use super::shader::{Shader, Stored};
use super::{Style, TextureId};
use crate::error::Result;
use crate::template::{Fill, glsl};

/// An output that is kept in a texture, with the program that draws it.
#[derive(Debug, Clone)]
pub(crate) struct Picture {
    /// What it reads, by texture unit.
    pub sources: Vec<TextureId>,
    /// The input whose textures it reads, on the units after those.
    pub image: Option<usize>,
    pub program: usize,
    pub params: Vec<[i32; 4]>,
    /// As NCHW.
    pub shape: [usize; 4],
}

impl Picture {
    /// The width and the height.
    pub fn sides(&self) -> [usize; 2] {
        [self.shape[3], self.shape[2]]
    }
}

/// `roots` has the texture of each root.
pub(super) fn write(shader: &mut Shader, canvas: &Canvas, roots: &[Stored]) -> Result<()> {
    let picture = roots[canvas.picture];
    let mut fill = Fill::default()
        .with("CHANNELS", picture.layout.size.channels)
        .flag("FINDS_RANGE", canvas.range.is_some())
        .flag("IS_BLURRED", canvas.backdrop.is_some());
    for (name, root) in [("x", Some(canvas.picture)), ("blurred", canvas.backdrop)] {
        let accessor = root.map(|root| shader.fetch(roots[root], None)).transpose()?;
        if let Some(accessor) = &accessor {
            shader.add(&glsl!("image/bilinear.glsl"), &Fill::default().with("x", accessor))?;
        }
        fill.set(name, accessor.unwrap_or_default());
    }
    for (end, name) in ["least", "greatest"].into_iter().enumerate() {
        let accessor = canvas.range.map(|range| shader.fetch(roots[range[end]], None)).transpose()?;
        fill.set(name, accessor.unwrap_or_default());
    }
    let paint = match canvas.style {
        Style::Colours => glsl!("image/paint/colours.glsl"),
        Style::Grey => glsl!("image/paint/grey.glsl"),
        Style::ColourMap => glsl!("image/paint/colour_map.glsl"),
        Style::Classes => glsl!("image/paint/classes.glsl"),
        Style::Cutout { source, .. } => {
            shader.read_picture(source)?;
            glsl!("image/paint/cutout.glsl")
        }
    };
    shader.add(&glsl!("image/draw.frag"), &fill)?;
    shader.add(&paint, &fill)
}
