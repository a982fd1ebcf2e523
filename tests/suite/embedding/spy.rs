//! Wraps the driver's functions, to count this thread's calls and to fake errors.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use glownet::glow;

use super::faults;

/// How often each function was called. Those that make or delete several objects count each.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Calls(BTreeMap<&'static str, i64>);

thread_local! {
    static CALLS: RefCell<Calls> = RefCell::default();
    /// The next `glGetError` gives this.
    pub static ERROR: Cell<Option<u32>> = const { Cell::new(None) };
    /// Every program says that it is still compiling, and every fence that it is not reached.
    pub static BUSY: Cell<bool> = const { Cell::new(false) };
    /// How many more textures and buffers can be allocated before memory runs out, if there is a limit.
    pub static ROOM: Cell<Option<i64>> = const { Cell::new(None) };
    /// How many uploads, links, draws and dispatches come before one that is dropped for want of memory.
    pub static UNTIL_DROPPED: Cell<Option<i64>> = const { Cell::new(None) };
}

fn note(name: &'static str, count: i32) {
    CALLS.with_borrow_mut(|calls| *calls.0.entry(name).or_default() += i64::from(count));
}

/// The calls that `work` makes.
pub fn during(work: impl FnOnce()) -> Calls {
    let before = so_far();
    work();
    let mut calls = so_far();
    calls.0.iter_mut().for_each(|(name, count)| *count -= before.0.get(name).unwrap_or(&0));
    calls.0.retain(|_, count| *count != 0);
    calls
}

pub fn so_far() -> Calls {
    CALLS.with_borrow(Calls::clone)
}

impl Calls {
    /// Of the functions whose names begin in one of these ways.
    pub fn count(&self, prefixes: &[&str]) -> i64 {
        let wanted = |name: &str| prefixes.iter().any(|prefix| name.starts_with(prefix));
        self.0.iter().filter(|(name, _)| wanted(name)).map(|(_, count)| count).sum()
    }

    pub fn made(&self) -> i64 {
        self.count(&["glGen", "glCreate", "glFenceSync"])
    }

    pub fn live(&self) -> i64 {
        self.made() - self.count(&["glDelete"])
    }

    pub fn allocations(&self) -> i64 {
        self.count(&["glTexStorage", "glTexImage", "glBufferData"])
    }

    pub fn compiles(&self) -> i64 {
        self.count(&["glCompileShader", "glLinkProgram"])
    }

    pub fn reads(&self) -> i64 {
        self.count(&["glReadPixels", "glMapBufferRange"])
    }

    pub fn waits(&self) -> i64 {
        self.count(&["glFinish", "glMapBufferRange", "glClientWaitSync", "link status"])
    }
}

/// Each entry gives a function's signature, how much a call adds to its count, and optionally a fake result.
macro_rules! spies {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $count:expr $(, $answer:expr)?;)*) => {
        /// The wrapper that a loader should return in place of the driver's function.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub fn wrap(name: &CStr, driver: *const c_void) -> *const c_void {
            $(if name.to_bytes() == stringify!($name).as_bytes() && !driver.is_null() {
                static DRIVER: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
                type Function = extern "system" fn($($type),*) $(-> $result)?;
                extern "system" fn $name($($argument: $type),*) $(-> $result)? {
                    note(stringify!($name), $count);
                    $(if let Some(answer) = $answer {
                        return answer;
                    })?
                    let driver = DRIVER.load(Ordering::Relaxed);
                    (unsafe { std::mem::transmute::<*mut c_void, Function>(driver) })($($argument),*)
                }
                DRIVER.store(driver.cast_mut(), Ordering::Relaxed);
                return $name as *const c_void;
            })*
            driver
        }
    };
}

fn still_compiling(parameter: u32, value: *mut i32) -> Option<()> {
    note("link status", i32::from(parameter == glow::LINK_STATUS));
    (BUSY.get() && parameter == glow::COMPLETION_STATUS).then(|| unsafe { *value = 0 })
}

fn out_of_room() -> Option<()> {
    let room = ROOM.get()?;
    ROOM.set(Some(room - 1));
    (room <= 0).then(|| ERROR.set(Some(glow::OUT_OF_MEMORY)))
}

