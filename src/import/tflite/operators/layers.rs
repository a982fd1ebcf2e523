//! Convolutions, products, pooling, resizing and normalisation.

use super::{Operator, many, one};
use crate::base::error::{Error, Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Attribute, INFERS_GROUPS, LITERT_NEAREST, ValueId};
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("CONV_2D", |op| conv(op, &[0, 3, 1, 2], 3)),
    one("DEPTHWISE_CONV_2D", |op| conv(op, &[3, 0, 1, 2], 4)),
    one("CONV_3D", conv_3d),
    one("CONV_3D_TRANSPOSE", conv_3d_transpose),
    one("TRANSPOSE_CONV", transpose_conv),
    one("Convolution2DTransposeBias", transpose_conv_with_bias).custom(),
    one("FULLY_CONNECTED", fully_connected),
    one("BATCH_MATMUL", batch_matmul),
    one("AVERAGE_POOL_2D", |op| pool(op, |op, x, window| op.node("AveragePool", &[x], window))),
    one("MAX_POOL_2D", |op| pool(op, |op, x, window| op.node("MaxPool", &[x], window))),
    one("L2_POOL_2D", |op| pool(op, root_mean_square)),
    many("MaxPoolingWithArgmax2D", pool_with_indices).custom(),
    one("MaxUnpooling2D", unpool).custom(),
    one("RESIZE_BILINEAR", resize_bilinear),
    one("RESIZE_NEAREST_NEIGHBOR", resize_nearest).moving(),
    one("Resampler", resample).custom(),
    one("L2_NORMALIZATION", l2_normalisation),
    one("LOCAL_RESPONSE_NORMALIZATION", local_response),
];

