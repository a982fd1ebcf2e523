//! Everything that calls OpenGL: contexts, GL objects, saving the host's state, and running a plan. It knows no kernel.
//! "The host" here is the application that owns the context, and "host memory" is the CPU's.
//!
//! Each `unsafe` block here is a call into the driver, and is sound for one reason: it is made on the context's own
//! thread (nothing here is `Send`), with the context current (see [`Gl::enter`]), on objects that this module owns.
#![allow(unsafe_code)]

mod audit;
mod buffer;
mod capabilities;
#[cfg(feature = "headless")]
pub(crate) mod context;
pub(crate) mod custom;
mod device;
mod driver_lock;
mod executable;
mod fence;
mod flush_throttle;
mod frame_staging;
mod frame_textures;
mod framebuffer;
mod host;
mod image;
mod incremental_loader;
mod program;
mod resources;
mod texture;
mod texture_2d;
mod transfer;
#[cfg(not(target_arch = "wasm32"))]
mod upload_buffer;

use std::borrow::Borrow;
use std::cell::{Cell, RefCell};
use std::ops::Deref;
#[cfg(feature = "headless")]
use std::rc::Rc;

use capabilities::Capabilities;
pub use capabilities::DeviceInfo;
pub use device::Device;
pub(crate) use executable::{Executable, InputData, Refusal, Refused, RetainedTensor};
use flush_throttle::FlushThrottle;
pub(crate) use frame_staging::{FrameSpec, FrameStaging};
pub(crate) use frame_textures::FrameTextures;
use glow::HasContext;
use host::{Binding, ExtraFunctions, HostState};
pub(crate) use image::PROBE_SIZE;
pub use image::{ImageSource, ImageTarget};
pub(crate) use incremental_loader::IncrementalLoader;
pub(crate) use resources::Resources;

use crate::base::error::{Error, Result};
use crate::gl::driver_lock::DriverLock;

const CONTEXT_LOST_WEBGL: u32 = 0x9242;
/// A driver keeps at most one flag for each kind of error.
const ERROR_KINDS: usize = 8;

/// A context and its capabilities. Every GL object holds an `Rc` of it, so that the object can delete itself.
pub(crate) struct Gl {
    context: Box<dyn Borrow<glow::Context>>,
    pub capabilities: Capabilities,
    /// Draws have no attributes, but a core profile wants a vertex array bound.
    empty_vertex_array: glow::VertexArray,
    /// The saved state of the application that owns the context. A headless context has none.
    host: Option<RefCell<HostState>>,
    /// The host's context, unless it comes from a window system that glownet does not know.
    #[cfg(not(target_arch = "wasm32"))]
    platform_context: Option<host::PlatformContext>,
    /// Functions for the host's state that glow cannot reach. A headless context needs none.
    functions: ExtraFunctions,
    throttle: FlushThrottle,
    is_entered: Cell<bool>,
    /// Once set, no GL function is called again: by then the same names may be another context's objects.
    is_lost: Cell<bool>,
    #[cfg(feature = "headless")]
    headless: Option<crate::gl::context::Headless>,
    #[cfg(target_arch = "wasm32")]
    webgl: Option<web_sys::WebGl2RenderingContext>,
    /// Caches which of the host's textures have an sRGB format.
    #[cfg(target_arch = "wasm32")]
    srgb_textures: web_sys::js_sys::WeakMap,
}

impl Deref for Gl {
    type Target = glow::Context;

    fn deref(&self) -> &glow::Context {
        (*self.context).borrow()
    }
}

impl Gl {
    /// The context must be current.
    fn new(context: Box<dyn Borrow<glow::Context>>) -> Result<Self> {
        let gl: &glow::Context = (*context).borrow();
        let capabilities = Capabilities::probe(gl)?;
        let empty_vertex_array = unsafe { gl.create_vertex_array() }.map_err(Error::Gl)?;
        Ok(Self {
            context,
            capabilities,
            empty_vertex_array,
            host: None,
            #[cfg(not(target_arch = "wasm32"))]
            platform_context: None,
            functions: ExtraFunctions::default(),
            throttle: FlushThrottle::default(),
            is_entered: Cell::new(false),
            is_lost: Cell::new(false),
            #[cfg(feature = "headless")]
            headless: None,
            #[cfg(target_arch = "wasm32")]
            webgl: None,
            #[cfg(target_arch = "wasm32")]
            srgb_textures: web_sys::js_sys::WeakMap::new(),
        })
    }

