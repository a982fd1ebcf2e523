//! State that has an entry for each draw buffer or viewport, and other state that glow has no functions for.

use std::ffi::{CString, c_void};

use glownet::glow::{self, HasContext};
use glownet::{Device, Input, Network, Output, Tensor};
use glutin::context::GlProfile;

use super::faults::host_on_es_3_0;
use super::host::{Host, address, context_of, noise};
use super::{planar, style_model};

/// `F` must be the function's type.
fn function<F: Copy>(name: &str, suffix: &str) -> F {
    let address = address(&CString::new(format!("{name}{suffix}")).unwrap());
    assert!(!address.is_null(), "{name}{suffix}");
    unsafe { std::mem::transmute_copy::<*const c_void, F>(&address) }
}

fn switch(suffix: &str, name: u32, index: u32, is_on: bool) {
    function::<extern "system" fn(u32, u32)>(if is_on { "glEnablei" } else { "glDisablei" }, suffix)(name, index);
}

fn is_on(suffix: &str, name: u32, index: u32) -> bool {
    function::<extern "system" fn(u32, u32) -> u8>("glIsEnabledi", suffix)(name, index) != 0
}

fn entry<T: Default + Copy>(getter: &str, suffix: &str, name: u32, index: u32) -> [T; 4] {
    let mut values = [T::default(); 4];
    function::<extern "system" fn(u32, u32, &mut [T; 4])>(getter, suffix)(name, index, &mut values);
    values
}

/// Checks that `disturb` changes no result, and that a run leaves `state` as it was, for each kind of device and each
/// back end.
fn check<S: PartialEq + std::fmt::Debug>(host: &Host, disturb: impl FnOnce(), state: impl Fn() -> S) {
    let from_glow = unsafe { Device::from_glow(glow::Context::from_loader_function_cstr(address)) }.unwrap();
    let (pixels, mut networks) = (noise(12, 10, 1), Vec::new());
    for device in [&host.device, &from_glow] {
        networks
            .extend(host.backends().into_iter().map(|options| Network::new(device, &style_model(), options).unwrap()));
    }
    let (input, to) = (planar(&pixels, 12, 10), host.blank(glow::RGBA32F, 12, 10));
    let results = |network: &mut Network| -> Vec<Tensor> {
        network.submit(&[Input::Tensor(&input)], &[Output::Image(to.target().flipped(true))]).unwrap();
        network.submit(&[Input::Image(to.source())], &[Output::Tensor]).unwrap();
        let outputs = network.wait().unwrap();
        network.render(&to.source(), &to.target()).unwrap();
        outputs
    };
    let expected: Vec<_> = networks.iter_mut().map(results).collect();
    disturb();
    let before = state();
    assert_eq!(unsafe { host.gl.get_error() }, glow::NO_ERROR);
    for (index, (network, expected)) in networks.iter_mut().zip(expected).enumerate() {
        assert!(results(network) == expected, "the results of network {index} changed");
        assert_eq!(state(), before, "after network {index}");
    }
    assert_eq!(unsafe { host.gl.get_error() }, glow::NO_ERROR);
}

fn check_draw_buffers(host: &Host, suffix: &str) {
    let buffers = 0..unsafe { host.gl.get_parameter_i32(glow::MAX_DRAW_BUFFERS) } as u32;
    let disturb = || {
        unsafe { host.gl.blend_func(glow::ZERO, glow::ONE) };
        for index in buffers.clone() {
            switch(suffix, glow::BLEND, index, index % 2 == 1);
            let [red, green, blue] = [1, 2, 4].map(|bit| u8::from(index & bit == 0));
            function::<extern "system" fn(u32, u8, u8, u8, u8)>("glColorMaski", suffix)(index, red, green, blue, 1);
        }
    };
    let one =
        |index| (is_on(suffix, glow::BLEND, index), entry::<i32>("glGetIntegeri_v", "", glow::COLOR_WRITEMASK, index));
    check(host, disturb, || buffers.clone().map(one).collect::<Vec<_>>());
}

fn check_viewports(host: &Host, suffix: &str) {
    let disturb = || {
        for index in 0..16 {
            let number = index as f32 + 1.0;
            let viewport = function::<extern "system" fn(u32, f32, f32, f32, f32)>("glViewportIndexedf", suffix);
            viewport(index, number + 0.5, 2.25, 3.0 * number, 4.0);
            let scissor = function::<extern "system" fn(u32, i32, i32, i32, i32)>("glScissorIndexed", suffix);
            scissor(index, index as i32, 1, 2, 3);
            switch(suffix, glow::SCISSOR_TEST, index, index % 3 == 0);
            match suffix {
                "" => function::<extern "system" fn(u32, f64, f64)>("glDepthRangeIndexed", "")(
                    index,
                    0.0,
                    1.0 / f64::from(number),
                ),
                _ => function::<extern "system" fn(u32, f32, f32)>("glDepthRangeIndexedf", suffix)(
                    index,
                    0.0,
                    1.0 / number,
                ),
            }
        }
    };
    let one = |index| {
        let numbers = [glow::VIEWPORT, glow::SCISSOR_BOX, glow::DEPTH_RANGE];
        (
            is_on(suffix, glow::SCISSOR_TEST, index),
            numbers.map(|name| entry::<f32>("glGetFloati_v", suffix, name, index)),
        )
    };
    check(host, disturb, || (0..16).map(one).collect::<Vec<_>>());
}

fn desktop() -> Host {
    Host::on(context_of(Some(GlProfile::Core), None))
}

#[test]
fn each_draw_buffer_s_blending_and_mask_come_back() {
    check_draw_buffers(&desktop(), "");
    check_draw_buffers(&Host::on(context_of(None, None)), "OES");
    check_draw_buffers(&host_on_es_3_0(), "OES");
}

#[test]
fn each_viewport_and_its_scissor_and_depth_range_come_back() {
    check_viewports(&desktop(), "");
    let host = Host::on(context_of(None, None));
    // The extension needs OpenGL ES 3.2 or geometry shaders, which the strict contexts lack.
    if host.gl.supported_extensions().contains("GL_OES_viewport_array") {
        check_viewports(&host, "OES");
    }
}

#[test]
fn colour_clamps_and_pixel_transfer_are_set_aside() {
    const CLAMPS: [u32; 2] = [glow::CLAMP_READ_COLOR, 0x891b];
    /// `RED_SCALE` and `GREEN_BIAS`.
    const TRANSFERS: [u32; 2] = [0x0d14, 0x0d19];
    let host = Host::on(context_of(Some(GlProfile::Compatibility), None));
    let disturb = || {
        CLAMPS.into_iter().for_each(|name| function::<extern "system" fn(u32, u32)>("glClampColor", "")(name, 1));
        TRANSFERS
            .into_iter()
            .for_each(|name| function::<extern "system" fn(u32, f32)>("glPixelTransferf", "")(name, 0.5));
    };
    check(&host, disturb, || {
        [CLAMPS, TRANSFERS].map(|names| names.map(|name| unsafe { host.gl.get_parameter_f32(name) }))
    });
}
