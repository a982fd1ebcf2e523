use std::path::Path;
use std::time::Duration;

use tempfile::tempdir;

use super::*;

/// With its header, it makes a file of `FILE_SIZE`.
const PAYLOAD: [u8; 76] = [1; 76];
const FILE_SIZE: u64 = 100;

fn name(number: u64) -> String {
    format!("{number:016x}")
}

fn with_room_for(entries: u64, path: &Path) -> Folder {
    Folder::new(path.into(), entries * FILE_SIZE)
}

fn files(path: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(path).unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Sets the time outright, since some file systems count in whole seconds.
fn last_used_long_ago(path: &Path, order: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + 10 * order);
    fs::File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn what_was_used_longest_ago_goes_first_and_a_read_is_a_use() {
    let root = tempdir().unwrap();
    let folder = with_room_for(8, root.path());
    for number in 0..8 {
        folder.save(&name(number), &PAYLOAD);
        last_used_long_ago(&root.path().join(name(number)), 8 - number);
    }
    assert_eq!(files(root.path()).len(), 8);
    assert_eq!(with_room_for(8, root.path()).load(&name(7)).unwrap(), PAYLOAD);
    folder.save(&name(8), &PAYLOAD);
    assert_eq!(files(root.path()), [0, 1, 2, 3, 4, 7, 8].map(name));
}

#[test]
fn a_full_folder_stays_within_its_limit_and_evicts_in_batches() {
    let root = tempdir().unwrap();
    let folder = with_room_for(80, root.path());
    let mut evictions = 0;
    for number in 0..180 {
        let before = files(root.path()).len();
        folder.save(&name(number), &PAYLOAD);
        let after = files(root.path()).len();
        assert!(after <= 80 && (number < 80 || after >= 70), "{after} entries");
        evictions += usize::from(after <= before);
    }
    assert_eq!(evictions, 10);
}

#[test]
fn what_others_wrote_is_seen_after_an_eighth_of_the_limit_and_not_at_each_save() {
    let root = tempdir().unwrap();
    let folder = with_room_for(800, root.path());
    folder.save(&name(0), &PAYLOAD);
    // A scan of the folder would evict this.
    let large = root.path().join(name(1000));
    with_room_for(2000, root.path()).save(&name(1000), &vec![0; 800 * FILE_SIZE as usize]);
    last_used_long_ago(&large, 0);
    for number in 1..=100 {
        folder.save(&name(number), &PAYLOAD);
    }
    assert!(large.exists());
    folder.save(&name(101), &PAYLOAD);
    assert_eq!(files(root.path()), (0..=101).map(name).collect::<Vec<_>>());
}

#[test]
fn an_entry_over_the_limit_is_not_kept_and_evicts_nothing() {
    let root = tempdir().unwrap();
    let folder = with_room_for(2, root.path());
    folder.save(&name(0), &PAYLOAD);
    folder.save(&name(1), &[0; 200]);
    assert_eq!(files(root.path()), [name(0)]);
    with_room_for(0, root.path()).save(&name(2), &PAYLOAD);
    assert_eq!(files(root.path()), [""; 0]);
}

#[test]
fn other_files_are_not_read_counted_overwritten_or_evicted() {
    let root = tempdir().unwrap();
    let folder = with_room_for(2, root.path());
    folder.save(&name(0), &PAYLOAD);
    let copy = fs::read(root.path().join(name(0))).unwrap();
    let others = [
        (name(1), b"glownet is in my notes. ".repeat(100)),
        (name(2), Vec::new()),
        (name(3), copy.clone()),
        (name(0) + ".backup", copy),
        (name(1) + ".1.part", b"a download".to_vec()),
        (name(2) + ".spare", b"this name is taken as well".to_vec()),
        ("a note on the café".into(), vec![0; 1000]),
    ];
    for (name, contents) in &others {
        fs::write(root.path().join(name), contents).unwrap();
    }
    fs::create_dir(root.path().join(name(4))).unwrap();
    for number in 1..=4 {
        assert_eq!(folder.load(&name(number)), None);
        folder.save(&name(number), &PAYLOAD);
        assert_eq!(folder.load(&name(number)).is_some(), number != 2);
    }
    assert_eq!(folder.load(&name(3)).unwrap(), PAYLOAD);

    with_room_for(0, root.path()).save(&name(5), &PAYLOAD);
    assert_eq!(files(root.path()).len(), others.len() + 1);
    for (name, contents) in &others {
        assert_eq!(&fs::read(root.path().join(name)).unwrap(), contents, "{name}");
    }
}

#[cfg(unix)]
#[test]
fn links_and_entries_in_other_folders_are_left_alone() {
    let root = tempdir().unwrap();
    let inner = root.path().join("inner");
    with_room_for(1, &inner).save(&name(0), &PAYLOAD);
    let folder = with_room_for(1, root.path());
    // The second link leads nowhere.
    for number in 0..2 {
        std::os::unix::fs::symlink(inner.join(name(number)), root.path().join(name(number))).unwrap();
        assert_eq!(folder.load(&name(number)), None);
        folder.save(&name(number), b"new");
    }
    with_room_for(0, root.path()).save(&name(2), &PAYLOAD);
    assert_eq!(files(root.path()), [name(0), name(1), "inner".into()]);
    assert!(root.path().join(name(0)).is_symlink() && root.path().join(name(1)).is_symlink());
    assert_eq!(files(&inner), [name(0)]);
    assert_eq!(with_room_for(1, &inner).load(&name(0)).unwrap(), PAYLOAD);
}

#[test]
fn what_a_dead_process_left_is_never_read_and_is_evicted() {
    let root = tempdir().unwrap();
    let folder = with_room_for(1, root.path());
    folder.save(&name(0), &PAYLOAD);
    fs::rename(root.path().join(name(0)), root.path().join(name(0) + ".5eed.part")).unwrap();
    assert_eq!(folder.load(&name(0)), None);
    folder.save(&name(1), &PAYLOAD);
    assert_eq!(files(root.path()), [name(1)]);
}

/// Stores share nothing but the folder, so each thread stands for a process.
#[cfg(unix)]
#[test]
fn stores_that_share_a_folder_read_only_whole_entries() {
    const LENGTH: usize = 100_000;
    let root = tempdir().unwrap();
    let rewrite = |fill: u8| {
        let folder = Folder::new(root.path().into(), u64::MAX);
        for _ in 0..50 {
            folder.save(&name(0), &vec![fill; LENGTH]);
            let found = folder.load(&name(0)).unwrap();
            assert!(found == vec![found[0]; LENGTH], "a torn entry of {} bytes", found.len());
        }
    };
    std::thread::scope(|scope| {
        for fill in 0..4 {
            scope.spawn(move || rewrite(fill));
        }
    });
    assert_eq!(files(root.path()), [name(0)]);
}
