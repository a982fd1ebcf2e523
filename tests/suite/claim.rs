//! Some releases of llvmpipe crash if two threads call them at once, and glownet can only make its own calls take turns.
//! So a test that calls OpenGL itself runs alone.

use std::any::Any;
use std::cell::OnceCell;
use std::sync::RwLock;

static DRIVER: RwLock<()> = RwLock::new(());

thread_local! {
    /// The guard of the test's first claim, which lasts until its thread ends.
    static GUARD: OnceCell<Box<dyn Any>> = const { OnceCell::new() };
}

pub fn driver_alone() {
    GUARD.with(|guard| _ = guard.get_or_init(|| Box::new(DRIVER.write())));
}

pub fn driver_shared() {
    GUARD.with(|guard| _ = guard.get_or_init(|| Box::new(DRIVER.read())));
}
