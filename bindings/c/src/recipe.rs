//! What a processor is to do with each frame.

use std::ffi::c_char;
use std::ptr::null;

use glownet::{Recipe, Result};

use crate::encoding::GlownetEncoding;
use crate::frame::GlownetFrame;
use crate::framing::fit;
use crate::paint::GlownetPaint;
use crate::pointers::optional_text;

/// How a processor turns a frame into a picture. Start from `glownet_recipe`.
#[repr(C)]
pub struct GlownetRecipe {
    /// The encoding of the model's input.
    pub input: GlownetEncoding,
    /// The encoding of the model's output.
    pub output: GlownetEncoding,
    /// The output to draw, or null for the first that is a picture.
    pub output_name: *const c_char,
    /// A `GlownetFit`.
    pub fit: u32,
    /// The colour around the picture with `GLOWNET_FIT_CONTAIN`: red, green and blue in 0..1.
    pub fill: [f32; 3],
    pub paint: GlownetPaint,
    /// The bytes of GPU memory that a frame may take. A frame that needs more is cut into tiles, or refused if the
    /// model does not allow that. With 0, glownet uses its default budget.
    pub memory: u64,
    /// If it is not 0, every frame is cut into tiles of about this many pixels a side, not counting their overlap.
    pub tile: u32,
    /// A picture to put behind a cutout, or none if its `data` is null. Setting it makes the paint a cutout.
    /// `glownet_processor_new` copies its pixels.
    pub backdrop: GlownetFrame,
}

/// A recipe with the default settings.
#[unsafe(export_name = "glownet_recipe_v2")]
pub extern "C" fn glownet_recipe() -> GlownetRecipe {
    GlownetRecipe {
        input: GlownetEncoding::automatic(),
        output: GlownetEncoding::automatic(),
        output_name: null(),
        fit: 0,
        fill: Recipe::default().fill,
        paint: GlownetPaint::default(),
        memory: 0,
        tile: 0,
        backdrop: GlownetFrame::default(),
    }
}

impl GlownetRecipe {
    pub(crate) unsafe fn read(&self) -> Result<Recipe> {
        let mut recipe = Recipe::default();
        recipe.input = self.input.read()?;
        recipe.output = self.output.read()?;
        recipe.output_name = unsafe { optional_text(self.output_name, "output_name") }?.map(str::to_owned);
        recipe.fit = fit(self.fit)?;
        recipe.fill = self.fill;
        recipe.paint = self.paint.paint()?;
        recipe.channel = self.paint.channel();
        recipe.range = Some(self.paint.range()?);
        recipe.memory = (self.memory > 0).then_some(self.memory);
        recipe.tile = (self.tile > 0).then_some(self.tile);
        if !self.backdrop.data.is_null() {
            recipe.backdrop = Some(unsafe { self.backdrop.read() }?);
        }
        Ok(recipe)
    }
}
