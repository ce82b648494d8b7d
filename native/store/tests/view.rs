#![cfg(test)]

use std::sync::Arc;

use workcell_store::{Access, Durability, Kind, Links, Result, Root, Selection, Store, View, WriteOptions};

struct Fixture {
    store: Arc<Store>,
    host: View,
}

impl Fixture {
    fn new() -> Self {
        let store = Arc::new(Store::open(None, Durability::Normal).unwrap());
        let host = View::whole(Arc::clone(&store), Access::Fill, Links::Follow);
        for (directory, name, text) in
            [("/w/dir", "file", "inside"), ("/out", "file", "secret"), ("/w2", "file", "secret")]
        {
            host.mkdir(directory, true, None, 0).unwrap();
            host.write_file(&format!("{directory}/{name}"), text.as_bytes(), WriteOptions::default(), 0)
                .unwrap();
        }
        Self { store, host }
    }

    fn view(&self, root: &str, access: Access) -> View {
        View::new(Arc::clone(&self.store), Root::new(root).unwrap(), access, Links::Refuse).with_cwd(root)
    }

    fn guest(&self) -> View {
        self.view("/w", Access::Contents)
    }

    /// Everything that can be known of the entries outside the root.
    fn outside(&self) -> String {
        let selection = Selection { exclude: vec!["w".to_owned()], ..Selection::default() };
        let entries = self.host.find("/", &selection).unwrap();
        let stats: Vec<_> = entries.iter().map(|(path, _)| (path, self.host.lstat(path).unwrap())).collect();
        format!("{stats:?} {:?}", self.host.stat("/").unwrap())
    }
}

fn code<T>(result: Result<T>) -> &'static str {
    result.map_or_else(|error| error.code(), |_| "ok")
}

#[test]
fn a_root_is_absolute_and_normal() {
    assert_eq!(Root::new("/a//b/").unwrap().as_str(), "/a/b");
    assert_eq!(Root::new("/").unwrap().as_str(), "/");
    for bad in ["", "a", "/a/../b", "/a\0"] {
        assert_eq!(code(Root::new(bad)), "EINVAL", "{bad:?}");
    }
}

#[test]
fn errors_name_the_resolved_path_and_the_cause() {
    let fixture = Fixture::new();
    let guest = fixture.guest().with_cwd("/w/dir");
    assert_eq!(guest.read_file(".././dir//file", 6).unwrap(), b"inside");
    assert_eq!(guest.stat("../gone").unwrap_err().path(), Some("/w/gone"));
    assert!(guest.stat("/w2/file").unwrap_err().to_string().contains("must stay under /w"));
    assert_eq!(code(guest.read_file("file", 5)), "ERR_FILE_TOO_LARGE");
    assert_eq!(code(guest.stat("file\0")), "EINVAL");
    assert_eq!(code(guest.stat(&"é/".repeat(1 << 20))), "ENAMETOOLONG");
    assert_eq!(guest.resolve("new/name", true).unwrap(), "/w/dir/new/name");
    assert_eq!(code(guest.resolve("new/name", false)), "ENOENT");
}

#[test]
fn only_four_calls_accept_a_link_and_only_at_the_end() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    guest.symlink("dir", "link", 0).unwrap();
    for path in ["link", "link/file"] {
        let refusals = [
            code(guest.read_file(path, 99)),
            code(guest.write_file(path, b"", WriteOptions::default(), 0)),
            code(guest.append_file(path, b"", None, 0)),
            code(guest.copy_file(path, "new", false, 0)),
            code(guest.copy_file("dir/file", path, false, 0)),
            code(guest.rename(path, "new", 0)),
            code(guest.rename("dir/file", path, 0)),
            code(guest.rmdir(path, 0)),
            code(guest.mkdir(path, true, None, 0)),
            code(guest.chmod(path, 0, 0)),
            code(guest.symlink("dir", path, 0)),
            code(guest.symlink(path, "new", 0)),
            code(guest.list(path, false, 99)),
            code(guest.stat(path)),
            code(guest.resolve(path, true)),
        ];
        assert_eq!(refusals, ["ERR_PATH_SYMLINK"; 15], "{path}");
    }
    assert!(guest.lstat("link/file").unwrap_err().to_string().contains("symbolic link"));
    assert_eq!(guest.lstat("link").unwrap().kind, Kind::Symlink);
    assert_eq!(guest.readlink("link").unwrap(), "dir");
    guest.unlink("link", 0).unwrap();
    assert_eq!(code(guest.stat("dir/file")), "ok");
}