    #[cfg(feature = "headless")]
    pub fn headless(api: crate::Api) -> Result<Rc<Self>> {
        let (headless, context) = crate::gl::context::open(api)?;
        let mut gl = Self::new(Box::new(context))?;
        gl.headless = Some(headless);
        if gl.capabilities.parallel_compile {
            // Lets the driver use as many compiler threads as it likes. This is done once, because NVIDIA's threads
            // belong to the process, and it crashes if it is asked again while another context is using them.
            static ONCE: std::sync::Once = std::sync::Once::new();
            ONCE.call_once(|| unsafe { gl.max_shader_compiler_threads(u32::MAX) });
        }
        Ok(Rc::new(gl))
    }

    pub fn set_state_saving(&self, saves: bool) {
        self.host.iter().for_each(|host| host.borrow_mut().saves = saves);
    }

    #[cfg(target_arch = "wasm32")]
    fn saves_state(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.borrow().saves)
    }

    pub fn mark_lost(&self) {
        self.is_lost.set(true);
    }

    pub fn is_lost(&self) -> bool {
        self.is_lost.get()
    }

    /// Takes the process-wide lock if this driver needs it. Hold it around all calls into the driver.
    fn lock_driver(&self) -> Option<DriverLock> {
        let is_needed = !cfg!(target_arch = "wasm32") && self.capabilities.workarounds.needs_driver_lock;
        is_needed.then(DriverLock::take).flatten()
    }

    /// Makes a headless context current, since several can share one thread. A host's context is current already.
    fn make_current(&self) -> Result<()> {
        if self.is_lost() {
            return Err(Error::ContextLost);
        }
        #[cfg(feature = "headless")]
        if let Some(headless) = &self.headless {
            headless.make_current()?;
        }
        Ok(())
    }

    /// Runs work that calls GL, with the context current and in the state that the work expects.
    /// Calls nest, and only the outermost saves and restores the host's state.
    pub fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.is_entered.get() {
            return work();
        }
        let _lock = self.lock_driver();
        let _guard = EnterGuard::begin(self)?;
        let result = work();
        // Errors are checked after a failure too: the cause may be a lost context, and the host must not find our
        // errors pending.
        match (result, self.check("running a network")) {
            _ if self.is_lost() => Err(Error::ContextLost),
            (Ok(_), Err(error)) | (_, Err(error @ Error::OutOfMemory(_))) => Err(error),
            (result, _) => result,
        }
    }

    /// Call this before changing a binding that [`HostState::save`] does not cover.
    fn borrow_binding(&self, binding: Binding) {
        self.host.iter().for_each(|host| host.borrow_mut().borrow_binding(self, binding));
    }

    /// Makes a texture unit active and binds the texture to it. Any sampler object of the host's is unbound from it.
    fn bind_unit(&self, unit: usize, target: u32, texture: glow::Texture) {
        let unit = unit as u32;
        unsafe { self.active_texture(glow::TEXTURE0 + unit) };
        self.borrow_binding(Binding::Texture(target, unit));
        self.borrow_binding(Binding::Sampler(unit));
        unsafe { self.bind_texture(target, Some(texture)) };
    }

    /// Sets the first viewport only. `glViewport` would overwrite all of a host's viewports.
    fn set_viewport(&self, rectangle: [i32; 4]) {
        self.functions.set_viewport(self, rectangle.map(|number| number as f32));
    }

    /// Sets the first scissor box and turns its test on. With no box, it turns the test off.
    fn set_scissor(&self, rectangle: Option<[i32; 4]>) {
        self.functions.set_scissor_test(self, rectangle.is_some());
        rectangle.into_iter().for_each(|rectangle| self.functions.set_scissor(self, rectangle));
    }

    /// Deletes a GL object, from a `Drop`. It does nothing if the context is lost.
    fn release(&self, delete: impl FnOnce(&glow::Context)) {
        let _lock = self.lock_driver();
        if self.make_current().is_ok() {
            delete(self);
        }
    }

    fn next_error(&self) -> u32 {
        // In a browser, asking stops the page until the GPU has caught up, and the console shows errors anyway.
        #[cfg(target_arch = "wasm32")]
        if let Some(webgl) = &self.webgl {
            return if webgl.is_context_lost() { CONTEXT_LOST_WEBGL } else { glow::NO_ERROR };
        }
        unsafe { self.get_error() }
    }

    /// Clears the driver's pending errors, and returns the first. `doing` goes into the message.
    pub fn check(&self, doing: impl std::fmt::Display) -> Result<()> {
        let mut first = None;
        let codes = std::iter::repeat_with(|| self.next_error()).take(ERROR_KINDS);
        for code in codes.take_while(|&code| code != glow::NO_ERROR) {
            first.get_or_insert(code);
            if let glow::CONTEXT_LOST | CONTEXT_LOST_WEBGL = code {
                self.mark_lost();
            }
        }
        match first.unwrap_or(glow::NO_ERROR) {
            _ if self.is_lost() => Err(Error::ContextLost),
            glow::NO_ERROR => Ok(()),
            glow::OUT_OF_MEMORY => Err(Error::OutOfMemory(doing.to_string())),
            code => Err(Error::Gl(format!("{code:#06x} while {doing}"))),
        }
    }

    /// In a browser, checks for `OUT_OF_MEMORY`, which [`Self::check`] does not. The query blocks the page, so use it
    /// only where the page has to wait anyway.
    fn check_browser_memory(&self, doing: &str) -> Result<()> {
        // Any other error may be the host's.
        let mut codes = std::iter::repeat_with(|| unsafe { self.get_error() }).take(ERROR_KINDS);
        let is_last = |code: &u32| matches!(*code, glow::NO_ERROR | glow::OUT_OF_MEMORY);
        if cfg!(target_arch = "wasm32") && codes.find(is_last) == Some(glow::OUT_OF_MEMORY) {
            return Err(Error::OutOfMemory(doing.into()));
        }
        Ok(())
    }

    /// Waits until the GPU has finished all commands issued so far.
    pub fn wait_idle(&self) {
        unsafe { self.finish() };
        self.throttle.reset();
    }
}

