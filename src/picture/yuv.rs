//! Video's colours.

/// What the luma and chroma of a video frame mean. Without `Full`, luma runs from 16 to 235 and chroma from 16 to 240.
///
/// A chroma sample lies on the left column of its four pixels, as in H.264 and the other video codecs. In
/// [`Self::Bt601Full`] it lies in their middle, as in JPEG.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Yuv {
    /// Video of standard definition, and most that does not say.
    Bt601,
    /// Video of high definition.
    Bt709,
    /// JPEG, and most frames from Android's cameras.
    Bt601Full,
    /// BT.709 with all 256 levels.
    Bt709Full,
}

/// Three rows, each to be multiplied with three components in 0..1 and a 1.
type Matrix = [[f32; 4]; 3];

/// The chroma of grey.
const NEUTRAL: f32 = 128.0 / 255.0;

struct Levels {
    black: f32,
    luma: f32,
    chroma: f32,
}

impl Yuv {
    /// The shares of red, green and blue in luma.
    fn shares(self) -> [f32; 3] {
        match self {
            Self::Bt601 | Self::Bt601Full => [0.299, 0.587, 0.114],
            Self::Bt709 | Self::Bt709Full => [0.2126, 0.7152, 0.0722],
        }
    }

    fn levels(self) -> Levels {
        match self {
            Self::Bt601 | Self::Bt709 => Levels { black: 16.0 / 255.0, luma: 219.0 / 255.0, chroma: 224.0 / 255.0 },
            Self::Bt601Full | Self::Bt709Full => Levels { black: 0.0, luma: 1.0, chroma: 1.0 },
        }
    }

    /// How far a chroma sample lies to the left of the middle of its four pixels, in pixels.
    pub(crate) fn chroma_shift(self) -> f32 {
        if self == Self::Bt601Full { 0.0 } else { 0.5 }
    }

    /// From Y, U and V to red, green and blue.
    pub(crate) fn to_rgb(self) -> Matrix {
        let ([red, green, blue], Levels { black, luma, chroma }) = (self.shares(), self.levels());
        let (from_u, from_v) = (2.0 * (1.0 - blue) / chroma, 2.0 * (1.0 - red) / chroma);
        let row = |u: f32, v: f32| [1.0 / luma, u, v, -black / luma - NEUTRAL * (u + v)];
        [row(0.0, from_v), row(-from_u * blue / green, -from_v * red / green), row(from_u, 0.0)]
    }

    /// The way back.
    pub(crate) fn to_planes(self) -> Matrix {
        let ([red, green, blue], Levels { black, luma, chroma }) = (self.shares(), self.levels());
        let (u, v) = (chroma / (2.0 * (1.0 - blue)), chroma / (2.0 * (1.0 - red)));
        [
            [luma * red, luma * green, luma * blue, black],
            [-u * red, -u * green, u * (1.0 - blue), NEUTRAL],
            [v * (1.0 - red), -v * green, -v * blue, NEUTRAL],
        ]
    }
}
