//! State between frames, outputs by name, and chains that are prepared ahead.

use glownet::glow;
use glownet::{Attribute, DType, Error, GraphBuilder, Input, Model, Network, Output, Tensor};

use super::host::{Host, noise};
use super::textures::on_each_backend;
use super::{assert_near, dims, planar, spy, style_model};
use crate::support::floats;

/// `memory = gain * before + frame`, and `shown = memory / 4`. As in video matting, `before` may be any shape that
/// broadcasts.
fn recurrent_model() -> Model {
    let mut graph = GraphBuilder::new();
    let [frame, before] = [("frame", 3), ("before", 0)]
        .map(|(name, channels)| graph.input(name, DType::F32, &dims(&[1, channels, 0, 0])));
    let (gain, quarter) = (graph.input("gain", DType::F32, &[]), graph.constant(floats(&[], &[0.25])));
    let faded = graph.node("Mul", &[before, gain], &[]);
    let memory = graph.node("Add", &[faded, frame], &[]);
    let shown = graph.node("Mul", &[memory, quarter], &[]);
    graph.output("shown", shown);
    graph.output("memory", memory);
    graph.build().unwrap()
}

#[test]
fn state_stays_on_the_gpu_and_no_object_is_made_after_the_second_frame() {
    let host = Host::new();
    let to = host.blank(glow::RGBA32F, 9, 5);
    on_each_backend(&host, &recurrent_model(), |network, options| {
        network.fix("gain", floats(&[], &[0.75])).unwrap();
        // The second start changes its shape after the first frame.
        for start in [None, Some(0.5)] {
            network.carry("memory", "before", start.map(|start| floats(&[1, 1, 1, 1], &[start]))).unwrap();
            let mut memory = vec![start.unwrap_or(0.0); 9 * 5 * 4];
            for frame in 0..30 {
                let pixels = noise(9, 5, frame);
                let from = host.picture(glow::RGBA8, 9, 5, &pixels);
                let calls = spy::during(|| network.render(&from.source(), &to.target()).unwrap());
                assert!(
                    calls.reads() == 0 && (frame < 2 || calls.made() + calls.allocations() == 0),
                    "{frame}: {calls:?}"
                );
                memory.iter_mut().zip(pixels).for_each(|(memory, pixel)| *memory = 0.75 * *memory + pixel);
                let shown: Vec<f32> =
                    (0..).zip(&memory).map(|(i, memory)| if i % 4 == 3 { 1.0 } else { memory / 4.0 }).collect();
                assert_near(&host.read(&to), &shown, 1e-5, (frame, options));
            }
            assert_near(
                network.read("memory").unwrap().as_f32().unwrap(),
                planar(&memory, 9, 5).as_f32().unwrap(),
                1e-5,
                options,
            );
        }
    });
}

#[test]
fn a_reset_starts_over_and_an_abandoned_run_leaves_no_trace() {
    let host = Host::new();
    let ones = |side: usize| [floats(&[1, 3, side, side], &vec![1.0; 3 * side * side])];
    let first = |outputs: Vec<Tensor>| (outputs.len(), outputs[0].as_f32().unwrap()[0]);
    on_each_backend(&host, &recurrent_model(), |network, _| {
        network.fix("gain", floats(&[], &[1.0])).unwrap();
        network.carry("memory", "before", None).unwrap();
        assert_eq!(first(network.run(&ones(4)).unwrap()), (1, 0.25));
        network.begin(&ones(4)).unwrap();
        network.step(1).unwrap();
        assert_eq!(first(network.run(&ones(4)).unwrap()), (1, 0.5));

        let resized = network.run(&ones(6));
        assert!(matches!(&resized, Err(Error::InvalidInput(cause)) if cause.contains("reset")), "{resized:?}");
        network.reset();
        assert_eq!(first(network.run(&ones(6)).unwrap()), (1, 0.25));
    });
}

#[test]
fn state_that_grows_with_each_frame_is_kept_whole() {
    let mut graph = GraphBuilder::new();
    let [x, before] = ["x", "before"].map(|name| graph.input(name, DType::F32, &dims(&[0])));
    let all = graph.node("Concat", &[before, x], &[("axis", Attribute::Int(0))]);
    graph.output("all", all);
    on_each_backend(&Host::new(), &graph.build().unwrap(), |network, _| {
        network.carry("all", "before", Some(floats(&[1], &[0.0]))).unwrap();
        for frame in 1..7u8 {
            let expected: Vec<f32> = (0..=frame).map(f32::from).collect();
            assert_eq!(network.run(&[floats(&[1], &[frame.into()])]).unwrap()[0].as_f32().unwrap(), expected);
        }
    });
}