/// Lives for an outermost [`Gl::enter`], and restores the host's state when it is dropped, even in a panic.
struct EnterGuard<'a>(&'a Gl);

impl<'a> EnterGuard<'a> {
    fn begin(gl: &'a Gl) -> Result<Self> {
        gl.make_current()?;
        if let Some(host) = &gl.host {
            match gl.check("the host was using the context") {
                Err(Error::ContextLost) => return Err(Error::ContextLost),
                Err(error) => log::warn!("{error}"),
                Ok(()) => {}
            }
            host.borrow_mut().save(gl, &gl.functions);
        }
        gl.is_entered.set(true);
        unsafe { gl.bind_vertex_array(Some(gl.empty_vertex_array)) };
        Ok(Self(gl))
    }
}

impl Drop for EnterGuard<'_> {
    fn drop(&mut self) {
        let gl = self.0;
        gl.is_entered.set(false);
        if let Some(host) = &gl.host
            && !gl.is_lost()
        {
            host.borrow_mut().restore(gl, &gl.functions);
        }
    }
}

impl Drop for Gl {
    fn drop(&mut self) {
        let _lock = self.lock_driver();
        self.release(|gl| unsafe { gl.delete_vertex_array(self.empty_vertex_array) });
        // Closing a context flushes it, so that too happens under the lock.
        #[cfg(feature = "headless")]
        drop(self.headless.take());
    }
}
