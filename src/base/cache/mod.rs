//! Compiled programs and tuned kernels, kept between processes.

mod folder;

use std::path::PathBuf;
use std::sync::Arc;

use folder::Folder;

/// Part of every name and checksum, so that an entry in another format is never taken for one of ours.
const FORMAT: u32 = 2;

const DEFAULT_FOLDER_BYTES: u64 = 64 << 20;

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

/// A cache for [`Options::cache`](crate::Options::cache). Any number of models and devices can share one.
///
/// ```
/// let mut options = glownet::Options::default();
/// options.cache = Some(glownet::Cache::folder(std::env::temp_dir().join("my-app-shaders")));
/// ```
#[derive(Clone)]
pub struct Cache {
    store: Arc<dyn CacheStore>,
    /// The version of glownet that the entries are for.
    version: &'static str,
    /// A hash of the name and version of the driver that the entries are for.
    driver: u64,
}

/// XXH64 of the parts, each after its length. The standard library's hashes differ between releases and platforms.
fn digest(parts: &[&[u8]]) -> u64 {
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend_from_slice(&(part.len() as u64).to_le_bytes());
        bytes.extend_from_slice(part);
    }
    twox_hash::XxHash64::oneshot(FORMAT.into(), &bytes)
}

impl Cache {
    /// A cache in a folder, which is made when it is first written to. It holds up to 64 MiB.
    ///
    /// When it is full, the entries that were used longest ago are deleted. Other files in the folder are neither
    /// counted nor touched. Several processes can share it.
    pub fn folder(path: impl Into<PathBuf>) -> Self {
        Self::folder_with_limit(path, DEFAULT_FOLDER_BYTES)
    }

    /// [`Self::folder`] with another limit on the size of all entries together.
    ///
    /// While several caches write to one folder at once, each can take it over the limit by an eighth.
    ///
    /// ```
    /// let cache = glownet::Cache::folder_with_limit(std::env::temp_dir().join("my-app-shaders"), 8 << 20);
    /// ```
    pub fn folder_with_limit(path: impl Into<PathBuf>, bytes: u64) -> Self {
        Self::with_store(Folder::new(path.into(), bytes))
    }

    /// A cache in the host's own store.
    pub fn with_store(store: impl CacheStore + 'static) -> Self {
        Self { store: Arc::new(store), version: env!("CARGO_PKG_VERSION"), driver: 0 }
    }

    /// The part of the cache for one version of one driver. `names` are its vendor, renderer and version strings.
    pub(crate) fn for_driver(&self, names: [&str; 3]) -> Self {
        let driver = digest(&names.map(str::as_bytes));
        Self { driver, ..self.clone() }
    }

    fn name(&self, key: &str) -> String {
        format!("{:016x}", digest(&[self.version.as_bytes(), &self.driver.to_le_bytes(), key.as_bytes()]))
    }

    /// It includes everything that the name is made from, so that an entry stored under the wrong name is refused too.
    fn checksum(&self, key: &str, payload: &[u8]) -> [u8; 8] {
        digest(&[self.version.as_bytes(), &self.driver.to_le_bytes(), key.as_bytes(), payload]).to_le_bytes()
    }

    pub(crate) fn get(&self, key: &str) -> Option<Vec<u8>> {
        let entry = self.store.load(&self.name(key))?;
        let (checksum, payload) = entry.split_first_chunk()?;
        (*checksum == self.checksum(key, payload)).then(|| payload.to_vec())
    }

    pub(crate) fn put(&self, key: &str, payload: &[u8]) {
        self.store.save(&self.name(key), &[&self.checksum(key, payload), payload].concat());
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Cache").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures come from xxHash's reference implementation.
    #[test]
    fn names_and_checksums_are_the_same_with_every_compiler_and_platform() {
        let cache = Cache { version: "1.2.3", driver: 7, ..Cache::folder("unused") };
        assert_eq!(cache.name("key"), "5e0af3a951040299");
        assert_eq!(u64::from_le_bytes(cache.checksum("key", b"payload")), 0x3001_fad5_7bf6_937c);
    }

    #[test]
    fn an_entry_is_only_for_its_own_version_and_driver() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::folder(folder.path());
        assert_eq!(cache.version, env!("CARGO_PKG_VERSION"));
        cache.put("key", b"payload");
        let entry = cache.store.load(&cache.name("key")).unwrap();
        for other in [Cache { version: "0.0.0", ..cache.clone() }, Cache { driver: 1, ..cache.clone() }] {
            assert_ne!(other.name("key"), cache.name("key"));
            other.store.save(&other.name("key"), &entry);
            assert_eq!(other.get("key"), None);
        }
        assert_eq!(cache.get("key").unwrap(), b"payload");
    }
}
