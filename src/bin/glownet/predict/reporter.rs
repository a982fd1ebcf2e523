//! The library's predictor, which prints what it finds as each picture or frame goes by.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use glownet::{Frame, Paint, Prediction, Predictor, Progress, Tensor};

use super::report::Report;
use crate::output::Destination;
use crate::transform::{Mode, ResultProperties, Transform};
use crate::{Result, about, npy, print, progress};

pub struct Reporter {
    predictor: Predictor,
    paint: Paint,
    as_json: bool,
    mask_file: Option<PathBuf>,
    source: PathBuf,
    frames: u64,
    drawn: VecDeque<Frame>,
    /// It is false once standard output has been closed.
    pub has_reader: bool,
}

impl Reporter {
    pub fn new(predictor: Predictor, paint: Paint, as_json: bool, mask_file: Option<PathBuf>) -> Self {
        Self {
            predictor,
            paint,
            as_json,
            mask_file,
            source: PathBuf::new(),
            frames: 0,
            drawn: VecDeque::new(),
            has_reader: true,
        }
    }

    /// `time` is that of a video's frame.
    pub fn look(&mut self, frame: &Frame, time: Option<Duration>) -> Result<()> {
        let prediction = match time {
            Some(time) => self.predictor.track(frame, time)?,
            None => self.predictor.predict(frame)?,
        };
        let in_video = time.map(|time| (self.frames, time));
        self.frames += 1;
        let (task, labels) = (self.predictor.task(), self.predictor.labels());
        let report = Report { source: &self.source, in_video, prediction: &prediction, task, labels };
        let (text, mut printed) = (if self.as_json { report.json() } else { report.table() }, Ok(true));
        progress::suspended(|| printed = print(&text));
        self.mask_file.iter().try_for_each(|path| save_mask(&prediction, path))?;
        self.has_reader = printed?;
        Ok(())
    }
}

/// A model that has found no object has no mask, which is saved as zeros.
fn save_mask(prediction: &Prediction, path: &Path) -> Result<()> {
    let [width, height] = prediction.size.map(|side| side as usize);
    let values = prediction.mask.as_ref().map_or_else(|| vec![0.0; width * height], |mask| mask.values().to_vec());
    let mask = Tensor::from_f32(&[height, width], values)?;
    Destination::check(path)?.draft(|file| npy::encode(&mask, file).map_err(|error| about(path, error)))?.publish()
}

impl Transform for Reporter {
    fn mode(&self) -> Mode {
        Mode::Apply
    }

    fn properties(&self) -> ResultProperties {
        ResultProperties { keeps_colours: false, makes_alpha: false, fills_background: false, has_state: false }
    }

    fn begin_file(&mut self, path: &Path) {
        (self.source, self.frames) = (path.to_owned(), 0);
    }

    fn prepare(&mut self, frame: &Frame) -> Result<[u32; 2]> {
        Ok(frame.size())
    }

    fn apply(&mut self, frame: &Frame, _: &mut dyn FnMut(Progress)) -> Result<Frame> {
        self.look(frame, None)?;
        Ok(self.predictor.draw_frame(frame, self.paint)?)
    }

    fn send(&mut self, frame: &Frame, time: Duration) -> Result<()> {
        self.look(frame, Some(time))?;
        self.drawn.push_back(self.predictor.draw_frame(frame, self.paint)?);
        Ok(())
    }

    fn receive(&mut self, _: &Frame) -> Result<Frame> {
        Ok(self.drawn.pop_front().ok_or("no frame was sent")?)
    }
}
