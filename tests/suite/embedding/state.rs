//! Whatever state the host left, the results are the same and the state is back afterwards.

use std::ffi::c_void;
use std::mem::transmute;

use glownet::custom::{Argument, Buffer, Extent, Format, Kernel, Template, Texture};
use glownet::glow::{self, HasContext};
use glownet::{Api, Device, ImageTarget, Input, Network, Output};
use glutin::context::GlProfile;

use super::host::{Host, address, context_of, noise, unlinked_program};
use super::{planar, spy, style_model};
use crate::support::{floats, model, random};

const UNITS: u32 = 16;

/// An unusual state that a host may leave, and the queries that read it back.
struct UnusualState {
    name: String,
    set: Box<dyn Fn(&glow::Context)>,
    queries: Vec<StateQuery>,
}

#[derive(Debug, Clone, Copy)]
enum StateQuery {
    Plain(u32),
    Switch(u32),
    Indexed(u32, u32),
    OnUnit(u32, u32),
    Enabled(u32, u32),
}

impl StateQuery {
    fn ask(self, gl: &glow::Context) -> [i32; 4] {
        let mut values = [0; 4];
        unsafe {
            match self {
                Self::Plain(name) => gl.get_parameter_i32_slice(name, &mut values),
                Self::Switch(name) => values[0] = gl.is_enabled(name).into(),
                Self::Indexed(name, index) => {
                    type Get = extern "system" fn(u32, u32, &mut [i32; 4]);
                    transmute::<*const c_void, Get>(address(c"glGetIntegeri_v"))(name, index, &mut values);
                }
                Self::Enabled(name, index) => {
                    type Get = extern "system" fn(u32, u32) -> u8;
                    values[0] = transmute::<*const c_void, Get>(address(c"glIsEnabledi"))(name, index).into();
                }
                Self::OnUnit(name, unit) => {
                    let active = gl.get_parameter_i32(glow::ACTIVE_TEXTURE);
                    gl.active_texture(glow::TEXTURE0 + unit);
                    values[0] = gl.get_parameter_i32(name);
                    gl.active_texture(active as u32);
                }
            }
        }
        values
    }
}

unsafe fn buffer(gl: &glow::Context, target: u32) -> Option<glow::Buffer> {
    unsafe {
        let buffer = gl.create_buffer().ok();
        gl.bind_buffer(target, buffer);
        gl.buffer_data_size(target, 1024, glow::DYNAMIC_DRAW);
        buffer
    }
}

/// A program whose position can be captured.
unsafe fn program(gl: &glow::Context) -> Option<glow::Program> {
    let program = unlinked_program(gl, "void main() { gl_Position = vec4(0); }", "void main() {}");
    unsafe {
        gl.transform_feedback_varyings(program, &["gl_Position"], glow::INTERLEAVED_ATTRIBS);
        gl.link_program(program);
        Some(program)
    }
}