/// Fakes a driver that allocates an object's memory on first use, and drops that call if there is none.
fn dropped() -> Option<()> {
    let before = UNTIL_DROPPED.get()?;
    UNTIL_DROPPED.set(Some(before - 1));
    (before == 0).then(|| ERROR.set(Some(glow::OUT_OF_MEMORY)))
}

spies! {
    glGenTextures(n: i32, names: usize) = n;
    glGenBuffers(n: i32, names: usize) = n;
    glGenFramebuffers(n: i32, names: usize) = n;
    glGenSamplers(n: i32, names: usize) = n;
    glGenVertexArrays(n: i32, names: usize) = n;
    glCreateProgram() -> u32 = 1;
    glCreateShader(stage: u32) -> u32 = 1;
    glFenceSync(condition: u32, flags: u32) -> usize = 1;
    glDeleteTextures(n: i32, names: usize) = n;
    glDeleteBuffers(n: i32, names: usize) = n;
    glDeleteFramebuffers(n: i32, names: usize) = n;
    glDeleteSamplers(n: i32, names: usize) = n;
    glDeleteVertexArrays(n: i32, names: usize) = n;
    glDeleteProgram(name: u32) = 1;
    glDeleteShader(name: u32) = 1;
    glDeleteSync(fence: usize) = 1;
    glTexStorage3D(target: u32, levels: i32, format: u32, w: i32, h: i32, d: i32) = 1,
        faults::note_sides(w, h).or_else(out_of_room);
    glTexImage3D(target: u32, level: i32, own: i32, w: i32, h: i32, d: i32, b: i32, f: u32, t: u32, data: usize) = 1,
        faults::note_sides(w, h).or_else(out_of_room);
    glBufferData(target: u32, size: isize, data: usize, usage: u32) = 1, out_of_room();
    glCompileShader(name: u32) = 1;
    glLinkProgram(name: u32) = 1, dropped();
    glTexSubImage3D(target: u32, level: i32, x: i32, y: i32, z: i32, w: i32, h: i32, d: i32, f: u32, t: u32, data: usize)
        = 1, dropped();
    glGetProgramiv(name: u32, parameter: u32, value: *mut i32) = 1, still_compiling(parameter, value);
    glReadPixels(x: i32, y: i32, w: i32, h: i32, format: u32, kind: u32, data: usize) = 1;
    glMapBufferRange(target: u32, offset: isize, length: isize, access: u32) -> usize = 1;
    glFinish() = 1;
    glClientWaitSync(fence: usize, flags: u32, timeout: u64) -> u32 = i32::from(timeout > 0),
        BUSY.get().then_some(glow::TIMEOUT_EXPIRED);
    glDrawArrays(mode: u32, first: i32, count: i32) = 1, dropped();
    glDispatchCompute(x: u32, y: u32, z: u32) = 1, dropped();
    glFlush() = 1;
    glScissor(x: i32, y: i32, w: i32, h: i32) = 1;
    glScissorIndexed(index: u32, x: i32, y: i32, w: i32, h: i32) = 1;
    glScissorIndexedOES(index: u32, x: i32, y: i32, w: i32, h: i32) = 1;
    glClearBufferfv(buffer: u32, index: i32, value: usize) = 1;
    glClearBufferuiv(buffer: u32, index: i32, value: usize) = 1;
    glBindBufferRange(target: u32, index: u32, buffer: u32, offset: isize, size: isize) = 1,
        faults::note_window(buffer, offset, size);
    glShaderSource(shader: u32, count: i32, texts: *const *const u8, lengths: *const i32) = 1,
        faults::shader_source(shader, texts, lengths);
    glCheckFramebufferStatus(target: u32) -> u32 = 1, faults::framebuffer_status();
    glGetString(parameter: u32) -> usize = 1, faults::name(parameter);
    glGetStringi(parameter: u32, index: u32) -> usize = 1, faults::extension(parameter, index);
    glGetIntegerv(parameter: u32, values: *mut i32) = 1, faults::limit(parameter, values);
    glGetError() -> u32 = 1, ERROR.take();
}
