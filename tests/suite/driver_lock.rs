//! A lock that makes a test run alone if it calls OpenGL itself. Some releases of llvmpipe crash if two threads call
//! them at once, and glownet's own lock covers only its own calls.

use std::any::Any;
use std::cell::OnceCell;
use std::sync::RwLock;

static DRIVER: RwLock<()> = RwLock::new(());

thread_local! {
    /// The guard that the test took first. It is held until the test's thread ends.
    static GUARD: OnceCell<Box<dyn Any>> = const { OnceCell::new() };
}

pub fn driver_alone() {
    GUARD.with(|guard| _ = guard.get_or_init(|| Box::new(DRIVER.write())));
}

pub fn driver_shared() {
    GUARD.with(|guard| _ = guard.get_or_init(|| Box::new(DRIVER.read())));
}
