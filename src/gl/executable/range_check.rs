//! Reads back a plan's range check: the largest magnitudes in its 64-bit arithmetic. A run does not wait for them.

use std::rc::Rc;

use super::Executable;
use crate::base::error::{Error, Result};
use crate::base::tensor::DType;
use crate::gl::Gl;
use crate::gl::fence::Fence;
use crate::gl::texture::Texture;
use crate::gl::transfer::Download;

pub(super) struct RangeReader {
    download: Download,
    /// Set while a run's magnitudes are being read back.
    fence: Option<Fence>,
    /// The read-back of the latest run's magnitudes has not been started yet.
    is_behind: bool,
}

impl RangeReader {
    pub fn new(gl: &Rc<Gl>, texture: &Rc<Texture>) -> Result<Self> {
        Ok(Self { download: Download::new(gl, texture)?, fence: None, is_behind: true })
    }
}

impl Executable {
    /// Call this once a run's passes are issued. It starts a read-back, unless an earlier run's is still pending.
    pub(super) fn note_new_ranges(&mut self) -> Result<()> {
        let Some(reader) = &mut self.range_reader else { return Ok(()) };
        reader.is_behind = true;
        if reader.fence.is_none() { self.request_ranges() } else { Ok(()) }
    }

    /// Starts reading the latest run's magnitudes back, unless that has begun.
    pub(super) fn request_ranges(&mut self) -> Result<()> {
        if self.range_reader.as_ref().is_some_and(|reader| reader.is_behind) {
            self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
        }
        if let Some(reader) = self.range_reader.as_mut().filter(|reader| reader.is_behind) {
            reader.download.start(&self.gl);
            (reader.fence, reader.is_behind) = (Some(Fence::new(&self.gl)?), false);
        }
        Ok(())
    }

    /// The error for a run in which a number was too large for the plan. With `waits`, it checks the latest run.
    /// Without, it checks whichever run's magnitudes have arrived.
    pub fn range_error(&mut self, waits: bool) -> Result<Option<Error>> {
        if waits {
            self.request_ranges()?;
        }
        let (Some(reader), Some(check)) = (&mut self.range_reader, &self.plan.range_check) else { return Ok(None) };
        if reader.fence.take_if(|fence| waits || fence.is_reached()).is_none() {
            return Ok(None);
        }
        let magnitudes = reader.download.receive(DType::F32, &[check.labels.len()])?;
        let failed = magnitudes.values().zip(&check.labels).find(|(most, _)| *most > check.limit);
        let limit = check.limit as u64;
        let cause =
            format!("it has a number past {limit}, so the 64-bit arithmetic on it may not fit the GPU's 32 bits");
        let error = failed.map(|(_, label)| Error::TooLarge(cause).within(label));
        self.request_ranges()?;
        Ok(error)
    }
}
