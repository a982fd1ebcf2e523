//! The program cache and the tuner.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use glownet::{Cache, CacheStore, Model, Network, Options, Tensor};

use crate::support::*;

#[derive(Default)]
struct Contents {
    entries: HashMap<String, Vec<u8>>,
    saves: usize,
}

#[derive(Clone, Default)]
struct Store(Arc<Mutex<Contents>>);

impl CacheStore for Store {
    fn load(&self, name: &str) -> Option<Vec<u8>> {
        self.0.lock().unwrap().entries.get(name).cloned()
    }

    fn save(&self, name: &str, bytes: &[u8]) {
        let mut contents = self.0.lock().unwrap();
        contents.saves += 1;
        contents.entries.insert(name.into(), bytes.into());
    }
}

impl Store {
    fn take_saves(&self) -> usize {
        std::mem::take(&mut self.0.lock().unwrap().saves)
    }
}

/// Sums eight channels of ones over 1x2 windows, with weights of a half.
fn problem() -> (Model, [Tensor; 1]) {
    let inputs = [floats(&[1, 8, 2, 3], &[1.0; 48])];
    (operator("Conv", &inputs, &[floats(&[1, 8, 1, 2], &[0.5; 16])], &[]), inputs)
}

fn run_checked(options: &Options, tune: bool) {
    let (model, inputs) = problem();
    let mut network = Network::new(&device(), &model, options.clone()).unwrap();
    if tune {
        network.tune(&inputs).unwrap();
    }
    assert_eq!(values(&network.run(&inputs).unwrap()[0]), [8.0; 4]);
}

#[test]
fn a_warm_cache_is_used_and_a_damaged_one_is_rebuilt() {
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| *bytes.last_mut().unwrap() ^= 1,
        // What an entry of another format version looks like.
        |bytes| bytes[0] ^= 1,
    ];
    for mut options in backends() {
        let store = Store::default();
        options.cache = Some(Cache::with_store(store.clone()));
        run_checked(&options, false);
        let programs = store.take_saves();
        // Desktop GL has program binaries only from 4.1.
        assert!(programs > 0 || device().info().version.starts_with("3."), "nothing was cached");
        run_checked(&options, false);
        assert_eq!(store.take_saves(), 0);
        for damage in damages {
            store.0.lock().unwrap().entries.values_mut().for_each(damage);
            run_checked(&options, false);
            assert_eq!(store.take_saves(), programs);
        }
    }
}

#[test]
fn tuning_is_done_once_and_kept() {
    for mut options in backends() {
        let store = Store::default();
        options.cache = Some(Cache::with_store(store.clone()));
        run_checked(&options, false);
        store.take_saves();
        run_checked(&options, true);
        assert!(store.take_saves() > 0, "no choice was kept");
        run_checked(&options, true);
        run_checked(&options, false);
        assert_eq!(store.take_saves(), 0);
    }
}

#[test]
fn a_folder_that_cannot_be_written_costs_only_time() {
    let mut options = backends().remove(0);
    options.cache = Some(Cache::folder(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml/cache")));
    run_checked(&options, false);
}
