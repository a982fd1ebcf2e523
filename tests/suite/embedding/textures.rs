//! Textures in and out, against arrays and against the same arithmetic on the CPU.

use std::ffi::c_void;
use std::mem::transmute;
use std::rc::Rc;

use glownet::glow::{self, HasContext};
use glownet::{
    Api, Axes, Channels, DType, Device, Encoding, Error, GraphBuilder, ImageSource, ImageTarget, Input, Limits, Model,
    Network, Options, Output, Precision, Tensor,
};
use glutin::context::{AsRawContext, RawContext};
use glutin::display::{AsRawDisplay, RawDisplay};

use super::host::{DISPLAY, Host, Picture, address, noise};
use super::{assert_near, dims, identity, interleaved, planar, spy, style_model};
use crate::support::{floats, ints, random, values};

/// Turns a picture by a quarter and crops it, as a phone's camera does.
const CAMERA: [f32; 16] = [0., -0.8, 0., 0., 0.9, 0., 0., 0., 0., 0., 1., 0., 0.05, 0.9, 0., 1.];

pub fn on_each_backend(host: &Host, model: &Model, mut test: impl FnMut(&mut Network, &Options)) {
    let mut weak = host.backends();
    weak.iter_mut().for_each(|options| options.limits = Some(Limits::minimum()));
    for options in [host.backends(), weak].concat() {
        test(&mut Network::new(&host.device, model, options.clone()).unwrap(), &options);
    }
}

/// Asserts that the picture holds these values as the driver rounds them, within a small arithmetic error.
#[track_caller]
fn assert_bytes(host: &Host, picture: &Picture, expected: &[f32], context: impl std::fmt::Debug) {
    let [least, most] = [-0.01, 0.01]
        .map(|levels| host.in_bytes(&expected.iter().map(|value| value + levels / 255.0).collect::<Vec<_>>()));
    let actual = host.read(picture);
    assert_eq!(actual.len(), expected.len());
    for (i, actual) in actual.iter().enumerate() {
        assert!((least[i]..=most[i]).contains(actual), "value {i} is {actual}, not {}: {context:?}", expected[i]);
    }
}

pub fn sample(network: &mut Network, source: ImageSource) -> Tensor {
    network.submit(&[Input::Image(source)], &[Output::Tensor]).unwrap();
    network.wait().unwrap().remove(0)
}

pub fn draw(network: &mut Network, tensor: &Tensor, target: ImageTarget) {
    network.submit(&[Input::Tensor(tensor)], &[Output::Image(target)]).unwrap();
}

/// Bilinear resampling. `place` maps a pixel's centre in 0..1 to the source's.
pub fn resampled(rgba: &[f32], from: [u32; 2], to: [u32; 2], place: impl Fn(f64, f64) -> [f64; 2]) -> Vec<f32> {
    let [width, height] = from.map(f64::from);
    let at = |x: f64, y: f64, channel: u32| {
        f64::from(
            rgba[(y.clamp(0.0, height - 1.0) * width + x.clamp(0.0, width - 1.0)) as usize * 4 + channel as usize],
        )
    };
    let value = |i: u32| {
        let [u, v] = place(
            (f64::from(i / 4 % to[0]) + 0.5) / f64::from(to[0]),
            (f64::from(i / 4 / to[0]) + 0.5) / f64::from(to[1]),
        );
        let (x, y) = (u * width - 0.5, v * height - 0.5);
        let (across, down) = (x - x.floor(), y - y.floor());
        let row = |y: f64| at(x.floor(), y, i % 4) * (1.0 - across) + at(x.floor() + 1.0, y, i % 4) * across;
        (row(y.floor()) * (1.0 - down) + row(y.floor() + 1.0) * down) as f32
    };
    (0..to[0] * to[1] * 4).map(value).collect()
}

fn through_camera(rgba: &[f32], from: [u32; 2], to: [u32; 2]) -> Tensor {
    planar(&resampled(rgba, from, to, |u, v| [0.9 * (1.0 - v) + 0.05, 0.9 - 0.8 * u]), to[0], to[1])
}

