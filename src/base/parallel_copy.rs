//! Copies large arrays. One core moves memory several times more slowly than the GPU's bus does.

use std::num::NonZero;
use std::sync::{Mutex, OnceLock};
use std::thread;

/// Starting a thread pays only for at least this many bytes.
pub(crate) const PIECE_BYTES: usize = 2 << 20;
const MAX_THREADS: usize = 8;

/// `copy_from_slice`, on several threads if there is much to copy.
pub(crate) fn copy(target: &mut [u8], source: &[u8]) {
    if cfg!(target_arch = "wasm32") || source.len() < 2 * PIECE_BYTES {
        return target.copy_from_slice(source);
    }
    static CORES: OnceLock<usize> = OnceLock::new();
    let cores = *CORES.get_or_init(|| thread::available_parallelism().map_or(1, NonZero::get));
    let threads = (source.len() / PIECE_BYTES).min(cores).min(MAX_THREADS);
    let length = source.len().div_ceil(threads);
    let pieces = Mutex::new(target.chunks_mut(length).zip(source.chunks(length)));
    let next_piece = || pieces.lock().ok()?.next();
    let work = || std::iter::from_fn(next_piece).for_each(|(target, source)| target.copy_from_slice(source));
    thread::scope(|scope| {
        for _ in 1..threads {
            // If the system refuses a thread, the others take its piece.
            _ = thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
