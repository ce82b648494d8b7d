//! What both sides held when each entry last moved, and what could not move.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Display;
use std::time::{SystemTime, UNIX_EPOCH};

use rustix::fs::{FileType, Stat};
use workcell_store::Version;

const SECOND: i128 = 1_000_000_000;
const QUOTED_PROBLEMS: usize = 5;
const QUOTED_PATH_BYTES: usize = 120;

/// What the host says of an entry. Times are in nanoseconds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    pub kind: FileType,
    pub mode: u32,
    pub size: u64,
    pub mtime: i128,
    ctime: i128,
    pub inode: u64,
}

/// What a rename leaves of a stamp. An inode's number alone is soon given to another file.
#[derive(PartialEq, Eq, Hash)]
pub struct Identity {
    inode: u64,
    size: u64,
    mtime: i128,
}

/// What a file keeps however it is moved or written to.
#[derive(PartialEq, Eq, Hash)]
pub struct Origin {
    inode: u64,
    born: Option<SystemTime>,
}

impl Stamp {
    // The types of the fields differ between platforms.
    #[allow(clippy::useless_conversion)]
    pub fn of(stat: &Stat) -> Self {
        Self {
            kind: FileType::from_raw_mode(stat.st_mode),
            mode: u32::from(stat.st_mode) & 0o7777,
            size: u64::try_from(stat.st_size).unwrap_or(0),
            mtime: i128::from(stat.st_mtime) * SECOND + i128::from(stat.st_mtime_nsec),
            ctime: i128::from(stat.st_ctime) * SECOND + i128::from(stat.st_ctime_nsec),
            inode: stat.st_ino,
        }
    }

    pub fn identity(&self) -> Identity {
        Identity { inode: self.inode, size: self.size, mtime: self.mtime }
    }

    /// Whether a change made now could fall in the same tick of the file system's clock.
    pub fn is_racy(&self) -> bool {
        let tick = if self.ctime % SECOND == 0 { 2 * SECOND } else { SECOND / 50 };
        let now = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_nanos());
        self.ctime + tick > now.cast_signed()
    }
}

#[derive(Clone, Copy)]
pub struct Record {
    /// `None` if the workspace refused the entry, so that the next push undoes it.
    pub version: Option<Version>,
    pub stamp: Stamp,
    pub born: Option<SystemTime>,
    /// The stamp alone cannot show that the entry is unchanged.
    pub is_racy: bool,
    /// Of a file's bytes or a link's target.
    pub digest: Option<blake3::Hash>,
}

impl Record {
    pub fn new(version: Option<Version>, stamp: Stamp) -> Self {
        Self { version, stamp, born: None, is_racy: stamp.is_racy(), digest: None }
    }

    pub fn origin(&self) -> Origin {
        Origin { inode: self.stamp.inode, born: self.born }
    }

    pub fn is_directory(&self) -> bool {
        self.stamp.kind == FileType::Directory
    }
}

pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or_default()
}

/// Records by directory and name. It is flat, so that dropping a deep tree does not recurse.
#[derive(Default)]
pub struct Ledger(HashMap<String, BTreeMap<String, Record>>);

impl Ledger {
    pub fn get(&self, parent: &str, name: &str) -> Option<Record> {
        self.0.get(parent)?.get(name).copied()
    }

    pub fn names(&self, parent: &str) -> impl Iterator<Item = &String> {
        self.0.get(parent).into_iter().flat_map(BTreeMap::keys)
    }

    pub fn set(&mut self, path: &str, record: Record) {
        let (parent, name) = split(path);
        self.0.entry(parent.to_owned()).or_default().insert(name.to_owned(), record);
    }

    /// The entry and all below it, children before their parents.
    pub fn subtree(&self, path: &str) -> Vec<(String, Record)> {
        let (mut found, mut pending) = (Vec::new(), vec![path.to_owned()]);
        while let Some(path) = pending.pop() {
            pending.extend(self.names(&path).map(|name| format!("{path}/{name}")));
            let (parent, name) = split(&path);
            if let Some(record) = self.get(parent, name) {
                found.push((path, record));
            }
        }
        found.reverse();
        found
    }

    /// Forgets an entry whose children have been forgotten.
    pub fn forget(&mut self, path: &str) {
        let (parent, name) = split(path);
        self.0.remove(path);
        if let Some(siblings) = self.0.get_mut(parent) {
            siblings.remove(name);
        }
    }
}

/// What the next pull reports.
#[derive(Default)]
pub struct Problems {
    quoted: Vec<String>,
    count: usize,
    lasting: HashSet<blake3::Hash>,
    lasting_before: HashSet<blake3::Hash>,
}

impl Problems {
    pub fn add(&mut self, path: &str, reason: &dyn Display) {
        self.count += 1;
        if self.quoted.len() < QUOTED_PROBLEMS {
            let start = &path[..path.floor_char_boundary(QUOTED_PATH_BYTES)];
            let mark = if start.len() < path.len() { "..." } else { "" };
            self.quoted.push(format!("'{start}{mark}': {reason}"));
        }
    }

    /// Reports once for each `state` of the entry, so that one leftover does not taint every later command.
    pub fn add_lasting(&mut self, path: &str, state: i128, reason: &dyn Display) {
        let key = blake3::Hasher::new().update(path.as_bytes()).update(&state.to_le_bytes()).finalize();
        if self.lasting.insert(key) && !self.lasting_before.contains(&key) {
            self.add(path, reason);
        }
    }

    /// For a pass that is to be made again, and will meet what is still a problem.
    pub fn forget(&mut self) {
        *self = Self { lasting_before: std::mem::take(&mut self.lasting_before), ..Self::default() };
    }

    pub fn take(&mut self) -> Option<String> {
        let Self { quoted, count, lasting, .. } = std::mem::take(self);
        self.lasting_before = lasting;
        let rest =
            if count > quoted.len() { format!("; and {} more", count - quoted.len()) } else { String::new() };
        (count > 0).then(|| format!("Could not copy {}{rest}", quoted.join("; ")))
    }
}
