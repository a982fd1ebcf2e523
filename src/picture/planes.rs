//! Which textures hold a picture.

/// The textures that hold a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Planes {
    Rgba,
    /// One texture that is read through `samplerExternalOES`.
    External,
    /// A luma plane, and one plane with both chroma channels.
    Two,
    Three,
}

impl Planes {
    pub fn count(self) -> usize {
        match self {
            Self::Rgba | Self::External => 1,
            Self::Two => 2,
            Self::Three => 3,
        }
    }
}

/// What a plan knows of an input that comes from a texture. All else can change from frame to frame.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Sampled {
    /// Which of the model's inputs it is.
    pub input: usize,
    pub planes: Planes,
    pub weighting: Weighting,
}

/// How the texels around a sample count. All but the first are Pillow's filters, which most classifiers were trained with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Weighting {
    Box,
    Nearest,
    Triangle,
    Cubic,
}
