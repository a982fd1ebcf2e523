//! Pooling over regions of interest.

use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;
use crate::ir::{Function, Ir, Reduction, Role, Value};

pub(super) const OPERATORS: &[Operator] = &[op("MaxRoiPool", max_roi_pool), op("RoiAlign", roi_align)];

/// The most bins along a side, which the exact arithmetic in the shaders allows.
const MAX_BINS: i64 = 4095;
/// About how many samples one invocation takes at worst.
const PART_SAMPLES: usize = 50_000;

/// The feature map, and the regions with `numbers` for each.
fn operands(ir: &mut Ir, call: &Call, numbers: usize) -> Result<(Value, Value)> {
    let (x, regions) = (call.float_input(0)?, call.float_input(1)?);
    ensure!(x.rank() == 4, "the input must have 4 axes, but its shape is {:?}", x.shape());
    ensure!(regions.shape().get(1..) == Some(&[numbers]), "rois {:?} must be rows of {numbers}", regions.shape());
    ir.keep_precise(regions);
    Ok((x, regions))
}

fn bins(rows: i64, columns: i64) -> Result<[usize; 2]> {
    ensure!(rows > 0 && columns > 0, "a region must have bins, but has {rows} by {columns}");
    if rows.max(columns) > MAX_BINS {
        bail!(TooLarge, "a region has {rows} by {columns} bins, and the limit is {MAX_BINS} a side");
    }
    Ok([rows as usize, columns as usize])
}

/// Applies a function whose bins take up to `[rows, columns]` samples, in as many parts as keep its loops short.
fn in_parts(
    ir: &mut Ir,
    function: Function,
    [rows, columns]: [usize; 2],
    reduction: Reduction,
    dtype: DType,
    shape: [usize; 4],
) -> Result<Value> {
    let row_steps = columns.saturating_add(1);
    let part_rows = (PART_SAMPLES / row_steps).max(1);
    let parts = rows.div_ceil(part_rows).max(1);
    let function = function.uniform("parts", parts).iterations(part_rows * row_steps);
    if parts == 1 {
        return ir.apply(function, dtype, &shape);
    }
    let partial = ir.apply_precisely(function, dtype, &[shape[0], shape[1], parts, shape[2], shape[3]])?;
    let whole = ir.reduce(reduction, partial, &[2])?;
    ir.reshape(whole, &shape)
}

fn max_roi_pool(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, regions) = operands(ir, call, 5)?;
    let Some(&[rows, columns]) = call.ints("pooled_shape")? else {
        bail!(InvalidModel, "pooled_shape must be a height and a width");
    };
    let ([rows, columns], map, count) = (bins(rows, columns)?, x.size(), regions.shape()[0]);
    let edges = Function::texel(Role::Heavy, glsl!("detect/max_roi_pool_bins.glsl"))
        .input("regions", regions)
        .uniform("scale", call.float("spatial_scale")?.unwrap_or(1.0))
        .uniform("map", [map.width, map.height, map.channels, map.batch]);
    let pool = Function::texel(Role::Heavy, glsl!("detect/max_roi_pool.glsl"))
        .input("x", x)
        .input("regions", regions)
        .input("bins", ir.apply(edges, DType::I32, &[count, 4, rows, columns])?);
    in_parts(ir, pool, [map.height, map.width], Reduction::Max, x.dtype, [count, map.channels, rows, columns])
}

fn roi_align(ir: &mut Ir, call: &Call) -> Result<Value> {
    let ((x, regions), batches) = (operands(ir, call, 4)?, call.input(2)?);
    let (map, count) = (x.size(), regions.shape()[0]);
    ensure!(batches.shape() == [count], "there are {count} rois, but batch_indices is {:?}", batches.shape());
    let [rows, columns] = bins(call.int("output_height")?.unwrap_or(1), call.int("output_width")?.unwrap_or(1))?;
    let reduction = match call.text("mode")?.unwrap_or("avg") {
        "avg" => Reduction::Sum,
        "max" => Reduction::Max,
        mode => bail!(InvalidModel, "mode {mode:?} is unknown"),
    };
    let half_pixel = match call.text("coordinate_transformation_mode")?.unwrap_or("half_pixel") {
        "half_pixel" => true,
        "output_half_pixel" => false,
        mode => bail!(InvalidModel, "coordinate_transformation_mode {mode:?} is unknown"),
    };
    // A sampling ratio of 0 or -1 means as many samples as a bin has texels. Those are more than half a texel apart,
    // which bounds how many fall on the map.
    let samples = call.int("sampling_ratio")?.unwrap_or(0).clamp(0, i32::MAX.into()) as usize;
    let reach = [map.height, map.width].map(|extent| if samples > 0 { samples } else { 2 * extent + 8 });
    let align = Function::texel(Role::Heavy, glsl!("detect/roi_align.glsl"))
        .input("x", x)
        .input("regions", regions)
        .indexed_input("batches", batches)
        .flag("MAX", reduction == Reduction::Max)
        .flag("HALF_PIXEL", half_pixel)
        .uniform("scale", call.float("spatial_scale")?.unwrap_or(1.0))
        .uniform("samples", samples)
        .uniform("reach", [reach[1], reach[0], 0, 0])
        .uniform("bins", [columns, rows, 0, 0]);
    in_parts(ir, align, reach, reduction, x.dtype, [count, map.channels, rows, columns])
}
