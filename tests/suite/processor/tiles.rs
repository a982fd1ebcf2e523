//! A frame in tiles against the same frame run whole.

use glownet::{
    Attribute, Backdrop, Encoding, Error, Fit, Frame, Limits, Model, Options, Paint, Palette, PixelFormat, Range,
    Recipe, Value, Yuv,
};

use super::{Net, difference, photo, processor, recipe};
use crate::support::{backends, floats, random};

const ANY: [usize; 2] = [0, 0];

#[track_caller]
fn check_frame(model: &Model, frame: &Frame, mut recipe: Recipe, tile: u32, is_exact: bool, levels: u8) {
    for options in backends() {
        recipe.tile = None;
        let whole = processor(model, &options, recipe.clone()).apply(frame, |_| ()).unwrap();
        let [least, most] = [Iterator::min, Iterator::max].map(|end| *end(whole.bytes().iter().step_by(4)).unwrap());
        assert!(most - least > 40, "the picture is too flat to show a seam");

        recipe.tile = Some(tile);
        let (mut tiled, mut reports) = (processor(model, &options, recipe.clone()), Vec::new());
        let plan = tiled.plan(frame).unwrap();
        assert!(plan.tiles >= 4 && plan.size == whole.size() && plan.is_exact == is_exact, "{plan:?}");
        let error = difference(&tiled.apply(frame, |progress| reports.push(progress)).unwrap(), &whole);
        assert!(error <= levels, "tiles are off by {error} levels with {:?}", options.backend);
        assert!(reports.len() >= plan.tiles && reports.is_sorted_by(|a, b| a.done < b.done && a.total == b.total));
        assert!(reports.last().is_some_and(|last| last.done == last.total));
    }
}

#[track_caller]
fn check(size: [u32; 2], build: impl FnOnce(&mut Net, Value) -> Value) {
    check_frame(&Net::model(ANY, build), &photo(PixelFormat::Rgba, size, 1), Recipe::default(), 16, true, 1);
}

fn upscaler(net: &mut Net, x: Value) -> Value {
    let features = net.conv(x, [3, 8], 1, 1);
    let features = net.op("Relu", &[features], &[]);
    let phases = net.conv(features, [8, 27], 1, 2);
    let attributes = [("blocksize", Attribute::Int(3)), ("mode", Attribute::Text("CRD".into()))];
    let (detail, base) =
        (net.graph.node("DepthToSpace", &[phases], &attributes), net.resize(x, 3.0, "nearest", "asymmetric"));
    let sum = net.op("Add", &[detail, base], &[]);
    net.op("Sigmoid", &[sum], &[])
}

/// It needs sides in multiples of 4.
fn u_net(net: &mut Net, x: Value) -> Value {
    let half = net.conv(x, [3, 4], 2, 1);
    let quarter = net.op("MaxPool", &[half], &[("kernel_shape", &[3, 3]), ("strides", &[2, 2]), ("pads", &[1; 4])]);
    let quarter = net.conv(quarter, [4, 4], 1, 2);
    let up = net.resize(quarter, 2.0, "linear", "half_pixel");
    let (joined, weights) = (net.concat(&[up, half], 1), net.weights(&[8, 4, 4, 4]));
    let full = net.op("ConvTranspose", &[joined, weights], &[("strides", &[2, 2]), ("pads", &[1; 4])]);
    let joined = net.concat(&[full, x], 1);
    net.colours(joined, 7)
}

#[test]
fn an_upscaler_with_dilation() {
    check([53, 41], upscaler);
}

#[test]
fn strides_pooling_and_transposed_convolutions_at_a_size_that_needs_padding() {
    check([101, 90], u_net);
}

#[test]
fn cubic_and_shrinking_resizes_and_a_stride_of_three() {
    check([97, 85], |net, x| {
        let third = net.conv(x, [3, 4], 3, 1);
        let large = net.resize(third, 6.0, "cubic", "pytorch_half_pixel");
        let back = net.resize(large, 0.5, "linear", "half_pixel");
        let joined = net.concat(&[back, x], 1);
        net.colours(joined, 7)
    });
}

