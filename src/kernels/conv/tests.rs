//! Runs every variant of the convolution kernels, and compares it with a naive f64 reference.

use super::Kernel;
use crate::ir::Size;
use crate::kernels::layer::Layer;
use crate::runtime::self_test::Case;
use crate::target::Target;
use crate::{Api, Backend, Device, Family, Options, Precision};

/// Runs the layer with each variant that `select` accepts, of those that any family has for outputs of the nominal
/// sides.
fn check(layer: Layer, precision: Precision, nominal_sides: &[usize], select: fn(&Kernel) -> bool) {
    check_case(&Case::of_layer(&layer, precision).unwrap(), layer, precision, nominal_sides, select);
}

fn check_case(case: &Case, layer: Layer, precision: Precision, nominal_sides: &[usize], select: fn(&Kernel) -> bool) {
    let api = if std::env::var("GLOWNET_TEST_API").is_ok_and(|api| api == "gl") { Api::Gl } else { Api::Gles };
    let device = Device::headless_with(api).unwrap();
    let mut count = 0;
    for &backend in &[Backend::Compute, Backend::Fragment][usize::from(!device.limits().compute)..] {
        let mut tried = Vec::new();
        for family in Family::ALL {
            let options = Options { backend: Some(backend), family: Some(family), precision, ..Options::default() };
            let target = Target::new(&options, device.limits()).unwrap();
            let at_side = |&side| Layer { output: Size { height: side, width: side, ..layer.output }, ..layer };
            let variants = nominal_sides.iter().flat_map(|side| at_side(side).variants(&target));
            for kernel in variants.chain([layer.fallback_kernel()]).filter(select) {
                if !tried.contains(&kernel) {
                    tried.push(kernel);
                    assert_eq!(
                        case.with_kernel(layer, kernel).run(&device, &options),
                        Ok(None),
                        "{family:?}: {layer:?}"
                    );
                }
            }
        }
        count += tried.len();
    }
    assert!(count > 0);
}

fn layer(inputs: usize, output: [usize; 4], kernel: [usize; 2]) -> Layer {
    Layer {
        inputs,
        output: Size::of(&output),
        kernel,
        stride: [1, 1],
        dilation: [1, 1],
        depthwise: false,
        is_direct: false,
        producer: None,
    }
}

#[test]
fn every_variant_of_a_3x3_layer() {
    check(layer(10, [2, 70, 11, 35], [3, 3]), Precision::F32, &[256], |kernel| !matches!(kernel, Kernel::Tiled(_)));
}

#[test]
fn every_tile_with_stride_and_dilation() {
    let layer = Layer { stride: [2, 1], dilation: [1, 2], ..layer(6, [2, 70, 9, 18], [2, 2]) };
    check(layer, Precision::F32, &[256], |kernel| !matches!(kernel, Kernel::Direct(_)));
}

#[test]
fn every_split_of_the_input_channels() {
    check(layer(134, [2, 22, 5, 7], [1, 1]), Precision::F32, &[1, 24], |_| true);
}

#[test]
fn every_variant_of_an_rgb_layer() {
    check(layer(3, [1, 3, 10, 19], [6, 5]), Precision::F32, &[256], |_| true);
}

#[test]
fn every_variant_of_a_depthwise_layer() {
    for precision in [Precision::F32, Precision::Fast] {
        for (kernel, stride, dilation) in [([3, 3], [1, 1], [1, 1]), ([4, 5], [1, 2], [2, 1]), ([8, 7], [2, 1], [1, 2])]
        {
            let layer = Layer { stride, dilation, depthwise: true, ..layer(1, [2, 10, 5, 11], kernel) };
            check(layer, precision, &[256], |_| true);
        }
    }
}

#[test]
fn every_variant_that_computes_a_depthwise_layer_too() {
    let few_channels = Layer { stride: [2, 1], dilation: [1, 2], depthwise: true, ..layer(1, [2, 10, 9, 13], [3, 5]) };
    let many_channels = Layer { depthwise: true, ..layer(1, [1, 534, 3, 3], [3, 3]) };
    for (depthwise, outputs) in [(few_channels, 3), (few_channels, 22), (many_channels, 70)] {
        let (case, layer) = Case::of_separable(&depthwise, &[outputs]).unwrap();
        check_case(&case, layer, Precision::F32, &[3, 64], |kernel| matches!(kernel, Kernel::Staged(_)));
    }
}

#[test]
fn every_variant_that_computes_two_1x1_layers() {
    let large = Layer { depthwise: true, ..layer(1, [2, 10, 9, 13], [3, 3]) };
    let small = Layer { stride: [2, 2], depthwise: true, ..layer(1, [3, 134, 1, 3], [3, 3]) };
    for (depthwise, outputs) in [(large, [3, 70]), (large, [22, 2]), (small, [38, 534])] {
        let (case, layer) = Case::of_separable(&depthwise, &outputs).unwrap();
        let is_fused = |kernel: &Kernel| matches!(kernel, Kernel::Staged(staged) if staged.computes_producer);
        check_case(&case, layer, Precision::F32, &[3, 200], is_fused);
    }
}

/// The input slices take more than one 16-bit run, and fill neither the last run nor the last iteration.
#[test]
fn every_16_bit_variant_of_a_3x3_layer() {
    let is_half = |kernel: &Kernel| matches!(kernel, Kernel::Dense(_) | Kernel::Winograd(_));
    check(layer(74, [2, 38, 7, 9], [3, 3]), Precision::Fast, &[256], is_half);
}

#[test]
fn every_16_bit_tile() {
    let layer = Layer { stride: [2, 1], ..layer(27, [1, 38, 9, 18], [2, 2]) };
    check(layer, Precision::Fast, &[256], |kernel| matches!(kernel, Kernel::Tiled(_)));
}

#[test]
fn every_16_bit_variant_with_few_inputs_or_outputs() {
    for (inputs, outputs) in [(1, 2), (2, 1), (3, 3), (5, 3)] {
        let is_half =
            |kernel: &Kernel| matches!(kernel, Kernel::Dense(k) if k.half) || matches!(kernel, Kernel::Tiled(_));
        check(layer(inputs, [1, outputs, 6, 7], [5, 6]), Precision::Fast, &[256], is_half);
    }
}

#[test]
fn half_weights_in_the_32_bit_kernels() {
    let is_full = |kernel: &Kernel| matches!(kernel, Kernel::Direct(_) | Kernel::Staged(_) | Kernel::Accumulate(_));
    check(layer(38, [2, 10, 3, 3], [1, 1]), Precision::Fast, &[1, 3], is_full);
}