fn unusual_states(host: &Host) -> Vec<UnusualState> {
    use StateQuery::*;
    use glow::*;
    let (version, desktop) = (host.gl.version(), host.device.info().api == Api::Gl);
    let mut all = Vec::new();
    macro_rules! odd {
        ($queries:expr, |$gl:ident| $set:expr) => {{
            let queries: Vec<StateQuery> = $queries.into_iter().collect();
            let name = format!("{} {:x?}", stringify!($set), queries[0]);
            all.push(UnusualState { name, queries, set: Box::new(move |$gl| unsafe { $set }) });
        }};
    }

    let mut switches = vec![BLEND, SCISSOR_TEST, DEPTH_TEST, STENCIL_TEST, CULL_FACE, RASTERIZER_DISCARD];
    switches.extend([SAMPLE_ALPHA_TO_COVERAGE, SAMPLE_COVERAGE, POLYGON_OFFSET_FILL]);
    let mut stores = vec![(UNPACK_ALIGNMENT, 8), (UNPACK_ROW_LENGTH, 77), (UNPACK_IMAGE_HEIGHT, 55)];
    stores.extend([(UNPACK_SKIP_PIXELS, 1), (UNPACK_SKIP_ROWS, 2), (UNPACK_SKIP_IMAGES, 3)]);
    stores.extend([(PACK_ALIGNMENT, 1), (PACK_ROW_LENGTH, 77), (PACK_SKIP_PIXELS, 1), (PACK_SKIP_ROWS, 2)]);
    if desktop {
        switches.extend([COLOR_LOGIC_OP, FRAMEBUFFER_SRGB, CLIP_DISTANCE0, POLYGON_SMOOTH]);
        stores.extend([(UNPACK_SWAP_BYTES, 1), (PACK_SWAP_BYTES, 1)]);
        odd!([Plain(POLYGON_MODE)], |gl| gl.polygon_mode(FRONT_AND_BACK, LINE));
    }
    if host.gl.supported_extensions().contains("GL_EXT_clip_cull_distance") {
        odd!([Switch(CLIP_DISTANCE1)], |gl| gl.enable(CLIP_DISTANCE1));
    }
    for switch in switches {
        odd!([Plain(switch)], |gl| gl.enable(switch));
    }
    for (name, value) in stores {
        odd!([Plain(name)], |gl| gl.pixel_store_i32(name, value));
    }
    // With the switches above, each of these would let no fragment through.
    odd!([Plain(BLEND_SRC_RGB)], |gl| gl.blend_func(ZERO, ONE));
    odd!([Plain(SCISSOR_BOX)], |gl| gl.scissor(1, 1, 0, 0));
    odd!([Plain(DEPTH_FUNC)], |gl| gl.depth_func(NEVER));
    odd!([Plain(STENCIL_FUNC)], |gl| gl.stencil_func(NEVER, 0, 0));
    odd!([Plain(CULL_FACE_MODE)], |gl| gl.cull_face(FRONT_AND_BACK));
    odd!([Plain(COLOR_WRITEMASK), Plain(DITHER)], |gl| gl.color_mask(false, true, false, true));
    if desktop || (version.major, version.minor) >= (3, 2) {
        odd!([Indexed(COLOR_WRITEMASK, 2)], |gl| gl.color_mask_draw_buffer(2, true, false, false, false));
        odd!([Enabled(BLEND, 0), Enabled(BLEND, 1), Enabled(BLEND, 5)], |gl| gl.disable_draw_buffer(BLEND, 0));
    }
    odd!([Plain(VIEWPORT)], |gl| gl.viewport(3, 4, 5, 6));
    odd!([Plain(VERTEX_ARRAY_BINDING)], |gl| {
        gl.bind_vertex_array(gl.create_vertex_array().ok());
        gl.enable_vertex_attrib_array(0);
    });
    for (target, name) in [(DRAW_FRAMEBUFFER, DRAW_FRAMEBUFFER_BINDING), (READ_FRAMEBUFFER, READ_FRAMEBUFFER_BINDING)] {
        odd!([Plain(name)], |gl| gl.bind_framebuffer(target, gl.create_framebuffer().ok()));
    }
    for (target, name) in [
        (PIXEL_PACK_BUFFER, PIXEL_PACK_BUFFER_BINDING),
        (PIXEL_UNPACK_BUFFER, PIXEL_UNPACK_BUFFER_BINDING),
        (ARRAY_BUFFER, ARRAY_BUFFER_BINDING),
        (COPY_READ_BUFFER, COPY_READ_BUFFER),
        (COPY_WRITE_BUFFER, COPY_WRITE_BUFFER),
    ] {
        odd!([Plain(name)], |gl| _ = buffer(gl, target));
    }
    let mut indexed = vec![(UNIFORM_BUFFER, [UNIFORM_BUFFER_BINDING, UNIFORM_BUFFER_START, UNIFORM_BUFFER_SIZE])];
    if host.device.limits().compute {
        let names = [SHADER_STORAGE_BUFFER_BINDING, SHADER_STORAGE_BUFFER_START, SHADER_STORAGE_BUFFER_SIZE];
        indexed.push((SHADER_STORAGE_BUFFER, names));
        let names = [IMAGE_BINDING_NAME, IMAGE_BINDING_LEVEL, IMAGE_BINDING_LAYERED, IMAGE_BINDING_LAYER];
        for unit in 0..4 {
            let names = names.into_iter().chain([IMAGE_BINDING_ACCESS, IMAGE_BINDING_FORMAT]);
            odd!(names.map(|name| Indexed(name, unit)), |gl| {
                let texture = gl.create_texture().ok();
                gl.bind_texture(TEXTURE_2D_ARRAY, texture);
                gl.tex_storage_3d(TEXTURE_2D_ARRAY, 2, R32F, 4, 4, 3);
                gl.bind_image_texture(unit, texture, 1, false, 2, READ_WRITE, R32F);
            });
        }
    }
    for (target, names) in indexed {
        for index in 0..4 {
            odd!(names.map(|name| Indexed(name, index)).into_iter().chain([Plain(names[0])]), |gl| {
                gl.bind_buffer_range(target, index, buffer(gl, target), 256, 64);
                buffer(gl, target);
            });
        }
    }
    for unit in 0..UNITS {
        let names = [TEXTURE_BINDING_2D, TEXTURE_BINDING_2D_ARRAY, TEXTURE_BINDING_3D, SAMPLER_BINDING];
        odd!(names.map(|name| OnUnit(name, unit)), |gl| {
            gl.active_texture(TEXTURE0 + unit);
            gl.bind_texture(TEXTURE_2D, gl.create_texture().ok());
            gl.bind_texture(TEXTURE_2D_ARRAY, gl.create_texture().ok());
            gl.bind_texture(TEXTURE_3D, gl.create_texture().ok());
            // Its filter makes every one of glownet's textures incomplete.
            gl.bind_sampler(unit, gl.create_sampler().ok());
        });
    }
    odd!([Plain(ACTIVE_TEXTURE)], |gl| gl.active_texture(TEXTURE5));
    odd!([Plain(CURRENT_PROGRAM)], |gl| gl.use_program(program(gl)));
    if !desktop || version.major >= 4 {
        odd!([Plain(TRANSFORM_FEEDBACK_ACTIVE), Plain(TRANSFORM_FEEDBACK_PAUSED)], |gl| {
            gl.bind_buffer_base(TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl, TRANSFORM_FEEDBACK_BUFFER));
            gl.begin_transform_feedback(POINTS);
        });
    }
    all
}

