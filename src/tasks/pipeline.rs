//! All the steps from a source to its prediction.

use std::cell::RefCell;
use std::time::Duration;

use super::landmarks::Landmarker;
use super::masks::{Maps, MaskMaker};
use super::results::{Mask, Prediction};
use super::single::Single;
use super::tracking::Tracker;
use crate::base::error::Result;
use crate::gl::ImageSource;
use crate::runtime::polling::yield_now;

pub(super) enum Finder {
    Single(Box<Single>),
    Landmarker(Box<Landmarker>),
}

impl Finder {
    pub fn has_mask(&self) -> bool {
        match self {
            Self::Single(single) => single.map.is_some(),
            Self::Landmarker(landmarker) => landmarker.has_mask(),
        }
    }
}

pub(super) struct Pipeline {
    finder: Finder,
    tracker: Tracker,
    /// The time and the size of the video's latest frame.
    last_frame: Option<(Duration, [u32; 2])>,
}

impl Pipeline {
    pub fn new(finder: Finder) -> Self {
        Self { finder, tracker: Tracker::default(), last_frame: None }
    }

    pub fn forget(&mut self) {
        self.last_frame = None;
    }

    /// `time` is that of a video's frame, or `None` for a photo.
    pub async fn run(
        &mut self,
        source: ImageSource,
        time: Option<Duration>,
        masks: &RefCell<MaskMaker>,
    ) -> Result<Prediction> {
        let size = source.framing.size;
        let follows = matches!((self.last_frame, time), (Some(last), Some(time)) if last.0 <= time && last.1 == size);
        self.last_frame = time.map(|time| (time, size));
        if !follows {
            self.tracker.forget();
        }
        let mut prediction = match &mut self.finder {
            Finder::Single(single) => {
                single.start(source).await?;
                single.finish(source).await?
            }
            Finder::Landmarker(landmarker) => {
                if !follows {
                    landmarker.forget();
                }
                Prediction { objects: landmarker.find(source, time.is_some()).await?, ..Prediction::default() }
            }
        };
        if let Some(time) = time {
            self.tracker.update(&mut prediction.objects, time, matches!(self.finder, Finder::Landmarker(_)));
        }
        for object in &mut prediction.objects {
            object.bounds = [0, 1, 2, 3].map(|side| object.bounds[side].clamp(0.0, size[side % 2] as f32));
            if let Finder::Landmarker(landmarker) = &mut self.finder {
                landmarker.add_details(object, size).await?;
            }
        }
        let maps = match &self.finder {
            Finder::Single(single) => single.maps(),
            Finder::Landmarker(landmarker) => landmarker.maps(),
        };
        Ok(Prediction { size, mask: make_mask(maps, size, masks).await?, ..prediction })
    }
}

/// The maker is borrowed only between the waits, so that the caller can draw in the meantime.
async fn make_mask(maps: Option<Maps<'_>>, size: [u32; 2], masks: &RefCell<MaskMaker>) -> Result<Option<Mask>> {
    let Some(maps) = maps else {
        masks.borrow_mut().clear();
        return Ok(None);
    };
    while !masks.borrow_mut().try_start(&maps, size)? {
        yield_now().await;
    }
    loop {
        if let Some(mask) = masks.borrow_mut().poll()? {
            return Ok(mask);
        }
        yield_now().await;
    }
}
