//! The two kinds of OpenGL.

/// A kind of OpenGL context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Api {
    /// OpenGL ES 3.0 or newer, or WebGL2.
    Gles,
    /// Desktop OpenGL 3.3 or newer.
    Gl,
}
