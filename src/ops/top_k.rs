//! TopK, as a merge sort that keeps the first `k` of each run. An axis of 25,200 takes 15 passes of one program.

use super::compose::result_of;
use super::{Call, Operator, op_many};
use crate::base::error::{Result, bail};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Function, Ir, Number, ResultBounds, Role, Value};

pub(super) const OPERATORS: &[Operator] = &[op_many("TopK", top_k)];

fn top_k(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let x = call.input(0)?;
    let axis = x.axis(call.int("axis")?.unwrap_or(-1))?;
    let (extent, inner) = (x.shape()[axis], x.shape()[axis + 1..].iter().product::<usize>());
    let k = match ir.known_ints(call.input(1)?)?[..] {
        [k] if (0..=extent as i64).contains(&k) => k as usize,
        ref k => bail!(InvalidModel, "k is {k:?}, but must be one number up to the axis's extent of {extent}"),
    };
    let mut shape = x.shape().to_vec();
    shape[axis] = k;
    if shape.contains(&0) {
        let empty = |dtype| ir.constant(Tensor::from_fn(dtype, &shape, |_| 0.0)?);
        return [x.dtype, DType::I64].map(empty).into_iter().collect();
    }
    let largest = call.flag("largest", true)?;
    if x.dtype.is_wide() && ir.is_foldable(x) {
        let indices = sorted_indices(&ir.known(x)?, &shape, axis, largest)?;
        let indices = ir.constant(indices)?;
        return Ok(vec![
            result_of(ir, call, "GatherElements", &[x, indices], &[("axis", (axis as i64).into())])?,
            indices,
        ]);
    }
    // The scores stay in 32 bits, since rounding would turn different scores into ties.
    ir.keep_precise(x);
    let rows = x.count() / extent;
    let entries = Function::texel(Role::Gather, glsl!("top_k/entries.glsl"))
        .indexed_input("x", x)
        .constant("INPUT", x.number().scalar())
        .flag("FLOAT", x.number() == Number::Float)
        .flag("UNSIGNED", x.number() == Number::Uint)
        .uniform("inner", inner)
        .uniform("invert", if largest { 0 } else { -1 });
    let mut sorted = ir.apply(entries, DType::I32, &[1, 2, rows, extent])?;
    let (mut runs, mut run) = (extent, 1);
    while runs > 1 {
        let kept = k.min(2 * run);
        let merge = Function::texel(Role::Heavy, glsl!("top_k/merge.glsl")).input("runs", sorted);
        let merge = merge.uniform("run", run).uniform("kept", kept).iterations(2 * run.ilog2() as usize);
        (runs, run) = (runs.div_ceil(2), kept);
        sorted = ir.apply(merge, DType::I32, &[1, 2, rows, runs * run])?;
    }
    let pick = Function::element(Role::Gather, glsl!("top_k/pick.glsl"))
        .input("sorted", sorted)
        .uniform("inner", inner)
        .uniform("extent", extent)
        .uniform("k", k);
    let values =
        ir.apply_precisely(pick.clone().flag("VALUES", true).indexed_input("x", x).copies(&["x"]), x.dtype, &shape)?;
    let indices = pick.flag("VALUES", false).constant("x", "").result_bounds(ResultBounds::Indices(extent));
    Ok(vec![values, ir.apply(indices, DType::I64, &shape)?])
}

/// The indices along an axis of the first elements in sorted order, found on the CPU with all 64 bits.
fn sorted_indices(x: &Tensor, shape: &[usize], axis: usize, largest: bool) -> Result<Tensor> {
    let (extent, k, inner) = (x.shape()[axis], shape[axis], shape[axis + 1..].iter().product::<usize>());
    let compare = |a: usize, b: usize| match x.dtype().is_float() {
        // Adding zero makes both zeros the same.
        true => (x.get(a) + 0.0).total_cmp(&(x.get(b) + 0.0)),
        false => x.integer(a).cmp(&x.integer(b)),
    };
    let mut indices = vec![0; x.len() / extent * k];
    for row in 0..x.len() / extent {
        let (outer, within) = (row / inner, row % inner);
        let index = |position: usize| (outer * extent + position) * inner + within;
        let mut order: Vec<usize> = (0..extent).collect();
        order.sort_by(|&a, &b| if largest { compare(index(b), index(a)) } else { compare(index(a), index(b)) });
        for (rank, &position) in order[..k].iter().enumerate() {
            indices[(outer * k + rank) * inner + within] = position as i64;
        }
    }
    Tensor::from_i64(shape, indices)
}
