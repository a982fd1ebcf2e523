//! Whole frames: their formats, their order, and what is refused.

use glownet::{DType, Dim, Error, Frame, GraphBuilder, Model, Network, Options, PixelFormat, Processor, Recipe, Yuv};

use super::{Net, difference, photo, processor, recipe};
use crate::support::{backends, device, floats, run, tabulate, values};

#[test]
fn a_number_that_outgrows_its_64_bit_arithmetic_fails_the_frame() {
    let through_integers = |scale: f32| {
        Net::model([0, 0], |net, x| {
            let scale = net.graph.constant(floats(&[], &[scale]));
            let levels = net.op("Mul", &[x, scale], &[]);
            let whole = net.graph.node("Cast", &[levels], &[("to", 7.into())]);
            let real = net.graph.node("Cast", &[whole], &[("to", 1.into())]);
            net.op("Div", &[real, scale], &[])
        })
    };
    let frame = Frame::new(PixelFormat::Rgba, 4, 2, vec![255; 32]).unwrap();
    for options in backends() {
        let apply = |scale: f32| {
            let network = Network::new(&device(), &through_integers(scale), options.clone()).unwrap();
            Processor::new(network, Recipe::default()).unwrap().apply(&frame, |_| ())
        };
        assert_eq!(apply(4096.0).unwrap(), frame);
        assert!(apply(3e9).unwrap_err().to_string().starts_with("Cast \"node 1\": it has a number past"));
    }
}

/// These go through a pixel buffer, unless the GPU is still busy with the frame before.
#[test]
fn large_frames_arrive_whole() {
    let identity = Net::model([0, 0], |net, x| net.op("Identity", &[x], &[]));
    let striped = |seed: usize| {
        // Luma changes within a row, and the two chroma planes differ. No colour is out of range.
        let luma = (0..1500 * 1000).map(|index| (64 + (index * 7 + seed) % 127) as u8);
        let bytes = luma.chain(vec![120; 750 * 500]).chain(vec![140; 750 * 500]).collect();
        Frame::new(PixelFormat::I420(Yuv::Bt709), 1500, 1000, bytes).unwrap()
    };
    let photos = |format, size| [1, 2, 3].map(|seed| photo(format, size, seed));
    let clips =
        [photos(PixelFormat::Rgba, [1101, 999]), photos(PixelFormat::Rgba16, [401, 399]), [1, 2, 3].map(striped)];
    let mut processor = processor(&identity, &Options::default(), Recipe::default());
    for frames in clips {
        frames.iter().for_each(|frame| processor.send(frame).unwrap());
        for frame in &frames {
            assert!(processor.receive().unwrap().unwrap() == *frame, "{frame:?}");
        }
        assert!(processor.apply(&frames[0], |_| ()).unwrap() == frames[0], "{:?}", frames[0]);
    }
}

#[test]
fn a_free_channel_axis_takes_its_count_from_the_first_layer() {
    let model = |channels: usize, shape: [Dim; 4], order: [i64; 4]| {
        let mut net = Net { graph: GraphBuilder::new(), seed: 0 };
        let x = net.graph.input("x", DType::F32, &shape);
        let planar = net.op("Transpose", &[x], &[("perm", &order)]);
        let y = net.colours(planar, channels);
        net.graph.output("y", y);
        net.graph.build().unwrap()
    };
    let free = || ["batch", "num_channels", "height", "width"].map(|name| Dim::Free(name.into()));
    let frame = photo(PixelFormat::Rgba, [12, 8], 1);
    for (channels, order) in [(1, [0, 1, 2, 3]), (3, [0, 1, 2, 3]), (4, [0, 1, 2, 3]), (1, [0, 3, 1, 2])] {
        let mut fixed = free();
        fixed[order[1] as usize] = channels.into();
        let [open, declared] = [free(), fixed].map(|shape| model(channels, shape, order));
        assert_eq!(open.info().inputs[0].shape, Some(free().to_vec()));
        assert_eq!(open.info().inputs[0].picture_channels(), Some(channels));
        let [actual, expected] = [open, declared]
            .map(|model| processor(&model, &Options::default(), Recipe::default()).apply(&frame, |_| ()).unwrap());
        assert_eq!(actual, expected);
    }
}

#[test]
fn a_picture_is_the_models_output_in_bytes() {
    let halving = |net: &mut Net, x| {
        let half = net.conv(x, [3, 3], 2, 1);
        net.op("Sigmoid", &[half], &[])
    };
    let (model, frame) = (Net::model([0, 0], halving), photo(PixelFormat::Rgba, [25, 13], 1));
    let planes: Vec<f32> =
        (0..3).flat_map(|c| frame.bytes().iter().skip(c).step_by(4).map(|&b| f32::from(b) / 255.0)).collect();
    // The frame is mirrored to even sides first.
    let padded =
        tabulate(&[3, 14, 26], |at| planes[(at[0] * 13 + at[1].min(24 - at[1])) * 25 + at[2].min(48 - at[2])].into());
    let padded = [floats(&[1, 3, 14, 26], &padded.iter().map(|&value| value as f32).collect::<Vec<_>>())];
    for options in backends() {
        let output = values(&run(&model, &padded, &options)[0]);
        let byte = |i: usize| if i % 4 == 3 { 255 } else { (255.0 * output[i % 4 * 91 + i / 4]).round() as u8 };
        let expected = Frame::new(PixelFormat::Rgba, 13, 7, (0..4 * 91).map(byte).collect()).unwrap();
        assert!(
            difference(&processor(&model, &options, Recipe::default()).apply(&frame, |_| ()).unwrap(), &expected) <= 1
        );
    }
}