#[test]
fn textures_of_each_format_give_what_arrays_give() {
    let (host, pixels) = (Host::new(), noise(13, 9, 1));
    on_each_backend(&host, &style_model(), |network, options| {
        let expected = interleaved(&network.run(&[planar(&pixels, 13, 9)]).unwrap()[0]);
        let clamped: Vec<f32> = expected.iter().map(|value| value.clamp(0.0, 1.0)).collect();
        let mut through = |format| {
            let (from, to) = (host.picture(format, 13, 9, &pixels), host.blank(format, 13, 9));
            network.render(&from.source(), &to.target()).unwrap();
            to
        };
        assert_near(&host.read(&through(glow::RGBA32F)), &expected, 1e-6, options);
        assert_near(&host.read(&through(glow::RGBA16F)), &expected, 2e-3, options);
        assert_bytes(&host, &through(glow::RGBA8), &expected, options);
        // Drivers approximate the sRGB curve, here once each way.
        assert_near(&host.read(&through(glow::SRGB8_ALPHA8)), &clamped, 2.0 / 255.0, options);
    });
}

#[test]
fn a_bundled_style_gives_what_arrays_give_at_both_precisions() {
    let (host, pixels) = (Host::new(), noise(24, 16, 2));
    let model = Model::open("examples/styles/starry.onnx").unwrap();
    let (from, to) = (host.picture(glow::RGBA8, 24, 16, &pixels), host.blank(glow::RGBA8, 24, 16));
    let bytes: Vec<f32> = pixels.iter().map(|value| (value * 255.0).round()).collect();
    let source = from.source().encoding(Encoding::BYTES);
    let mut in_32_bits = Vec::new();
    for (mut options, precision) in host.backends().into_iter().rev().zip([Precision::F32, Precision::F16]) {
        options.precision = precision;
        let mut network = Network::new(&host.device, &model, options).unwrap();
        let from_array = interleaved(&network.run(&[planar(&bytes, 24, 16)]).unwrap()[0]);
        let from_texture = interleaved(&sample(&mut network, source));
        if precision == Precision::F32 {
            assert_near(&from_texture, &from_array, 0.01, precision);
            in_32_bits = from_array;
        } else {
            // Half storage magnifies an input's last bit, so the two differ. The texture must be no less accurate.
            let error =
                |result: &[f32]| result.iter().zip(&in_32_bits).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt();
            let [of_texture, of_array] = [error(&from_texture), error(&from_array)];
            assert!(of_texture < 1.5 * of_array, "the texture is off by {of_texture}, and the array by {of_array}");
        }
        network.render(&source, &to.target().encoding(Encoding::BYTES)).unwrap();
        let colours = from_texture.chunks(4).flat_map(|rgba| [rgba[0] / 255.0, rgba[1] / 255.0, rgba[2] / 255.0, 1.0]);
        assert_bytes(&host, &to, &Vec::from_iter(colours), precision);
    }
}

#[test]
fn a_source_is_resized_flipped_and_transformed() {
    let (host, pixels) = (Host::new(), noise(11, 7, 3));
    let source = host.picture(glow::RGBA32F, 11, 7, &pixels).source();
    for [width, height] in [[5, 4], [16, 13]] {
        on_each_backend(&host, &identity(DType::F32, &[1, 3, height as usize, width as usize]), |network, options| {
            let plain = |place: fn(f64, f64) -> [f64; 2]| {
                planar(&resampled(&pixels, [11, 7], [width, height], place), width, height)
            };
            for (source, expected) in [
                (source, plain(|u, v| [u, v])),
                (source.flipped(true), plain(|u, v| [u, 1.0 - v])),
                (source.flipped(true).transform(CAMERA), through_camera(&pixels, [11, 7], [width, height])),
            ] {
                assert_near(
                    sample(network, source).as_f32().unwrap(),
                    expected.as_f32().unwrap(),
                    1e-5,
                    (source, options),
                );
            }
        });
    }
}

#[test]
fn encodings_apply_both_ways_in_both_layouts() {
    let (host, pixels) = (Host::new(), noise(6, 5, 4));
    let (from, to) = (host.picture(glow::RGBA8, 6, 5, &pixels), host.blank(glow::RGBA32F, 6, 5));
    let mut encoding = Encoding::BYTES;
    (encoding.channels, encoding.mean, encoding.std) = (Channels::Bgr, [104.0, 117.0, 123.0], [57.0, 58.0, 60.0]);
    let number = |pixel: usize, c: usize| (pixels[pixel * 4 + 2 - c] * 255.0 - encoding.mean[c]) / encoding.std[c];
    let first: Vec<f32> = (0..90).map(|i| number(i % 30, i / 30)).collect();
    let last: Vec<f32> = (0..90).map(|i| number(i / 3, i % 3)).collect();
    let opaque = interleaved(&planar(&pixels, 6, 5));
    for (declared, axes, expected) in [
        (&[0, 3, 0, 0][..], Axes::Auto, floats(&[1, 3, 5, 6], &first)),
        (&[1, 0, 0, 3], Axes::Auto, floats(&[1, 5, 6, 3], &last)),
        (&[0, 0, 0, 0], Axes::ChannelsLast, floats(&[1, 5, 6, 3], &last)),
        (&[5, 6, 3], Axes::Auto, floats(&[5, 6, 3], &last)),
    ] {
        let mut encoding = encoding;
        encoding.axes = axes;
        on_each_backend(&host, &identity(DType::F32, declared), |network, options| {
            let sampled = sample(network, from.source().encoding(encoding));
            assert_eq!(sampled.shape(), expected.shape());
            assert_near(sampled.as_f32().unwrap(), expected.as_f32().unwrap(), 1e-5, (declared, options));
            draw(network, &expected, to.target().encoding(encoding));
            assert_near(&host.read(&to), &opaque, 1e-5, (declared, options));
        });
    }
}

