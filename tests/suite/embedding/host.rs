//! An app with a context and textures of its own.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

use glownet::glow::{self, HasContext, PixelPackData, PixelUnpackData};
use glownet::{Backend, Device, ImageSource, ImageTarget, Options};
use glutin::api::egl::context::{NotCurrentContext, PossiblyCurrentContext};
use glutin::api::egl::{device, display::Display};
use glutin::config::{Api, ConfigSurfaceTypes, ConfigTemplateBuilder};
use glutin::context::{ContextApi, ContextAttributesBuilder, GlProfile, Version};
use glutin::prelude::*;

use super::spy;

/// The EGL display of a real GPU, if there is one.
pub static DISPLAY: LazyLock<Display> = LazyLock::new(|| {
    let mut devices: Vec<_> = device::Device::query_devices().expect("EGL has no devices").collect();
    devices.sort_by_key(|device| device.extensions().contains("EGL_MESA_device_software"));
    devices.iter().find_map(|device| unsafe { Display::with_device(device, None) }.ok()).expect("no EGL display")
});

pub fn address(name: &CStr) -> *const c_void {
    DISPLAY.get_proc_address(name)
}

pub fn new_context(sharing: Option<&PossiblyCurrentContext>) -> NotCurrentContext {
    context_of(std::env::var("GLOWNET_TEST_API").is_ok_and(|api| api == "gl").then_some(GlProfile::Core), sharing)
}

/// With no profile, it is OpenGL ES.
pub fn context_of(profile: Option<GlProfile>, sharing: Option<&PossiblyCurrentContext>) -> NotCurrentContext {
    crate::driver_lock::driver_alone();
    let attributes = ContextAttributesBuilder::new();
    let (api, mut attributes) = if let Some(profile) = profile {
        let version = ContextApi::OpenGl(Some(Version::new(3, 3)));
        (Api::OPENGL, attributes.with_context_api(version).with_profile(profile))
    } else {
        (Api::GLES3, attributes.with_context_api(ContextApi::Gles(Some(Version::new(3, 0)))))
    };
    if let Some(other) = sharing {
        attributes = attributes.with_sharing(other);
    }
    let template = ConfigTemplateBuilder::new().with_api(api).with_surface_type(ConfigSurfaceTypes::empty());
    let config = unsafe { DISPLAY.find_configs(template.build()) }.unwrap().next().expect("no EGL config");
    unsafe { DISPLAY.create_context(&config, &attributes.build(None)) }.unwrap()
}

pub struct Host {
    /// Its calls go through [`spy`], and those of `gl` do not.
    pub device: Device,
    pub gl: glow::Context,
    pub context: PossiblyCurrentContext,
}

/// A texture with the default parameters, so its filter needs mipmaps that it does not have.
#[derive(Clone, Copy)]
pub struct Picture {
    pub texture: glow::Texture,
    pub width: u32,
    pub height: u32,
    format: u32,
}

impl Picture {
    pub fn source(&self) -> ImageSource {
        unsafe { ImageSource::texture(self.texture, self.width, self.height) }
    }

    pub fn target(&self) -> ImageTarget {
        unsafe { ImageTarget::texture(self.texture, self.width, self.height) }
    }
}

/// RGBA values in 0..1 that a byte holds exactly.
pub fn noise(width: u32, height: u32, seed: u32) -> Vec<f32> {
    let hash = |i: u32| i.wrapping_mul(i ^ 0x9e37_79b9).wrapping_mul(2_654_435_761) >> 24;
    (0..width * height * 4).map(|i| hash(i + seed * 7919) as f32 / 255.0).collect()
}

pub fn unlinked_program(gl: &glow::Context, vertex: &str, fragment: &str) -> glow::Program {
    let version = if gl.version().is_embedded { "300 es" } else { "330" };
    unsafe {
        let program = gl.create_program().unwrap();
        for (stage, text) in [(glow::VERTEX_SHADER, vertex), (glow::FRAGMENT_SHADER, fragment)] {
            let shader = gl.create_shader(stage).unwrap();
            gl.shader_source(shader, &format!("#version {version}\n{text}"));
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
        }
        program
    }
}

fn is_float(format: u32) -> bool {
    matches!(format, glow::RGBA16F | glow::RGBA32F)
}

impl Host {
    pub fn new() -> Self {
        Self::on(new_context(None))
    }

    pub fn on(context: NotCurrentContext) -> Self {
        let context = context.make_current_surfaceless().unwrap();
        let device = unsafe { Device::from_loader(|name| spy::wrap(name, address(name))) }.unwrap();
        Self { device, gl: unsafe { glow::Context::from_loader_function_cstr(address) }, context }
    }

