//! What a real command cannot show cheaply: the limits, and a hard link to a file outside the copy.
#![cfg(test)]

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use workcell_mirror::{Limits, Mirror, Options};
use workcell_store::{Access, Durability, Links, Store, View, WriteOptions};

struct Fixture {
    mirror: Mirror,
    host: View,
    copy: PathBuf,
    outside: tempfile::TempDir,
}

impl Fixture {
    fn new(limits: Limits) -> Self {
        let outside = tempfile::tempdir().unwrap();
        let copy = outside.path().join("copy");
        fs::create_dir(&copy).unwrap();
        let store = Arc::new(Store::open(None, Durability::Normal).unwrap());
        let options =
            Options { directory: copy.clone(), ignore: vec!["ignored".into()], reserved: Vec::new(), limits };
        let mirror = Mirror::new(Arc::clone(&store), options).unwrap();
        Self { mirror, host: View::whole(store, Access::Write, Links::Follow), copy, outside }
    }

    /// Writes a file as a command would.
    fn leave(&self, path: &str, size: usize) {
        let path = self.copy.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, vec![b'x'; size]).unwrap();
    }

    fn size(&self, path: &str) -> Option<u64> {
        self.host.lstat(path).ok().map(|stat| stat.size)
    }

    fn pull_fails(&mut self, reason: &str) {
        let error = self.mirror.pull(0).error.unwrap();
        assert!(error.contains(reason), "{error}");
    }

    fn pull_succeeds(&mut self) {
        assert_eq!(self.mirror.pull(0).error, None);
    }
}

#[test]
fn a_file_over_the_limit_keeps_its_earlier_content_until_it_shrinks() {
    let mut fixture = Fixture::new(Limits { file_bytes: 10, ..Limits::default() });
    fixture.leave("a", 10);
    fixture.pull_succeeds();
    fixture.leave("a", 11);
    fixture.pull_fails("'/a': its 11 bytes are over the limit of 10");
    fixture.pull_succeeds();
    assert_eq!(fixture.size("/a"), Some(10));
    fixture.leave("a", 3);
    fixture.pull_succeeds();
    assert_eq!(fixture.size("/a"), Some(3));
}

#[test]
fn a_renamed_file_keeps_its_old_name_until_the_new_one_has_come_back() {
    let mut fixture = Fixture::new(Limits { pull_bytes: 10, ..Limits::default() });
    for name in ["old/a", "old/b"] {
        fixture.leave(name, 6);
        fixture.pull_succeeds();
    }
    let sizes = |fixture: &Fixture| ["/old/a", "/old/b", "/new/a", "/new/b"].map(|path| fixture.size(path));
    fs::rename(fixture.copy.join("old"), fixture.copy.join("new")).unwrap();
    fixture.pull_fails("'/new/b': one copy back is limited to 10 bytes");
    assert_eq!(sizes(&fixture), [None, Some(6), Some(6), None]);
    assert_eq!(fixture.mirror.push().unwrap(), 0);
    fixture.pull_succeeds();
    assert_eq!(sizes(&fixture), [None, None, Some(6), Some(6)]);
    assert_eq!(fixture.size("/old"), None);
}

#[test]
fn a_file_over_the_limit_survives_a_rename_but_not_a_deletion() {
    let mut fixture = Fixture::new(Limits { file_bytes: 10, ..Limits::default() });
    fixture.host.write_file("/a", &[0; 11], WriteOptions::default(), 0).unwrap();
    fixture.mirror.push().unwrap();
    fs::rename(fixture.copy.join("a"), fixture.copy.join("b")).unwrap();
    fixture.pull_fails("'/b': its 11 bytes are over the limit of 10");
    fixture.pull_succeeds();
    assert_eq!([fixture.size("/a"), fixture.size("/b")], [Some(11), None]);
    fs::remove_file(fixture.copy.join("b")).unwrap();
    fixture.pull_succeeds();
    assert_eq!(fixture.size("/a"), None);
}

