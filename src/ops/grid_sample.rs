//! GridSample.

use super::window::innermost_first;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::ir::{Function, Ir, Role, Value};

pub(super) const OPERATORS: &[Operator] = &[op("GridSample", grid_sample)];

fn grid_sample(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, grid) = (call.input(0)?, call.float_input(1)?);
    let axes = x.rank().saturating_sub(2);
    if !(1..=3).contains(&axes) {
        bail!(Unsupported, "there are {axes} spatial axes, and 1 to 3 are supported");
    }
    let fits = grid.rank() == x.rank() && grid.shape()[0] == x.shape()[0] && grid.shape()[axes + 1] == axes;
    ensure!(fits, "grid {:?} does not fit input {:?}", grid.shape(), x.shape());
    let taps = match call.text("mode")?.unwrap_or("linear") {
        "nearest" => 1,
        "linear" => 2,
        "cubic" => 4,
        mode => bail!(InvalidModel, "mode {mode:?} is unknown"),
    };
    let padding = call.text("padding_mode")?.unwrap_or("zeros");
    ensure!(matches!(padding, "zeros" | "border" | "reflection"), "padding_mode {padding:?} is unknown");
    let points = ir.transpose(grid, &[0, axes + 1].into_iter().chain(1..=axes).collect::<Vec<_>>())?;
    ir.keep_precise(points);
    let sample = Function::texel(Role::Heavy, glsl!("ops/grid_sample.glsl"))
        .input("x", x)
        .input("grid", points)
        .constant("AXES", axes)
        .constant("TAPS", taps)
        .flag("ZEROS", padding == "zeros")
        .flag("REFLECT", padding == "reflection")
        .flag("ALIGN_CORNERS", call.flag("align_corners", false)?)
        .uniform("extent", innermost_first(&x.shape()[2..], 1))
        .iterations(usize::pow(taps, axes as u32));
    ir.apply(sample, x.dtype, &[&x.shape()[..2], &grid.shape()[1..=axes]].concat())
}
