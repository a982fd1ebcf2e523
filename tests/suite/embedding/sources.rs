//! Reading pictures: formats, fits, crops, filters and padding, each compared with arithmetic on the CPU.

use glownet::glow::{self, HasContext, PixelUnpackData};
use glownet::{
    Attribute, Crop, DType, Error, Filter, Fit, GraphBuilder, ImageSource, Input, Model, Network, Output, Yuv,
};

use super::host::{Host, noise};
use super::textures::{on_each_backend, resampled, sample};
use super::{assert_near, dims, identity, interleaved, planar};
use crate::support::floats;

fn plane(host: &Host, [width, height]: [u32; 2], bytes: &[u8]) -> glow::Texture {
    let (internal, format) =
        if bytes.len() as u32 == width * height { (glow::R8, glow::RED) } else { (glow::RG8, glow::RG) };
    let (gl, data) = (&host.gl, PixelUnpackData::Slice(Some(bytes)));
    unsafe {
        let texture = gl.create_texture().unwrap();
        gl.bind_texture(glow::TEXTURE_2D, Some(texture));
        gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
        gl.tex_image_2d(
            glow::TEXTURE_2D,
            0,
            internal as i32,
            width as i32,
            height as i32,
            0,
            format,
            glow::UNSIGNED_BYTE,
            data,
        );
        texture
    }
}

/// With the coefficients that the standards publish, for Y, U and V in 0..255.
fn rgb(yuv: Yuv, [y, u, v]: [f32; 3]) -> [f32; 3] {
    let is_601 = matches!(yuv, Yuv::Bt601 | Yuv::Bt601Full);
    let [red_v, green_u, green_v, blue_u] =
        if is_601 { [1.402, 0.344136, 0.714136, 1.772] } else { [1.5748, 0.187324, 0.468124, 1.8556] };
    let (y, [u, v]) = match yuv {
        Yuv::Bt601 | Yuv::Bt709 => ((y - 16.0) / 219.0, [u, v].map(|chroma| (chroma - 128.0) / 224.0)),
        _ => (y / 255.0, [u, v].map(|chroma| (chroma - 128.0) / 255.0)),
    };
    [y + red_v * v, y - green_u * u - green_v * v, y + blue_u * u].map(|share| share.clamp(0.0, 1.0))
}

#[test]
fn every_video_format_gives_the_colours_of_its_standard() {
    let host = Host::new();
    on_each_backend(&host, &identity(DType::F32, &[1, 3, 0, 0]), |network, options| {
        for size @ [width, height] in [[8, 6], [7, 5]] {
            let halved = size.map(|side: u32| side.div_ceil(2));
            let (luma, chroma) = (noise(width, height, 1), noise(halved[0], halved[1], 2));
            let bytes = |rgba: &[f32], lanes: &[usize]| -> Vec<u8> {
                rgba.chunks(4).flat_map(|pixel| lanes.iter().map(|&lane| (pixel[lane] * 255.0).round() as u8)).collect()
            };
            let y = plane(&host, size, &bytes(&luma, &[0]));
            let [u, v, uv, vu] =
                [&[0][..], &[1], &[0, 1], &[1, 0]].map(|lanes| plane(&host, halved, &bytes(&chroma, lanes)));
            let share = [0, 1].map(|side| f64::from(size[side]) / f64::from(2 * halved[side]));
            for yuv in [Yuv::Bt601, Yuv::Bt709, Yuv::Bt601Full, Yuv::Bt709Full] {
                // JPEG has a chroma sample between two columns, and video on the left one.
                let shift = if yuv == Yuv::Bt601Full { 0.0 } else { 0.5 / f64::from(width) };
                let spread = resampled(&chroma, halved, size, |x, y| [(x + shift) * share[0], y * share[1]]);
                let colour = |(y, uv): (&[f32], &[f32])| {
                    rgb(yuv, [y[0], uv[0], uv[1]].map(|share| 255.0 * share)).into_iter().chain([1.0])
                };
                let expected: Vec<f32> = luma.chunks(4).zip(spread.chunks(4)).flat_map(colour).collect();
                let sources = unsafe {
                    [
                        ImageSource::nv12(y, uv, width, height, yuv),
                        ImageSource::nv21(y, vu, width, height, yuv),
                        ImageSource::i420([y, u, v], width, height, yuv),
                    ]
                };
                for source in sources {
                    assert_near(&interleaved(&sample(network, source)), &expected, 1e-5, (source, options));
                }
            }
        }
    });
}

#[test]
fn premultiplied_colours_are_divided_by_their_alpha() {
    let host = Host::new();
    let picture = host.picture(glow::RGBA8, 2, 1, &[0.2, 0.4, 0.0, 0.4, 0.0, 0.0, 0.0, 0.0]);
    on_each_backend(&host, &identity(DType::F32, &[1, 4, 1, 2]), |network, options| {
        let seen = sample(network, picture.source().premultiplied(true));
        assert_near(seen.as_f32().unwrap(), &[0.5, 0.0, 1.0, 0.0, 0.0, 0.0, 0.4, 0.0], 1e-6, options);
    });
}