#[test]
fn later_pulls_bring_what_one_could_not() {
    let mut fixture = Fixture::new(Limits { pull_bytes: 10, ..Limits::default() });
    for (name, size) in [("a", 6), ("b", 6), ("c", 6), ("d", 4)] {
        fixture.leave(name, size);
    }
    let sizes = |fixture: &Fixture| ["/a", "/b", "/c", "/d"].map(|path| fixture.size(path));
    fixture.pull_fails("'/b': one copy back is limited to 10 bytes");
    assert_eq!(sizes(&fixture), [Some(6), None, None, Some(4)]);
    assert_eq!(fixture.mirror.push().unwrap(), 0);
    fixture.pull_fails("'/c': one copy back is limited to 10 bytes");
    fixture.pull_succeeds();
    assert_eq!(sizes(&fixture), [Some(6), Some(6), Some(6), Some(4)]);
}

#[test]
fn too_many_entries_are_reported_until_there_are_fewer_and_delete_nothing() {
    let mut fixture = Fixture::new(Limits { entries: 4, ..Limits::default() });
    for path in ["d/a", "d/b", "ignored/a", "ignored/b"] {
        fixture.leave(path, 1);
    }
    fixture.pull_succeeds();
    fixture.leave("d/c", 1);
    for _ in 0..2 {
        fixture.pull_fails("'/d': the copy has over 4 entries");
    }
    assert_eq!(["/d/a", "/d/b", "/d/c"].map(|path| fixture.size(path)), [Some(1), Some(1), None]);
    fs::remove_file(fixture.copy.join("d/a")).unwrap();
    fixture.pull_succeeds();
    assert_eq!(["/d/a", "/d/b", "/d/c"].map(|path| fixture.size(path)), [None, Some(1), Some(1)]);
}

#[test]
fn a_limit_met_at_the_root_names_the_root() {
    let mut fixture = Fixture::new(Limits { entries: 1, ..Limits::default() });
    fixture.leave("a", 1);
    fixture.leave("b", 1);
    fixture.pull_fails("'/': the copy has over 1 entries");
}

#[test]
fn the_total_length_of_paths_is_limited() {
    let mut fixture = Fixture::new(Limits { path_bytes: 20, ..Limits::default() });
    fixture.leave("directory/a", 1);
    fixture.pull_succeeds();
    fixture.leave("directory/b", 1);
    fixture.pull_fails("20 bytes of paths");
    assert_eq!([fixture.size("/directory/a"), fixture.size("/directory/b")], [Some(1), None]);
}

#[test]
fn a_push_does_not_write_through_a_hard_link_to_the_outside() {
    let mut fixture = Fixture::new(Limits::default());
    let canary = fixture.outside.path().join("canary");
    fs::write(&canary, "canary").unwrap();
    let permissions = fs::metadata(&canary).unwrap().permissions();
    fs::hard_link(&canary, fixture.copy.join("a")).unwrap();
    fixture
        .host
        .write_file("/a", b"new", WriteOptions { mode: Some(0o700), ..WriteOptions::default() }, 0)
        .unwrap();
    assert_eq!(fixture.mirror.push().unwrap(), 1);
    assert_eq!(fs::read(fixture.copy.join("a")).unwrap(), b"new");
    assert_eq!(fs::read(&canary).unwrap(), b"canary");
    assert_eq!(fs::metadata(&canary).unwrap().permissions(), permissions);
}

#[test]
fn the_copy_is_locked_against_cleaners_for_as_long_as_it_is_mirrored() {
    let fixture = Fixture::new(Limits::default());
    let cleaner = fs::File::open(&fixture.copy).unwrap();
    assert!(matches!(cleaner.try_lock(), Err(fs::TryLockError::WouldBlock)));
    drop(fixture.mirror);
    cleaner.try_lock().unwrap();
}
