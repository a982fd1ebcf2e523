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
    /// The index that stands for `index` on an axis of `extent`, unless the constant does.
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
    /// For the CPU's twin: where the element with an index comes from in an input of shape `from`, unless it is the fill.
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

    /// What it does to the last two of four axes, and whether that is all.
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
    /// The GLSL function from a row or a column, inside a tensor of this size or not, to the one that is read for it.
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
