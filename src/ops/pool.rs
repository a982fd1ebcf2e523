//! Max, average and Lp pooling, over a window or over all the spatial axes.

use super::window::{Window, innermost_first, per_axis};
use super::{Call, Operator, op, op_many};
use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{DIV, Elementwise, Function, FunctionKind, Ir, Reduction, ResultBounds, Role, Value, strides};

const MAX_INLINED_TAPS: usize = 4;

pub(super) const OPERATORS: &[Operator] = &[
    op("AveragePool", |ir, call| windowed(ir, call, average(call)?)),
    op("GlobalAveragePool", |ir, call| global(ir, call, average(call)?)),
    op("GlobalLpPool", |ir, call| global(ir, call, norm(call)?)),
    op("GlobalMaxPool", |ir, call| global(ir, call, Pooling::Max)),
    op("LpPool", |ir, call| windowed(ir, call, norm(call)?)),
    op_many("MaxPool", max_pool),
];

/// A window with more taps than this is pooled one axis after another.
const JOINT_TAPS: usize = 64;

const POWER: Elementwise = Elementwise { glsl: "lp_power", cpu: |x| x[0].abs().powf(x[1]) };
const ROOT: Elementwise = Elementwise { glsl: "lp_root", cpu: |x| x[0].powf(x[1].recip()) };

#[derive(Clone, Copy, PartialEq)]
enum Pooling {
    Max,
    Average { count_padding: bool },
    Norm { order: f32 },
}

fn average(call: &Call) -> Result<Pooling> {
    call.float_input(0)?;
    Ok(Pooling::Average { count_padding: call.flag("count_include_pad", false)? })
}

fn norm(call: &Call) -> Result<Pooling> {
    call.float_input(0)?;
    let order = call.float("p")?.unwrap_or(2.0);
    ensure!(order > 0.0, "p must be positive");
    Ok(Pooling::Norm { order })
}

fn spatial_input(call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    ensure!(x.rank() > 2, "input {:?} has no spatial axis", x.shape());
    Ok(x)
}

fn global(ir: &mut Ir, call: &Call, pooling: Pooling) -> Result<Value> {
    let x = spatial_input(call)?;
    let axes: Vec<usize> = (2..x.rank()).collect();
    match pooling {
        Pooling::Max => ir.reduce(Reduction::Max, x, &axes),
        Pooling::Average { .. } => {
            let sum = ir.reduce(Reduction::Sum, x, &axes)?;
            let count = ir.scalar(DType::F32, x.shape()[2..].iter().product::<usize>() as f64)?;
            ir.map(DIV, &[sum, count])
        }
        Pooling::Norm { order } => {
            let order = ir.scalar(DType::F32, order.into())?;
            let powers = ir.map(POWER, &[x, order])?;
            let sum = ir.reduce(Reduction::Sum, powers, &axes)?;
            ir.map(ROOT, &[sum, order])
        }
    }
}

/// The window, and the shape of the result.
fn placed_window(call: &Call, x: Value) -> Result<(Window, Vec<usize>)> {
    let extents = &x.shape()[2..];
    ensure!(call.ints("kernel_shape")?.is_some_and(|kernel| !kernel.is_empty()), "kernel_shape is missing");
    let window = Window::over(call, &per_axis(call, "kernel_shape", extents.len(), 1)?, extents)?;
    let rounds_up = call.flag("ceil_mode", false)?;
    let mut shape = x.shape()[..2].to_vec();
    for (axis, &extent) in extents.iter().enumerate() {
        let (end, stride) = (extent as i64 + window.before[axis], window.stride[axis] as i64);
        let padded = end + window.after[axis];
        ensure!(padded + stride <= i32::MAX.into(), "pads {:?} are too large", [&window.before, &window.after]);
        let room = padded - window.span(axis) + if rounds_up { stride - 1 } else { 0 };
        ensure!(room >= 0, "the kernel {:?} is larger than the padded input {extents:?}", window.kernel);
        // Rounding up adds no window that would begin past the input.
        let last = room / stride;
        shape.push((last + i64::from(!rounds_up || last * stride < end)) as usize);
    }
    Ok((window, shape))
}

