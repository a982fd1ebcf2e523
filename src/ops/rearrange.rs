//! Operators that reorder or repeat elements.

use super::shape::{distinct_axes, extents};
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::ir::{Function, Ir, Reach, Role, Value, broadcast_shape, strides};

pub(super) const OPERATORS: &[Operator] = &[
    op("Transpose", transpose),
    op("Expand", expand),
    op("Tile", tile),
    op("DepthToSpace", depth_to_space),
    op("SpaceToDepth", space_to_depth),
];

fn transpose(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let order = match call.ints("perm")? {
        Some(order) => distinct_axes(order, x.rank())?,
        None => (0..x.rank()).rev().collect(),
    };
    ir.transpose(x, &order)
}

fn expand(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, shape) = (call.input(0)?, extents(ir, call.input(1)?)?);
    ir.broadcast(x, &broadcast_shape(&[x.shape(), &shape])?)
}

fn tile(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, repeats) = (call.input(0)?, extents(ir, call.input(1)?)?);
    ensure!(repeats.len() == x.rank(), "repeats {repeats:?} do not fit shape {:?}", x.shape());
    let (mut steps, mut shape) = (Vec::new(), Vec::new());
    for ((&extent, stride), times) in x.shape().iter().zip(strides(x.shape())).zip(repeats) {
        steps.extend([(times, 0), (extent, stride as isize)]);
        shape.push(extent.saturating_mul(times));
    }
    ir.strided(x, 0, &steps, &shape)
}

/// The input, its shape, and the side of a block.
fn blocks(call: &Call) -> Result<(Value, [usize; 4], usize)> {
    let (x, block) = (call.input(0)?, call.required_int("blocksize")?);
    ensure!(x.rank() == 4, "input {:?} must have 4 axes", x.shape());
    ensure!((1..=1 << 15).contains(&block), "blocksize {block} is out of range");
    Ok((x, x.size().shape(), block as usize))
}

fn depth_to_space(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, [batch, depth, height, width], block) = blocks(call)?;
    let (area, channels) = (block * block, depth / (block * block));
    ensure!(depth.is_multiple_of(area), "{depth} channels do not make blocks of {block}x{block}");
    let (channel_stride, pixel_stride) = match call.text("mode")?.unwrap_or("DCR") {
        "DCR" => (1, channels),
        "CRD" => (area, 1),
        mode => bail!(InvalidModel, "mode {mode:?} is unknown"),
    };
    let spread = Function::texel(Role::Gather, glsl!("ops/depth_to_space.glsl"))
        .input("x", x)
        .copies(&["x"])
        .constant("BLOCK", block)
        .uniform("stride", [channel_stride, pixel_stride, 0, 0])
        .with_reach(|| Reach::of_planes([Reach::upsampling(block, 0); 2]));
    let shape = [batch, channels, height.saturating_mul(block), width.saturating_mul(block)];
    ir.apply(spread.rereading().calls(4), x.dtype, &shape)
}

fn space_to_depth(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, [batch, channels, height, width], block) = blocks(call)?;
    let (rows, columns) = (height / block, width / block);
    ensure!((rows * block, columns * block) == (height, width), "{height}x{width} is no multiple of {block}x{block}");
    let strides = strides(&[batch, channels, rows, block, columns, block]);
    let steps = [(batch, 0), (block, 3), (block, 5), (channels, 1), (rows, 2), (columns, 4)];
    let steps = steps.map(|(extent, axis)| (extent, strides[axis] as isize));
    ir.strided(x, 0, &steps, &[batch, channels.saturating_mul(block * block), rows, columns])
}