#[test]
fn grouped_convolutions_and_an_output_with_trimmed_edges() {
    check([70, 61], |net, x| {
        let [wide, grouped, spread] = [[6, 3, 5, 3], [6, 3, 3, 3], [6, 3, 3, 3]].map(|shape| net.weights(&shape));
        let features = net.op("Conv", &[x, wide], &[]);
        let mut attributes = vec![("group", Attribute::Int(2)), ("strides", Attribute::Ints(vec![2, 2]))];
        let half = net.graph.node("Conv", &[features, grouped], &attributes);
        attributes.push(("dilations", Attribute::Ints(vec![2, 1])));
        let full = net.graph.node("ConvTranspose", &[half, spread], &attributes);
        net.colours(full, 6)
    });
}

#[test]
fn pixel_shuffles_spelt_as_views_and_layers_on_tokens() {
    check([60, 52], |net, x| {
        let packed = net.graph.node("SpaceToDepth", &[x], &[("blocksize", Attribute::Int(2))]);
        let features = net.conv(packed, [12, 12], 1, 1);
        let (shape, flat) = (net.op("Shape", &[features], &[]), net.ints(&[1, 12, -1]));
        let tokens = net.op("Reshape", &[features, flat], &[]);
        let tokens = net.op("Transpose", &[tokens], &[("perm", &[0, 2, 1])]);
        let (gain, matrix) = (net.graph.constant(floats(&[12], &[1.0; 12])), net.weights(&[12, 12]));
        let tokens = net.op("LayerNormalization", &[tokens, gain], &[]);
        let tokens = net.op("MatMul", &[tokens, matrix], &[]);
        let planes = net.op("Transpose", &[tokens], &[("perm", &[0, 2, 1])]);

        let [from, to, lead] = [&[2][..], &[4], &[1, 3, 2, 2]].map(|list| net.ints(list));
        let sides = net.op("Slice", &[shape, from, to], &[]);
        let (split, whole) = (net.concat(&[lead, sides], 0), net.op("Shape", &[x], &[]));
        let phases = net.op("Reshape", &[planes, split], &[]);
        let woven = net.op("Transpose", &[phases], &[("perm", &[0, 1, 4, 2, 5, 3])]);
        let picture = net.op("Reshape", &[woven, whole], &[]);
        net.colours(picture, 3)
    });
}

#[test]
fn means_maxima_and_normalisations_are_those_of_the_whole_picture() {
    check([50, 45], |net, x| {
        let features = net.conv(x, [3, 8], 1, 1);
        let [gain, bias] = [1, 2].map(|seed| net.graph.constant(random(&[8], seed)));
        let features = net.op("InstanceNormalization", &[features, gain, bias], &[]);
        let features = net.op("Relu", &[features], &[]);
        let features = net.conv(features, [8, 8], 1, 1);
        let [mean, peak] = ["GlobalAveragePool", "GlobalMaxPool"].map(|name| net.op(name, &[features], &[]));
        let gate = net.op("Sigmoid", &[peak], &[]);
        let features = net.op("Mul", &[features, gate], &[]);
        let features = net.op("Add", &[features, mean], &[]);
        let features =
            net.graph.node("GroupNormalization", &[features, gain, bias], &[("num_groups", Attribute::Int(2))]);
        net.colours(features, 8)
    });
}