#[test]
fn masks_grey_alpha_and_bytes_go_in_and_out() {
    let (host, pixels) = (Host::new(), noise(6, 5, 5));
    let (from, to) = (host.picture(glow::RGBA8, 6, 5, &pixels), host.blank(glow::RGBA8, 6, 5));
    let grey = |shade: fn(&[f32]) -> f32| pixels.chunks(4).map(shade).flat_map(|g| [g, g, g, 1.0]).collect::<Vec<_>>();
    let mut luma = Encoding::UNIT;
    luma.channels = Channels::Luma;
    for (dtype, shape, encoding, expected) in [
        (DType::F32, &[1, 5, 6, 1][..], Encoding::UNIT, grey(|p| p[0])),
        (DType::F32, &[1, 5, 6], Encoding::UNIT, grey(|p| p[0])),
        (DType::F32, &[5, 6], luma, grey(|p| 0.299 * p[0] + 0.587 * p[1] + 0.114 * p[2])),
        (DType::U8, &[1, 5, 6, 4], Encoding::BYTES, pixels.clone()),
    ] {
        on_each_backend(&host, &identity(dtype, shape), |network, options| {
            network.render(&from.source().encoding(encoding), &to.target().encoding(encoding)).unwrap();
            assert_bytes(&host, &to, &expected, (shape, options));
        });
    }

    let mask = host.blank(glow::RGBA8, 6, 5);
    let none = glow::PixelUnpackData::Slice(None);
    unsafe {
        host.gl.tex_image_2d(glow::TEXTURE_2D, 0, glow::R8 as i32, 6, 5, 0, glow::RED, glow::UNSIGNED_BYTE, none)
    };
    on_each_backend(&host, &identity(DType::F32, &[1, 1, 0, 0]), |network, options| {
        network.render(&from.source(), &mask.target()).unwrap();
        network.render(&mask.source(), &to.target()).unwrap();
        assert_near(&host.read(&to), &grey(|p| p[0]), 0.0, options);
    });
}

#[test]
fn an_output_is_resized_into_a_rectangle_of_a_framebuffer_and_the_rest_is_left() {
    let (host, background) = (Host::new(), noise(20, 16, 6));
    let tensor = random(&[1, 3, 5, 6], 1);
    for ([width, height], flipped) in [([6, 5], true), ([13, 11], false), ([4, 3], true)] {
        let place = |u, v| [u, if flipped { 1.0 - v } else { v }];
        let (inner, mut expected) =
            (resampled(&interleaved(&tensor), [6, 5], [width, height], place), background.clone());
        for (y, row) in inner.chunks(width as usize * 4).enumerate() {
            expected[((y + 2) * 20 + 3) * 4..][..row.len()].copy_from_slice(row);
        }
        on_each_backend(&host, &identity(DType::F32, &[1, 3, 5, 6]), |network, options| {
            let destination = host.picture(glow::RGBA32F, 20, 16, &background);
            let target = unsafe { ImageTarget::framebuffer(Some(host.framebuffer(&destination)), width, height) };
            draw(network, &tensor, target.at(3, 2).flipped(flipped));
            assert_near(&host.read(&destination), &expected, 1e-5, (width, options));
        });
    }
}