#[test]
fn zeros_get_the_size_that_fits_the_picture() {
    let (host, picture) = (Host::new(), floats(&[1, 1, 32, 32], &[1.0; 32 * 32]));
    for scale in [0.5, 1.0 / 32.0, 2.0] {
        let mut graph = GraphBuilder::new();
        let [x, before] = ["x", "before"].map(|name| graph.input(name, DType::F32, &dims(&[1, 1, 0, 0])));
        let [none, scales] =
            [floats(&[0], &[]), floats(&[4], &[1.0, 1.0, scale, scale])].map(|list| graph.constant(list));
        let resized = graph.node("Resize", &[x, none, scales], &[]);
        // A concatenation does not broadcast.
        let both = graph.node("Concat", &[resized, before], &[("axis", Attribute::Int(1))]);
        let axis = graph.constant(crate::support::ints(&[1]));
        let after = graph.node("ReduceSum", &[both, axis], &[]);
        graph.output("after", after);
        let mut network = Network::new(&host.device, &graph.build().unwrap(), Default::default()).unwrap();
        network.carry("after", "before", None).unwrap();
        network.submit(&[Input::Picture(&picture)], &[Output::Tensor]).unwrap();
        assert_eq!(network.mapping().unwrap().input_size(), [32, 32]);
        let side = (32.0 * scale) as usize;
        assert_eq!(network.wait().unwrap(), [floats(&[1, 1, side, side], &vec![1.0; side * side])]);
    }
}

#[test]
fn ports_go_by_name_and_an_output_can_be_left_unread_or_read_alone() {
    let (host, frame, gain) = (Host::new(), floats(&[1, 3, 1, 1], &[1.0, 2.0, 3.0]), floats(&[], &[3.0]));
    let named = [("gain", Input::Tensor(&gain)), ("before", Input::Tensor(&frame)), ("frame", Input::Tensor(&frame))];
    on_each_backend(&host, &recurrent_model(), |network, _| {
        let (inputs, outputs) = network.by_name(&named, &[("memory", Output::Tensor)]).unwrap();
        network.submit(&inputs, &outputs).unwrap();
        assert!(matches!(network.read("shown"), Err(Error::InvalidInput(_))));
        assert_eq!(network.wait().unwrap(), [floats(&[1, 3, 1, 1], &[4.0, 8.0, 12.0])]);

        network.submit(&inputs, &[Output::Tensor; 2]).unwrap();
        let calls = spy::during(|| assert_eq!(network.read("shown").unwrap(), frame));
        assert_eq!(calls.count(&["glReadPixels"]), 1);

        for refusal in [network.by_name(&named[1..], &[]), network.by_name(&named, &[("memo", Output::Tensor)])] {
            assert!(
                matches!(&refusal, Err(Error::InvalidInput(cause)) if cause.contains("gain") || cause.contains("memory"))
            );
        }
    });
}

#[test]
fn a_prepared_chain_makes_nothing_in_its_first_frame() {
    let host = Host::new();
    let (from, to) = (host.picture(glow::RGBA8, 12, 8, &noise(12, 8, 1)), host.blank(glow::RGBA8, 12, 8));
    let (source, target) = ([Input::Image(from.source())], [Output::Image(to.target())]);
    for options in host.backends() {
        let [mut first, mut second] =
            [(); 2].map(|()| Network::new(&host.device, &style_model(), options.clone()).unwrap());
        while !first.prepare_with(&source, &[Output::Tensor]).unwrap()
            | !second.prepare_with(&[Input::Output(&first, 0)], &target).unwrap()
        {
            std::thread::yield_now();
        }
        let calls = spy::during(|| {
            first.submit(&source, &[Output::Tensor]).unwrap();
            second.submit(&[Input::Output(&first, 0)], &target).unwrap();
        });
        assert_eq!([calls.made(), calls.compiles(), calls.reads()], [0, 0, 0]);
    }
}

#[test]
fn a_processor_makes_no_object_after_its_first_frame() {
    let host = Host::new();
    for format in [glownet::PixelFormat::Rgba, glownet::PixelFormat::I420(glownet::Yuv::Bt709)] {
        let frame = glownet::Frame::new(format, 9, 5, vec![99; format.bytes(9, 5)]).unwrap();
        let network = Network::new(&host.device, &style_model(), Default::default()).unwrap();
        let mut processor = glownet::Processor::new(network, Default::default()).unwrap();
        processor.send(&frame).unwrap();
        let calls = spy::during(|| {
            for _ in 0..4 {
                processor.send(&frame).unwrap();
                processor.receive().unwrap().unwrap();
            }
        });
        assert_eq!([calls.made(), calls.allocations()], [0, 0]);
    }
}