#[test]
fn a_bundled_style_has_no_seams() {
    let bytes = recipe(|recipe| (recipe.input, recipe.output) = (Encoding::BYTES, Encoding::BYTES));
    let (model, frame) = (Model::open("examples/styles/wave.onnx").unwrap(), photo(PixelFormat::Rgba, [331, 21], 1));
    let options = &backends()[0];
    let whole = processor(&model, options, bytes.clone()).apply(&frame, |_| ()).unwrap();
    let mut tiled = processor(&model, options, recipe(|recipe| (*recipe, recipe.tile) = (bytes, Some(64))));
    let plan = tiled.plan(&frame).unwrap();
    assert!(plan.is_exact && plan.tiles > 2, "{plan:?}");
    assert!(difference(&tiled.apply(&frame, |_| ()).unwrap(), &whole) <= 1);
}

#[test]
fn video_frames_of_odd_sizes() {
    let frame = photo(PixelFormat::I420(Yuv::Bt709), [53, 41], 1);
    check_frame(&Net::model(ANY, upscaler), &frame, Recipe::default(), 16, true, 1);
}

#[test]
fn an_automatic_range_and_a_cutout_hold_across_tiles() {
    let model = Net::model(ANY, |net, x| net.conv(x, [3, 1], 2, 1));
    let frame = photo(PixelFormat::Rgba, [64, 50], 1);
    for paint in
        [Paint::ColourMap(Palette::new(&[[0; 3], [255; 3]]).unwrap()), Paint::Cutout(Backdrop::Colour([0.0; 3]))]
    {
        check_frame(
            &model,
            &frame,
            recipe(|recipe| (recipe.paint, recipe.range) = (paint, Some(Range::Auto))),
            16,
            true,
            1,
        );
    }
}

/// Each of these would give a wrong picture in tiles, if it were assumed to depend only on nearby pixels.
#[test]
fn what_depends_on_a_pixels_place_is_not_called_exact() {
    let builds: [fn(&mut Net, Value) -> Value; 5] = [
        |net, x| net.resize(x, 2.0, "linear", "align_corners"),
        |net, x| {
            let across = net.ints(&[3]);
            net.op("CumSum", &[x, across], &[])
        },
        |net, x| {
            let [from, to, axis, step] = [-1, i64::MIN, 3, -1].map(|number| net.ints(&[number]));
            net.op("Slice", &[x, from, to, axis, step], &[])
        },
        |net, x| net.graph.node("Softmax", &[x], &[("axis", Attribute::Int(3))]),
        |net, x| {
            let pads = net.ints(&[0, 0, 2, 2, 0, 0, 2, 2]);
            net.graph.node("Pad", &[x, pads], &[("mode", Attribute::Text("wrap".into()))])
        },
    ];
    for (index, build) in builds.into_iter().enumerate() {
        let mut tiled =
            processor(&Net::model(ANY, build), &Options::default(), recipe(|recipe| recipe.tile = Some(32)));
        let plan = tiled.plan(&photo(PixelFormat::Rgba, [200, 200], 1)).unwrap();
        assert!(plan.tiles > 1 && !plan.is_exact, "model {index} has {plan:?}");
    }
}

#[test]
fn tiles_that_cannot_be_exact_are_blended() {
    let model = Net::model(ANY, |net, x| {
        let weights = net.weights(&[3, 3, 7, 7]);
        let (trimmed, y) = (net.op("Conv", &[x, weights], &[]), net.op("ReduceProd", &[x], &[]));
        // The product is 0, and hides that the model is local.
        let same = net.op("Add", &[trimmed, y], &[]);
        let doubled = net.resize(same, 2.0, "linear", "half_pixel");
        net.colours(doubled, 3)
    });
    check_frame(&model, &photo(PixelFormat::Rgba, [173, 165], 1), Recipe::default(), 32, false, 1);
}