type Attributes = [(&'static str, Attribute)];
/// The attributes for a layer's padding and strides.
type Window = Vec<(&'static str, Attribute)>;

fn padding(is_same: bool) -> (&'static str, Attribute) {
    ("auto_pad", if is_same { "SAME_UPPER" } else { "VALID" }.into())
}

/// The first three options of each layer that slides over rows and columns.
fn padding_and_strides(op: &Operation) -> Result<Window> {
    Ok(vec![padding(op.options().get::<u8>(0)? == 0), ("strides", [op.int(2)?, op.int(1)?].into())])
}

fn dilations(op: &Operation, fields: &[usize]) -> Result<(&'static str, Attribute)> {
    let dilation = |&field: &usize| Ok(op.options().optional::<i32>(field)?.unwrap_or(1).into());
    Ok(("dilations", fields.iter().map(dilation).collect::<Result<Vec<i64>>>()?.into()))
}

/// A layer's weights as floats. `x` is the input that they apply to.
pub(super) fn weights(op: &mut Operation, x: usize, input: usize) -> Result<ValueId> {
    let declared = op.declared(input)?;
    let is_plain_byte =
        declared.is_quantised() && declared.four_bit_type().is_none() && declared.quant_params.details.is_none();
    // The first converters wrote the signed weights of a float layer as uint8.
    if declared.dtype()? == DType::U8 && is_plain_byte && op.declared(x)?.dtype()?.is_float() {
        let stored = op.stored_input(input)?;
        let (signed, [scales, _]) = (op.cast(stored, DType::I8)?, declared.scales_and_zeros()?);
        let scales = op.shared.graph.add_constant(scales);
        return op.node(
            "DequantizeLinear",
            &[signed, scales],
            &[("axis", i64::from(declared.quant_params.axis).into())],
        );
    }
    op.input(input)
}

/// A layer's bias as floats. An integer bias is scaled by the input's scale times the weights', whatever scale it
/// declares.
pub(super) fn bias(op: &mut Operation, [x, weights, bias]: [usize; 3]) -> Result<Option<ValueId>> {
    let Some(value) = op.optional(bias)? else { return Ok(None) };
    let [x, weights, bias] = [op.declared(x)?, op.declared(weights)?, op.declared(bias)?];
    if bias.is_quantised() || bias.dtype()?.is_float() {
        return Ok(Some(value));
    }
    let (&[scale], true) = (&x.quant_params.scales[..], weights.is_quantised()) else {
        bail!(InvalidModel, "its bias is {}, but its input and weights are not quantised", bias.dtype()?);
    };
    let scales = &weights.quant_params.scales;
    op.file.budget.charge(4 * scales.len() as u64)?;
    let units = Tensor::from_f32(&[scales.len()], scales.iter().map(|own| own * scale).collect())?;
    let (steps, units) = (op.cast(value, DType::F32)?, op.shared.graph.add_constant(units));
    op.node("Mul", &[steps, units], &[]).map(Some)
}

/// `order` arranges the weights as ONNX has them. The dilations follow the activation among the options.
fn conv(op: &mut Operation, order: &[i64], activation: usize) -> Result<ValueId> {
    let (x, weights) = (op.planar(0)?, weights(op, 0, 1)?);
    let inputs = [Some(x), Some(op.transpose(weights, order)?), bias(op, [0, 1, 2])?];
    let mut attributes = padding_and_strides(op)?;
    attributes.push((INFERS_GROUPS, 1.into()));
    attributes.push(match op.dilations.get(&op.index(0)?) {
        Some(&block) => ("dilations", block.into()),
        None => dilations(op, &[activation + 2, activation + 1])?,
    });
    let y = op.nodes("Conv", &inputs, &attributes, 1)?[0];
    let y = op.fused(y, activation)?;
    op.interleaved(y)
}

fn conv_3d(op: &mut Operation) -> Result<ValueId> {
    volume_layer(op, "Conv", [0, 1, 2], None)
}

fn conv_3d_transpose(op: &mut Operation) -> Result<ValueId> {
    let shape = op.input(0)?;
    volume_layer(op, "glownet.ConvTranspose", [2, 1, 3], Some(shape))
}

/// A 3-D convolution. `inputs` has the input indices of the volume, the weights and the bias.
fn volume_layer(op: &mut Operation, operator: &str, inputs: [usize; 3], shape: Option<ValueId>) -> Result<ValueId> {
    let (x, weights) = (op.input(inputs[0])?, op.input(inputs[1])?);
    let (x, weights) = (op.transpose(x, &[0, 4, 1, 2, 3])?, op.transpose(weights, &[4, 3, 0, 1, 2])?);
    let inputs = [Some(x), Some(weights), bias(op, inputs)?, shape];
    let strides = ("strides", [op.int(1)?, op.int(3)?, op.int(2)?].into());
    let attributes = [padding(op.options().get::<u8>(0)? == 0), strides, dilations(op, &[5, 7, 6])?];
    let y = op.nodes(operator, &inputs, &attributes, 1)?[0];
    let y = op.fused(y, 4)?;
    op.transpose(y, &[0, 2, 3, 4, 1])
}

/// A transposed 2-D convolution. `inputs` has the input indices of the feature map, the weights and the bias.
fn transposed(op: &mut Operation, inputs: [usize; 3], shape: Option<ValueId>, window: &Attributes) -> Result<ValueId> {
    let (x, weights) = (op.planar(inputs[0])?, weights(op, inputs[0], inputs[1])?);
    let inputs = [Some(x), Some(op.transpose(weights, &[3, 0, 1, 2])?), bias(op, inputs)?, shape];
    Ok(op.nodes("glownet.ConvTranspose", &inputs, window, 1)?[0])
}

fn transpose_conv(op: &mut Operation) -> Result<ValueId> {
    let (shape, window) = (op.input(0)?, padding_and_strides(op)?);
    let y = transposed(op, [2, 1, 3], Some(shape), &window)?;
    let y = op.fused(y, 3)?;
    op.interleaved(y)
}

/// MediaPipe's options are a C struct of integers. It begins with the padding, which is 1 for SAME, and the strides.
fn mediapipe_options<const N: usize>(op: &Operation) -> Result<([i64; N], Window)> {
    let words = op.source.custom_options.as_chunks().0.first_chunk::<N>();
    let words = words.ok_or_else(|| Error::InvalidModel("its options are missing".into()))?;
    let words = words.map(|word| i64::from(i32::from_le_bytes(word)));
    ensure!(matches!(words[0], 1 | 2), "padding {} is unknown", words[0]);
    Ok((words, vec![padding(words[0] == 1), ("strides", [words[2], words[1]].into())]))
}

fn transpose_conv_with_bias(op: &mut Operation) -> Result<ValueId> {
    let (_, window) = mediapipe_options::<3>(op)?;
    let y = transposed(op, [0, 1, 2], None, &window)?;
    op.interleaved(y)
}

/// The transpose of an input that holds weights.
pub(super) fn columns(op: &mut Operation, input: usize) -> Result<ValueId> {
    let weights = weights(op, 0, input)?;
    op.transpose(weights, &[1, 0])
}

/// Multiplies `x` by the transpose of the weights in an input.
pub(super) fn linear(op: &mut Operation, x: ValueId, input: usize) -> Result<ValueId> {
    let columns = columns(op, input)?;
    op.node("MatMul", &[x, columns], &[])
}

fn fully_connected(op: &mut Operation) -> Result<ValueId> {
    if op.options().get::<u8>(1)? != 0 {
        bail!(Unsupported, "shuffled weights are not supported");
    }
    let mut x = op.input(0)?;
    if op.flag(2)? == 0 {
        let (rows, weights) = (op.list(&[-1])?, op.input(1)?);
        let columns = op.node("Shape", &[weights], &[("start", 1.into())])?;
        let shape = op.node("Concat", &[rows, columns], &[("axis", 0.into())])?;
        x = op.node("Reshape", &[x, shape], &[])?;
    }
    let mut y = linear(op, x, 1)?;
    if let Some(bias) = bias(op, [0, 1, 2])? {
        y = op.node("Add", &[y, bias], &[])?;
    }
    op.fused(y, 0)
}

/// From int8 to int32, it sums the products of the stored integers, whatever their scales and zero points.
fn integer_matmul(op: &mut Operation) -> Result<ValueId> {
    let mut operands = [op.stored_input(0)?, op.stored_input(1)?];
    for (input, operand) in operands.iter_mut().enumerate() {
        let declared = op.declared(input)?;
        let (rank, dtype) = (declared.shape.len(), declared.dtype()?);
        ensure!(dtype == DType::I8 && rank >= 2, "an int32 result needs two matrices of int8");
        if op.flag(input)? != 0 {
            op.file.budget.charge(8 * rank as u64)?;
            let mut order: Vec<i64> = (0..rank as i64).collect();
            order.swap(rank - 2, rank - 1);
            *operand = op.transpose(*operand, &order)?;
        }
    }
    op.node("MatMulInteger", &operands, &[])
}

fn batch_matmul(op: &mut Operation) -> Result<ValueId> {
    if op.result_type()? == DType::I32 && op.declared(0)?.dtype()? != DType::I32 {
        return integer_matmul(op);
    }
    let (inputs, attributes) = (op.inputs::<2>()?, [("transA", op.flag(0)?.into()), ("transB", op.flag(1)?.into())]);
    op.node("com.microsoft.FusedMatMul", &inputs, &attributes)
}

fn pool(op: &mut Operation, merge: fn(&mut Operation, ValueId, &Attributes) -> Result<ValueId>) -> Result<ValueId> {
    let (x, mut window) = (op.planar(0)?, padding_and_strides(op)?);
    window.push(("kernel_shape", [op.int(4)?, op.int(3)?].into()));
    let y = merge(op, x, &window)?;
    let y = op.fused(y, 5)?;
    op.interleaved(y)
}

fn root_mean_square(op: &mut Operation, x: ValueId, window: &Attributes) -> Result<ValueId> {
    let squares = op.node("Mul", &[x, x], &[])?;
    let mean = op.node("AveragePool", &[squares], window)?;
    op.node("Sqrt", &[mean], &[])
}

fn pool_with_indices(op: &mut Operation) -> Result<Vec<ValueId>> {
    let ([.., width, height, activation], mut window) = mediapipe_options::<6>(op)?;
    window.push(("kernel_shape", [height, width].into()));
    let x = op.planar(0)?;
    let results = op.nodes("glownet.MaxPoolWithPlaces", &[Some(x)], &window, 2)?;
    let maxima = op.activate(results[0], activation.try_into().unwrap_or(u8::MAX))?;
    Ok(vec![op.interleaved(maxima)?, op.interleaved(results[1])?])
}

fn unpool(op: &mut Operation) -> Result<ValueId> {
    let ([_, across, down, width, height], _) = mediapipe_options::<5>(op)?;
    // TensorFlow Addons has an operator of the same name, whose integer indices are relative to the whole map, not to a
    // window.
    if [across, down] != [width, height] || !op.declared(1)?.dtype()?.is_float() {
        bail!(Unsupported, "its windows must lie side by side, and its indices must be MediaPipe's floats");
    }
    let inputs = [op.planar(0)?, op.planar(1)?];
    let y = op.node("glownet.UnpoolFromPlaces", &inputs, &[("kernel_shape", [height, width].into())])?;
    op.interleaved(y)
}

fn resize(op: &mut Operation, mode: &[(&'static str, Attribute)]) -> Result<ValueId> {
    let inputs = [Some(op.planar(0)?), None, None, Some(op.input(1)?)];
    let y = op.nodes("Resize", &inputs, &[mode, &[("axes", [2, 3].into())]].concat(), 1)?[0];
    op.interleaved(y)
}

fn resize_bilinear(op: &mut Operation) -> Result<ValueId> {
    let transform = match [op.flag(2)?, op.flag(3)?] {
        [0, 0] => "asymmetric",
        [1, 0] => "align_corners",
        [0, 1] => "half_pixel",
        _ => bail!(InvalidModel, "it cannot have both align_corners and half_pixel_centers"),
    };
    resize(op, &[("mode", "linear".into()), ("coordinate_transformation_mode", transform.into())])
}

fn resize_nearest(op: &mut Operation) -> Result<ValueId> {
    let (aligns, is_centred) = (op.flag(0)?.into(), op.flag(1)?.into());
    let transform = ("coordinate_transformation_mode", LITERT_NEAREST.into());
    resize(op, &[transform, ("align_corners", aligns), ("half_pixel_centers", is_centred)])
}

fn resample(op: &mut Operation) -> Result<ValueId> {
    let (x, points) = (op.planar(0)?, op.input(1)?);
    let (y, _) = sample(op, x, points)?;
    op.interleaved(y)
}

/// Samples an NCHW map bilinearly at (column, row) points. It returns the samples, and the map's width and height.
pub(super) fn sample(op: &mut Operation, x: ValueId, points: ValueId) -> Result<(ValueId, ValueId)> {
    let sides = op.list(&[3, 2])?;
    let shape = op.node("Shape", &[x], &[])?;
    let sides = op.node("Gather", &[shape, sides], &[])?;
    let (sides, one, two) = (op.cast(sides, DType::F32)?, op.float(1.0)?, op.float(2.0)?);
    // GridSample has -1 and 1 for the map's outer edges.
    let mut grid = points;
    for (operator, operand) in [("Mul", two), ("Add", one), ("Div", sides), ("Sub", one)] {
        grid = op.node(operator, &[grid, operand], &[])?;
    }
    Ok((op.node("GridSample", &[x, grid], &[])?, sides))
}

fn l2_normalisation(op: &mut Operation) -> Result<ValueId> {
    let (x, last, least) = (op.input(0)?, op.list(&[-1])?, op.float(1e-6)?);
    let norm = op.node("ReduceL2", &[x, last], &[])?;
    let norm = op.node("Max", &[norm, least], &[])?;
    let y = op.node("Div", &[x, norm], &[])?;
    op.fused(y, 0)
}

fn local_response(op: &mut Operation) -> Result<ValueId> {
    let (x, size, options) = (op.planar(0)?, 2 * op.int(0)? + 1, op.options());
    let [bias, alpha, beta]: [f32; 3] = [options.get(1)?, options.get(2)?, options.get(3)?];
    let alpha = alpha * size as f32;
    let attributes = [("size", size.into()), ("bias", bias.into()), ("alpha", alpha.into()), ("beta", beta.into())];
    let y = op.node("LRN", &[x], &attributes)?;
    op.interleaved(y)
}
