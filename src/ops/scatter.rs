//! Operators that write updates by index. A fragment cannot choose where it writes, so each result looks for its
//! updates.

use super::compose::{map_with, results_of};
use super::gather::{Lookup, take};
use super::generate::iota;
use super::logic::check_same_type;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{ADD, Function, Ir, Kind, MUL, Number, Reduction, ResultBounds, Role, Value, strides};

pub(super) const OPERATORS: &[Operator] = &[
    op("Scatter", |ir, call| scatter(ir, call, Lookup::elements(call)?)),
    op("ScatterElements", |ir, call| scatter(ir, call, Lookup::elements(call)?)),
    op("ScatterND", |ir, call| scatter(ir, call, Lookup::slices(call)?)),
];

/// The most rows that the planner makes a table of sources for.
const MAX_TABLE: usize = 1 << 26;
/// With up to this many updates, a linear search is cheaper than sorting them.
const FEW_ROWS: usize = 16;

/// Each update goes where the matching gather would read it from.
fn scatter(ir: &mut Ir, call: &Call, lookup: Lookup) -> Result<Value> {
    let (x, updates) = (call.input(0)?, call.input(2)?);
    check_same_type(x, updates)?;
    ensure!(call.int("batch_dims")?.unwrap_or(0) == 0, "it has no attribute batch_dims");
    let numbers = iota(ir, &[x.count()], 0)?;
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
    let rows = Rows::of(ir, call, x, targets)?;
    if merge.is_some() || (rows.count <= FEW_ROWS && !ir.is_foldable(targets)) {
        return rows.search(ir, x, updates, merge);
    }
    // Without a reduction, a scatter is a gather of rows from the data and the updates together. Rows are as long as
    // the indices allow.
    let (length, targets) = if rows.spread == 1 { (rows.inner, rows.numbered_throughout(ir)?) } else { (1, targets) };
    let (slots, count) = (x.count() / length, updates.count() / length);
    let sources = if ir.is_foldable(targets) && slots <= MAX_TABLE {
        ir.charge_budget(slots)?;
        let mut sources: Vec<i64> = (0..slots as i64).collect();
        for (target, source) in ir.known_indices(targets)?.into_iter().zip(slots as i64..) {
            sources[target as usize] = source;
        }
        ir.constant(Tensor::from_i64(&[slots], sources)?)?
    } else {
        let numbers = iota(ir, &[slots + count], 0)?;
        let (own, new) = (ir.slice(numbers, 0, 0, slots)?, ir.slice(numbers, 0, slots, count)?);
        replace(ir, call, own, targets, new)?
    };
    let parts = [ir.reshape(x, &[slots, length])?, ir.reshape(updates, &[count, length])?];
    let both = ir.concat(&parts, 0)?;
    let result = take(ir, both, sources, 0)?;
    ir.reshape(result, x.shape())
}

/// Puts each update at its row-major index. The indices are sorted, so that each result can bisect them.
pub(super) fn replace(ir: &mut Ir, call: &Call, x: Value, targets: Value, updates: Value) -> Result<Value> {
    let count = updates.count();
    let (line, all) = (ir.reshape(targets, &[count])?, ir.scalar(DType::I64, count as f64)?);
    let sorted = results_of(ir, call, "TopK", &[Some(line), Some(all)], &[("largest", 0.into())])?;
    let search = Function::element(Role::Heavy, glsl!("ops/scatter_sorted.glsl"))
        .indexed_input("x", x)
        .indexed_input("updates", updates)
        .indexed_input("sorted", sorted[0])
        .indexed_input("order", sorted[1])
        .copies(&["x", "updates"])
        .uniform("count", count)
        .calls(2)
        .iterations(count.ilog2() as usize + 1);
    ir.apply(search, x.dtype, x.shape())
}

/// Which updates an element has to look at. `glsl/ops/scatter.glsl` explains the extents.
#[derive(Clone, Copy)]
struct Rows {
    outer: usize,
    slots: usize,
    count: usize,
    inner: usize,
    spread: usize,
    targets: Value,
}

impl Rows {
    /// `targets` has each update's row-major index in the data.
    fn of(ir: &mut Ir, call: &Call, x: Value, targets: Value) -> Result<Self> {
        let mut indices = call.input(1)?;
        if call.operator == "ScatterND" {
            let chosen = &x.shape()[..indices.shape()[indices.rank() - 1]];
            let slots = chosen.iter().product();
            let (inner, numbers) = (x.count() / slots, iota(ir, &[slots], 0)?);
            let count = targets.count() / inner;
            let grid = ir.reshape(numbers, chosen)?;
            let targets = Lookup::slices_of(grid, indices, 0)?.apply(ir, numbers)?;
            return Ok(Self { outer: 1, slots, count, inner, spread: 1, targets });
        }
        let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
        if (0..x.rank()).any(|other| other != axis && indices.shape()[other] != x.shape()[other]) {
            return Ok(Self { outer: 1, slots: x.count(), count: targets.count(), inner: 1, spread: 1, targets });
        }
        let (slots, count, inner) = (x.shape()[axis], indices.shape()[axis], strides(x.shape())[axis]);
        let (outer, mut spread) = (x.count() / slots / inner, inner);
        // Exporters expand one index for each row to the shape of the updates.
        if let Kind::View(view) = &ir.node(indices).kind
            && view.steps.last().is_some_and(|step| step.stride == 0 && step.extent % inner == 0)
        {
            (indices, spread) = (ir.strided(indices, 0, &[(outer * count, inner as isize)], &[outer * count])?, 1);
        }
        let numbers = iota(ir, &[slots], 0)?;
        Ok(Self { outer, slots, count, inner, spread, targets: take(ir, numbers, indices, 0)? })
    }

    /// The targets as row numbers in the whole data, rather than within each outer block. `spread` must be 1.
    fn numbered_throughout(self, ir: &mut Ir) -> Result<Value> {
        let (targets, blocks) = (ir.reshape(self.targets, &[self.outer, self.count])?, iota(ir, &[self.outer, 1], 0)?);
        let firsts = map_with(ir, MUL, blocks, self.slots as f64)?;
        ir.map(ADD, &[targets, firsts])
    }

    fn search(self, ir: &mut Ir, x: Value, updates: Value, merge: Option<&str>) -> Result<Value> {
        let reduction = match merge {
            Some("op_add") => Reduction::Sum,
            Some("op_mul") => Reduction::Product,
            _ => Reduction::Max,
        };
        let search = Function::element(Role::Heavy, glsl!("ops/scatter.glsl"))
            .indexed_input("x", x)
            .indexed_input("targets", self.targets)
            .indexed_input("updates", updates)
            .result_bounds(ResultBounds::Elements { inputs: &["x", "updates"], reduction, terms: self.count + 1 })
            .flag("REPLACE", merge.is_none())
            .constant("MERGE", merge.unwrap_or_default())
            .uniform("slots", self.slots)
            .uniform("count", self.count)
            .uniform("inner", self.inner)
            .uniform("spread", self.spread)
            .iterations(self.count);
        // The cast wraps a narrow integer around, and makes a bool 0 or 1 again.
        let is_narrow = merge.is_some() && x.number() == Number::Int && x.dtype.size() < 4;
        let merged = ir.apply(search, if is_narrow { DType::I32 } else { x.dtype }, x.shape())?;
        ir.cast(merged, x.dtype)
    }
}
