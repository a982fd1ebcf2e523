//! How a convolution reads its input. Where it can, it reads the unpadded texture and pads it by addressing, which
//! costs nothing for each fetch.

use super::ConvNode;
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::codegen::{PassBuilder, Shader, Stored};
use crate::ir::{FunctionKind, Kind, Node, PadMode, Padding};
use crate::plan::Format;

const NO_PADDING: Padding = Padding { mode: PadMode::Edge, before: [0; 2], after: [0; 2] };

/// A layer's input before its padding, in a texture that the kernel can pad by itself.
pub(super) struct Unpadded {
    id: usize,
    pub stored: Stored,
    pub padding: Padding,
}

impl Unpadded {
    /// Looks through the padding and the zeroing of lanes before a convolution, for a texture that it can read
    /// directly.
    pub(super) fn of(builder: &PassBuilder, node: &Node) -> Option<Self> {
        let (mut id, mut padding) = (node.inputs[0].id, None);
        loop {
            if let Some(stored) = builder.stored(id) {
                return stored.can_be_padded.then(|| Self { id, stored, padding: padding.unwrap_or(NO_PADDING) });
            }
            let Kind::Function(function) = &builder.nodes[id].kind else { return None };
            match function.meaning? {
                FunctionKind::ZeroLanes => {}
                FunctionKind::Pad(Padding { mode: PadMode::Constant(fill), .. }) if fill != 0.0 => return None,
                FunctionKind::Pad(own) if padding.is_none() => padding = Some(own),
                _ => return None,
            }
            id = builder.nodes[id].inputs[0].id;
        }
    }

    pub(super) fn has_zeros(&self) -> bool {
        matches!(self.padding.mode, PadMode::Constant(_))
    }
}

impl ConvNode<'_> {
    /// Adds `glsl/conv/input.glsl`.
    pub(super) fn add_input(&self, shader: &mut Shader, unpadded: Option<&Unpadded>) -> Result<()> {
        let x = shader.read(unpadded.map_or(self.node.inputs[0].id, |input| input.id))?;
        let padding = unpadded.map_or(NO_PADDING, |input| input.padding);
        let before = match padding.before {
            [0, 0] => "ivec2(0)".into(),
            [rows, columns] => shader.uniform([columns as i32, rows as i32, 0, 0]),
        };
        let fill = Fill::default()
            .with("x", x)
            .with("before", before)
            .flag("FROM_TEXTURE", unpadded.is_some())
            .flag("ZERO_PADDING", unpadded.is_some_and(Unpadded::has_zeros))
            .flag("STORED_AS_HALF", unpadded.is_some_and(|input| input.stored.format == Format::F16))
            .with("INDEX", unpadded.map_or("", |input| padding.index_function(input.stored.layout.size)))
            .with("LAYOUT", unpadded.map_or("", |input| input.stored.layout.glsl()));
        shader.add(&glsl!("conv/input.glsl"), &fill)
    }
}
