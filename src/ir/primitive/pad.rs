//! Padding, and its modes.

use crate::ir::Size;

/// What lies outside a tensor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum PadMode {
    Constant(f64),
    Edge,
    /// Mirrored about the first and last element, which are not repeated.
    Reflect,
    Wrap,
}

impl PadMode {
    /// The index that is read for `index` on an axis of `extent`, or `None` where the constant is used.
    pub fn source(self, index: i64, extent: usize) -> Option<usize> {
        let last = extent as i64 - 1;
        let source = match self {
            Self::Constant(_) => Some(index).filter(|index| (0..=last).contains(index))?,
            Self::Edge => index.clamp(0, last),
            Self::Reflect => last - (index.rem_euclid((2 * last).max(1)) - last).abs(),
            Self::Wrap => index.rem_euclid(last + 1),
        };
        Some(source as usize)
    }
}

/// What is added before and after an axis. A negative width is cut off.
pub(crate) type Widths = [i64; 2];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Pad {
    pub mode: PadMode,
    /// For each axis.
    pub widths: Vec<Widths>,
}

impl Pad {
    /// For the CPU: the index in an input of shape `from` that an element of the result comes from, or `None` for the
    /// fill value.
    pub(in crate::ir) fn source(&self, from: &[usize], shape: &[usize], mut index: usize) -> Option<usize> {
        let (mut source, mut stride) = (0, 1);
        for axis in (0..shape.len()).rev() {
            let wanted = (index % shape[axis]) as i64 - self.widths[axis][0];
            source += self.mode.source(wanted, from[axis])? * stride;
            (index, stride) = (index / shape[axis], stride * from[axis]);
        }
        Some(source)
    }

    /// What it pads with, if that is a constant.
    pub fn fill(&self) -> Option<f64> {
        if let PadMode::Constant(fill) = self.mode { Some(fill) } else { None }
    }

    /// For a rank-4 tensor: the padding of its height and width, and whether the other two axes are left unpadded.
    pub fn of_planes(&self) -> Option<(Padding, bool)> {
        let [batch, channels, rows, columns] = self.widths[..] else { return None };
        let padding = Padding { mode: self.mode, before: [rows[0], columns[0]], after: [rows[1], columns[1]] };
        Some((padding, [batch, channels] == [[0; 2]; 2]))
    }
}

/// Rows and columns to add. Negative ones are cut off.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Padding {
    pub mode: PadMode,
    pub before: [i64; 2],
    pub after: [i64; 2],
}

impl Padding {
    /// The name of the GLSL function that maps a row or a column, in range or not, to the one that is read.
    pub fn index_function(&self, size: Size) -> &'static str {
        let bounces_once = |axis: usize, extent: usize| self.before[axis].max(self.after[axis]) < extent as i64;
        match self.mode {
            PadMode::Constant(_) | PadMode::Edge => "index_edge",
            PadMode::Reflect if bounces_once(0, size.height) && bounces_once(1, size.width) => "index_reflect_once",
            PadMode::Reflect => "index_reflect",
            PadMode::Wrap if bounces_once(0, size.height) && bounces_once(1, size.width) => "index_wrap_once",
            PadMode::Wrap => "index_wrap",
        }
    }
}
