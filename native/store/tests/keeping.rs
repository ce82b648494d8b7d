//! What has to hold while trees change under it: open files, the quota, mounts, and the bytes in the file.
#![cfg(test)]

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use workcell_store::{
    Access, ChangeKind, ChunkCache, Descriptor, Durability, Event, EventKind, Links, OpenOptions, Page,
    Private, Retention, Root, Store, View, WriteOptions,
};

const KEEP_ALL: Retention = Retention { max_age_ms: i64::MAX, max_count: 99 };

fn open(file: Option<&Path>) -> Arc<Store> {
    Arc::new(Store::open(file, Durability::Normal).unwrap())
}

fn view(store: &Arc<Store>) -> View {
    View::whole(Arc::clone(store), Access::Write, Links::Follow)
}

fn write(store: &Arc<Store>, path: &str, text: &str) {
    view(store).write_file(path, text.as_bytes(), WriteOptions::default(), 0).unwrap();
}

fn read(store: &Arc<Store>, path: &str) -> String {
    String::from_utf8(view(store).read_file(path, u64::MAX).unwrap()).unwrap()
}

fn read_open(descriptor: &mut Descriptor) -> String {
    String::from_utf8(descriptor.read(u64::MAX, Some(0), u64::MAX, &mut ChunkCache::default()).unwrap())
        .unwrap()
}

#[test]
fn a_restore_leaves_readers_their_bytes_and_writers_their_file() {
    let (store, later) = (open(None), "later".repeat(1000));
    write(&store, "/log", "first");
    let before = store.create_checkpoint(None, 0).unwrap().id;
    write(&store, "/log", &later);
    write(&store, "/new", "new");
    let reads = OpenOptions { reads: true, ..OpenOptions::default() };
    let appends = OpenOptions { writes: true, appends: true, ..reads };
    let mut stream = view(&store).open_reader("/log", Page::default()).unwrap();
    let [mut reader, mut writer, mut orphan] = [("/log", reads), ("/log", appends), ("/new", appends)]
        .map(|(path, how)| view(&store).open(path, how, 0).unwrap());

    store.delete_checkpoint(store.restore(before, None, 0).unwrap().id).unwrap();
    writer.write(b"!", None, 0, None).unwrap();
    orphan.write(b"!", None, 0, None).unwrap();

    assert_eq!(stream.read().unwrap(), later.as_bytes());
    assert_eq!([read_open(&mut reader), read_open(&mut orphan)], [later, "new!".into()]);
    assert_eq!([read(&store, "/log"), read(&store.open_checkpoint(before), "/log")], ["first!", "first"]);
    assert_eq!(view(&store).stat("/new").unwrap_err().code(), "ENOENT");
}

#[test]
fn a_runs_own_directory_is_in_no_checkpoint_and_trades_files_with_the_tree() {
    let store = open(None);
    view(&store).mkdir("/work/out", true, None, 0).unwrap();
    write(&store, "/work/out/a", "a");
    let (before, run) = (store.create_checkpoint(None, 0).unwrap().id, store.recording());
    let guest = View::new(Arc::clone(&run), Root::new("/work").unwrap(), Access::Contents, Links::Confine)
        .with_cwd("/work")
        .with_private(Arc::new(Private::new(Arc::clone(&run), None, 0)));
    let mut file = guest
        .open("out/a", OpenOptions { writes: true, appends: true, ..OpenOptions::default() }, 0)
        .unwrap();

    guest.rename("out", "/tmp/out", 0).unwrap();
    store.restore(before, None, 0).unwrap();
    file.write(b"b", None, 0, None).unwrap();
    guest.rename("/tmp/out", "back", 0).unwrap();
    file.write(b"c", None, 0, None).unwrap();

    assert_eq!([read(&store, "/work/out/a"), read(&store, "/work/back/a")], ["a", "abc"]);
    assert!(run.recorded_changes(9).listed.iter().all(|change| change.path.starts_with("/work/")));
}

