//! Injects faults: the driver reports another name, refuses things, or miscompiles them. [`super::spy`] consults this
//! at each call.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, CString, c_char, c_void};

use glownet::glow;

use super::host::{Host, address, context_of};

/// Takes a shader's text, and gives the text that the driver is to get instead.
type Rewrite = Box<dyn Fn(&str) -> Option<String>>;

thread_local! {
    /// `GL_RENDERER`.
    pub static RENDERER: Cell<Option<&'static CStr>> = const { Cell::new(None) };
    /// `GL_VERSION`, where [`RENDERER`] is set too.
    pub static VERSION: RefCell<Option<CString>> = RefCell::default();
    /// An extension that the driver does not list.
    pub static HIDDEN_EXTENSION: Cell<Option<&'static CStr>> = const { Cell::new(None) };
    /// A parameter of `glGetIntegerv`, and its value.
    pub static LIMIT: Cell<Option<(u32, i32)>> = const { Cell::new(None) };
    /// A framebuffer with more draw buffers than this is unsupported.
    pub static MOST_TARGETS: Cell<Option<u32>> = const { Cell::new(None) };
    pub static REWRITE: RefCell<Option<Rewrite>> = RefCell::default();
    /// Every shader's text, as glownet wrote it.
    pub static SOURCES: RefCell<Vec<String>> = RefCell::default();
    /// The buffer, offset and size of each `glBindBufferRange`.
    pub static WINDOWS: RefCell<Vec<(u32, isize, isize)>> = RefCell::default();
    /// The width and height of each array texture.
    pub static SIDES: RefCell<Vec<[i32; 2]>> = RefCell::default();
}

/// From now on the compiler refuses the shaders that `is_refused` picks.
pub fn refuse(is_refused: fn(&str) -> bool) {
    REWRITE.set(Some(Box::new(move |text| is_refused(text).then(|| format!("{text}\n#error refused\n")))));
}

/// The driver's own function.
unsafe fn driver<F: Copy>(name: &CStr) -> F {
    unsafe { std::mem::transmute_copy::<*const c_void, F>(&address(name)) }
}

pub fn name(parameter: u32) -> Option<usize> {
    let renderer = RENDERER.get()?;
    match parameter {
        glow::RENDERER => Some(renderer.as_ptr() as usize),
        glow::VENDOR => Some(c"".as_ptr() as usize),
        glow::VERSION => VERSION.with_borrow(|version| version.as_ref().map(|text| text.as_ptr() as usize)),
        _ => None,
    }
}

pub fn extension(parameter: u32, index: u32) -> Option<usize> {
    let hidden = HIDDEN_EXTENSION.get()?;
    let get = unsafe { driver::<extern "system" fn(u32, u32) -> *const c_char>(c"glGetStringi") };
    (unsafe { CStr::from_ptr(get(parameter, index)) } == hidden).then_some(c"GL_hidden".as_ptr() as usize)
}

/// An OpenGL ES context that says it is 3.0, so that glownet takes the paths for that.
pub fn host_on_es_3_0() -> Host {
    RENDERER.set(Some(c"An old driver"));
    VERSION.set(Some(c"OpenGL ES 3.0".into()));
    let host = Host::on(context_of(None, None));
    RENDERER.set(None);
    host
}

pub fn limit(parameter: u32, values: *mut i32) -> Option<()> {
    LIMIT.get().filter(|limit| limit.0 == parameter).map(|limit| unsafe { *values = limit.1 })
}

pub fn framebuffer_status() -> Option<u32> {
    let mut buffer = 0;
    let get = unsafe { driver::<extern "system" fn(u32, &mut i32)>(c"glGetIntegerv") };
    get(glow::DRAW_BUFFER0 + MOST_TARGETS.get()?, &mut buffer);
    (buffer as u32 != glow::NONE).then_some(glow::FRAMEBUFFER_UNSUPPORTED)
}

/// glow passes one string, with its length.
pub fn shader_source(shader: u32, texts: *const *const u8, lengths: *const i32) -> Option<()> {
    let text = unsafe { str::from_utf8(std::slice::from_raw_parts(*texts, *lengths as usize)) }.unwrap();
    SOURCES.with_borrow_mut(|sources| sources.push(text.into()));
    let other = REWRITE.with_borrow(|rewrite| rewrite.as_ref()?(text))?;
    let set = unsafe { driver::<extern "system" fn(u32, i32, &*const u8, &i32)>(c"glShaderSource") };
    set(shader, 1, &other.as_ptr(), &(other.len() as i32));
    Some(())
}

pub fn note_window(buffer: u32, offset: isize, size: isize) -> Option<()> {
    WINDOWS.with_borrow_mut(|windows| windows.push((buffer, offset, size)));
    None
}

pub fn note_sides(width: i32, height: i32) -> Option<()> {
    SIDES.with_borrow_mut(|sides| sides.push([width, height]));
    None
}