#[test]
fn textures_and_arrays_mix() {
    let mut graph = GraphBuilder::new();
    let [a, gain, b] = [("a", &[1, 3, 0, 0][..]), ("gain", &[3, 1, 1]), ("b", &[1, 3, 0, 0])]
        .map(|(name, shape)| graph.input(name, DType::F32, &dims(shape)));
    let scaled = graph.node("Mul", &[a, gain], &[]);
    let sum = graph.node("Add", &[scaled, b], &[]);
    [("scaled", scaled), ("sum", sum), ("b again", b)].into_iter().for_each(|(name, value)| graph.output(name, value));

    let (host, [a, b]) = (Host::new(), [7, 8].map(|seed| noise(6, 5, seed)));
    let [from_a, from_b, to] = [&a, &b, &a].map(|pixels| host.picture(glow::RGBA32F, 6, 5, pixels));
    let gain = floats(&[3, 1, 1], &[1.0, 2.0, 3.0]);
    on_each_backend(&host, &graph.build().unwrap(), |network, options| {
        let expected = network.run(&[planar(&a, 6, 5), gain.clone(), planar(&b, 6, 5)]).unwrap();
        let inputs = [Input::Image(from_a.source()), Input::Tensor(&gain), Input::Image(from_b.source())];
        network.submit(&inputs, &[Output::Tensor, Output::Image(to.target()), Output::Tensor]).unwrap();
        assert_eq!(network.wait().unwrap(), [expected[0].clone(), expected[2].clone()], "{options:?}");
        assert_near(&host.read(&to), &interleaved(&expected[1]), 1e-6, options);
    });
}

#[test]
fn a_detector_reads_a_texture_and_gives_arrays_after_its_host_step() {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &dims(&[1, 3, 4, 6]));
    let constants = [ints(&[1, 18, 4]), random(&[1, 1, 18], 3), ints(&[5]), floats(&[1], &[0.2])];
    let [shape, scores, most, overlap] = constants.map(|tensor| graph.constant(tensor));
    let boxes = graph.node("Reshape", &[x, shape], &[]);
    let kept = graph.node("NonMaxSuppression", &[boxes, scores, most, overlap], &[]);
    graph.output("kept", kept);
    graph.output("boxes", boxes);

    let (host, pixels) = (Host::new(), noise(6, 4, 12));
    let frame = host.picture(glow::RGBA32F, 6, 4, &pixels);
    on_each_backend(&host, &graph.build().unwrap(), |network, options| {
        let expected = network.run(&[planar(&pixels, 6, 4)]).unwrap();
        assert!(expected[0].shape()[0] > 1);
        network.submit(&[Input::Image(frame.source())], &[Output::Tensor; 2]).unwrap();
        assert_eq!(network.wait().unwrap(), expected, "{options:?}");
    });
}

#[test]
fn one_networks_output_feeds_another_without_a_read_back() {
    let host = Host::new();
    // More than one row of the texture that it is kept in, and more channels than a picture has.
    let tensor = random(&[2, 7, 31, 29], 2);
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &dims(&[0; 4]));
    let y = graph.node("Add", &[x, x], &[]);
    graph.output("y", y);
    let twice = graph.build().unwrap();
    on_each_backend(&host, &twice, |first, _| {
        on_each_backend(&host, &twice, |second, options| {
            let calls = spy::during(|| {
                first.submit(&[Input::Tensor(&tensor)], &[Output::Tensor]).unwrap();
                second.submit(&[Input::Output(first, 0)], &[Output::Tensor]).unwrap();
            });
            assert_eq!(calls.reads(), 0);
            let expected: Vec<f64> = values(&tensor).iter().map(|value| value * 4.0).collect();
            assert_eq!(values(&second.wait().unwrap()[0]), expected, "{options:?}");
        });
    });
}

