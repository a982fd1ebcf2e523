//! What is made, compiled and freed, and when.

use glownet::glow::{self, HasContext};
use glownet::{Error, Model, Network, Options};

use super::host::{Host, noise};
use super::{planar, spy, style_model};

#[test]
fn steady_frames_make_nothing_compile_nothing_and_read_nothing_back() {
    let host = Host::new();
    let sources = [1, 2, 3].map(|seed| host.picture(glow::RGBA8, 12, 8, &noise(12, 8, seed)));
    let targets = [host.blank(glow::RGBA8, 12, 8), host.blank(glow::RGBA16F, 30, 20)];
    for options in host.backends() {
        let mut network = Network::new(&host.device, &style_model(), options).unwrap();
        let mut frame = |index: usize| {
            let mut transform: [f32; 16] = std::array::from_fn(|i| f32::from(i % 5 == 0));
            transform[12] = (index % 4) as f32 / 10.0;
            network.render(&sources[index % 3].source().transform(transform), &targets[index % 2].target()).unwrap();
        };
        let first = spy::during(|| frame(0));
        assert!(first.made() > 0 && first.allocations() > 0 && first.compiles() > 0, "{first:?}");
        let expected = host.read(&targets[0]);
        let calls = spy::during(|| (9..=108).for_each(&mut frame));
        assert_eq!([calls.made(), calls.allocations(), calls.compiles(), calls.reads(), calls.waits()], [0; 5]);
        assert!(calls.count(&["glDraw", "glDispatch"]) > 100);
        assert_eq!(host.read(&targets[0]), expected);
    }
}

#[test]
fn a_new_frame_size_compiles_nothing() {
    let (host, model) = (Host::new(), Model::open("examples/styles/starry.onnx").unwrap());
    for options in host.backends() {
        let mut network = Network::new(&host.device, &model, options).unwrap();
        for (index, (width, height)) in [(16, 12), (64, 36), (21, 47), (9, 130)].into_iter().enumerate() {
            let picture = host.blank(glow::RGBA8, width, height);
            let calls = spy::during(|| network.render(&picture.source(), &picture.target()).unwrap());
            assert_eq!(calls.compiles() > 0, index == 0, "{width}x{height} on {}", network.backend());
        }
    }
}

#[test]
fn object_counts_are_flat_over_create_resize_and_drop() {
    let host = Host::new();
    let pictures = [(12, 8), (20, 30)].map(|(width, height)| host.blank(glow::RGBA8, width, height));
    let bare = spy::so_far().live();
    for options in [host.backends(), host.backends()].concat() {
        let mut network = Network::new(&host.device, &style_model(), options).unwrap();
        let mut cycle = || {
            pictures.iter().for_each(|picture| network.render(&picture.source(), &picture.target()).unwrap());
            let tensors = [planar(&noise(7, 5, 1), 7, 5)];
            network.begin(&tensors).unwrap();
            // One poll would leave a fence or none, depending on how far a parallel compiler has come.
            while network.poll().unwrap().is_none() {}
            network.begin(&tensors).unwrap();
            network.render(&pictures[0].source(), &pictures[1].target()).unwrap();
            spy::so_far().live()
        };
        let counts = [cycle(), cycle(), cycle()];
        assert!(counts[0] > bare && counts == [counts[0]; 3], "{counts:?}");
        drop(network);
        assert_eq!(spy::so_far().live(), bare);
    }
    drop(host);
    assert_eq!(spy::so_far().live(), 0);
}

/// `lose` makes the device learn that its context is lost.
fn check_loss(lose: impl Fn(&Host)) {
    let (model, pixels) = (style_model(), noise(8, 6, 1));
    let start = |host: &Host| {
        let mut network = Network::new(&host.device, &model, Options::default()).unwrap();
        let picture = host.picture(glow::RGBA8, 8, 6, &pixels);
        network.render(&picture.source(), &picture.target()).unwrap();
        (network, picture)
    };
    let old = Host::new();
    let (mut network, picture) = start(&old);
    let expected = old.read(&picture);
    lose(&old);
    assert_eq!(network.render(&picture.source(), &picture.target()), Err(Error::ContextLost));
    assert!(old.device.is_lost());

    // The new context's objects have the same names as the old one's.
    let new = Host::new();
    let (_second, picture) = start(&new);
    let calls = spy::during(|| {
        assert_eq!(network.run(&[planar(&pixels, 8, 6)]), Err(Error::ContextLost));
        assert_eq!(old.device.finish(), Err(Error::ContextLost));
        drop((network, old.device));
    });
    assert_eq!(calls, spy::Calls::default());
    assert_eq!(new.read(&picture), expected);
    assert_eq!(unsafe { new.gl.get_error() }, glow::NO_ERROR);
}

#[test]
fn a_loss_that_the_driver_reports_is_a_typed_error_and_the_model_runs_again() {
    // Mesa's software driver never loses a context, so the error is faked.
    check_loss(|_| spy::ERROR.set(Some(glow::CONTEXT_LOST)));
}

#[test]
fn so_is_a_loss_that_the_host_reports() {
    check_loss(|host| host.device.mark_lost());
}

#[test]
fn a_device_finds_the_current_context_and_knows_when_it_is_not() {
    use glownet::{Device, Error};
    use glutin::prelude::PossiblyCurrentGlContext;

    use super::host::new_context;

    let context = new_context(None).make_current_surfaceless().unwrap();
    let device = unsafe { Device::from_current_context() }.unwrap();
    let inputs = [crate::support::floats(&[2], &[1.0, -2.0])];
    let negate = crate::support::operator("Neg", &inputs, &[], &[]);
    let outputs = glownet::Network::new(&device, &negate, Default::default()).unwrap().run(&inputs).unwrap();
    assert_eq!((outputs[0].as_f32(), device.is_current()), (Some(&[-1.0, 2.0][..]), true));

    let other = new_context(None).make_current_surfaceless().unwrap();
    assert!(!device.is_current());
    other.make_not_current_in_place().unwrap();
    assert!(matches!(unsafe { Device::from_current_context() }, Err(Error::Context(_))));
    context.make_current_surfaceless().unwrap();
    assert!(device.is_current());
}
