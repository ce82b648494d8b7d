#![cfg(test)]

use std::path::PathBuf;
use std::sync::Arc;

use workcell_store::{
    Access, Durability, Event, EventKind, Links, Page, Retention, Store, View, WriteOptions,
};

const MIB: usize = 1 << 20;

struct Fixture {
    store: Arc<Store>,
    host: View,
    file: PathBuf,
    _directory: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let file = directory.path().join("db");
        let store = Arc::new(Store::open(Some(&file), Durability::Normal).unwrap());
        Self {
            host: View::whole(Arc::clone(&store), Access::Write, Links::Follow),
            store,
            file,
            _directory: directory,
        }
    }

    fn write(&self, path: &str, seed: u64) {
        self.host.write_file(path, &noise(seed), WriteOptions::default(), 0).unwrap();
    }

    fn mebibytes(&self) -> u64 {
        self.store.release();
        self.file.metadata().unwrap().len() / MIB as u64
    }
}

fn noise(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; MIB];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[test]
fn equal_content_is_stored_once() {
    let fixture = Fixture::new();
    for copy in 0..8 {
        fixture.write(&format!("/{copy}"), 1);
    }
    assert_eq!(fixture.mebibytes(), 1);
}

#[test]
fn the_space_of_removed_and_replaced_files_is_given_back() {
    let fixture = Fixture::new();
    for round in 0..8 {
        fixture.host.mkdir("/a/b", true, None, 0).unwrap();
        fixture.write("/a/b/file", round * 2);
        fixture.write("/a/b/file", round * 2 + 1);
        fixture.host.rm("/a", true, false, 0).unwrap();
    }
    assert_eq!(fixture.mebibytes(), 0);
}

#[test]
fn a_removal_that_an_end_interrupts_is_finished_by_the_next_opening() {
    let fixture = Fixture::new();
    fixture.host.mkdir(&"/d".repeat(3000), true, None, 0).unwrap();
    fixture.host.rm("/d", true, false, 0).unwrap();
    fixture.store.close_for_good();
    let store = Arc::new(Store::open(Some(&fixture.file), Durability::Normal).unwrap().with_quota(1000));
    let bounded = View::whole(store, Access::Write, Links::Follow);
    bounded.write_file("/file", &[0; 740], WriteOptions::default(), 0).unwrap();
}

#[test]
fn replacing_a_large_file_does_not_outrun_the_freeing_of_the_old_ones() {
    let fixture = Fixture::new();
    let mut large: Vec<u8> = (0..16).flat_map(noise).collect();
    for _ in 0..6 {
        large.rotate_left(1);
        fixture.host.write_file("/file", &large, WriteOptions::default(), 0).unwrap();
    }
    assert!(fixture.mebibytes() <= 33);
    assert!(fixture.host.read_file("/file", u64::MAX).unwrap() == large);
}

#[test]
fn the_space_of_expired_runs_is_reused() {
    let fixture = Fixture::new();
    let (runs, retention) = (fixture.store.runs("js"), Retention { max_age_ms: 0, max_count: 9 });
    for now in 0..8 {
        let key = runs.start_run("job", now, &retention).unwrap();
        let output = Event { seq: 1, kind: EventKind::Stdout, data: noise(1) };
        runs.finish_run(key, &[output], now, &retention, false).unwrap();
    }
    assert_eq!(fixture.mebibytes(), 1);
}

#[test]
fn streams_hold_space_only_while_they_are_open() {
    let fixture = Fixture::new();
    for round in 0..8 {
        fixture.write("/file", round);
        let reader = fixture.host.open_reader("/file", Page::default()).unwrap();
        fixture.host.rm("/file", false, false, 0).unwrap();
        let mut writer = fixture.host.open_writer("/file", WriteOptions::default()).unwrap();
        writer.write(&noise(round + 100)).unwrap();
        // Streams that end while the file is closed leave what a crash would leave.
        if round >= 4 {
            fixture.store.release();
        }
        drop((reader, writer));
    }
    assert_eq!(fixture.mebibytes(), 2);
}

#[test]
fn a_reader_does_not_see_an_append_that_rewrites_its_last_chunk() {
    let fixture = Fixture::new();
    let guest = fixture.host.clone().with_cwd("/");
    guest.write_file("file", &[1; 4000], WriteOptions::default(), 0).unwrap();
    let mut reader = fixture.host.open_reader("/file", Page::default()).unwrap();
    guest.append_file("file", &[2; 4000], None, 0).unwrap();
    assert_eq!(reader.read().unwrap(), [1; 4000]);
    assert_eq!(reader.remaining(), 0);
}
