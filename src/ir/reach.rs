//! Which part of its operand each element of a result depends on. A picture can be cut into tiles only where that is known.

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
    /// A window that begins `before` places outside its operand.
    pub fn sliding(before: i64, stride: usize, span: usize) -> Self {
        Self::Window(Taps { first: -before as f64, step: stride as f64, span })
    }

    /// Each index of the operand makes `factor` of the result, of which the first `start` are cut off.
    pub fn upsampling(factor: usize, start: usize) -> Self {
        Self::Window(Taps { first: start as f64 / factor as f64, step: 1.0 / factor as f64, span: 1 })
    }

    /// For each axis of NCHW, with all channels mixed.
    pub fn of_planes([rows, columns]: [Self; 2]) -> Option<[Self; 4]> {
        Some([Self::Own, Self::Any, rows, columns])
    }
}
