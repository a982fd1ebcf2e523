//! Functions that spread whole texels over a larger height and width.

use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::ir::{Function, FunctionKind, Ir, Reach, Role, Size, Value};

impl Ir {
    /// Nearest-neighbour upsampling by whole factors, `[rows, columns]`.
    pub fn repeat_planes(&mut self, x: Value, factors: [usize; 2]) -> Result<Value> {
        ensure!(x.rank() == 4, "expected 4 axes, but the shape is {:?}", x.shape());
        let size = x.size();
        if factors == [1, 1] {
            return Ok(x);
        }
        let repeat = Function::texel(Role::View, glsl!("view/repeat.glsl"))
            .input("x", x)
            .copies(&["x"])
            .constant("ROWS", factors[0])
            .constant("COLUMNS", factors[1])
            .with_reach(|| Reach::of_planes(factors.map(|factor| Reach::upsampling(factor, 0))));
        let (height, width) = (size.height.saturating_mul(factors[0]), size.width.saturating_mul(factors[1]));
        let shape = [size.batch, size.channels, height, width];
        self.apply(repeat.rereading().meaning(FunctionKind::Repeat(factors)), x.dtype, &shape)
    }

    /// Interleaves `factors` sub-pixel phases, each a whole number of slices of `x`, into one larger map. It returns
    /// the part of that map that begins at `start` and has the size `size`.
    pub fn interleave_phases(&mut self, x: Value, factors: [usize; 2], start: [usize; 2], size: Size) -> Result<Value> {
        let interleave_phases = Function::texel(Role::View, glsl!("view/weave.glsl"))
            .input("x", x)
            .constant("ROWS", factors[0])
            .constant("COLUMNS", factors[1])
            .uniform("start", [start[1], start[0], 0, 0])
            .with_reach(|| Reach::of_planes([0, 1].map(|axis| Reach::upsampling(factors[axis], start[axis]))));
        self.apply(interleave_phases.meaning(FunctionKind::InterleavePhases { factors, start }), x.dtype, &size.shape())
    }
}
