//! Calls `glFlush` at intervals, to keep each submission short. A watchdog resets a GPU that spends too long on one
//! submission, on some drivers after half a second, and until then the user interface is frozen.

use std::cell::Cell;

use glow::HasContext;

use crate::target::Target;

/// What all networks on a context have issued since the last flush.
#[derive(Default)]
pub(super) struct FlushThrottle {
    cost: Cell<u64>,
    dispatches: Cell<usize>,
}

impl FlushThrottle {
    /// Call this after anything else has flushed the driver's queue.
    pub fn reset(&self) {
        self.cost.set(0);
        self.dispatches.set(0);
    }

    pub fn flush(&self, gl: &glow::Context) {
        unsafe { gl.flush() };
        self.reset();
    }

    pub fn before_draw(&self, gl: &glow::Context, cost: u64, target: &Target) {
        if self.cost.get() > 0 && self.cost.get().saturating_add(cost) > target.profile().work_per_flush {
            self.flush(gl);
        }
        self.cost.set(self.cost.get().saturating_add(cost));
    }

    pub fn before_dispatch(&self, gl: &glow::Context, cost: u64, target: &Target) {
        if target.limits.workarounds.dispatches_per_flush.is_some_and(|most| self.dispatches.get() >= most) {
            self.flush(gl);
        }
        self.before_draw(gl, cost, target);
        self.dispatches.set(self.dispatches.get().saturating_add(1));
    }
}
