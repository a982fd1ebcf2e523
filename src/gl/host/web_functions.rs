//! The functions of a WebGL2 context that glow lacks: those of `OES_draw_buffers_indexed`.

use glow::HasContext;
use web_sys::WebGl2RenderingContext;
use web_sys::js_sys::{Array, Function, Object, Reflect};
use web_sys::wasm_bindgen::{JsCast, JsValue};

use super::settings::Setting;
use crate::gl::capabilities::Capabilities;

#[derive(Default)]
pub(crate) struct Functions {
    draw_buffers: Option<DrawBuffers>,
}

struct DrawBuffers {
    webgl: WebGl2RenderingContext,
    extension: Object,
}

/// One draw buffer's colour mask. WebGL cannot be asked whether a draw buffer past the first blends.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Extra {
    buffer: u32,
    mask: [bool; 4],
}

impl Functions {
    pub fn load(webgl: &WebGl2RenderingContext) -> Self {
        let extension = webgl.get_extension("OES_draw_buffers_indexed").ok().flatten();
        Self { draw_buffers: extension.map(|extension| DrawBuffers { webgl: webgl.clone(), extension }) }
    }

    /// What glownet needs of the state that these functions reach. `buffers` is the most that it draws to at once.
    pub(super) fn neutral(&self, _: &Capabilities, buffers: u32) -> Vec<Setting> {
        let mut settings = vec![Setting::Switch(glow::BLEND, false), Setting::Switch(glow::SCISSOR_TEST, false)];
        match self.draw_buffers {
            Some(_) => settings.extend((0..buffers).map(|buffer| Setting::Extra(Extra { buffer, mask: [true; 4] }))),
            None => settings.push(Setting::ColourMask([true; 4])),
        }
        settings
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
        Setting::Switch(glow::SCISSOR_TEST, is_on).apply(gl, self)
    }
}

impl Extra {
    /// The same buffer's mask, as it is now.
    pub fn current(self, _: &glow::Context, functions: &Functions) -> Self {
        let ask = |buffers: &DrawBuffers| buffers.webgl.get_indexed_parameter(glow::COLOR_WRITEMASK, self.buffer).ok();
        // A lost context gives null.
        let Some(mask) = functions.draw_buffers.as_ref().and_then(ask).filter(JsValue::is_object) else { return self };
        Self { mask: [0, 1, 2, 3].map(|channel| mask.unchecked_ref::<Array>().get(channel).is_truthy()), ..self }
    }

    pub fn apply(self, _: &glow::Context, functions: &Functions) {
        let Some(DrawBuffers { extension, .. }) = &functions.draw_buffers else { return };
        let arguments = Array::of1(&self.buffer.into());
        for is_on in self.mask {
            arguments.push(&is_on.into());
        }
        let colour_mask = Reflect::get(extension, &"colorMaskiOES".into()).unwrap_or_default();
        let _ = colour_mask.unchecked_ref::<Function>().apply(extension, &arguments);
    }
}
