//! Operators that write updates by index. A fragment cannot choose where it writes, so each result looks for its
//! updates.

use super::concat::join;
use super::gather::{Lookup, take};
use super::generate::places;
use super::logic::alike;
use super::{Call, Operator, op};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Ir, Number, Role, Value};
use crate::template::glsl;
use crate::tensor::{DType, Tensor};

pub(super) const OPERATORS: &[Operator] = &[
    op("Scatter", |ir, call| scatter(ir, call, Lookup::elements(call)?)),
    op("ScatterElements", |ir, call| scatter(ir, call, Lookup::elements(call)?)),
    op("ScatterND", |ir, call| scatter(ir, call, Lookup::slices(call)?)),
];

/// The most elements that the planner makes a table of sources for.
const MAX_TABLE: usize = 1 << 26;

/// Each update goes where the matching gather would read it from.
fn scatter(ir: &mut Ir, call: &Call, lookup: Lookup) -> Result<Value> {
    let (x, updates) = (call.input(0)?, call.input(2)?);
    alike(x, updates)?;
    let numbers = places(ir, &[x.count()], 0)?;
    let targets = lookup.apply(ir, numbers)?;
    ensure!(targets.shape() == updates.shape(), "updates are {:?}, but must be {:?}", updates.shape(), targets.shape());
    let merge = match call.text("reduction")?.unwrap_or("none") {
        "none" => None,
        "add" => Some("op_add"),
        "mul" => Some("op_mul"),
        "max" => Some("max"),
        "min" => Some("min"),
        other => bail!(InvalidModel, "reduction {other:?} is unknown"),
    };
    if updates.count() == 0 {
        return Ok(x);
    }
    // An assignment to a slice, as exporters write it: the planner knows where each result comes from.
    if merge.is_none() && ir.is_foldable(targets) && x.count() <= MAX_TABLE {
        ir.spend(x.count())?;
        let mut sources: Vec<i64> = (0..x.count() as i64).collect();
        for (target, source) in ir.known_indices(targets)?.into_iter().zip(x.count() as i64..) {
            sources[target as usize] = source;
        }
        let parts = [ir.reshape(x, &[x.count()])?, ir.reshape(updates, &[updates.count()])?];
        let (both, sources) = (join(ir, &parts, 0)?, ir.constant(Tensor::from_i64(x.shape(), sources)?)?);
        return take(ir, both, sources, 0);
    }
    let search = Function::element(Role::Heavy, glsl!("ops/scatter.glsl"))
        .input("x", x)
        .input("targets", targets)
        .input("updates", updates)
        .flag("REPLACE", merge.is_none())
        .constant("MERGE", merge.unwrap_or_default())
        .uniform("count", updates.count())
        .iterations(updates.count());
    // The cast wraps a narrow integer around, and makes a bool 0 or 1 again.
    let wide = if merge.is_some() && x.number() == Number::Int && x.dtype.size() < 4 { DType::I32 } else { x.dtype };
    let merged = ir.apply(search, wide, x.shape())?;
    ir.cast(merged, x.dtype)
}
