//! The progress bar, which is drawn only on a terminal.

use std::cell::Cell;
use std::sync::LazyLock;

use glownet::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::Result;

const STEPS_A_PICTURE: u64 = 1000;

static TERMINAL: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Takes any bar off the terminal while something else is written.
pub fn suspended(write: impl FnOnce()) {
    TERMINAL.suspend(write);
}

/// Dropping it clears it.
pub struct Bar {
    bar: ProgressBar,
    /// The style that replaces the spinner once the first progress is reported.
    painting: Cell<Option<ProgressStyle>>,
}

impl Bar {
    fn new(length: Option<u64>, template: &str) -> Result<Self> {
        let bar = length.map_or_else(ProgressBar::no_length, ProgressBar::new);
        let bar = bar.with_style(ProgressStyle::with_template("Compiling shaders")?);
        let bar = TERMINAL.add(bar.with_finish(ProgressFinish::AndClear));
        bar.tick();
        Ok(Self { bar, painting: Cell::new(Some(ProgressStyle::with_template(template)?)) })
    }

    pub fn of_pictures(count: usize) -> Result<Self> {
        Self::new(Some(count as u64 * STEPS_A_PICTURE), "Painting {wide_bar} {percent:>3}%, {eta} left")
    }

    /// The count is an estimate, and some files give none.
    pub fn of_frames(count: Option<u64>) -> Result<Self> {
        match count {
            Some(_) => Self::new(count, "Painting {wide_bar} {percent:>3}%, frame {pos}, {eta} left"),
            None => Self::new(count, "Painting frame {pos}, {elapsed}"),
        }
    }

    pub fn show_picture(&self, index: usize, progress: Progress) {
        let steps = STEPS_A_PICTURE * progress.done as u64 / progress.total.max(1) as u64;
        self.show(index as u64 * STEPS_A_PICTURE + steps);
    }

    pub fn show_frames(&self, done: u64) {
        self.show(done);
    }

    fn show(&self, position: u64) {
        if let Some(painting) = self.painting.take() {
            // The time spent on compiling says nothing of the time that is left.
            self.bar.reset_eta();
            self.bar.set_style(painting);
        }
        self.bar.set_position(position);
    }
}