#[test]
fn sums_and_numbers_from_shapes_are_those_of_the_whole_picture() {
    check([64, 48], |net, x| {
        let (shape, last) = (net.op("Shape", &[x], &[]), net.ints(&[3]));
        let width = net.op("Gather", &[shape, last], &[]);
        let width = net.graph.node("Cast", &[width], &[("to", Attribute::Int(1))]);
        let (widened, norm) = (net.op("Mul", &[x, width], &[]), net.op("ReduceL2", &[x], &[]));
        let scaled = net.op("Div", &[widened, norm], &[]);

        let (pooled, none) = (net.op("GlobalAveragePool", &[x], &[]), net.graph.constant(floats(&[0], &[])));
        let spread =
            net.graph.node("Resize", &[pooled, none, none, shape], &[("mode", Attribute::Text("linear".into()))]);
        let joined = net.concat(&[scaled, spread], 1);
        net.colours(joined, 6)
    });
}

#[test]
fn a_model_that_shrinks_a_picture_of_odd_sides() {
    check([75, 61], |net, x| {
        let half = net.conv(x, [3, 3], 2, 1);
        net.colours(half, 3)
    });
}

#[test]
fn an_upscaler_of_fixed_size_takes_any_frame_in_tiles_of_that_size() {
    let (fixed, frame) = (Net::model([24, 20], upscaler), photo(PixelFormat::Rgba, [53, 41], 1));
    for options in backends() {
        let whole = processor(&Net::model(ANY, upscaler), &options, Recipe::default()).apply(&frame, |_| ()).unwrap();
        let mut tiled = processor(&fixed, &options, Recipe::default());
        assert!(difference(&tiled.apply(&frame, |_| ()).unwrap(), &whole) <= 1);
        assert_eq!(tiled.apply(&photo(PixelFormat::Rgba, [30, 1], 1), |_| ()).unwrap().size(), [90, 3]);
        let stretched =
            processor(&fixed, &options, recipe(|recipe| recipe.fit = Some(Fit::Stretch))).plan(&frame).unwrap();
        assert_eq!((stretched.tiles, stretched.size), (1, whole.size()));
    }
}

#[test]
fn tiles_begin_by_themselves_under_a_budget_or_past_the_longest_texture() {
    let (model, options) = (Net::model(ANY, upscaler), Options::default());
    let frame = photo(PixelFormat::Rgba, [160, 120], 1);
    let mut whole = processor(&model, &options, Recipe::default());
    let memory = whole.plan(&frame).unwrap().peak_bytes / 5;
    let mut tiled = processor(&model, &options, recipe(|recipe| recipe.memory = Some(memory)));
    let plan = tiled.plan(&frame).unwrap();
    assert!(plan.is_exact && (5..=12).contains(&plan.tiles) && plan.peak_bytes <= memory, "{plan:?}");
    assert!(difference(&tiled.apply(&frame, |_| ()).unwrap(), &whole.apply(&frame, |_| ()).unwrap()) <= 1);

    let refused = processor(&model, &options, recipe(|recipe| recipe.memory = Some(1000))).plan(&frame);
    assert!(matches!(&refused, Err(Error::TooLarge(cause)) if cause.contains("budget")), "{refused:?}");

    let mut weak = Options::default();
    weak.limits = Some(Limits::minimum());
    let strip = photo(PixelFormat::Rgba, [9000, 2], 1);
    assert_eq!(processor(&model, &weak, Recipe::default()).apply(&strip, |_| ()).unwrap().size(), [27_000, 6]);
}

#[test]
fn a_stopped_frame_leaves_nothing_behind() {
    let (model, frame) = (Net::model(ANY, upscaler), photo(PixelFormat::Rgba, [70, 50], 1));
    for options in backends() {
        let mut tiled = processor(&model, &options, recipe(|recipe| recipe.tile = Some(16)));
        let (expected, mut reports) = (tiled.apply(&frame, |_| ()).unwrap(), 0);
        let stopped = tiled.apply_while(&photo(PixelFormat::Rgba, [70, 50], 2), |progress| {
            reports += 1;
            progress.done < 2
        });
        assert_eq!((stopped, reports, tiled.receive()), (Ok(None), 2, Ok(None)));
        assert_eq!(tiled.apply_while(&frame, |_| true), Ok(Some(expected)));
    }
}
