//! Forces every kernel variant, and holds it against a naive f64 reference.

use super::{Kernel, Layer};
use crate::limits::Family;
use crate::plan::Target;
use crate::{Api, Backend, DType, Device, GraphBuilder, Network, Options, Tensor};

fn noise(shape: &[usize]) -> Tensor {
    Tensor::from_fn(DType::F32, shape, |index| ((index * index + 3 * index) % 1009) as f64 / 504.0 - 1.0).unwrap()
}

/// With one row and column of zeros before, and a ReLU after.
fn reference(layer: &Layer, x: &Tensor, weights: &Tensor) -> Vec<f64> {
    let (&[_, inputs, height, width], [rows, columns]) = (x.shape(), layer.kernel) else { unreachable!() };
    let [batch, outputs, output_height, output_width] = layer.output.shape();
    let element = |index: usize| {
        let (at, plane) =
            ([index / output_width % output_height, index % output_width], index / output_width / output_height);
        let product = |tap: usize| {
            let (c, offset) = (tap / rows / columns, [tap / columns % rows, tap % columns]);
            let [y, x_] = [0, 1].map(|i| (at[i] * layer.stride[i] + offset[i] * layer.dilation[i]).checked_sub(1));
            let value = x.get(((plane / outputs * inputs + c) * height + y?) * width + x_?);
            Some(value * weights.get(plane % outputs * inputs * rows * columns + tap))
        };
        (0..inputs * rows * columns).filter_map(product).sum::<f64>().max(0.0)
    };
    (0..batch * outputs * output_height * output_width).map(element).collect()
}

/// Runs the layer with each variant that `select` leaves of those that it would have at the given nominal sides.
fn check(layer: Layer, nominal_sides: &[usize], select: fn(&Kernel) -> bool) {
    let api = if std::env::var("GLOWNET_TEST_API").is_ok_and(|api| api == "gl") { Api::Gl } else { Api::Gles };
    let device = Device::headless_with(api).unwrap();
    let [batch, outputs, height, width] = layer.output.shape();
    let x = noise(&[batch, layer.inputs, layer.span(0, height) - 1, layer.span(1, width) - 1]);
    let weights = noise(&[outputs, layer.inputs, layer.kernel[0], layer.kernel[1]]);
    let expected = reference(&layer, &x, &weights);

    let mut graph = GraphBuilder::new();
    let operands = [
        graph.input("x", DType::F32, &x.shape().iter().map(|&n| n.into()).collect::<Vec<_>>()),
        graph.constant(weights),
    ];
    let [strides, dilations] = [layer.stride, layer.dilation].map(|pair| pair.map(|n| n as i64).into());
    let y =
        graph.node("Conv", &operands, &[("pads", [1, 1, 0, 0].into()), ("strides", strides), ("dilations", dilations)]);
    let y = graph.node("Relu", &[y], &[]);
    graph.output("y", y);
    let model = graph.build().unwrap();

    for backend in &[Backend::Compute, Backend::Fragment][usize::from(!device.limits().compute)..] {
        let options = Options { backend: Some(*backend), ..Options::default() };
        let mut target = Target::new(&options, device.limits()).unwrap();
        let mut tried = Vec::new();
        for (&side, family) in
            nominal_sides.iter().flat_map(|side| [Family::Desktop, Family::Mobile, Family::Software].map(|f| (side, f)))
        {
            target.limits.family = family;
            let nominal = Layer { output: crate::ir::Size { height: side, width: side, ..layer.output }, ..layer };
            for kernel in nominal.variants(&target).into_iter().filter(select) {
                if tried.contains(&kernel) {
                    continue;
                }
                tried.push(kernel);
                let mut network = Network::new(&device, &model, options.clone()).unwrap();
                network.force_kernel(layer, kernel);
                let actual = network.run(std::slice::from_ref(&x)).unwrap().remove(0);
                assert_eq!(actual.shape(), layer.output.shape());
                let close = |(actual, expected): (f64, &f64)| (actual - expected).abs() <= 1e-4 * (1.0 + expected);
                assert!(actual.values().zip(&expected).all(close), "{kernel:?} is wrong for {layer:?}");
            }
        }
        assert!(!tried.is_empty());
    }
}

fn layer(inputs: usize, output: [usize; 4], kernel: [usize; 2]) -> Layer {
    Layer { inputs, output: crate::ir::Size::of(&output), kernel, stride: [1, 1], dilation: [1, 1] }
}

#[test]
fn every_variant_of_a_3x3_layer() {
    check(layer(10, [2, 70, 11, 35], [3, 3]), &[256], |kernel| !matches!(kernel, Kernel::Tiled(_)));
}

#[test]
fn every_tile_with_stride_and_dilation() {
    let layer = Layer { stride: [2, 1], dilation: [1, 2], ..layer(6, [2, 70, 9, 18], [2, 2]) };
    check(layer, &[256], |kernel| !matches!(kernel, Kernel::Direct(_)));
}

#[test]
fn every_split_of_the_input_channels() {
    check(layer(134, [2, 22, 5, 7], [1, 1]), &[1, 24], |_| true);
}

#[test]
fn every_variant_of_an_rgb_layer() {
    check(layer(3, [1, 3, 10, 19], [6, 5]), &[256], |_| true);
}
