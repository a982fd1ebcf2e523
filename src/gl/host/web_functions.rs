//! The functions of a WebGL2 context that glow lacks: those of `OES_draw_buffers_indexed`.

use glow::HasContext;
use web_sys::WebGl2RenderingContext;
use web_sys::js_sys::{Array, Function, Object, Reflect};
use web_sys::wasm_bindgen::{JsCast, JsValue};

use super::Indexed;
use crate::gl::capabilities::Capabilities;

#[derive(Default)]
pub(crate) struct ExtraFunctions {
    draw_buffers: Option<DrawBuffers>,
}

struct DrawBuffers {
    webgl: WebGl2RenderingContext,
    extension: Object,
}

/// One draw buffer's colour mask. WebGL cannot be asked whether a draw buffer past the first blends.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ExtraSetting {
    buffer: u32,
    mask: [bool; 4],
}

impl ExtraFunctions {
    pub fn load(webgl: &WebGl2RenderingContext) -> Self {
        let extension = webgl.get_extension("OES_draw_buffers_indexed").ok().flatten();
        Self { draw_buffers: extension.map(|extension| DrawBuffers { webgl: webgl.clone(), extension }) }
    }

    /// Which state is set separately for each draw buffer or viewport, and so is covered by [`Self::required`].
    pub(super) fn indexed(&self) -> Indexed {
        Indexed { blending: false, colour_mask: self.draw_buffers.is_some(), scissor_test: false }
    }

    /// The values that glownet needs for the state that these functions set. `buffers` is the most draw buffers it
    /// uses.
    pub(super) fn required(&self, _: &Capabilities, buffers: u32) -> Vec<ExtraSetting> {
        let masked = if self.draw_buffers.is_some() { buffers } else { 0 };
        (0..masked).map(|buffer| ExtraSetting { buffer, mask: [true; 4] }).collect()
    }

    pub fn viewport(&self, gl: &glow::Context) -> [f32; 4] {
        let mut viewport = [0; 4];
        unsafe { gl.get_parameter_i32_slice(glow::VIEWPORT, &mut viewport) };
        viewport.map(|number| number as f32)
    }

    pub fn set_viewport(&self, gl: &glow::Context, [x, y, width, height]: [f32; 4]) {
        unsafe { gl.viewport(x as i32, y as i32, width as i32, height as i32) }
    }

    pub fn set_scissor(&self, gl: &glow::Context, [x, y, width, height]: [i32; 4]) {
        unsafe { gl.scissor(x, y, width, height) }
    }

    pub fn set_scissor_test(&self, gl: &glow::Context, is_on: bool) {
        unsafe { if is_on { gl.enable(glow::SCISSOR_TEST) } else { gl.disable(glow::SCISSOR_TEST) } }
    }
}

impl ExtraSetting {
    /// The same buffer's mask, as it is now.
    pub fn current(self, _: &glow::Context, functions: &ExtraFunctions) -> Self {
        let ask = |buffers: &DrawBuffers| buffers.webgl.get_indexed_parameter(glow::COLOR_WRITEMASK, self.buffer).ok();
        // A lost context gives null.
        let Some(mask) = functions.draw_buffers.as_ref().and_then(ask).filter(JsValue::is_object) else { return self };
        Self { mask: [0, 1, 2, 3].map(|channel| mask.unchecked_ref::<Array>().get(channel).is_truthy()), ..self }
    }

    pub fn apply(self, _: &glow::Context, functions: &ExtraFunctions) {
        let Some(DrawBuffers { extension, .. }) = &functions.draw_buffers else { return };
        let arguments = Array::of1(&self.buffer.into());
        for is_on in self.mask {
            arguments.push(&is_on.into());
        }
        let colour_mask = Reflect::get(extension, &"colorMaskiOES".into()).unwrap_or_default();
        let _ = colour_mask.unchecked_ref::<Function>().apply(extension, &arguments);
    }
}
