//! MediaPipe's operators for refining part of a face. One finds the matrix from a crop to the whole feature map, one
//! samples the crop, and one maps landmarks from the crop back. Only the first two rows of a 4x4 matrix are used.

use super::layers::sample;
use super::{Operator, one};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor, element_count};
use crate::graph::{Attribute, ValueId};
use crate::import::tflite::flex;
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("Landmarks2TransformMatrix", crop_matrix).custom(),
    one("TransformTensorBilinear", crop).custom(),
    one("TransformLandmarks", transform_landmarks).custom(),
];

/// Only version 2 is supported. Version 1 has different options and different arithmetic.
fn check_version(op: &Operation) -> Result<()> {
    match op.file.codes[op.source.code].version {
        2 => Ok(()),
        version => bail!(Unsupported, "it has version {version}, and 2 is supported"),
    }
}

fn floats(op: &mut Operation, shape: &[usize], numbers: &[f32]) -> Result<ValueId> {
    Ok(op.shared.graph.add_constant(Tensor::from_f32(shape, numbers.to_vec())?))
}

fn reshape(op: &mut Operation, x: ValueId, shape: &[i64]) -> Result<ValueId> {
    let shape = op.list(shape)?;
    op.node("Reshape", &[x, shape], &[])
}

fn slice(op: &mut Operation, x: ValueId, axis: i64, start: i64, end: i64) -> Result<ValueId> {
    let inputs = [x, op.list(&[start])?, op.list(&[end])?, op.list(&[axis])?];
    op.node("Slice", &inputs, &[])
}

/// The crop's width and height.
fn crop_size(op: &Operation) -> Result<[f32; 2]> {
    let size = [op.custom_number("output_width")?, op.custom_number("output_height")?];
    ensure!(size.iter().all(|&side| side >= 1.0 && side.fract() == 0.0), "a crop cannot have the size {size:?}");
    Ok(size)
}

/// Multiplies (x, y) points by a 2x2 matrix. It avoids MatMul, whose kernels may round their operands to 16 bits.
fn times(op: &mut Operation, points: ValueId, matrix: ValueId) -> Result<ValueId> {
    let mut terms = [0; 2];
    for (axis, term) in (0..).zip(&mut terms) {
        let factors = [slice(op, points, -1, axis, axis + 1)?, slice(op, matrix, 0, axis, axis + 1)?];
        *term = op.node("Mul", &factors, &[])?;
    }
    op.node("Add", &terms, &[])
}

/// Maps (x, y) points from the crop to the whole feature map, by the matrix in the second input.
fn transformed(op: &mut Operation, points: ValueId) -> Result<ValueId> {
    let matrix = op.input(1)?;
    let matrix = reshape(op, matrix, &[4, 4])?;
    let rows = slice(op, matrix, 0, 0, 2)?;
    let columns = op.transpose(rows, &[1, 0])?;
    let terms = [times(op, points, columns)?, slice(op, columns, 0, 3, 4)?];
    op.node("Add", &terms, &[])
}

/// The x and y of the landmarks with these indices.
fn landmarks(op: &mut Operation, places: &[i64]) -> Result<ValueId> {
    ensure!(!places.is_empty() && places.iter().all(|&place| place >= 0), "it names no landmark, or a negative one");
    let (all, places) = (op.input(0)?, op.list(places)?);
    let all = reshape(op, all, &[-1, 3])?;
    let chosen = op.node("Gather", &[all, places], &[])?;
    slice(op, chosen, 1, 0, 2)
}

