//! Sources and targets of an sRGB format, which glownet must detect by itself.

use std::num::NonZeroU32;

use glownet::glow::{self, HasContext, PixelPackData, PixelUnpackData};
use glownet::{Backdrop, DType, ImageTarget, Network, Paint, Range};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::GlProfile;
use glutin::prelude::*;
use glutin::surface::{PbufferSurface, SurfaceAttributesBuilder};

use super::faults::{HIDDEN_EXTENSION, host_on_es_3_0};
use super::host::{DISPLAY, Host, Picture, context_of, noise};
use super::textures::{draw, sample};
use super::{assert_near, identity, interleaved, planar, spy};

const FORMATS: [u32; 3] = [glow::SRGB8_ALPHA8, glow::RGBA8, glow::SRGB8_ALPHA8];
/// Drivers approximate the sRGB curve. A missed conversion is off by up to 73 levels.
const ONE_LEVEL: f32 = 1.01 / 255.0;

/// Each kind of context has its own way to find the format. The last, like WebGL, cannot switch its encoding off.
fn on_each_context(test: impl Fn(&Host, &mut Network)) {
    let oldest = || {
        HIDDEN_EXTENSION.set(Some(c"GL_EXT_sRGB_write_control"));
        host_on_es_3_0()
    };
    let hosts: [fn() -> Host; 3] =
        [|| Host::on(context_of(Some(GlProfile::Core), None)), || Host::on(context_of(None, None)), oldest];
    for host in hosts {
        let host = host();
        for options in host.backends() {
            println!("{} {:?}", host.device.info().version, options.backend);
            test(&host, &mut Network::new(&host.device, &identity(DType::F32, &[1, 3, 5, 6]), options).unwrap());
        }
    }
}

/// Opaque pixels.
fn photo() -> Vec<f32> {
    interleaved(&planar(&noise(6, 5, 1), 6, 5))
}

/// Gives a texture new storage under the same name.
fn respecify(host: &Host, picture: &Picture, format: u32, rgba: &[f32]) {
    let layout = if format == glow::SRGB8 { glow::RGB } else { glow::RGBA };
    let channels = rgba.chunks(4).flat_map(|pixel| &pixel[..if layout == glow::RGB { 3 } else { 4 }]);
    let bytes: Vec<u8> = channels.map(|value| (value * 255.0).round() as u8).collect();
    let (gl, data) = (&host.gl, PixelUnpackData::Slice(Some(&bytes)));
    unsafe {
        gl.bind_texture(glow::TEXTURE_2D, Some(picture.texture));
        gl.pixel_store_i32(glow::UNPACK_ALIGNMENT, 1);
        gl.tex_image_2d(glow::TEXTURE_2D, 0, format as i32, 6, 5, 0, layout, glow::UNSIGNED_BYTE, data);
    }
}

#[test]
fn a_source_s_format_is_found_out_in_every_frame() {
    let pixels = photo();
    on_each_context(|host, network| {
        let picture = host.blank(glow::RGBA8, 6, 5);
        for format in FORMATS.into_iter().chain([glow::SRGB8, glow::RGBA8]) {
            respecify(host, &picture, format, &pixels);
            assert_near(&interleaved(&sample(network, picture.source())), &pixels, ONE_LEVEL, format);
        }
        // Drivers give a deleted texture's name out again.
        for format in FORMATS {
            let picture = host.picture(format, 6, 5, &pixels);
            assert_near(&interleaved(&sample(network, picture.source())), &pixels, ONE_LEVEL, format);
            unsafe { host.gl.delete_texture(picture.texture) };
        }
    });
}

