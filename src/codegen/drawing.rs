//! Writes the shader that draws an output to the app's target. It is a fragment shader on both back ends, since only a
//! draw can write to any kind of target.

use super::shader::{Shader, Stored};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::picture::Planes;
use crate::plan::{FrameDrawing, Style};

/// `roots` has the texture of each root, which is a value that the plan computes for its outputs.
pub(crate) fn write(shader: &mut Shader, drawing: &LoweredDrawing, roots: &[Stored]) -> Result<()> {
    let channels = roots[drawing.picture].layout.size.channels;
    let (source, has_backdrop) = match drawing.style {
        Style::Cutout { source, has_backdrop, .. } => (Some(source), has_backdrop),
        _ => (drawing.frame.map(|frame| frame.source), false),
    };
    let mut fill = Fill::default()
        .with("CHANNELS", channels)
        .flag("FINDS_RANGE", drawing.range.is_some())
        .flag("IS_BLURRED", drawing.backdrop.is_some())
        .flag("HAS_BACKDROP", has_backdrop)
        .flag("READS_SOURCE", source.is_some())
        .flag("IS_FOR_FRAME", drawing.frame.is_some())
        .flag("AS_BITS", drawing.frame.is_some_and(|frame| frame.as_bits));
    for (name, root) in [("x", Some(drawing.picture)), ("blurred", drawing.backdrop)] {
        let accessor = root.map(|root| shader.fetch(roots[root], None)).transpose()?;
        if let Some(accessor) = &accessor {
            shader.add(&glsl!("image/bilinear.glsl"), &Fill::default().with("x", accessor))?;
        }
        fill.set(name, accessor.unwrap_or_default());
    }
    for (end, name) in ["least", "greatest"].into_iter().enumerate() {
        let accessor = drawing.range.map(|range| shader.fetch(roots[range[end]], None)).transpose()?;
        fill.set(name, accessor.unwrap_or_default());
    }
    source.map_or(Ok(()), |source| shader.read_picture(source))?;
    shader.add(&glsl!("image/draw.frag"), &fill)?;
    if has_backdrop {
        shader.read_backdrop()?;
    }
    let paint = match drawing.style {
        Style::Colours => glsl!("image/paint/colours.glsl"),
        Style::Grey => glsl!("image/paint/grey.glsl"),
        Style::ColourMap => glsl!("image/paint/colour_map.glsl"),
        Style::Classes => glsl!("image/paint/classes.glsl"),
        Style::Cutout { .. } => glsl!("image/paint/cutout.glsl"),
    };
    shader.add(&paint, &fill)?;
    drawing.frame.map_or(Ok(()), |frame| write_for_frame(shader, frame, drawing.style, channels))
}

fn write_for_frame(shader: &mut Shader, frame: FrameDrawing, style: Style, channels: usize) -> Result<()> {
    let has_channels = |count: usize| style == Style::Colours && frame.input_channels == count && channels == count;
    let has_own_alpha = has_channels(4) || matches!(style, Style::Cutout { .. });
    let fill = Fill::default()
        .with("CHANNELS", channels)
        .flag("DRAWS_COLOURS", style == Style::Colours)
        .flag("KEEPS_CHROMA", has_channels(1))
        .flag("KEEPS_ALPHA", frame.source.planes == Planes::Rgba && !has_own_alpha);
    shader.add(&glsl!("image/frame.glsl"), &fill)
}

/// An output that is drawn. The tensors that it reads are given as indices into the plan's roots.
pub(crate) struct LoweredDrawing {
    pub style: Style,
    pub frame: Option<FrameDrawing>,
    pub picture: usize,
    /// The minimum and the maximum of each channel.
    pub range: Option<[usize; 2]>,
    /// The blurred source that a cut-out is drawn over.
    pub backdrop: Option<usize>,
}
