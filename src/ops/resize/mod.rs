//! Resize. The common cases have a function each, and the rest goes one axis at a time.

mod axis;

use axis::{Axis, Filter, OUTSIDE, Transform};

use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor, element_count};
use crate::graph::AS_ONNXRUNTIME;
use crate::ir::{Function, Ir, Reach, Reduction, Role, Size, Value};

pub(super) const OPERATORS: &[Operator] = &[op("Resize", resize)];

/// The most taps along one axis, all indices together. Past this, 32-bit coordinates are no longer exact either.
const MAX_TAPS: usize = 1 << 24;

#[derive(Clone, Copy)]
enum Mode {
    Nearest(fn(f32) -> f32),
    Filtered(Filter),
}

fn mode(call: &Call) -> Result<Mode> {
    let cubic = match call.text("mode")?.unwrap_or("nearest") {
        "nearest" => {
            return axis::rounding(call.text("nearest_mode")?.unwrap_or("round_prefer_floor")).map(Mode::Nearest);
        }
        "linear" => None,
        "cubic" => Some(call.float("cubic_coeff_a")?.unwrap_or(-0.75).into()),
        mode => bail!(InvalidModel, "mode {mode:?} is unknown"),
    };
    let (antialias, exclude_outside) = (call.flag("antialias", false)?, call.flag("exclude_outside", false)?);
    Ok(Mode::Filtered(Filter { cubic, antialias, exclude_outside }))
}

/// The elements of an input. Exporters write an empty tensor for one that they omit.
fn list(ir: &mut Ir, call: &Call, index: usize) -> Result<Vec<f64>> {
    call.optional(index).map_or(Ok(Vec::new()), |input| Ok(ir.known_list(input)?.values().collect()))
}

/// What happens to each axis of `x`.
fn axes(ir: &mut Ir, call: &Call, x: Value) -> Result<Vec<Axis>> {
    let transform = Transform::of(call)?;
    let mut axes: Vec<Axis> = x.shape().iter().map(|&extent| Axis::unchanged(transform, extent)).collect();
    let named: Vec<usize> = match call.ints("axes")?.filter(|axes| !axes.is_empty()) {
        Some(named) => named.iter().map(|&axis| x.axis(axis)).collect::<Result<_>>()?,
        None => (0..x.rank()).collect(),
    };
    let (scales, sizes) = (list(ir, call, 2)?, list(ir, call, 3)?);
    ensure!(
        [[named.len(), 0], [0, named.len()]].contains(&[scales.len(), sizes.len()]),
        "either scales or sizes must have an entry for each of {} axes, but they have {} and {}",
        named.len(),
        scales.len(),
        sizes.len()
    );
    for (&axis, &scale) in named.iter().zip(&scales) {
        ensure!(scale > 0.0 && scale.is_finite(), "the scale of axis {axis} must be positive and finite");
        let length = scale as f32 * axes[axis].extent as f32;
        let length = if call.flag(AS_ONNXRUNTIME, false)? { length.floor() } else { length };
        axes[axis] = Axis { resized: length as usize, length, scale: scale as f32, ..axes[axis] };
    }
    ensure!(sizes.iter().all(|&size| size >= 0.0), "sizes must not be negative");
    let ratios = named.iter().zip(&sizes).map(|(&axis, &size)| size as f32 / x.shape()[axis] as f32);
    let common = match call.text("keep_aspect_ratio_policy")?.unwrap_or("stretch") {
        "stretch" => None,
        "not_larger" => ratios.clone().reduce(f32::min),
        "not_smaller" => ratios.clone().reduce(f32::max),
        policy => bail!(InvalidModel, "keep_aspect_ratio_policy {policy:?} is unknown"),
    };
    for ((&axis, &size), ratio) in named.iter().zip(&sizes).zip(ratios) {
        let resized = common.map_or(size as usize, |scale| (scale * axes[axis].extent as f32).round() as usize);
        axes[axis] = Axis { resized, length: resized as f32, scale: common.unwrap_or(ratio), ..axes[axis] };
    }
    if transform == Transform::Crop {
        let region = list(ir, call, 1)?;
        ensure!(region.len() == 2 * named.len(), "roi must have two entries for each axis, but has {}", region.len());
        for (i, &axis) in named.iter().enumerate() {
            axes[axis].region = [region[i] as f32, region[named.len() + i] as f32];
        }
    }
    Ok(axes)
}

