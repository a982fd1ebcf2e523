//! Forces every kernel variant, and holds it against a naive f64 reference.

use super::{Kernel, Layer};
use crate::limits::Family;
use crate::plan::Target;
use crate::self_test::Case;
use crate::{Api, Backend, Device, Options};

/// Runs the layer with each variant that `select` leaves of those that it would have at the given nominal sides.
fn check(layer: Layer, nominal_sides: &[usize], select: fn(&Kernel) -> bool) {
    let api = if std::env::var("GLOWNET_TEST_API").is_ok_and(|api| api == "gl") { Api::Gl } else { Api::Gles };
    let device = Device::headless_with(api).unwrap();
    let case = Case::of_layer(&layer).unwrap();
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
                assert_eq!(case.with_kernel(layer, kernel).run(&device, &options), Ok(None), "{layer:?}");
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