#[test]
fn a_private_fork_conflicts_with_an_equal_write_and_a_named_one_does_not() {
    let store = open(None);
    write(&store, "/file", "old");
    let (named, private) = (store.fork("named", None, 0).unwrap(), store.private_fork(0).unwrap());
    for tree in [&store, &named, &private] {
        write(tree, "/file", "new");
    }
    write(&private, "/other", "");
    assert_eq!(private.merge(0).unwrap_err().conflicts(), ["/file"]);
    named.merge(0).unwrap();
    assert_eq!(view(&store).ls("/").unwrap(), ["/file"]);
}

#[test]
fn a_restore_leaves_a_read_only_mount_as_it_is() {
    let store = open(None);
    let before = store.create_checkpoint(None, 0).unwrap().id;
    view(&store).mkdir("/a/mount", true, None, 0).unwrap();
    store.set_mount_version("/a/mount", Some("1")).unwrap();
    write(&store, "/a/mount/file", "kept");
    store.protect(&["/a/mount".into()]).unwrap();
    for paths in [Some(&["/a".to_owned()][..]), None] {
        write(&store, "/a/other", "");
        store.restore(before, paths, 0).unwrap();
        assert_eq!(view(&store).ls("/").unwrap(), ["/a/mount/file"]);
        assert_eq!(store.mount_version("/a/mount").unwrap().as_deref(), Some("1"));
    }
}

#[test]
fn what_a_checkpoint_keeps_counts_once_toward_the_quota() {
    let store =
        Arc::new(Store::open(None, Durability::Normal).unwrap().with_quota(100_000).with_max_checkpoints(20));
    let (files, large) = (view(&store), "x".repeat(60_000));
    write(&store, "/log", &large);
    for _ in 0..200 {
        store.create_checkpoint(None, 0).unwrap();
        files.append_file("/log", b"line", None, 0).unwrap();
    }
    files.rm("/log", false, false, 1).unwrap();
    let refusal = files.write_file("/next", large.as_bytes(), WriteOptions::default(), 0);
    assert_eq!(refusal.unwrap_err().code(), "EDQUOT");
    for checkpoint in store.checkpoints().unwrap() {
        store.delete_checkpoint(checkpoint.id).unwrap();
    }
    write(&store, "/next", &large);
}

#[test]
fn a_record_has_all_of_a_large_directory_that_moves() {
    let store = open(None);
    view(&store).mkdir("/a/b", true, None, 0).unwrap();
    (0..1100).for_each(|index| write(&store, &format!("/a/b/{index}"), ""));
    let (before, run) = (store.create_checkpoint(None, 0).unwrap().id, store.recording());
    view(&run).rename("/a", "/z", 0).unwrap();
    assert_eq!(run.recorded_changes(usize::MAX).listed, store.diff(before, None).unwrap());
    view(&run).rm("/z", true, false, 0).unwrap();
    let changes = run.recorded_changes(1000);
    assert!(changes.listed.iter().all(|one| one.change == ChangeKind::Deleted && one.path.starts_with("/a")));
    assert_eq!(changes.omitted, 102);
}

#[test]
fn a_record_that_is_cut_short_leaves_a_large_directory_alone() {
    let store = open(None);
    view(&store).mkdir("/a", true, None, 0).unwrap();
    (0..1100).for_each(|index| write(&store, &format!("/a/{index}"), ""));
    let run = store.recording();
    run.cut_record_short();
    assert_eq!(view(&run).rm("/a", true, false, 0).unwrap_err().code(), "ABORT_ERR");
    assert_eq!(view(&store).names("/a", u64::MAX).unwrap().len(), 1100);
}

