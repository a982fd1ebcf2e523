//! Makes a device on a host's WebGL2 context, and saves that host's bindings. They are saved as JavaScript values,
//! because glow knows only the objects that it made.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::rc::Rc;

use web_sys::wasm_bindgen::{JsCast, JsValue};
use web_sys::{WebGl2RenderingContext, WebGlTransformFeedback};

use super::bindings::{Binding, SavedBindings};
use super::{ExtraFunctions, HostState};
use crate::base::error::{Error, Result};
use crate::gl::{Device, Gl};

impl Device {
    /// Makes a device on your application's WebGL2 context. `context` is the [`glow::Context`] that was made from
    /// `webgl`, or an `Rc` or `Arc` of it. The textures of an [`ImageSource`](crate::ImageSource) must belong to it.
    ///
    /// Drop the device and its networks on `webglcontextlost`, and make new ones once the context is restored.
    pub fn from_webgl2(webgl: WebGl2RenderingContext, context: impl Borrow<glow::Context> + 'static) -> Result<Self> {
        if webgl.is_context_lost() {
            return Err(Error::ContextLost);
        }
        let mut gl = Gl::new(Box::new(context))?;
        let saved = Box::new(SavedObjects { webgl: webgl.clone(), stack: Vec::new(), feedback: None });
        gl.functions = ExtraFunctions::load(&webgl);
        gl.host = Some(RefCell::new(HostState::new(&gl.capabilities, saved, &gl.functions)));
        gl.webgl = Some(webgl);
        Ok(Self { gl: Rc::new(gl) })
    }
}

struct SavedObjects {
    webgl: WebGl2RenderingContext,
    /// Each object, with the start and the size of a buffer's range.
    stack: Vec<(JsValue, [f64; 2])>,
    /// The host's paused transform feedback, and the idle one that is bound in its place.
    feedback: Option<(JsValue, Option<WebGlTransformFeedback>)>,
}

impl SavedObjects {
    /// Unbinds the host's transform feedback. On Mesa, Firefox and WebKit cannot make a program while one is active,
    /// even if it is paused.
    fn unbind_feedback(&mut self) {
        let parameter = |name| self.webgl.get_parameter(name).unwrap_or_default();
        if parameter(glow::TRANSFORM_FEEDBACK_ACTIVE).as_bool() == Some(true) {
            let (paused, idle) = (parameter(glow::TRANSFORM_FEEDBACK_BINDING), self.webgl.create_transform_feedback());
            self.webgl.bind_transform_feedback(glow::TRANSFORM_FEEDBACK, idle.as_ref());
            self.feedback = Some((paused, idle));
        }
    }

    fn rebind_feedback(&mut self) {
        if let Some((paused, idle)) = self.feedback.take() {
            let paused = paused.is_object().then(|| paused.unchecked_ref());
            self.webgl.bind_transform_feedback(glow::TRANSFORM_FEEDBACK, paused);
            self.webgl.delete_transform_feedback(idle.as_ref());
        }
    }
}

impl SavedBindings for SavedObjects {
    fn push(&mut self, _: &glow::Context, binding: Binding) {
        if binding == Binding::Program {
            self.unbind_feedback();
        }
        let Binding::IndexedBuffer(_, index) = binding else {
            return self.stack.push((self.webgl.get_parameter(binding.parameter()).unwrap_or_default(), [0.0; 2]));
        };
        let indexed = |parameter| self.webgl.get_indexed_parameter(parameter, index).unwrap_or_default();
        let buffer = indexed(binding.parameter());
        // Querying the range may wait for the GPU process, so it is skipped when no buffer is bound.
        let number = |parameter| if buffer.is_object() { indexed(parameter).as_f64().unwrap_or(0.0) } else { 0.0 };
        let range = [glow::UNIFORM_BUFFER_START, glow::UNIFORM_BUFFER_SIZE].map(number);
        self.stack.push((buffer, range));
    }

    fn pop(&mut self, gl: &glow::Context, binding: Binding) {
        if binding == Binding::Program {
            self.rebind_feedback();
        }
        let Some((object, [start, size])) = self.stack.pop().filter(|(object, _)| object.is_object()) else {
            return binding.clear(gl);
        };
        let webgl = &self.webgl;
        match binding {
            Binding::Program => webgl.use_program(Some(object.unchecked_ref())),
            Binding::VertexArray => webgl.bind_vertex_array(Some(object.unchecked_ref())),
            Binding::Framebuffer(target) => webgl.bind_framebuffer(target, Some(object.unchecked_ref())),
            Binding::Buffer(target) => webgl.bind_buffer(target, Some(object.unchecked_ref())),
            Binding::IndexedBuffer(target, index) if size == 0.0 => {
                webgl.bind_buffer_base(target, index, Some(object.unchecked_ref()))
            }
            Binding::IndexedBuffer(target, index) => {
                webgl.bind_buffer_range_with_f64_and_f64(target, index, Some(object.unchecked_ref()), start, size)
            }
            Binding::Texture(target, _) => webgl.bind_texture(target, Some(object.unchecked_ref())),
            Binding::Sampler(unit) => webgl.bind_sampler(unit, Some(object.unchecked_ref())),
            // WebGL has no images.
            Binding::Image(_) => {}
        }
    }
}
