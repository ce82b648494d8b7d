//! Entries of the copy that could not come back, and the workspace's files that are kept for their sake.
//!
//! A file that is moved and rewritten has nothing left to know it by. So whatever vanishes in the same pull
//! as a stray appears or changes may be what the stray was made from.

use std::collections::{HashMap, HashSet};

use rustix::fs::FileType;

use crate::ledger::{Identity, Origin, Record};

/// What one pull found.
#[derive(Default)]
pub struct Strays {
    /// With the size of each.
    files: HashMap<Identity, u64>,
    origins: HashSet<Origin>,
    /// Anything may have been moved into it.
    has_unread_directory: bool,
    /// Whether room in the workspace is not all that they lack.
    has_lasting: bool,
    kept: HashSet<String>,
}

impl Strays {
    pub fn add(&mut self, record: &Record, lacks_only_room: bool) {
        match record.stamp.kind {
            FileType::Directory => self.has_unread_directory |= !lacks_only_room,
            FileType::RegularFile | FileType::Symlink => {
                self.files.insert(record.stamp.identity(), record.stamp.size);
                self.origins.insert(record.origin());
            }
            _ => return,
        }
        self.has_lasting |= !lacks_only_room;
    }

    pub fn add_unread_directory(&mut self) {
        (self.has_unread_directory, self.has_lasting) = (true, true);
    }

    /// Whether this very file is a stray under another name, changed or not.
    pub fn include(&self, record: &Record) -> bool {
        !record.is_directory() && self.origins.contains(&record.origin())
    }

    /// Decides which of the entries that are `gone` stay in the workspace.
    pub fn choose_kept(&mut self, gone: &[(String, Record)], earlier: &Self) {
        let files = || gone.iter().filter(|(_, record)| !record.is_directory());
        let renamed: HashSet<_> = files().map(|(_, record)| record.stamp.identity()).collect();
        let unexplained = || self.files.keys().filter(|file| !renamed.contains(file));
        let has_suspect = self.has_unread_directory || unexplained().next().is_some();
        let has_new_suspect =
            self.has_unread_directory || unexplained().any(|file| !earlier.files.contains_key(file));
        let freed: u64 =
            files().filter(|(_, record)| !self.include(record)).map(|(_, record)| record.stamp.size).sum();
        let makes_room = !self.has_lasting && freed >= self.files.values().sum();
        let is_suspected =
            |path: &String| !makes_room && (has_new_suspect || has_suspect && earlier.kept.contains(path));
        self.kept = files()
            .filter(|(path, record)| self.include(record) || is_suspected(path))
            .map(|(path, _)| path.clone())
            .collect();
    }

    pub fn keep(&self, path: &str) -> bool {
        self.kept.contains(path)
    }
}
