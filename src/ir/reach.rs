//! Receptive fields: the part of its operand that each element of a result depends on. A picture can be processed in
//! tiles only where that is known.

/// How an index along one axis of a result depends on the same axis of its operand.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    /// On the same index alone.
    Own,
    Window(Taps),
    /// In any other way.
    Any,
}

/// Index `i` reads at most `span` neighbours, from `first + i * step` rounded down.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Taps {
    pub first: f64,
    pub step: f64,
    pub span: usize,
}

impl Reach {
    /// A sliding window that begins `before` elements outside its operand.
    pub fn sliding(before: i64, stride: usize, span: usize) -> Self {
        Self::Window(Taps { first: -before as f64, step: stride as f64, span })
    }

    /// Upsampling by `factor`, with the first `start` elements of the result cropped.
    pub fn upsampling(factor: usize, start: usize) -> Self {
        Self::Window(Taps { first: start as f64 / factor as f64, step: 1.0 / factor as f64, span: 1 })
    }

    /// The reach of all four axes of NCHW, from that of the rows and the columns. Each channel may depend on any other.
    pub fn of_planes([rows, columns]: [Self; 2]) -> Option<[Self; 4]> {
        Some([Self::Own, Self::Any, rows, columns])
    }
}
