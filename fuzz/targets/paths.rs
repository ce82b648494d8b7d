//! Whatever a guest does, and wherever links point, it neither reads nor changes what is outside its root.
//!
//! Each step is taken in two trees that differ only outside the root. An answer that differs has leaked.

#![no_main]

use std::fmt::Debug;
use std::sync::Arc;

use arbitrary::Arbitrary;
use libfuzzer_sys::fuzz_target;
use workcell_store::{Access, Durability, Kind, Links, Page, Result, Root, Stat, Store, View, WriteOptions};

const ROOT: &str = "/home/w";
const MAX_STEPS: usize = 32;
/// Random text would seldom name anything that exists.
const SEGMENTS: [&str; 12] = ["", ".", "..", ROOT, "home", "w", "w2", "out", "dir", "file", "link", "new"];

#[derive(Arbitrary, Debug)]
enum Segment<'a> {
    Known(u8),
    Text(&'a str),
    Repeated(u8, u8),
}

#[derive(Arbitrary, Debug)]
struct Path<'a>(Vec<Segment<'a>>);

impl Path<'_> {
    fn text(&self) -> String {
        let known = |index: u8| SEGMENTS[usize::from(index) % SEGMENTS.len()];
        let segments = self.0.iter().flat_map(|segment| match *segment {
            Segment::Known(index) => vec![known(index)],
            Segment::Text(text) => vec![text],
            Segment::Repeated(index, count) => vec![known(index); count.into()],
        });
        segments.collect::<Vec<_>>().join("/")
    }
}

#[derive(Arbitrary, Debug)]
enum Action<'a> {
    ChangeDirectory,
    /// The application may make a link that leads anywhere.
    PlantLink {
        target: Path<'a>,
    },
    Symlink {
        target: Path<'a>,
    },
    Read,
    Write {
        content: &'a [u8],
        exclusive: bool,
    },
    Append {
        content: &'a [u8],
    },
    Copy {
        to: Path<'a>,
        exclusive: bool,
    },
    Rename {
        to: Path<'a>,
    },
    Unlink,
    Rmdir,
    Rm {
        recursive: bool,
        force: bool,
    },
    Mkdir {
        recursive: bool,
    },
    Chmod {
        mode: u32,
    },
    Readlink,
    Readdir {
        recursive: bool,
    },
    Stat,
    Lstat,
    Resolve {
        allow_missing: bool,
    },
}

struct World {
    host: View,
    guest: View,
}

impl World {
    fn new(files_outside: &[&str], secret: &str) -> Result<Self> {
        let store = Arc::new(Store::open(None, Durability::Normal)?);
        let host = View::whole(Arc::clone(&store), Access::Fill, Links::Follow);
        let outside = files_outside.iter().map(|&path| (path, secret));
        for (path, content) in outside.chain([("/home/w/dir/file", "inside")]) {
            let (directory, _) = path.rsplit_once('/').expect("the path is absolute");
            host.mkdir(directory, true, None, 0)?;
            host.write_file(path, content.as_bytes(), WriteOptions::default(), 0)?;
        }
        host.symlink("/out", "/home/w/link", 0)?;
        host.symlink("../../w2/file", "/home/w/dir/link", 0)?;
        let guest = View::new(store, Root::new(ROOT)?, Access::Contents, Links::Refuse).with_cwd(ROOT);
        Ok(Self { host, guest })
    }

    /// All that the guest learns from the step.
    fn take(&mut self, action: &Action, path: &str) -> String {
        let (guest, now) = (self.guest.clone(), 1);
        // The trees number their inodes differently.
        let unnumbered = |stat| Stat { inode: 0, ..stat };
        match *action {
            Action::ChangeDirectory => {
                self.guest = guest.with_cwd(path);
                String::new()
            }
            Action::PlantLink { ref target } => {
                answer(guest.resolve(path, true).and_then(|at| self.host.symlink(&target.text(), &at, now)))
            }
            Action::Symlink { ref target } => answer(guest.symlink(&target.text(), path, now)),
            Action::Read => answer(guest.read_file(path, u64::MAX)),
            Action::Write { content, exclusive } => answer(guest.write_file(
                path,
                content,
                WriteOptions { mode: None, keeps_mode: true, exclusive },
                now,
            )),
            Action::Append { content } => answer(guest.append_file(path, content, None, now)),
            Action::Copy { ref to, exclusive } => answer(guest.copy_file(path, &to.text(), exclusive, now)),
            Action::Rename { ref to } => answer(guest.rename(path, &to.text(), now)),
            Action::Unlink => answer(guest.unlink(path, now)),
            Action::Rmdir => answer(guest.rmdir(path, now)),
            Action::Rm { recursive, force } => answer(guest.rm(path, recursive, force, now)),
            Action::Mkdir { recursive } => answer(guest.mkdir(path, recursive, None, now)),
            Action::Chmod { mode } => answer(guest.chmod(path, mode, now)),
            Action::Readlink => answer(guest.readlink(path)),
            Action::Readdir { recursive } => answer(guest.list(path, recursive, 100)),
            Action::Stat => answer(guest.stat(path).map(unnumbered)),
            Action::Lstat => answer(guest.lstat(path).map(unnumbered)),
            Action::Resolve { allow_missing } => answer(guest.resolve(path, allow_missing)),
        }
    }

    /// Every entry that is not the root or under it, with its attributes and content.
    fn outside(&self) -> Result<Vec<(String, Stat, Vec<u8>)>> {
        let (mut entries, mut pending) = (Vec::new(), vec!["/".to_owned()]);
        while let Some(path) = pending.pop() {
            let (stat, mut content) = (self.host.lstat(&path)?, Vec::new());
            if stat.kind == Kind::Directory {
                let children = self.host.readdir(&path, Page::default())?.into_iter();
                let paths = children.map(|child| format!("{}/{}", path.trim_end_matches('/'), child.name));
                pending.extend(paths.filter(|path| path != ROOT));
            } else {
                content = self.host.open_reader(&path, Page::default())?.read()?;
            }
            entries.push((path, stat, content));
        }
        Ok(entries)
    }
}

fn answer(result: Result<impl Debug>) -> String {
    result.map_or_else(
        |error| {
            assert!(!["EIO", "ERR_STORAGE_DAMAGED"].contains(&error.code()), "{error:?}");
            format!("{error:?}")
        },
        |value| format!("{value:?}"),
    )
}

fuzz_target!(|steps: Vec<(Action, Path)>| {
    let mut worlds = [
        World::new(&["/out/file", "/home/w2/file", "/home/file"], "secret").unwrap(),
        World::new(&["/out/file", "/out/dir/file", "/home/w2"], "another secret").unwrap(),
    ];
    let before = worlds.each_ref().map(|world| world.outside().unwrap());
    for (action, path) in steps.iter().take(MAX_STEPS) {
        let [one, other] = worlds.each_mut().map(|world| world.take(action, &path.text()));
        assert_eq!(one, other, "{action:?} depends on what is outside the root");
    }
    for (world, before) in worlds.iter().zip(before) {
        assert_eq!(world.outside().unwrap(), before);
        assert_eq!(world.host.lstat(ROOT).unwrap().kind, Kind::Directory);
    }
});