/// A framebuffer's depth and stencil tests act only if it has such a buffer.
fn attach_depth_and_stencil(gl: &glow::Context, width: i32, height: i32) {
    unsafe {
        let buffer = gl.create_renderbuffer().ok();
        gl.bind_renderbuffer(glow::RENDERBUFFER, buffer);
        gl.renderbuffer_storage(glow::RENDERBUFFER, glow::DEPTH24_STENCIL8, width, height);
        gl.framebuffer_renderbuffer(glow::FRAMEBUFFER, glow::DEPTH_STENCIL_ATTACHMENT, glow::RENDERBUFFER, buffer);
    }
}

/// Applies the unusual states one on top of another, and runs in every way after each.
fn check_in_odd_states(saves: bool) {
    let (host, pixels, model) = (Host::new(), noise(36, 30, 1), style_model());
    let (gl, tensor) = (&host.gl, planar(&pixels, 36, 30));
    let (from, to) = (host.picture(glow::RGBA8, 36, 30, &pixels), host.blank(glow::RGBA8, 36, 30));
    let target = unsafe { ImageTarget::framebuffer(Some(host.framebuffer(&to)), 36, 30) };
    attach_depth_and_stencil(gl, 36, 30);
    let black = planar(&vec![0.0; pixels.len()], 36, 30);
    let networks = || -> Vec<[Network; 3]> {
        let three =
            |options: glownet::Options| [(); 3].map(|()| Network::new(&host.device, &model, options.clone()).unwrap());
        host.backends().into_iter().map(three).collect()
    };
    // The target is read through a network too, since the host's own reading would need a plain state.
    let results = |networks: &mut [[Network; 3]], before_each: &dyn Fn()| -> Vec<_> {
        let run = |[arrays, textures, reader]: &mut [Network; 3]| {
            before_each();
            arrays.run(std::slice::from_ref(&black)).unwrap();
            let array = arrays.run(std::slice::from_ref(&tensor)).unwrap();
            before_each();
            textures.render(&from.source(), &target).unwrap();
            reader.submit(&[Input::Image(to.source())], &[Output::Tensor]).unwrap();
            let drawn = reader.wait().unwrap();
            textures.render(&from.source().flipped(true), &to.target()).unwrap();
            (array, drawn)
        };
        networks.iter_mut().map(run).collect()
    };
    let (mut kept, all) = (networks(), unusual_states(&host));
    let expected = results(&mut kept, &|| {});
    host.device.set_state_saving(saves);

    if !saves {
        let leave_a_mess = || all.iter().filter(|odd| !odd.name.contains("feedback")).for_each(|odd| (odd.set)(gl));
        assert!(results(&mut networks(), &leave_a_mess) == expected);
        let calls = spy::during(|| kept[0][1].render(&from.source(), &target).unwrap());
        return assert_eq!(calls.count(&["glGetIntegerv"]), 0);
    }
    let queries: Vec<StateQuery> = all.iter().flat_map(|unusual| unusual.queries.clone()).collect();
    let mut check = |name: &str, fresh: bool| {
        let before: Vec<_> = queries.iter().map(|query| query.ask(gl)).collect();
        assert_eq!(unsafe { gl.get_error() }, glow::NO_ERROR, "{name}");
        let actual = if fresh { results(&mut networks(), &|| {}) } else { results(&mut kept, &|| {}) };
        assert!(actual == expected, "the results changed after {name}");
        assert_eq!(unsafe { gl.get_error() }, glow::NO_ERROR, "{name}");
        for (query, before) in queries.iter().zip(before) {
            assert_eq!(query.ask(gl), before, "{query:x?} after {name}");
        }
    };
    for unusual in &all {
        (unusual.set)(gl);
        check(&unusual.name, false);
    }
    check("making and dropping networks", true);
    unsafe { gl.bind_texture(glow::TEXTURE_2D, Some(from.texture)) };
    let filter = unsafe { gl.get_tex_parameter_i32(glow::TEXTURE_2D, glow::TEXTURE_MIN_FILTER) };
    assert_eq!(filter as u32, glow::NEAREST_MIPMAP_LINEAR, "the source's own parameters");
}

