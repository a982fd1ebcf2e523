//! Makes a device on a host's native context, and saves that host's bindings as GL object names.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::mem::transmute;
use std::num::NonZeroU32;
use std::rc::Rc;

use glow::HasContext;

use super::bindings::{Binding, SavedBindings};
use super::functions::{ExtraFunctions, Loader};
use super::{HostState, PlatformContext};
use crate::base::error::{Result, bail};
use crate::gl::capabilities::usable_version;
use crate::gl::{Device, Gl};

impl Device {
    /// Makes a device on the context that is current on this thread, which must be at least OpenGL ES 3.0 or OpenGL 3.3.
    /// Its functions come from the system's EGL, GLX, WGL or CGL, so your application can use any OpenGL bindings.
    ///
    /// # Safety
    ///
    /// As for [`Self::from_glow`].
    pub unsafe fn from_current_context() -> Result<Self> {
        let Some(context) = PlatformContext::current() else {
            bail!(Context, "no OpenGL context is current on this thread");
        };
        unsafe { Self::from_loader(|name| context.function(name)) }
    }

    /// Whether this thread can use the device now. It is `false` only for a context of your application's, if the system
    /// says that this is not the current one.
    pub fn is_current(&self) -> bool {
        self.gl.platform_context.is_none_or(PlatformContext::is_current)
    }

    /// Makes a device on your application's context, which must be at least OpenGL ES 3.0 or OpenGL 3.3. `context` is a
    /// [`glow::Context`], or an `Rc` or `Arc` of one.
    ///
    /// A few functions that glow lacks, such as those for indexed state, are loaded from the system's EGL, GLX, WGL or
    /// CGL. If the context comes from elsewhere and your application uses such state, use [`Self::from_loader`].
    ///
    /// # Safety
    ///
    /// The context must be current on this thread now, and whenever the device or anything made from it is used or
    /// dropped, unless [`Self::mark_lost`] has been called.
    pub unsafe fn from_glow(context: impl Borrow<glow::Context> + 'static) -> Result<Self> {
        let current = PlatformContext::current();
        let mut loader = |name: &CStr| current.map_or(std::ptr::null(), |current| current.function(name));
        unsafe { Self::hosted(Box::new(context), &mut loader) }
    }

    /// Makes a device on the current context, loading its functions with a function such as `eglGetProcAddress`.
    ///
    /// # Safety
    ///
    /// As for [`Self::from_glow`]. `loader` must give the context's function of each name, or null.
    pub unsafe fn from_loader(mut loader: impl FnMut(&CStr) -> *const c_void) -> Result<Self> {
        type GetString = Option<unsafe extern "system" fn(u32) -> *const u8>;
        // These three checks come first, because glow would panic on each failure.
        let Some(get_string) = (unsafe { transmute::<*const c_void, GetString>(loader(c"glGetString")) }) else {
            bail!(Context, "the loader does not find glGetString");
        };
        let version = unsafe { get_string(glow::VERSION) };
        if version.is_null() {
            bail!(Context, "no OpenGL context is current on this thread");
        }
        usable_version(&unsafe { CStr::from_ptr(version.cast()) }.to_string_lossy())?;
        let context = unsafe { glow::Context::from_loader_function_cstr(&mut loader) };
        unsafe { Self::hosted(Box::new(context), &mut loader) }
    }

    unsafe fn hosted(context: Box<dyn Borrow<glow::Context>>, loader: Loader) -> Result<Self> {
        let mut gl = Gl::new(context)?;
        gl.platform_context = PlatformContext::current();
        gl.functions = unsafe { ExtraFunctions::load(&gl.capabilities, loader) };
        gl.host = Some(RefCell::new(HostState::new(&gl.capabilities, Box::<SavedNames>::default(), &gl.functions)));
        Ok(Self { gl: Rc::new(gl) })
    }
}

/// A stack of object names, each with the rest of its binding: a buffer's range, or `glBindImageTexture`'s arguments.
#[derive(Default)]
struct SavedNames(Vec<(Option<NonZeroU32>, [i32; 5])>);

impl SavedBindings for SavedNames {
    fn push(&mut self, gl: &glow::Context, binding: Binding) {
        let indexed = |parameter, index| unsafe { gl.get_parameter_indexed_i32(parameter, index) };
        let name = match binding {
            Binding::IndexedBuffer(_, index) | Binding::Image(index) => indexed(binding.parameter(), index),
            _ => unsafe { gl.get_parameter_i32(binding.parameter()) },
        };
        let details = match binding {
            _ if name == 0 => [0; 5],
            Binding::IndexedBuffer(target, index) => {
                let range = match target {
                    glow::UNIFORM_BUFFER => [glow::UNIFORM_BUFFER_START, glow::UNIFORM_BUFFER_SIZE],
                    _ => [glow::SHADER_STORAGE_BUFFER_START, glow::SHADER_STORAGE_BUFFER_SIZE],
                };
                let [start, size] = range.map(|parameter| unsafe { gl.get_parameter_indexed_i64(parameter, index) });
                [start as i32, size as i32, 0, 0, 0]
            }
            Binding::Image(unit) => [
                glow::IMAGE_BINDING_LEVEL,
                glow::IMAGE_BINDING_LAYERED,
                glow::IMAGE_BINDING_LAYER,
                glow::IMAGE_BINDING_ACCESS,
                glow::IMAGE_BINDING_FORMAT,
            ]
            .map(|parameter| indexed(parameter, unit)),
            _ => [0; 5],
        };
        self.0.push((NonZeroU32::new(name as u32), details));
    }

    fn pop(&mut self, gl: &glow::Context, binding: Binding) {
        let Some((Some(name), details)) = self.0.pop() else { return binding.clear(gl) };
        let (buffer, texture) = (Some(glow::NativeBuffer(name)), Some(glow::NativeTexture(name)));
        unsafe {
            match (binding, details) {
                (Binding::Program, _) => gl.use_program(Some(glow::NativeProgram(name))),
                (Binding::VertexArray, _) => gl.bind_vertex_array(Some(glow::NativeVertexArray(name))),
                (Binding::Framebuffer(target), _) => gl.bind_framebuffer(target, Some(glow::NativeFramebuffer(name))),
                (Binding::Buffer(target), _) => gl.bind_buffer(target, buffer),
                (Binding::IndexedBuffer(target, index), [_, 0, ..]) => gl.bind_buffer_base(target, index, buffer),
                (Binding::IndexedBuffer(target, index), [start, size, ..]) => {
                    gl.bind_buffer_range(target, index, buffer, start, size)
                }
                (Binding::Texture(target, _), _) => gl.bind_texture(target, texture),
                (Binding::Sampler(unit), _) => gl.bind_sampler(unit, Some(glow::NativeSampler(name))),
                (Binding::Image(unit), [level, layered, layer, access, format]) => {
                    gl.bind_image_texture(unit, texture, level, layered != 0, layer, access as u32, format as u32)
                }
            }
        }
    }
}
