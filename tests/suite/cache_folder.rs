//! A cache folder as networks use it. `src/base/cache/folder/tests.rs` has the details of eviction.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use glownet::{Cache, CacheStore, Model, Options};
use tempfile::tempdir;

use crate::support::*;

const MODEL: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/cli/models/unchanged_8x8.onnx");
/// What `glownet bench MODEL --cache FOLDER` wrote at c4722b8, on llvmpipe.
const FORMAT_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/cache_format_1");

fn run_checked(cache: Cache) {
    let mut options = Options::default();
    options.cache = Some(cache);
    // The model leaves positive values as they are.
    let inputs = [floats(&[1, 3, 8, 8], &(1..=192u8).map(f32::from).collect::<Vec<_>>())];
    assert_eq!(run(&Model::open(MODEL).unwrap(), &inputs, &options), inputs);
}

fn files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut files = BTreeMap::new();
    for file in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        files.insert(file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap());
    }
    files
}

/// The entries that a run leaves in an empty folder.
fn fresh_entries() -> BTreeMap<String, Vec<u8>> {
    let folder = tempdir().unwrap();
    run_checked(Cache::folder(folder.path()));
    let entries = files(folder.path());
    // Desktop GL has program binaries only from 4.1.
    assert!(!entries.is_empty() || device().info().version.starts_with("3."), "nothing was cached");
    entries
}

#[test]
fn a_folder_of_format_1_gets_new_entries_beside_its_own() {
    let (folder, old) = (tempdir().unwrap(), files(FORMAT_1.as_ref()));
    for (name, bytes) in &old {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    run_checked(Cache::folder(folder.path()));
    let mut found = files(folder.path());
    for (name, bytes) in &old {
        assert!(found.remove(name).as_ref() == Some(bytes), "{name} has changed");
    }
    assert!(found.keys().eq(fresh_entries().keys()));
}

#[test]
fn entries_of_format_1_are_evicted_when_the_folder_is_full() {
    let (folder, mut old) = (tempdir().unwrap(), files(FORMAT_1.as_ref()));
    old.insert("00000000000000aa".into(), b"checksumWinograd(Tiled { rows: 4 })".to_vec());
    for (name, bytes) in &old {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    let photo = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/photos/chelsea.png")).unwrap();
    fs::write(folder.path().join("00000000000000bb"), photo).unwrap();
    run_checked(Cache::folder_with_limit(folder.path(), 0));
    // Only a save evicts, and a driver without program binaries saves nothing.
    let kept = if fresh_entries().is_empty() { old.len() + 1 } else { 1 };
    let found = files(folder.path());
    assert!(found.len() == kept && found.contains_key("00000000000000bb"), "{:?}", found.keys());
}

/// A store that returns the same entry for every name.
struct OneEntryStore {
    entry: Vec<u8>,
    saves: Arc<AtomicUsize>,
}

impl CacheStore for OneEntryStore {
    fn load(&self, _: &str) -> Option<Vec<u8>> {
        Some(self.entry.clone())
    }

    fn save(&self, name: &str, _: &[u8]) {
        assert!(name.len() == 16 && name.bytes().all(|digit| digit.is_ascii_hexdigit()), "{name}");
        self.saves.fetch_add(1, Ordering::Relaxed);
    }
}

#[test]
fn an_entry_of_format_1_is_refused_under_any_name() {
    let programs = fresh_entries().len();
    for entry in files(FORMAT_1.as_ref()).into_values() {
        let saves = Arc::new(AtomicUsize::new(0));
        run_checked(Cache::with_store(OneEntryStore { entry, saves: saves.clone() }));
        assert_eq!(saves.load(Ordering::Relaxed), programs);
    }
}

#[test]
fn a_limit_costs_entries_and_no_result() {
    let entries = fresh_entries();
    let size = |entries: &BTreeMap<String, Vec<u8>>| entries.values().map(|bytes| bytes.len() as u64).sum::<u64>();
    let (folder, limit) = (tempdir().unwrap(), size(&entries) * 9 / 10);
    for _ in 0..2 {
        run_checked(Cache::folder_with_limit(folder.path(), limit));
        let kept = files(folder.path());
        assert!(size(&kept) <= limit, "{} bytes, with a limit of {limit}", size(&kept));
        assert!(!kept.is_empty() || entries.len() < 2, "nothing was kept");
    }
}