#[test]
fn results_and_state_are_the_same_whatever_the_host_left() {
    check_in_odd_states(true);
}

#[test]
fn without_saving_results_are_still_the_same() {
    check_in_odd_states(false);
}

#[test]
fn a_pass_that_writes_two_images_gives_both_units_back() {
    let (host, inputs) = (Host::new(), [random(&[1, 8, 4, 4], 0)]);
    let block = model(&inputs, |graph, x| {
        let mut layer = |x, kernel| {
            let weights = graph.constant(random(&[8, 8, kernel, kernel], 1));
            let y = graph.node("Conv", &[x, weights], &[("auto_pad", "SAME_UPPER".into())]);
            graph.node("Relu", &[y], &[])
        };
        let residual = layer(x[0], 1);
        let expanded = layer(residual, 1);
        let y = layer(expanded, 3);
        graph.node("Add", &[residual, y], &[])
    });
    let mut options = glownet::Options::default();
    options.family = Some(glownet::Family::Desktop);
    let plan = block.plan(&[inputs[0].shape()], &options, host.device.limits()).unwrap();
    let staged = plan.passes.iter().filter(|pass| pass.contains("staged")).count();
    assert_eq!(staged, usize::from(host.device.limits().compute), "{:?}", plan.passes);

    let all = unusual_states(&host);
    all.iter().for_each(|unusual| (unusual.set)(&host.gl));
    let state = || Vec::from_iter(all.iter().flat_map(|unusual| &unusual.queries).map(|query| query.ask(&host.gl)));
    let before = state();
    Network::new(&host.device, &block, options).unwrap().run(&inputs).unwrap();
    assert_eq!(state(), before);
}