/// The crop is the bounding box of some landmarks, in axes that are rotated to put two others at a given angle.
fn crop_matrix(op: &mut Operation) -> Result<ValueId> {
    check_version(op)?;
    let [left, right] = [op.custom_number("left_rotation_idx")?, op.custom_number("right_rotation_idx")?];
    let ends = [landmarks(op, &[right as i64])?, landmarks(op, &[left as i64])?];
    let line = op.node("Sub", &ends, &[])?;
    let (run, rise) = (slice(op, line, 1, 0, 1)?, slice(op, line, 1, 1, 2)?);
    let (slope, target) = (op.node("glownet.Atan2", &[rise, run], &[])?, op.custom_number("target_rotation_radians")?);
    let target = op.float(target)?;
    let angle = op.node("Sub", &[slope, target], &[])?;
    let (cosine, sine) = (op.node("Cos", &[angle], &[])?, op.node("Sin", &[angle], &[])?);
    let entries = [cosine, op.node("Neg", &[sine], &[])?, sine, cosine];
    let entries = op.node("Concat", &entries, &[("axis", 0.into())])?;
    // Its columns are the crop's axes.
    let axes = reshape(op, entries, &[2, 2])?;

    let subset = flex::integers(op.source.custom_options, "subset_idxs").unwrap_or_default();
    let (points, first_axis, half) = (landmarks(op, &subset)?, op.list(&[0])?, op.float(0.5)?);
    let turned = times(op, points, axes)?;
    let bounds = [op.node("ReduceMax", &[turned, first_axis], &[])?, op.node("ReduceMin", &[turned, first_axis], &[])?];
    let (extent, sum) = (op.node("Sub", &bounds, &[])?, op.node("Add", &bounds, &[])?);

    let ([width, height], scale) = (crop_size(op)?, [op.custom_number("scale_x")?, op.custom_number("scale_y")?]);
    let (scale, size) = (floats(op, &[2], &scale)?, floats(op, &[2], &[width, height])?);
    let extent = op.node("Mul", &[extent, scale], &[])?;
    let pixel = op.node("Div", &[extent, size], &[])?;
    let linear = op.node("Mul", &[axes, pixel], &[])?;
    let twice_the_corner = op.node("Sub", &[sum, extent], &[])?;
    let (corner, inverse) = (op.node("Mul", &[twice_the_corner, half], &[])?, op.transpose(axes, &[1, 0])?);
    let corner = times(op, corner, inverse)?;

    let columns = [linear, floats(op, &[2, 1], &[0.0; 2])?, reshape(op, corner, &[2, 1])?];
    let upper = op.node("Concat", &columns, &[("axis", 1.into())])?;
    let lower = floats(op, &[2, 4], &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0])?;
    let matrix = op.node("Concat", &[upper, lower], &[("axis", 0.into())])?;
    reshape(op, matrix, &[1, 4, 4])
}

/// Samples the crop bilinearly. The matrix applies to pixel centres, and a sample outside the map's pixel centres is 0.
fn crop(op: &mut Operation) -> Result<ValueId> {
    check_version(op)?;
    let [width, height] = crop_size(op)?.map(|side| side as usize);
    let shape = [1, height, width, 2];
    op.file.budget.charge(4 * element_count(&shape)? as u64)?;
    let centre = |index: usize| [index / 2 % width, index / 2 / width][index % 2] as f64 + 0.5;
    let centres = op.shared.graph.add_constant(Tensor::from_fn(DType::F32, &shape, centre)?);
    let (moved, half) = (transformed(op, centres)?, op.float(0.5)?);
    let (x, places) = (op.planar(0)?, op.node("Sub", &[moved, half], &[])?);
    let (samples, sides) = sample(op, x, places)?;

    let (zero, one, last_axis) = (op.float(0.0)?, op.float(1.0)?, op.list(&[-1])?);
    let last = op.node("Sub", &[sides, one], &[])?;
    let beyond = [op.node("Less", &[places, zero], &[])?, op.node("Greater", &[places, last], &[])?];
    let beyond = op.node("Or", &beyond, &[])?;
    let keeps_no_axis: [(&str, Attribute); 1] = [("keepdims", 0.into())];
    let is_outside = op.node("ReduceMax", &[beyond, last_axis], &keeps_no_axis)?;
    let y = op.node("Where", &[is_outside, zero, samples], &[])?;
    op.interleaved(y)
}

/// A third coordinate stays as it is.
fn transform_landmarks(op: &mut Operation) -> Result<ValueId> {
    check_version(op)?;
    let shape = &op.declared(0)?.shape;
    ensure!(matches!(shape[..], [1, _, 2 | 3]), "landmarks have shape {shape:?}, but must be one list of 2 or 3 each");
    let points = op.input(0)?;
    let parts = [transformed(op, points)?, slice(op, points, -1, 2, 3)?];
    op.node("Concat", &parts, &[("axis", (-1).into())])
}