fn resize(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, mode) = (call.input(0)?, mode(call)?);
    let axes = axes(ir, call, x)?;
    let shape: Vec<usize> = axes.iter().map(|axis| axis.resized).collect();
    if element_count(&shape)? == 0 {
        return ir.constant(Tensor::from_fn(x.dtype, &shape, |_| 0.0)?);
    }
    ensure!(x.count() > 0, "cannot resize the empty shape {:?} to {shape:?}", x.shape());
    let mut changed: Vec<usize> = (0..x.rank()).filter(|&axis| !axes[axis].is_unchanged()).collect();
    for axis in changed.iter().map(|&axis| axes[axis]) {
        let taps = if let Mode::Filtered(filter) = mode { axis.taps(filter) } else { 1 };
        if axis.resized.saturating_mul(taps) > MAX_TAPS {
            bail!(TooLarge, "an axis of {} with {taps} taps each is past the limit of {MAX_TAPS}", axis.resized);
        }
        ir.charge_budget(axis.resized * (taps + 1))?;
    }
    let as_onnxruntime = call.flag(AS_ONNXRUNTIME, false)?;
    // PyTorch and onnxruntime both copy a tensor whose shape does not change, whatever the scales.
    let keeps_shape = shape == x.shape() && axes.iter().all(|axis| axis.transform != Transform::Crop);
    if changed.is_empty() || (as_onnxruntime && keeps_shape) {
        return Ok(x);
    }
    if changed.iter().all(|&axis| axes[axis].extent == 1 && axes[axis].transform != Transform::Crop) {
        return ir.broadcast(x, &shape);
    }
    if let Some(y) = resize_planes(ir, x, &axes, mode)? {
        return Ok(y);
    }
    let extrapolation = call.float("extrapolation_value")?.unwrap_or(0.0);
    let mut y = x;
    // Axes that shrink go first, which leaves less to do for the others.
    while let Some(axis) = changed.iter().copied().min_by(|&a, &b| axes[a].scale.total_cmp(&axes[b].scale)) {
        changed.retain(|&other| other != axis);
        // A nearest-neighbour step is a single fetch, so each is inlined into the next, and all axes take one pass.
        let rereads = y == x || matches!(mode, Mode::Filtered(_));
        y = resize_axis(ir, y, axis, &axes[axis], mode, extrapolation, rereads)?;
    }
    if y.dtype == x.dtype {
        return Ok(y);
    }
    let [lowest, highest] = [Reduction::Max, Reduction::Min].map(|end| end.identity(x.dtype) as f32);
    let is_plain_linear = matches!(mode, Mode::Filtered(Filter { cubic: None, antialias: false, .. }));
    let round = Function::texel(Role::Map, glsl!("resize/to_integer.glsl"))
        .input("x", y)
        .flag("TRUNCATES", as_onnxruntime && is_plain_linear)
        .constant("CONVERT", x.number().conversion());
    ir.apply(round.uniform("range", [lowest, highest, 0.0, 0.0]), x.dtype, &shape)
}

