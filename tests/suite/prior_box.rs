//! PriorBox and PriorBoxClustered.

use glownet::{Attribute, Limits, Model, Options, Tensor};

use crate::support::*;

/// A feature map of `cells` (rows, columns), and an image of 40 by 80.
fn prior_model(name: &str, cells: [usize; 2], attributes: &[(&str, Attribute)]) -> (Model, [Tensor; 2]) {
    let inputs = [random(&[1, 1, cells[0], cells[1]], 1), random(&[1, 1, 40, 80], 2)];
    (operator(&format!("org.openvinotoolkit.{name}"), &inputs, &[], attributes), inputs)
}

/// For each cell, each size and each centre, a box; then the variances. Pairs are `[x, y]`.
fn reference(
    cells: [usize; 2],
    step: [f64; 2],
    sizes: &[[f64; 2]],
    centres: &[[f64; 2]],
    variance: [f64; 4],
) -> Vec<f64> {
    let mut corners = Vec::new();
    for cell in 0..cells[0] * cells[1] {
        for (size, centre) in sizes.iter().flat_map(|size| centres.iter().map(move |centre| (size, centre))) {
            let x = ((cell % cells[1]) as f64 + centre[0]) * step[0];
            let y = ((cell / cells[1]) as f64 + centre[1]) * step[1];
            corners
                .extend([-0.5, 0.5].iter().flat_map(|side| [(x + side * size[0]) / 80.0, (y + side * size[1]) / 40.0]));
        }
    }
    [&corners[..], &variance.repeat(corners.len() / 4)].concat()
}

#[test]
fn boxes_come_in_caffes_order() {
    let attributes = [
        ("min_size", [4.0, 9.0].into()),
        ("max_size", [16.0, 25.0].into()),
        ("aspect_ratio", [1.0, 4.0].into()),
        ("flip", 1.into()),
        ("step", 3.0.into()),
        ("offset", 0.5.into()),
        ("variance", [0.1, 0.2, 0.3, 0.4].into()),
    ];
    let sizes = [[4.0, 4.0], [8.0, 8.0], [8.0, 2.0], [2.0, 8.0], [9.0, 9.0], [15.0, 15.0], [18.0, 4.5], [4.5, 18.0]];
    // More cells than a workgroup has threads, and a row longer than the minimum texture size.
    let expected = reference([13, 27], [3.0; 2], &sizes, &[[0.5; 2]], [0.1, 0.2, 0.3, 0.4]);
    let (model, inputs) = prior_model("PriorBox", [13, 27], &attributes);
    check(&model, &inputs, &[1, 2, 13 * 27 * 32], &expected, 1e-6);
}

#[test]
fn clustered_boxes_have_several_centres_and_are_clipped() {
    let attributes = [
        ("width", [10.0, 70.0].into()),
        ("height", [30.0, 6.0].into()),
        ("offset_w", [0.25, 0.75, 0.5].into()),
        ("offset_h", [0.0, 0.5, 1.0].into()),
        ("clip", 1.into()),
    ];
    let centres = [[0.25, 0.0], [0.75, 0.5], [0.5, 1.0]];
    let boxes = reference([2, 5], [16.0, 20.0], &[[10.0, 30.0], [70.0, 6.0]], &centres, [0.1; 4]);
    let expected: Vec<f64> = boxes.iter().map(|corner| corner.clamp(0.0, 1.0)).collect();
    assert_ne!(boxes, expected);
    let (model, inputs) = prior_model("PriorBoxClustered", [2, 5], &attributes);
    check(&model, &inputs, &[1, 2, 240], &expected, 1e-6);
}

#[test]
fn boxes_take_no_pass_of_a_run() {
    let (model, inputs) = prior_model("PriorBox", [2, 5], &[("min_size", [4.0].into())]);
    let plan = model.plan(&inputs.each_ref().map(Tensor::shape), &Options::default(), &Limits::minimum()).unwrap();
    assert_eq!((plan.passes, plan.output_shapes), (vec![], vec![vec![1, 2, 40]]));
}
