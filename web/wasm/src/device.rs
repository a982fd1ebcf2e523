//! A WebGL2 context. Networks that share one can feed each other.

use std::rc::Rc;

use glownet::Options;
use wasm_bindgen::prelude::*;
use web_sys::WebGl2RenderingContext;

use crate::error::Result;

#[wasm_bindgen]
pub struct Device {
    pub(crate) device: glownet::Device,
    pub(crate) gl: Rc<glow::Context>,
}

#[wasm_bindgen]
impl Device {
    /// The context must not be lost.
    #[wasm_bindgen(constructor)]
    pub fn new(context: WebGl2RenderingContext) -> Result<Self> {
        let gl = Rc::new(glow::Context::from_webgl2_context(context.clone()));
        Ok(Self { device: glownet::Device::from_webgl2(context, gl.clone())?, gl })
    }

    #[wasm_bindgen(js_name = saveState)]
    pub fn save_state(&self, saves: bool) {
        self.device.set_state_saving(saves);
    }
}

pub fn options(precision: Option<String>) -> Result<Options> {
    let mut options = Options::default();
    options.precision = precision.map_or(Ok(options.precision), |name| name.parse())?;
    Ok(options)
}

/// Lets `load` refuse a wrong name at once, although its network is made only by the first run.
#[wasm_bindgen(js_name = checkPrecision)]
pub fn check_precision(precision: Option<String>) -> Result<()> {
    options(precision).map(drop)
}