fn windowed(ir: &mut Ir, call: &Call, pooling: Pooling) -> Result<Value> {
    let mut x = spatial_input(call)?;
    let (window, shape) = placed_window(call, x)?;
    if window.kernel.iter().fold(1usize, |taps, &kernel| taps.saturating_mul(kernel)) <= JOINT_TAPS {
        return ir.apply(pool(x, pooling, &window, &shape)?, x.dtype, &shape);
    }
    let is_plain = window.before.iter().chain(&window.after).all(|&pad| pad == 0);
    if is_plain && window.kernel == x.shape()[2..] && window.dilation.iter().all(|&dilation| dilation == 1) {
        return global(ir, call, pooling);
    }
    for axis in 0..window.kernel.len() {
        let mut part = x.shape().to_vec();
        part[2 + axis] = shape[2 + axis];
        x = ir.apply(pool(x, pooling, &along(&window, axis), &part)?, x.dtype, &part)?;
    }
    Ok(x)
}

/// What a window does on one axis, with the others left as they are.
fn along(window: &Window, axis: usize) -> Window {
    fn only<T: Copy>(values: &[T], axis: usize, rest: T) -> Vec<T> {
        (0..values.len()).map(|i| if i == axis { values[i] } else { rest }).collect()
    }
    Window {
        kernel: only(&window.kernel, axis, 1),
        stride: only(&window.stride, axis, 1),
        dilation: only(&window.dilation, axis, 1),
        before: only(&window.before, axis, 0),
        after: only(&window.after, axis, 0),
    }
}

fn pool(x: Value, pooling: Pooling, window: &Window, shape: &[usize]) -> Result<Function> {
    let kernel = innermost_first(&window.kernel, 1);
    let lowest = Tensor::from_fn(x.dtype, &[], |_| Reduction::Max.identity(x.dtype))?.word(0);
    let iterations = window.kernel.iter().rfold(0usize, |inner, &taps| taps.saturating_mul(inner.saturating_add(1)));
    let mut pool = Function::texel(Role::Heavy, glsl!("pool/window.glsl"))
        .input("x", x)
        .constant("INPUT", x.number().texel())
        .constant("KERNEL_X", kernel[0])
        .constant("KERNEL_Y", kernel[1])
        .constant("KERNEL_Z", kernel[2])
        .flag("VOLUME", x.rank() == 5)
        .flag("FLOAT", x.dtype.is_float())
        .flag("MAX", pooling == Pooling::Max)
        .flag("AVERAGE", matches!(pooling, Pooling::Average { .. }))
        .flag("COUNT_PADDING", pooling == Pooling::Average { count_padding: true })
        .flag("INDICES", false)
        .constant("index_stride", "")
        .uniform("order", if let Pooling::Norm { order } = pooling { order } else { 1.0 })
        .uniform("lowest", lowest as i32)
        .uniform("stride", innermost_first(&window.stride, 1))
        .uniform("dilation", innermost_first(&window.dilation, 1))
        .uniform("before", innermost_first(&window.before, 0))
        .uniform("after", innermost_first(&window.after, 0))
        .uniform("input_extent", innermost_first(&x.shape()[2..], 1))
        .uniform("output_rows", innermost_first(&shape[2..], 1)[1])
        .with_reach(|| window.reach())
        .iterations(iterations);
    pool.rereads = window.kernel.iter().zip(&window.stride).any(|(kernel, stride)| kernel > stride);
    // A small window costs less inside the pass that reads it than a pass of its own does.
    let taps = window.kernel.iter().fold(1usize, |taps, &extent| taps.saturating_mul(extent));
    if taps <= MAX_INLINED_TAPS && !pool.rereads {
        (pool.role, pool.calls) = (Role::Gather, taps);
    }
    Ok(if pooling == Pooling::Max { pool.copies(&["x"]) } else { pool })
}

fn max_pool(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let mut results = vec![windowed(ir, call, Pooling::Max)?];
    if call.outputs.get(1).is_some_and(Option::is_some) {
        let x = call.input(0)?;
        let ((window, shape), extents) = (placed_window(call, x)?, &x.shape()[2..]);
        let is_column_major = call.flag("storage_order", false)?;
        let steps = match is_column_major {
            true => (0..extents.len()).map(|axis| extents[..axis].iter().product()).collect(),
            false => strides(extents),
        };
        let mut indices = pool(x, Pooling::Max, &window, &shape)?.flag("INDICES", true).with_reach(|| None);
        indices = indices.result_bounds(ResultBounds::Indices(x.count()));
        if !is_column_major {
            indices = indices.meaning(FunctionKind::MaxIndices(window.sliding()));
        }
        results.push(ir.apply(indices.uniform("index_stride", innermost_first(&steps, 0)), DType::I64, &shape)?);
    }
    Ok(results)
}