    /// Options for each back end that the context has.
    pub fn backends(&self) -> Vec<Options> {
        let options = |backend: &Backend| {
            let mut options = Options::default();
            options.backend = Some(*backend);
            options
        };
        [Backend::Compute, Backend::Fragment][usize::from(!self.device.limits().compute)..]
            .iter()
            .map(options)
            .collect()
    }

    pub fn picture(&self, format: u32, width: u32, height: u32, rgba: &[f32]) -> Picture {
        assert_eq!(rgba.len() as u32, width * height * 4);
        let (kind, bytes): (_, Vec<u8>) = if is_float(format) {
            (glow::FLOAT, bytemuck::cast_slice(rgba).to_vec())
        } else {
            (glow::UNSIGNED_BYTE, rgba.iter().map(|value| (value * 255.0).round() as u8).collect())
        };
        let (gl, data) = (&self.gl, PixelUnpackData::Slice(Some(&bytes)));
        unsafe {
            let texture = gl.create_texture().unwrap();
            gl.bind_texture(glow::TEXTURE_2D, Some(texture));
            gl.tex_image_2d(glow::TEXTURE_2D, 0, format as i32, width as i32, height as i32, 0, glow::RGBA, kind, data);
            Picture { texture, width, height, format }
        }
    }

    pub fn blank(&self, format: u32, width: u32, height: u32) -> Picture {
        self.picture(format, width, height, &vec![0.0; (width * height * 4) as usize])
    }

    /// A new framebuffer on the picture, which is left bound.
    pub fn framebuffer(&self, picture: &Picture) -> glow::Framebuffer {
        let (gl, texture) = (&self.gl, Some(picture.texture));
        unsafe {
            let framebuffer = gl.create_framebuffer().unwrap();
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(framebuffer));
            gl.framebuffer_texture_2d(glow::FRAMEBUFFER, glow::COLOR_ATTACHMENT0, glow::TEXTURE_2D, texture, 0);
            framebuffer
        }
    }

    /// These RGBA values as the driver rounds them to bytes. OpenGL lets it round either way.
    pub fn in_bytes(&self, rgba: &[f32]) -> Vec<f32> {
        let (gl, width) = (&self.gl, rgba.len() as u32 / 4);
        let target = self.blank(glow::RGBA8, width, 1);
        self.picture(glow::RGBA32F, width, 1, rgba);
        let cover = "void main() { gl_Position = vec4(gl_VertexID == 1 ? 3 : -1, gl_VertexID == 2 ? 3 : -1, 0, 1); }";
        let copy = "uniform highp sampler2D source; out highp vec4 colour;
                    void main() { colour = texelFetch(source, ivec2(gl_FragCoord.xy), 0); }";
        unsafe {
            for filter in [glow::TEXTURE_MIN_FILTER, glow::TEXTURE_MAG_FILTER] {
                gl.tex_parameter_i32(glow::TEXTURE_2D, filter, glow::NEAREST as i32);
            }
            let program = unlinked_program(gl, cover, copy);
            gl.link_program(program);
            gl.use_program(Some(program));
            gl.bind_vertex_array(gl.create_vertex_array().ok());
            self.framebuffer(&target);
            gl.viewport(0, 0, width as i32, 1);
            gl.disable(glow::DITHER);
            gl.draw_arrays(glow::TRIANGLES, 0, 3);
        }
        self.read(&target)
    }

    /// The stored RGBA values, from the row at `y = 0` on.
    pub fn read(&self, picture: &Picture) -> Vec<f32> {
        let (gl, framebuffer) = (&self.gl, self.framebuffer(picture));
        let count = (picture.width * picture.height * 4) as usize;
        let read = |kind, bytes: &mut [u8]| unsafe {
            let data = PixelPackData::Slice(Some(bytes));
            gl.read_pixels(0, 0, picture.width as i32, picture.height as i32, glow::RGBA, kind, data);
            gl.delete_framebuffer(framebuffer);
            assert_eq!(gl.get_error(), glow::NO_ERROR);
        };
        if is_float(picture.format) {
            let mut values = vec![0.0; count];
            read(glow::FLOAT, bytemuck::cast_slice_mut(&mut values));
            return values;
        }
        let mut bytes = vec![0; count];
        read(glow::UNSIGNED_BYTE, &mut bytes);
        bytes.into_iter().map(|byte| f32::from(byte) / 255.0).collect()
    }
}