#[test]
fn the_smallest_frames_keep_their_size_through_strides() {
    let strided = |net: &mut Net, x| {
        let small = net.conv(x, [3, 3], 4, 1);
        net.resize(small, 4.0, "nearest", "asymmetric")
    };
    let residual = |net: &mut Net, x| {
        let change = strided(net, x);
        net.op("Add", &[x, change], &[])
    };
    for model in [Net::model([0, 0], strided), Net::model([0, 0], residual)] {
        let mut processor = processor(&model, &Options::default(), Recipe::default());
        for size in [[1, 1], [37, 1], [2, 3]] {
            assert_eq!(processor.apply(&photo(PixelFormat::Rgba, size, 1), |_| ()).unwrap().size(), size);
        }
    }
}

#[test]
fn video_frames_come_back_in_their_own_colours() {
    let identity = Net::model([0, 0], |_, x| x);
    for options in backends() {
        let mut processor = processor(&identity, &options, Recipe::default());
        for yuv in [Yuv::Bt601, Yuv::Bt709, Yuv::Bt601Full, Yuv::Bt709Full] {
            for [width, height] in [[1, 1], [7, 5], [12, 6]] {
                // Chroma is level, since resampling it twice would blur it.
                let (area, chroma) = (width * height, (width as usize).div_ceil(2) * (height as usize).div_ceil(2));
                let luma = (0..area).map(|i| (70 + i * 37 % 110) as u8).collect();
                let frame = Frame::new(
                    PixelFormat::I420(yuv),
                    width,
                    height,
                    [luma, vec![112; chroma], vec![149; chroma]].concat(),
                );
                let frame = frame.unwrap();
                assert!(difference(&processor.apply(&frame, |_| ()).unwrap(), &frame) <= 1, "{frame:?}");
            }
        }
    }
}

#[test]
fn pictures_are_received_in_the_order_of_their_frames_whatever_their_sizes() {
    let sizes = [[8, 6], [8, 6], [8, 6], [8, 6], [40, 40], [5, 9], [5, 9]];
    let frames: Vec<Frame> = (0..).zip(sizes).map(|(seed, size)| photo(PixelFormat::Rgba, size, seed)).collect();
    let mut processor =
        processor(&Net::model([0, 0], |_, x| x), &Options::default(), recipe(|recipe| recipe.tile = Some(16)));
    frames.iter().for_each(|frame| processor.send(frame).unwrap());
    assert_eq!(processor.apply(&frames[0], |_| ()).unwrap(), frames[0]);
    assert_eq!(std::iter::from_fn(|| processor.receive().unwrap()).collect::<Vec<_>>(), frames);
}

#[test]
fn the_first_output_that_is_a_picture_is_drawn_and_any_other_is_refused() {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[1, 3, 8, 8].map(Into::into));
    let (pooled, flat) = (graph.node("GlobalAveragePool", &[x], &[]), graph.node("Flatten", &[x], &[]));
    let deep = graph.node("Concat", &[x, x], &[("axis", glownet::Attribute::Int(1))]);
    [("pooled", pooled), ("flat", flat), ("deep", deep), ("same", x)]
        .into_iter()
        .for_each(|(name, y)| graph.output(name, y));
    let (model, options, frame) = (graph.build().unwrap(), Options::default(), photo(PixelFormat::Rgba, [8, 8], 1));
    assert_eq!(processor(&model, &options, Recipe::default()).apply(&frame, |_| ()).unwrap(), frame);
    for (name, advice) in [("pooled", "[1, 3, 1, 1]"), ("flat", "proportions"), ("deep", "6 channels")] {
        let refusal = processor(&model, &options, recipe(|recipe| recipe.output_name = Some(name.into()))).plan(&frame);
        let says_why = |cause: &str| [name, advice, "is not a picture"].iter().all(|part| cause.contains(part));
        assert!(matches!(&refusal, Err(Error::InvalidInput(cause)) if says_why(cause)), "{refusal:?}");
    }
}

#[test]
fn bad_frames_and_recipes_are_invalid_input() {
    for (width, height, bytes) in [(2, 2, 15), (0, 2, 0), (u32::MAX, u32::MAX, 0)] {
        assert!(matches!(Frame::new(PixelFormat::Rgba, width, height, vec![0; bytes]), Err(Error::InvalidInput(_))));
    }
    let changes: [fn(&mut Recipe); 3] =
        [|recipe| recipe.tile = Some(0), |recipe| recipe.fill[0] = 2.0, |recipe| recipe.output_name = Some("z".into())];
    for change in changes {
        let network = Network::new(&device(), &Net::model([0, 0], |_, x| x), Options::default()).unwrap();
        assert!(matches!(Processor::new(network, recipe(change)), Err(Error::InvalidInput(_))));
    }
}

#[test]
fn a_file_s_encoding_and_quantisation_are_the_default() {
    // Each turns red to green, green to blue and blue to red. The float one has means of 120, 110 and 100 in its
    // metadata.
    let frame = Frame::new(PixelFormat::Rgba, 8, 8, [204, 60, 120, 255].repeat(64)).unwrap();
    for (kind, expected) in [("float", [140, 194, 50]), ("uint8", [120, 204, 60]), ("int8", [120, 204, 60])] {
        let model = Model::open(format!("tests/tflite/mixer-{kind}/model.tflite")).unwrap();
        for options in backends() {
            let picture = processor(&model, &options, Recipe::default()).apply(&frame, |_| {}).unwrap();
            assert_eq!(picture.bytes()[..3], expected, "{kind} {options:?}");
        }
    }
}