/// The fast paths for height and width: upsampling by whole factors, and plain bilinear. It is `None` if neither
/// applies.
fn resize_planes(ir: &mut Ir, x: Value, axes: &[Axis], mode: Mode) -> Result<Option<Value>> {
    let [batch, channels, rows, columns] = axes else { return Ok(None) };
    if !batch.is_unchanged() || !channels.is_unchanged() || rows.transform == Transform::Crop {
        return Ok(None);
    }
    match mode {
        Mode::Nearest(round) => {
            let whole_factor = |axis: &Axis| {
                let factor = axis.resized / axis.extent;
                let repeated = (0..axis.extent as i64).flat_map(|index| std::iter::repeat_n(index, factor));
                (axis.is_unchanged() || factor > 0 && repeated.eq(axis.nearest(round))).then_some(factor)
            };
            let factors = whole_factor(rows).zip(whole_factor(columns));
            factors.map(|factors| ir.repeat_planes(x, factors.into())).transpose()
        }
        Mode::Filtered(filter) if x.dtype.is_float() && rows.taps(filter) == 2 && columns.taps(filter) == 2 => {
            let (across, down) = (columns.line(), rows.line());
            let bilinear = Function::texel(Role::Gather, glsl!("resize/bilinear.glsl"))
                .input("x", x)
                .uniform("line", [across[0], down[0], across[1], down[1]])
                .with_reach(|| Reach::of_planes([rows.reach(mode), columns.reach(mode)]));
            let shape = [batch.extent, channels.extent, rows.resized, columns.resized];
            ir.apply(bilinear.rereading().calls(4), x.dtype, &shape).map(Some)
        }
        Mode::Filtered(_) => Ok(None),
    }
}

/// Filtering gives floats, whatever the input's type.
fn resize_axis(
    ir: &mut Ir,
    x: Value,
    index: usize,
    axis: &Axis,
    mode: Mode,
    extrapolation: f32,
    rereads: bool,
) -> Result<Value> {
    let mut shape = x.shape().to_vec();
    shape[index] = axis.resized;
    let component = Size::component(x.rank(), index);
    if component == 2 {
        // Four channels share a texel, so the channel axis is reshaped to rows and resized as those.
        let rows =
            ir.reshape(x, &[1, shape[..index].iter().product(), axis.extent, x.size().height * x.size().width])?;
        let resized = resize_axis(ir, rows, 2, axis, mode, extrapolation, rereads)?;
        return ir.reshape(resized, &shape);
    }
    let shared = component == 1 && x.rank() > 4;
    let inner = if shared { shape[index + 1..x.rank() - 1].iter().product() } else { 1 };
    let (firsts, function, dtype) = match mode {
        Mode::Nearest(round) => {
            let function = Function::texel(Role::Gather, glsl!("resize/axis.glsl"));
            (axis.nearest(round), function.constant("weights", ""), x.dtype)
        }
        Mode::Filtered(filter) => {
            let ((firsts, weights), taps) = (axis.filtered(filter), axis.taps(filter));
            let weights = ir.constant(Tensor::from_f32(&[1, 1, taps, axis.resized], weights)?)?;
            let function = Function::texel(Role::Heavy, glsl!("resize/axis.glsl")).input("weights", weights);
            (firsts, function.iterations(taps), if x.dtype.is_float() { x.dtype } else { DType::F32 })
        }
    };
    let mut function = function
        .input("x", x)
        .input("first", ir.constant(Tensor::from_i64(&[1, 1, axis.resized], firsts)?)?)
        .constant("COMPONENT", ["x", "y", "z", "w"][component])
        .constant("OUTSIDE", OUTSIDE)
        .flag("SHARED", shared)
        .flag("CROP", axis.transform == Transform::Crop)
        .flag("NEAREST", matches!(mode, Mode::Nearest(_)))
        .uniform("axis", [axis.extent, axis.resized, inner, 0])
        .uniform("extrapolation", extrapolation)
        .with_reach(|| Some([0, 1, 2, 3].map(|other| if other == index { axis.reach(mode) } else { Reach::Own })));
    function.rereads = rereads;
    if dtype == x.dtype { ir.apply(function, dtype, &shape) } else { ir.apply_precisely(function, dtype, &shape) }
}
