//! Compiled programs and tuned kernels, kept between processes.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::PathBuf;
use std::sync::Arc;

/// Part of every name and checksum, so that an entry in another format is never taken for one of ours.
const FORMAT: u32 = 1;

/// Somewhere that keeps bytes under a name. It may forget or damage them: glownet checks what it gets back, and
/// rebuilds what is missing, stale or damaged.
///
/// Program binaries go to the driver, so nobody should be able to write here who could not change the app itself.
///
/// ```
/// use std::collections::HashMap;
/// use std::sync::Mutex;
///
/// #[derive(Default)]
/// struct InMemory(Mutex<HashMap<String, Vec<u8>>>);
///
/// impl glownet::CacheStore for InMemory {
///     fn load(&self, name: &str) -> Option<Vec<u8>> {
///         self.0.lock().ok()?.get(name).cloned()
///     }
///
///     fn save(&self, name: &str, bytes: &[u8]) {
///         self.0.lock().unwrap().insert(name.into(), bytes.into());
///     }
/// }
///
/// let cache = glownet::Cache::with_store(InMemory::default());
/// ```
pub trait CacheStore: Send + Sync {
    /// The bytes last saved under a name, which is 16 hexadecimal digits.
    fn load(&self, name: &str) -> Option<Vec<u8>>;
    /// Saves bytes under a name, if it can.
    fn save(&self, name: &str, bytes: &[u8]);
}

struct Folder(PathBuf);

impl CacheStore for Folder {
    fn load(&self, name: &str) -> Option<Vec<u8>> {
        std::fs::read(self.0.join(name)).ok()
    }

    fn save(&self, name: &str, bytes: &[u8]) {
        // A write that is cut short fails its checksum, like any other damage.
        if let Err(error) = std::fs::create_dir_all(&self.0).and_then(|()| std::fs::write(self.0.join(name), bytes)) {
            log::warn!("cannot write to the cache in {}: {error}", self.0.display());
        }
    }
}

/// A cache for [`Options::cache`](crate::Options::cache). Any number of models and devices can share one.
///
/// ```
/// let mut options = glownet::Options::default();
/// options.cache = Some(glownet::Cache::folder(std::env::temp_dir().join("my-app-shaders")));
/// ```
#[derive(Clone)]
pub struct Cache {
    store: Arc<dyn CacheStore>,
    /// Stands for the driver that the entries are for.
    scope: u64,
}

fn digest(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one((FORMAT, value))
}

impl Cache {
    /// A cache in a folder, which is made when it is first written to.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self::with_store(Folder(path.into()))
    }

    /// A cache in the host's own store.
    pub fn with_store(store: impl CacheStore + 'static) -> Self {
        Self { store: Arc::new(store), scope: 0 }
    }

    /// The part of the cache that is for one version of one driver.
    pub(crate) fn for_driver(&self, info: &crate::DeviceInfo) -> Self {
        Self { store: self.store.clone(), scope: digest((&info.vendor, &info.renderer, &info.version)) }
    }

    fn name(&self, key: &str) -> String {
        format!("{:016x}", digest((self.scope, key)))
    }

    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let entry = self.store.load(&self.name(key))?;
        let (checksum, payload) = entry.split_first_chunk()?;
        (u64::from_le_bytes(*checksum) == digest((self.scope, key, payload))).then(|| payload.to_vec())
    }

    pub(crate) fn put(&self, key: &str, payload: &[u8]) {
        self.store.save(&self.name(key), &[&digest((self.scope, key, payload)).to_le_bytes(), payload].concat());
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}