#[test]
fn the_root_can_be_created_and_not_taken_away() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    let attempts = [
        guest.rm(".", true, true, 0),
        guest.rmdir("/w", 0),
        guest.rename(".", "x", 0),
        guest.rename("dir", ".", 0),
    ];
    assert_eq!(attempts.map(code), ["EPERM"; 4]);
    for (root, expected) in [("/", "ok"), ("/w", "ok"), ("/a/b/c", "ok"), ("/out/file", "EEXIST")] {
        assert_eq!(code(fixture.view(root, Access::Contents).create_root(5)), expected);
    }
    assert_eq!(fixture.host.stat("/a/b/c").unwrap().kind, Kind::Directory);
}

#[test]
fn writes_and_copies_treat_modes_and_kinds_as_node_does() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    let with_mode = |mode| WriteOptions { mode: Some(mode), keeps_mode: true, exclusive: false };
    guest.write_file("tool", b"1", with_mode(0o700), 0).unwrap();
    guest.write_file("tool", b"2", with_mode(0o600), 0).unwrap();
    guest.append_file("tool", b"3", Some(0o600), 0).unwrap();
    guest.copy_file("tool", "dir/file", false, 0).unwrap();
    guest.copy_file("tool", "tool", false, 0).unwrap();
    for path in ["tool", "dir/file"] {
        assert_eq!(
            (guest.stat(path).unwrap().mode, guest.read_file(path, 9).unwrap()),
            (0o700, b"23".to_vec())
        );
    }
    assert_eq!(code(guest.copy_file("tool", "dir/file", true, 0)), "EEXIST");
    assert_eq!(code(guest.copy_file("dir", "new", false, 0)), "EISDIR");
    assert_eq!(code(guest.unlink("dir", 0)), "EISDIR");
    assert_eq!(code(guest.rmdir("tool", 0)), "ENOTDIR");
    assert_eq!(code(guest.rmdir("dir", 0)), "ENOTEMPTY");
}

#[test]
fn appends_and_copies_of_any_size_stay_independent() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    let mut random = fastrand::Rng::with_seed(1);
    let mut files = [("a", Vec::new()), ("b", Vec::new())];
    for (name, _) in &files {
        guest.append_file(name, b"", None, 0).unwrap();
    }
    for _ in 0..300 {
        random.shuffle(&mut files);
        let [(name, expected), (other, others)] = &mut files;
        let bytes = vec![random.u8(..2); random.choice([0, 1, 700, 5000, 9000, 300_000]).unwrap()];
        match random.u8(..6) {
            0 => guest.write_file(name, &bytes, WriteOptions::default(), 0).map(|()| *expected = bytes),
            1 => guest.copy_file(other, name, false, 0).map(|()| expected.clone_from(others)),
            _ => guest.append_file(name, &bytes, None, 0).map(|()| expected.extend(bytes)),
        }
        .unwrap();
        assert!(files.iter().all(|(name, expected)| guest.read_file(name, u64::MAX).unwrap() == *expected));
    }
}

#[test]
fn readdir_recurses_by_name_up_to_a_limit() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    guest.symlink("dir", "link", 0).unwrap();
    let listed = guest.list(".", true, 3).unwrap();
    let places: Vec<_> =
        listed.iter().map(|entry| (entry.parent_path.as_str(), entry.name.as_str())).collect();
    assert_eq!(places, [("/w", "dir"), ("/w/dir", "file"), ("/w", "link")]);
    assert_eq!(code(guest.list(".", true, 2)), "ERR_TOO_MANY_ENTRIES");
    assert_eq!(guest.list(".", false, 2).unwrap().len(), 2);
}