#[test]
fn fits_and_crops_show_the_pixels_that_their_mapping_names() {
    const FILL: [f32; 3] = [0.25, 0.5, 1.0];
    let (host, pixels) = (Host::new(), noise(16, 8, 1));
    let source = host.picture(glow::RGBA8, 16, 8, &pixels).source().fill(FILL);
    let (sin, cos) = 0.5f64.sin_cos();
    // From a point of the 8x8 input to the source's pixels.
    type Place<'a> = &'a dyn Fn(f64, f64) -> [f64; 2];
    let cases: [(ImageSource, Place); 5] = [
        (source, &|x, y| [2.0 * x, y]),
        (source.fit(Fit::Contain), &|x, y| [2.0 * x, 2.0 * (y - 2.0)]),
        (source.fit(Fit::Cover), &|x, y| [x + 4.0, y]),
        (source.crop(Crop::new([14.0, 3.0], [8.0, 4.0])), &|x, y| [x + 10.0, y / 2.0 + 1.0]),
        (source.crop(Crop::new([8.0, 4.0], [8.0, 8.0]).rotated(0.5)), &|x, y| {
            [8.0 + (x - 4.0) * cos - (y - 4.0) * sin, 4.0 + (x - 4.0) * sin + (y - 4.0) * cos]
        }),
    ];
    on_each_backend(&host, &identity(DType::F32, &[1, 3, 8, 8]), |network, options| {
        for (source, place) in cases {
            let mut expected = resampled(&pixels, [16, 8], [8, 8], |u, v| {
                let [x, y] = place(8.0 * u, 8.0 * v);
                [x / 16.0, y / 8.0]
            });
            for (index, pixel) in (0..).zip(expected.chunks_mut(4)) {
                let [x, y] = place(f64::from(index % 8) + 0.5, f64::from(index / 8) + 0.5);
                pixel[3] = 1.0;
                if !(0.0..16.0).contains(&x) || !(0.0..8.0).contains(&y) {
                    pixel[..3].copy_from_slice(&FILL);
                }
            }
            assert_near(&interleaved(&sample(network, source)), &expected, 1e-5, (source, options));

            let (mapping, there) = (network.mapping().unwrap(), place(1.0, 6.5).map(|coordinate| coordinate as f32));
            assert_near(&mapping.to_source([1.0, 6.5]), &there, 1e-5, source);
            assert_near(&mapping.to_input(there), &[1.0, 6.5], 1e-5, source);
        }
    });
}

#[test]
fn shrinking_takes_the_mean_of_all_that_a_pixel_covers() {
    let (host, pixels) = (Host::new(), noise(30, 21, 1));
    let source = host.picture(glow::RGBA8, 30, 21, &pixels).source();
    let mean = |[width, height]: [usize; 2]| -> Vec<f32> {
        // Each source pixel is divided into as many parts as the result has pixels, so each part lies in one result
        // pixel.
        let value = |i: usize| {
            let rows = (i / 4 / width * 21..).take(21).map(|part| part / height);
            let parts = rows.flat_map(|y| (i / 4 % width * 30..).take(30).map(move |part| (part / width, y)));
            parts.map(|(x, y)| pixels[(y * 30 + x) * 4 + i % 4]).sum::<f32>() / 630.0
        };
        (0..4 * width * height).map(value).collect()
    };
    on_each_backend(&host, &identity(DType::F32, &[1, 3, 0, 0]), |network, options| {
        let bilinear = resampled(&pixels, [30, 21], [4, 4], |u, v| [u, v]);
        for (filter, [width, height], expected) in [
            (Filter::Auto, [4, 4], mean([4, 4])),
            (Filter::Area, [20, 9], mean([20, 9])),
            (Filter::Bilinear, [4, 4], bilinear),
        ] {
            let (seen, expected) =
                (sample(network, source.resized(width, height).filter(filter)), planar(&expected, width, height));
            assert_near(seen.as_f32().unwrap(), expected.as_f32().unwrap(), 2e-5, (filter, options));
        }
    });
}

/// Each pixel plus the mean of its block of 4x4, which takes sides in multiples of 4.
fn block_mean_model() -> Model {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &dims(&[1, 3, 0, 0]));
    let means =
        graph.node("AveragePool", &[x], &["kernel_shape", "strides"].map(|name| (name, Attribute::Ints(vec![4, 4]))));
    let (none, scales) = (graph.constant(floats(&[0], &[])), graph.constant(floats(&[4], &[1.0, 1.0, 4.0, 4.0])));
    let spread = graph.node("Resize", &[means, none, scales], &[]);
    let y = graph.node("Add", &[x, spread], &[]);
    graph.output("y", y);
    graph.build().unwrap()
}

#[test]
fn a_picture_is_mirrored_to_a_size_that_the_model_takes_and_cropped_again() {
    let (host, pixels) = (Host::new(), noise(10, 7, 1));
    let at = |x: usize, y: usize, lane: usize| pixels[(y.min(12 - y) * 10 + x.min(18 - x)) * 4 + lane];
    let value = |i: usize| {
        let (x, y, lane) = (i / 4 % 10, i / 40, i % 4);
        let block: f32 = (0..16).map(|k| at(x / 4 * 4 + k % 4, y / 4 * 4 + k / 4, lane)).sum();
        if lane == 3 { 1.0 } else { at(x, y, lane) + block / 16.0 }
    };
    let (expected, tensor): (Vec<f32>, _) = ((0..280).map(value).collect(), planar(&pixels, 10, 7));
    let (from, to) = (host.picture(glow::RGBA8, 10, 7, &pixels), host.blank(glow::RGBA32F, 10, 7));
    on_each_backend(&host, &block_mean_model(), |network: &mut Network, options| {
        for input in [Input::Image(from.source()), Input::Picture(&tensor)] {
            network.submit(&[input], &[Output::Tensor]).unwrap();
            assert_near(&interleaved(&network.wait().unwrap()[0]), &expected, 1e-5, options);
            assert_eq!(network.mapping().unwrap().input_size(), [12, 8]);
        }
        network.render(&from.source(), &to.target()).unwrap();
        assert_near(&host.read(&to), &expected, 1e-5, options);

        let refusal = network.run(std::slice::from_ref(&tensor));
        assert!(matches!(&refusal, Err(Error::InvalidInput(cause)) if cause.contains("can take 12x8")), "{refusal:?}");
    });
}