/// Whether `disturb` changes the fragment back end's results.
fn is_disturbed(host: &Host, device: &Device, disturb: impl FnOnce(&glow::Context)) -> bool {
    let input = [planar(&noise(36, 30, 1), 36, 30)];
    let run = || Network::new(device, &style_model(), host.backends().pop().unwrap()).unwrap().run(&input).unwrap();
    let expected = run();
    disturb(&host.gl);
    assert_eq!(unsafe { host.gl.get_error() }, glow::NO_ERROR);
    run() != expected
}

#[test]
fn a_compatibility_profiles_switches_are_set_aside() {
    const ALPHA_TEST: u32 = 0x0bc0;
    let host = Host::on(context_of(Some(GlProfile::Compatibility), None));
    assert!(!is_disturbed(&host, &host.device, |gl| unsafe {
        gl.enable(ALPHA_TEST);
        transmute::<*const c_void, extern "system" fn(u32, f32)>(address(c"glAlphaFunc"))(glow::NEVER, 0.0);
    }));
    assert!(unsafe { host.gl.is_enabled(ALPHA_TEST) });
}

#[test]
fn custom_kernels_leave_the_state_as_it_was() {
    let host = Host::new();
    let (gl, device, all) = (&host.gl, &host.device, unusual_states(&host));
    all.iter().for_each(|unusual| (unusual.set)(gl));
    let state = || all.iter().flat_map(|unusual| &unusual.queries).map(|query| query.ask(gl)).collect::<Vec<_>>();
    let before = state();

    let value = floats(&[1, 1, 1, 4], &[1.0, 2.0, 3.0, 4.0]);
    let extents = [Extent::Plane([1, 1]), Extent::Volume([1; 3]), Extent::Array([1; 3])];
    let [plane, volume, target] = extents.map(|extent| Texture::new(device, extent, Format::Rgba32F).unwrap());
    [&plane, &volume].iter().for_each(|texture| texture.write(&value).unwrap());
    let [first, second, stored] = [(); 3].map(|()| Buffer::new(device, &value).unwrap());
    let sum = "uniform sampler2D plane; uniform sampler3D volume;
               layout(std140) uniform First { vec4 a; }; layout(std140) uniform Second { vec4 b; };
               vec4 sum() { return texelFetch(plane, ivec2(0), 0) + texelFetch(volume, ivec3(0), 0) + a + b; }";
    let template = |text| Template::new("sum.glsl", text).fill("SUM", sum);
    let mut arguments = vec![("plane", Argument::Texture(&plane)), ("volume", Argument::Texture(&volume))];
    arguments.extend([("First", Argument::Uniforms(&first)), ("Second", Argument::Uniforms(&second))]);
    let draw = Kernel::fragment(device, &template("<%SUM%> out vec4 colour; void main() { colour = sum(); }"));
    draw.unwrap().draw(&[(&target, 0)], &arguments).unwrap();
    assert_eq!(target.read().unwrap().as_f32().unwrap(), [4.0, 8.0, 12.0, 16.0]);
    if device.limits().compute {
        let text = "<%SUM%> layout(local_size_x = 1) in;
                    layout(rgba32f, binding = 2) readonly uniform image2DArray drawn;
                    layout(binding = 3) buffer Stored { vec4 total; };
                    void main() { total += sum() + imageLoad(drawn, ivec3(0)); }";
        arguments.extend([("drawn", Argument::Texture(&target)), ("Stored", Argument::Storage(3, &stored))]);
        Kernel::compute(device, &template(text)).unwrap().dispatch([1; 3], &arguments).unwrap();
        assert_eq!(stored.read().unwrap().as_f32().unwrap(), [9.0, 18.0, 27.0, 36.0]);
    }
    drop((plane, volume, target, first, second, stored));
    assert!(state() == before);
    assert_eq!(unsafe { gl.get_error() }, glow::NO_ERROR);
}

#[test]
fn an_error_that_the_host_left_is_not_taken_for_ours() {
    let host = Host::new();
    let picture = host.blank(glow::RGBA8, 4, 4);
    let mut network = Network::new(&host.device, &style_model(), Default::default()).unwrap();
    unsafe { host.gl.enable(0xdead) };
    network.render(&picture.source(), &picture.target()).unwrap();
}