#[test]
fn a_tree_far_deeper_than_any_path_is_not_searched_but_can_be_removed() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    let chain = format!("next{}", "/d".repeat(5000));
    for _ in 0..6 {
        guest.mkdir(&chain, true, None, 0).unwrap();
        guest.rename("dir", &chain, 0).unwrap();
        guest.rename("next", "dir", 0).unwrap();
    }
    assert_eq!(code(fixture.host.ls("/w")), "ENAMETOOLONG");
    assert_eq!(code(guest.list(".", true, usize::MAX)), "ENAMETOOLONG");
    guest.rm("dir", true, false, 0).unwrap();
    assert_eq!(guest.list(".", true, 9).unwrap(), []);
}

#[test]
fn read_only_mounts_hold_for_guests() {
    let fixture = Fixture::new();
    let guest = fixture.guest();
    fixture.host.mkdir("/w/dir/mount", false, None, 0).unwrap();
    fixture.store.protect(&["/w/dir/mount".to_owned()]).unwrap();
    let attempts = [
        guest.append_file("dir/mount/new", b"", None, 0),
        guest.copy_file("dir/file", "dir/mount/new", false, 0),
        guest.rename("dir/file", "dir/mount/new", 0),
        guest.rename("dir", "moved", 0),
        guest.rm("dir", true, false, 0),
        guest.chmod("dir", 0, 0),
    ];
    assert_eq!(attempts.map(code), ["EROFS"; 6]);
    assert_eq!(code(fixture.view("/w", Access::Read).unlink("dir/file", 0)), "EROFS");
    guest.mkdir("dir", true, None, 0).unwrap();
    guest.unlink("dir/file", 0).unwrap();
}

#[test]
fn no_path_or_link_leads_out_of_the_root() {
    const SEGMENTS: [&str; 12] = ["..", "..", ".", "", "w", "w2", "out", "dir", "file", "a", "b", "a"];
    let mut accepted = 0;
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let fixture = Fixture::new();
        let (guest, before) = (fixture.guest(), fixture.outside());
        for _ in 0..400 {
            let [path, other] = [(); 2].map(|()| {
                let segments: Vec<_> =
                    (0..random.usize(1..4)).map(|_| SEGMENTS[random.usize(..12)]).collect();
                random.choice(["", "", "/", "/w/"]).unwrap().to_owned() + &segments.join("/")
            });
            // The host plants links that point anywhere.
            let name = random.choice(["/w/a", "/w/b", "/w/dir/a"]).unwrap();
            let outcome = match random.u8(..14) {
                0 => fixture.host.symlink(random.choice(["/out", "/out/file", "..", "/"]).unwrap(), name, 1),
                1 => guest.symlink(&other, &path, 1),
                2 => guest.write_file(&path, b"guest", WriteOptions::default(), 1),
                3 => guest.append_file(&path, b"guest", None, 1),
                4 => guest.copy_file(&other, &path, false, 1),
                5 => guest.rename(&other, &path, 1),
                6 => guest.mkdir(&path, true, None, 1),
                7 => guest.rm(&path, true, false, 1),
                8 => guest.unlink(&path, 1).or_else(|_| guest.rmdir(&path, 1)),
                9 => guest.chmod(&path, 0, 1),
                10 => guest.read_file(&path, u64::MAX).map(|bytes| assert!(!bytes.starts_with(b"secret"))),
                11 => guest
                    .lstat(&path)
                    .map(|stat| assert!(!before.contains(&format!("inode: {},", stat.inode)))),
                12 => guest.resolve(&path, true).map(|path| assert!(format!("{path}/").starts_with("/w/"))),
                _ => guest.list(&path, true, usize::MAX).map(|entries| {
                    assert!(entries.iter().all(|entry| format!("{}/", entry.parent_path).starts_with("/w/")));
                }),
            };
            accepted += usize::from(outcome.is_ok());
        }
        assert_eq!(fixture.outside(), before, "seed {seed}");
    }
    assert!(accepted > 1000, "only {accepted} calls got past the checks");
}
