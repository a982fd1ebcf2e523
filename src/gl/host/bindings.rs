//! The binding points that glownet changes. Native GL and WebGL each save the objects bound there in their own way.

use glow::HasContext;

pub(crate) const TEXTURE_EXTERNAL_OES: u32 = 0x8d65;
const TEXTURE_BINDING_EXTERNAL_OES: u32 = 0x8d67;

/// A binding point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    Program,
    VertexArray,
    /// The first field is the GL target, here and in the next three.
    Framebuffer(u32),
    Buffer(u32),
    /// A target and an index. Binding it changes the target's [`Self::Buffer`] binding too.
    IndexedBuffer(u32, u32),
    /// A target and a texture unit. The unit must be the active one whenever this is saved or restored.
    Texture(u32, u32),
    Sampler(u32),
    Image(u32),
}

/// A stack of what the host had bound.
pub(crate) trait SavedBindings {
    /// Saves the object that is bound there now.
    fn push(&mut self, gl: &glow::Context, binding: Binding);

    /// Restores the object that was saved last, which must have been saved from this binding.
    fn pop(&mut self, gl: &glow::Context, binding: Binding);
}

impl Binding {
    /// The `glGet` parameter that returns the bound object.
    pub fn parameter(self) -> u32 {
        match self {
            Self::Program => glow::CURRENT_PROGRAM,
            Self::VertexArray => glow::VERTEX_ARRAY_BINDING,
            Self::Framebuffer(glow::READ_FRAMEBUFFER) => glow::READ_FRAMEBUFFER_BINDING,
            Self::Framebuffer(_) => glow::DRAW_FRAMEBUFFER_BINDING,
            Self::Buffer(target) | Self::IndexedBuffer(target, _) => match target {
                glow::PIXEL_PACK_BUFFER => glow::PIXEL_PACK_BUFFER_BINDING,
                glow::PIXEL_UNPACK_BUFFER => glow::PIXEL_UNPACK_BUFFER_BINDING,
                glow::SHADER_STORAGE_BUFFER => glow::SHADER_STORAGE_BUFFER_BINDING,
                glow::UNIFORM_BUFFER => glow::UNIFORM_BUFFER_BINDING,
                // The copy targets are their own parameters.
                target => target,
            },
            Self::Texture(glow::TEXTURE_2D_ARRAY, _) => glow::TEXTURE_BINDING_2D_ARRAY,
            Self::Texture(glow::TEXTURE_3D, _) => glow::TEXTURE_BINDING_3D,
            Self::Texture(TEXTURE_EXTERNAL_OES, _) => TEXTURE_BINDING_EXTERNAL_OES,
            Self::Texture(..) => glow::TEXTURE_BINDING_2D,
            Self::Sampler(_) => glow::SAMPLER_BINDING,
            Self::Image(_) => glow::IMAGE_BINDING_NAME,
        }
    }

    /// Leaves nothing bound there.
    pub fn clear(self, gl: &glow::Context) {
        unsafe {
            match self {
                Self::Program => gl.use_program(None),
                Self::VertexArray => gl.bind_vertex_array(None),
                Self::Framebuffer(target) => gl.bind_framebuffer(target, None),
                Self::Buffer(target) => gl.bind_buffer(target, None),
                Self::IndexedBuffer(target, index) => gl.bind_buffer_base(target, index, None),
                Self::Texture(target, _) => gl.bind_texture(target, None),
                Self::Sampler(unit) => gl.bind_sampler(unit, None),
                Self::Image(unit) => gl.bind_image_texture(unit, None, 0, false, 0, glow::READ_ONLY, glow::R32UI),
            }
        }
    }
}
