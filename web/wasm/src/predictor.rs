//! A model that gives answers, on a WebGL2 context.

use std::rc::Rc;
use std::time::Duration;

use glownet::PredictOptions;
use js_sys::{Array, Uint8Array};
use wasm_bindgen::prelude::*;

use crate::device::{Device, options};
use crate::error::Result;
use crate::picture::{GivenEncoding, Source, Target, Textures, convert_encoding, parse};
use crate::prediction;
use crate::tools::named_files;

#[wasm_bindgen]
extern "C" {
    /// What `../src/load-predictor.ts` has checked.
    #[wasm_bindgen(typescript_type = "object")]
    pub type GivenOptions;
    #[wasm_bindgen(method, getter)]
    fn precision(this: &GivenOptions) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn encoding(this: &GivenOptions) -> Option<GivenEncoding>;
    #[wasm_bindgen(method, getter, js_name = minScore)]
    fn min_score(this: &GivenOptions) -> Option<f32>;
    #[wasm_bindgen(method, getter, js_name = maxObjects)]
    fn max_objects(this: &GivenOptions) -> Option<usize>;
    #[wasm_bindgen(method, getter)]
    fn top(this: &GivenOptions) -> Option<usize>;
    #[wasm_bindgen(method, getter)]
    fn labels(this: &GivenOptions) -> Option<Vec<String>>;
    #[wasm_bindgen(method, getter)]
    fn fit(this: &GivenOptions) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn task(this: &GivenOptions) -> Option<String>;
    #[wasm_bindgen(method, getter)]
    fn details(this: &GivenOptions) -> Option<bool>;
    #[wasm_bindgen(method, getter, js_name = readsMask)]
    fn reads_mask(this: &GivenOptions) -> Option<bool>;
}

impl GivenOptions {
    fn convert(&self) -> Result<PredictOptions> {
        let mut own = PredictOptions::default();
        own.network = options(self.precision())?;
        own.encoding = convert_encoding(self.encoding())?;
        own.min_score = self.min_score();
        own.max_objects = self.max_objects();
        own.top = self.top();
        own.labels = self.labels();
        own.fit = parse(self.fit())?;
        own.task = parse(self.task())?;
        own.details = self.details().unwrap_or(own.details);
        own.reads_mask = self.reads_mask().unwrap_or(own.reads_mask);
        Ok(own)
    }
}

/// The files and the options of a predictor, which outlive a lost context.
#[wasm_bindgen]
pub struct PredictorModel {
    file: Vec<u8>,
    beside: Vec<(String, Vec<u8>)>,
    options: PredictOptions,
}

#[wasm_bindgen]
impl PredictorModel {
    #[wasm_bindgen(constructor)]
    pub fn new(file: Vec<u8>, names: Vec<String>, contents: Vec<Uint8Array>, options: &GivenOptions) -> Result<Self> {
        Ok(Self { file, beside: named_files(names, &contents), options: options.convert()? })
    }
}

#[wasm_bindgen]
pub struct Predictor {
    predictor: glownet::Predictor,
    /// The picture of the latest prediction, which a later poll may read again.
    textures: Textures,
    gl: Rc<glow::Context>,
}

#[wasm_bindgen]
impl Predictor {
    #[wasm_bindgen(constructor)]
    pub fn new(device: &Device, model: &PredictorModel) -> Result<Self> {
        let predictor =
            glownet::Predictor::from_bytes(&device.device, &model.file, &model.beside, model.options.clone())?;
        Ok(Self { predictor, textures: Textures::new(&device.gl), gl: device.gl.clone() })
    }

    pub fn task(&self) -> String {
        self.predictor.task().name().into()
    }

    pub fn labels(&self) -> Vec<String> {
        self.predictor.labels().to_vec()
    }

    #[wasm_bindgen(js_name = hasMask)]
    pub fn has_mask(&self) -> bool {
        self.predictor.has_mask()
    }

    /// Starts on a photo, or on the frame of a video that has this time.
    pub fn begin(&mut self, source: &Source, milliseconds: Option<f64>) -> Result<()> {
        let mut textures = Textures::new(&self.gl);
        let source = textures.source(source)?;
        self.textures = textures;
        Ok(self.predictor.begin(&source, milliseconds.map(|time| Duration::from_micros((time * 1e3) as u64)))?)
    }

    pub fn poll(&mut self) -> Result<Option<Array>> {
        Ok(self.predictor.poll()?.as_ref().map(prediction::describe))
    }

    /// Says whether it has drawn. It has not while its shaders are being compiled.
    #[wasm_bindgen(js_name = tryDraw)]
    pub fn try_draw(&mut self, source: &Source, target: &Target) -> Result<bool> {
        let mut textures = Textures::new(&self.gl);
        Ok(self.predictor.try_draw(&textures.source(source)?, &textures.target(target)?)?)
    }

    pub fn reset(&mut self) {
        self.predictor.reset();
    }
}