#[test]
fn a_backup_is_of_one_instant_and_has_no_unfinished_run() {
    let directory = tempfile::tempdir().unwrap();
    for (name, file) in [("a", None), ("b", Some(directory.path().join("db")))] {
        let (store, copy, is_done) =
            (open(file.as_deref()), directory.path().join(name), AtomicBool::new(false));
        store.runs("js").start_run("job", 0, &KEEP_ALL).unwrap();
        write(&store, "/large", &(0..500_000).map(|number| number.to_string()).collect::<String>());
        write(&store, "/0", "moving");
        let ending =
            |last, _: &[Vec<u8>]| vec![Event { seq: last + 1, kind: EventKind::Exit, data: Vec::new() }];
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for step in (0..u32::MAX).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                    view(&store).rename(&format!("/{step}"), &format!("/{}", step + 1), 0).unwrap();
                }
            });
            let outcome = store.backup(&copy, 0, &ending);
            is_done.store(true, Ordering::Relaxed);
            outcome.unwrap();
        });
        assert_eq!(store.backup(&copy, 0, &ending).unwrap_err().code(), "EEXIST");
        let copy = open(Some(&copy));
        assert_eq!(copy.usage().unwrap().files, 2);
        assert!(read(&copy, "/large") == read(&store, "/large"));
        assert_eq!(copy.runs("js").replay("job", 0, &KEEP_ALL).unwrap(), ending(0, &[]));
        assert_eq!(store.runs("js").unfinished(false).unwrap().len(), 1);
    }
}

#[test]
fn deleted_bytes_leave_the_file_even_where_their_pages_are_reused() {
    let directory = tempfile::tempdir().unwrap();
    let (file, mut rng) = (directory.path().join("db"), fastrand::Rng::with_seed(1));
    let store = open(Some(&file));
    for round in 0..400 {
        let longest = if round % 2 == 0 { 300 } else { 4000 };
        write(&store, &format!("/{round}"), &format!("secret{round}").repeat(rng.usize(1..longest)));
        write(&store, &format!("/kept{round}"), &format!("public{round}").repeat(rng.usize(1..longest)));
        if round % 50 == 49 {
            (round - 49..=round).for_each(|old| view(&store).unlink(&format!("/{old}"), 0).unwrap());
        }
    }
    store.release();
    assert_eq!(memchr::memmem::find_iter(&fs::read(file).unwrap(), "secret").count(), 0);
}

/// The file is too large to be checked whole at opening, so each read is on its own.
#[test]
fn a_flipped_bit_never_shows_other_bytes_or_an_older_version() {
    let directory = tempfile::tempdir().unwrap();
    let file = directory.path().join("db");
    let store = open(Some(&file));
    let files = [("/a", 9), ("/b", 3000), ("/c", 9)];
    for version in ["old", "new"] {
        for (path, length) in files {
            if path == "/a" {
                view(&store).rm(path, false, true, 0).unwrap();
            }
            write(&store, path, &format!("{version}{path}").repeat(length));
        }
        store.create_checkpoint(None, 0).unwrap();
    }
    let expected = files.map(|(path, _)| (path, read(&store, path)));
    store.release();
    let connection = rusqlite::Connection::open(&file).unwrap();
    connection.execute_batch("CREATE TABLE ballast AS SELECT zeroblob(9000000)").unwrap();
    let sql = "SELECT rootpage FROM sqlite_schema WHERE tbl_name IN ('trees', 'layers', 'nodes', 'entries', 'extents')";
    let pages: Vec<u32> =
        connection.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().flatten().collect();
    drop(connection);

    let (whole, disk) = (fs::read(&file).unwrap(), fs::File::options().write(true).open(&file).unwrap());
    let places = pages.iter().flat_map(|page| (page - 1) as usize * 4096..*page as usize * 4096);
    for at in places.filter(|at| whole[*at] != 0) {
        let put = |byte| std::os::unix::fs::FileExt::write_all_at(&disk, &[byte], at as u64).unwrap();
        put(whole[at] ^ (1 << (at % 3)));
        if let Ok(store) = Store::open(Some(&file), Durability::Normal).map(Arc::new) {
            for (path, text) in &expected {
                let found = view(&store).read_file(path, u64::MAX);
                assert!(
                    found.ok().is_none_or(|bytes| bytes == text.as_bytes()),
                    "{path}, with byte {at} changed"
                );
            }
            store.close_for_good();
        }
        put(whole[at]);
    }
}