#[test]
fn a_target_s_format_is_found_out_in_every_frame() {
    let (pixels, black) = (photo(), vec![0.0; 6 * 5 * 4]);
    on_each_context(|host, network| {
        let picture = host.blank(glow::RGBA8, 6, 5);
        let framebuffer = unsafe { ImageTarget::framebuffer(Some(host.framebuffer(&picture)), 6, 5) };
        for target in [picture.target(), framebuffer] {
            for format in FORMATS {
                respecify(host, &picture, format, &black);
                draw(network, &planar(&pixels, 6, 5), target);
                assert_near(&host.read(&picture), &pixels, ONE_LEVEL, (format, target));
            }
        }
        for format in FORMATS {
            let picture = host.blank(format, 6, 5);
            draw(network, &planar(&pixels, 6, 5), picture.target());
            assert_near(&host.read(&picture), &pixels, ONE_LEVEL, format);
            unsafe { host.gl.delete_texture(picture.texture) };
        }
    });
}

#[test]
fn a_steady_frame_waits_for_nothing_and_linear_light_makes_no_difference() {
    let pixels = photo();
    on_each_context(|host, network| {
        // A cutout reads its source again as it draws. With this range its mask is 1 everywhere.
        let (paints, range) = ([Paint::Colours, Paint::Cutout(Backdrop::Transparent)], Range::Given(-2.0, -1.0));
        for (paint, range) in paints.into_iter().zip([Range::Encoded, range]) {
            for (frame, is_stated) in [false, true, false].into_iter().enumerate() {
                let [from, to] = [&pixels, &vec![0.0; 120]].map(|rgba| host.picture(glow::SRGB8_ALPHA8, 6, 5, rgba));
                let target = to.target().linear_light(is_stated).paint(paint).range(range);
                let calls = spy::during(|| network.render(&from.source().linear_light(is_stated), &target).unwrap());
                assert!(frame == 0 || calls.made() + calls.waits() + calls.reads() == 0, "{calls:?}");
                assert_near(&host.read(&to), &pixels, 2.0 * ONE_LEVEL, (paint, is_stated));
            }
        }
    });
}

#[test]
fn linear_light_still_converts_floats() {
    let pixels = photo();
    let decoded = |value: &f32| if *value < 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) };
    let linear: Vec<f32> = pixels.iter().map(decoded).collect();
    on_each_context(|host, network| {
        let (from, to) = (host.picture(glow::RGBA32F, 6, 5, &linear), host.blank(glow::RGBA32F, 6, 5));
        assert_near(&interleaved(&sample(network, from.source().linear_light(true))), &pixels, 1e-4, "the source");
        draw(network, &planar(&pixels, 6, 5), to.target().linear_light(true));
        assert_near(&host.read(&to), &linear, 1e-4, "the target");
    });
}

#[test]
fn the_default_framebuffer_is_asked_too() {
    HIDDEN_EXTENSION.set(Some(c"GL_EXT_sRGB_write_control"));
    let (host, pixels) = (Host::on(context_of(None, None)), photo());
    let template = ConfigTemplateBuilder::new().with_api(Api::GLES3).with_surface_type(ConfigSurfaceTypes::PBUFFER);
    let mut configs = unsafe { DISPLAY.find_configs(template.build()) }.unwrap();
    let [width, height] = [6, 5].map(|side| NonZeroU32::new(side).unwrap());
    let attributes = SurfaceAttributesBuilder::<PbufferSurface>::new().build(width, height);
    let usable = |config| {
        let surface = unsafe { DISPLAY.create_pbuffer_surface(&config, &attributes) }.ok()?;
        host.context.make_current(&surface).ok().map(|()| surface)
    };
    let _surface = configs.find_map(usable).expect("no pbuffer suits the context");
    for options in host.backends() {
        let mut network = Network::new(&host.device, &identity(DType::F32, &[1, 3, 5, 6]), options).unwrap();
        draw(&mut network, &planar(&pixels, 6, 5), unsafe { ImageTarget::framebuffer(None, 6, 5) });
        let mut bytes = [0; 120];
        unsafe {
            host.gl.read_pixels(0, 0, 6, 5, glow::RGBA, glow::UNSIGNED_BYTE, PixelPackData::Slice(Some(&mut bytes)))
        };
        assert_near(&bytes.map(|byte| f32::from(byte) / 255.0), &pixels, ONE_LEVEL, "the pbuffer");
    }
}