#[test]
fn an_egl_image_is_read_through_its_transform() {
    const EXTERNAL: u32 = 0x8d65;
    const EGL_GL_TEXTURE_2D: u32 = 0x30b1;
    type CreateImage = extern "system" fn(*const c_void, *const c_void, u32, usize, *const i32) -> *const c_void;
    type Attach = extern "system" fn(u32, *const c_void);

    let (host, pixels) = (Host::new(), noise(11, 7, 9));
    let (frame, model) = (host.picture(glow::RGBA8, 11, 7, &pixels), identity(DType::F32, &[1, 3, 0, 0]));
    let texture = unsafe { host.gl.create_texture() }.unwrap();
    let source = unsafe { ImageSource::external(texture, 8, 10) }.flipped(true).transform(CAMERA);
    if host.device.info().api == Api::Gl {
        return on_each_backend(&host, &model, |network, _| {
            assert!(matches!(network.render(&source, &frame.target()), Err(Error::Unsupported(_))));
        });
    }
    let (RawDisplay::Egl(display), RawContext::Egl(context)) = (DISPLAY.raw_display(), host.context.raw_context());
    unsafe {
        host.gl.tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER, glow::NEAREST as i32);
        let create = transmute::<*const c_void, CreateImage>(address(c"eglCreateImageKHR"));
        let image = create(display, context, EGL_GL_TEXTURE_2D, frame.texture.0.get() as usize, std::ptr::null());
        assert!(!image.is_null());
        host.gl.bind_texture(EXTERNAL, Some(texture));
        transmute::<*const c_void, Attach>(address(c"glEGLImageTargetTexture2DOES"))(EXTERNAL, image);
        host.gl.tex_parameter_i32(EXTERNAL, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
        host.gl.bind_texture(EXTERNAL, None);
    }
    let expected = through_camera(&pixels, [11, 7], [8, 10]);
    on_each_backend(&host, &model, |network, options| {
        // The sampler filters here, with weights and results of 8 bits.
        assert_near(sample(network, source).as_f32().unwrap(), expected.as_f32().unwrap(), 3.0 / 255.0, options);
        assert_eq!(unsafe { host.gl.get_parameter_i32(0x8d67) }, 0, "the external binding");
    });
}

#[test]
fn a_shared_glow_context_makes_a_device() {
    let (host, pixels) = (Host::new(), noise(5, 6, 10));
    let gl = Rc::new(unsafe { glow::Context::from_loader_function_cstr(address) });
    let device = unsafe { Device::from_glow(gl.clone()) }.unwrap();
    let mut network = Network::new(&device, &identity(DType::F32, &[1, 4, 0, 0]), Options::default()).unwrap();
    let picture = host.picture(glow::RGBA8, 5, 6, &pixels);
    unsafe { gl.enable(glow::BLEND) };
    unsafe { gl.blend_func(glow::ZERO, glow::ZERO) };
    // A texture may be both source and target.
    network.render(&picture.source().flipped(true), &picture.target()).unwrap();
    assert!(unsafe { gl.is_enabled(glow::BLEND) });
    assert_eq!(host.read(&picture), pixels.rchunks(5 * 4).flatten().copied().collect::<Vec<_>>());
}

#[test]
fn bad_pictures_are_refused_by_name_and_leave_no_trace() {
    let host = Host::new();
    let picture = host.picture(glow::RGBA8, 6, 5, &noise(6, 5, 11));
    let (source, target) = (picture.source(), picture.target());
    let unknown = glow::NativeTexture(9999.try_into().unwrap());
    let mut flat = Encoding::UNIT;
    flat.std[1] = 0.0;
    let network =
        |shape: &[usize]| Network::new(&host.device, &identity(DType::F32, shape), Options::default()).unwrap();
    let mut good = network(&[1, 3, 0, 0]);
    for (result, words) in [
        (good.render(&unsafe { ImageSource::texture(picture.texture, 0, 5) }, &target), "not 0x5"),
        (good.render(&unsafe { ImageSource::texture(unknown, 6, 5) }, &target), "not a texture"),
        (good.render(&source, &unsafe { ImageTarget::texture(unknown, 6, 5) }), "cannot be drawn to"),
        (good.render(&source.transform([f32::NAN; 16]), &target), "transform"),
        (good.render(&source, &target.encoding(flat)), "std"),
        (good.submit(&[Input::Image(source)], &[]), "1 outputs"),
        (good.submit(&[Input::Output(&network(&[1]), 0)], &[Output::Tensor]), "no run"),
        (network(&[1, 8, 6, 6]).render(&source, &target), "1 to 4 channels"),
        (network(&[2, 3, 6, 6]).render(&source, &target), "one picture"),
        (network(&[6]).render(&source, &target), "rank 1"),
    ] {
        assert!(matches!(&result, Err(Error::InvalidInput(text)) if text.contains(words)), "{words}: {result:?}");
    }
    let vast = unsafe { ImageTarget::texture(picture.texture, 1 << 16, 5) };
    assert!(matches!(good.render(&source, &vast), Err(Error::TooLarge(_))));
    assert_eq!(unsafe { host.gl.get_error() }, glow::NO_ERROR);
    good.render(&source, &target).unwrap();
    assert!(matches!(unsafe { Device::from_loader(|_| std::ptr::null()) }, Err(Error::Context(_))));
    let without_context = std::thread::spawn(|| unsafe { Device::from_loader(address) }.err());
    assert!(matches!(without_context.join().unwrap(), Some(Error::Context(_))));
}
