//! From the copy to the workspace.

use std::collections::HashSet;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{ErrorKind, Read, Seek};
use std::sync::Arc;

use rustix::fs::{self, FileType};
use rustix::io::Errno;
use workcell_store::{Applied, Change, Replica, Store};

use crate::directory::{Cursor, Directory, birth, stamp};
use crate::ledger::{Record, Stamp, split};
use crate::strays::Strays;
use crate::{Error, Limits, Mirror, Result};

/// A transaction ends at either of these. A larger file is streamed.
const BATCH_BYTES: u64 = 1 << 20;
const BATCH_CHANGES: usize = 256;

const KEPT: &str = "it stays as it was, since it may have been moved to what could not come back";

#[derive(Debug, Default)]
pub struct Pulled {
    pub applied: usize,
    pub skipped: Vec<Skipped>,
    pub error: Option<String>,
    /// `EDQUOT` or `ENOSPC`, if the workspace's quota or a full disk is among the reasons in `error`.
    pub no_room: Option<&'static str>,
}

/// A change that a read-only mount held back.
#[derive(Debug)]
pub struct Skipped {
    pub path: String,
    pub mount_root: String,
    pub op: &'static str,
}

impl Mirror {
    /// Writes through `store`, which is another handle on the same tree.
    pub fn pull_through(&mut self, store: Arc<Store>, now: i64) -> Pulled {
        let own = std::mem::replace(&mut self.replica, Replica::new(store));
        let pulled = self.pull(now);
        self.replica = own;
        pulled
    }

    /// `now` is epoch milliseconds.
    pub fn pull(&mut self, now: i64) -> Pulled {
        let mut pulled = self.pull_once(now, Pulled::default());
        // Deletions come last, and may have made room.
        if pulled.no_room.is_some() && pulled.applied > 0 {
            self.problems.forget();
            pulled = self.pull_once(now, Pulled { no_room: None, ..pulled });
        }
        pulled.skipped.sort_by(|one, other| one.path.cmp(&other.path));
        Pulled { error: self.problems.take(), ..pulled }
    }

    fn pull_once(&mut self, now: i64, pulled: Pulled) -> Pulled {
        let mut pull = Pull {
            bytes_left: self.options.limits.pull_bytes,
            entries_left: self.options.limits.entries,
            path_bytes: 0,
            mirror: self,
            now,
            pending: vec![String::new()],
            gone: Vec::new(),
            replaced: Vec::new(),
            strays: Strays::default(),
            changes: Vec::new(),
            records: Vec::new(),
            batch_cost: 0,
            pulled,
        };
        if let Err(error) = pull.walk() {
            pull.mirror.problems.add("/", &error);
        }
        pull.flush();
        pull.delete_gone();
        pull.flush();
        pull.mirror.strays = pull.strays;
        pull.pulled
    }
}

struct Pull<'a> {
    mirror: &'a mut Mirror,
    now: i64,
    bytes_left: u64,
    entries_left: usize,
    path_bytes: usize,
    /// Directories yet to be read.
    pending: Vec<String>,
    /// Entries that the copy no longer has.
    gone: Vec<String>,
    /// Names that another entry has taken. They wait until it is known where the old one went.
    replaced: Vec<(String, Stamp, Record)>,
    strays: Strays,
    changes: Vec<(String, Change)>,
    /// What the ledger is to say after each change.
    records: Vec<Option<Record>>,
    batch_cost: u64,
    pulled: Pulled,
}

impl Pull<'_> {
    fn walk(&mut self) -> Result<()> {
        let mut cursor = Cursor::new(&self.mirror.options.directory, Directory::child)?;
        while !self.pending.is_empty() {
            while let Some(path) = self.pending.pop() {
                let outcome = cursor
                    .go(&path)
                    .map_err(Error::from)
                    .and_then(|directory| self.read_directory(directory, &path));
                if outcome.is_err() {
                    self.strays.add_unread_directory();
                }
                self.report(if path.is_empty() { "/" } else { &path }, 0, outcome);
            }
            self.flush();
            for (path, stamp, known) in std::mem::take(&mut self.replaced) {
                let outcome = self.replace(&mut cursor, &path, stamp, known);
                self.report(&path, stamp.mtime, outcome);
            }
        }
        Ok(())
    }

    fn replace(&mut self, cursor: &mut Cursor, path: &str, stamp: Stamp, known: Record) -> Result<()> {
        let (parent, name) = split(path);
        let (directory, name) = (cursor.go(parent)?, CString::new(name).map_err(std::io::Error::from)?);
        if self.mirror.ledger.subtree(path).iter().any(|(_, old)| self.strays.include(old)) {
            self.strand(directory, &name, stamp, false);
            return Err(Error::Unfit(KEPT.into()));
        }
        self.bring(directory, &name, path, stamp, Some(known));
        Ok(())
    }

    fn bring(&mut self, directory: &Directory, name: &CStr, path: &str, stamp: Stamp, known: Option<Record>) {
        let outcome = self.read_entry(directory, name, path, stamp, known);
        if let Err(error) = &outcome {
            self.strand(directory, name, stamp, error.code().is_some_and(means_no_room));
            // The command removed what was there, even though its successor cannot come back.
            if matches!(error, Error::Unfit(_)) && known.is_some_and(|known| known.stamp.kind != stamp.kind) {
                self.gone.push(path.to_owned());
            }
        }
        self.report(path, stamp.mtime, outcome);
    }

    fn strand(&mut self, directory: &Directory, name: &CStr, stamp: Stamp, lacks_only_room: bool) {
        let born = directory.file(name).ok().as_ref().and_then(birth);
        self.strays.add(&Record { born, ..Record::new(None, stamp) }, lacks_only_room);
    }

    fn report(&mut self, path: &str, state: i128, outcome: Result<()>) {
        match outcome {
            Ok(()) => {}
            // A running command has just moved it, and its own pull will see that.
            Err(Error::Host(error))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {}
            Err(Error::Unfit(reason)) => self.mirror.problems.add_lasting(path, state, &reason),
            Err(Error::Store(error)) => self.report_refusal(path, &error),
            Err(error) => self.mirror.problems.add(path, &error),
        }
    }

    fn report_refusal(&mut self, path: &str, error: &workcell_store::Error) {
        self.pulled.no_room = self.pulled.no_room.or(Some(error.code()).filter(|code| means_no_room(code)));
        self.mirror.problems.add(path, error);
    }

    fn read_directory(&mut self, directory: &Directory, parent: &str) -> Result<()> {
        let Limits { entries: max_entries, path_bytes: max_path_bytes, .. } = self.mirror.options.limits;
        let mut names = directory.names(self.entries_left + 1)?;
        let path_bytes =
            self.path_bytes + names.iter().map(|name| parent.len() + name.count_bytes()).sum::<usize>();
        if names.len() > self.entries_left || path_bytes > max_path_bytes {
            return Err(Error::Other(format!(
                "the copy has over {max_entries} entries, or {max_path_bytes} bytes of paths"
            )));
        }
        (self.entries_left, self.path_bytes) = (self.entries_left - names.len(), path_bytes);
        names.sort_unstable();
        let is_gone =
            |name: &&String| names.binary_search_by(|listed| listed.to_bytes().cmp(name.as_bytes())).is_err();
        for name in self.mirror.ledger.names(parent).filter(is_gone).cloned().collect::<Vec<_>>() {
            // A listing can miss an entry that is being replaced.
            if directory.stamp(&CString::new(&*name).map_err(std::io::Error::from)?)?.is_none() {
                self.gone.push(format!("{parent}/{name}"));
            }
        }
        for raw_name in &names {
            let name = raw_name.to_string_lossy();
            if self.mirror.scope.leaves_out(parent, &name) {
                continue;
            }
            let Some(stamp) = directory.stamp(raw_name)? else { continue };
            // Its lossy form may be the name of another entry, so the ledger must not be asked.
            if raw_name.to_str().is_err() {
                let unfit = Error::Unfit("its name is not UTF-8".into());
                self.strand(directory, raw_name, stamp, false);
                self.report(&format!("{parent}/{name}"), stamp.mtime, Err(unfit));
                continue;
            }
            let known = self.mirror.ledger.get(parent, &name);
            if known.is_some_and(|known| known.stamp == stamp && !known.is_racy && !known.is_directory()) {
                continue;
            }
            let path = format!("{parent}/{name}");
            match known {
                // One that is too large waits for nothing, as others need to know that it is a stray.
                Some(known)
                    if is_successor(&known, stamp) && stamp.size <= self.mirror.options.limits.file_bytes =>
                {
                    self.replaced.push((path, stamp, known));
                }
                _ => self.bring(directory, raw_name, &path, stamp, known),
            }
        }
        Ok(())
    }

    fn read_entry(
        &mut self,
        directory: &Directory,
        name: &CStr,
        path: &str,
        stamp: Stamp,
        known: Option<Record>,
    ) -> Result<()> {
        self.mirror.options.limits.check_path(path)?;
        let known = known.filter(|known| known.stamp.kind == stamp.kind);
        let mut record = Record::new(None, stamp);
        match stamp.kind {
            FileType::Directory => {
                self.pending.push(path.to_owned());
                if known.is_none_or(|known| known.stamp.mode != stamp.mode) {
                    self.write(path, Change::Directory { mode: stamp.mode }, record);
                }
            }
            FileType::Symlink => {
                let target = match fs::readlinkat(&directory.fd, name, Vec::new()) {
                    // A running command has just put something else there.
                    Err(Errno::INVAL) => return Ok(()),
                    target => target?.into_string(),
                };
                let target = target.map_err(|_| Error::Unfit("its target is not UTF-8".into()))?;
                record.digest = Some(blake3::hash(target.as_bytes()));
                if !self.is_untouched(path, known, record) {
                    self.write(path, Change::Symlink { target }, record);
                }
            }
            FileType::RegularFile => self.read_file(directory.file(name)?, path, known)?,
            _ => return Err(Error::Unfit("it is not a file, directory or symbolic link".into())),
        }
        Ok(())
    }

    /// If so, notes the new stamp.
    fn is_untouched(&mut self, path: &str, known: Option<Record>, record: Record) -> bool {
        let Some(known) = known.filter(|known| looks_alike(known, &record) && known.digest == record.digest)
        else {
            return false;
        };
        self.mirror.ledger.set(path, Record { version: known.version, ..record });
        true
    }

    fn read_file(&mut self, mut file: File, path: &str, known: Option<Record>) -> Result<()> {
        let mut record = Record { born: birth(&file), ..Record::new(None, stamp(&file)?) };
        let Stamp { size, mode, .. } = record.stamp;
        if known.is_some_and(|known| looks_alike(&known, &record)) {
            record.digest = Some(blake3::Hasher::new().update_reader((&file).take(size))?.finalize());
            if self.is_untouched(path, known, record) {
                return Ok(());
            }
            file.rewind()?;
        }
        let Limits { file_bytes: max_file_bytes, pull_bytes: max_pull_bytes, .. } =
            self.mirror.options.limits;
        if size > max_file_bytes {
            return Err(Error::Unfit(format!(
                "its {size} bytes are over the limit of {max_file_bytes} for a file"
            )));
        }
        let over = || Error::Other(format!("one copy back is limited to {max_pull_bytes} bytes"));
        self.bytes_left = self.bytes_left.checked_sub(size).ok_or_else(over)?;
        // What a running command appends from here on changes the stamp, and comes with the next pull.
        let mut file = file.take(size);
        let mut bytes = Vec::new();
        if size <= BATCH_BYTES {
            file.read_to_end(&mut bytes)?;
            record.digest = Some(blake3::hash(&bytes));
            self.batch_cost += size;
            self.write(path, Change::File { bytes, mode }, record);
            return Ok(());
        }
        self.delete(path, false);
        self.flush();
        let room = self.mirror.replica.apply(&[(path.to_owned(), Change::RoomForFile)], self.now)?.pop();
        if let Some(refusal @ Applied::ReadOnly { .. }) = room {
            record.digest = Some(blake3::Hasher::new().update_reader(file)?.finalize());
            self.settle(path.to_owned(), Some(record), refusal);
            return Ok(());
        }
        let (mut writer, mut hasher) = (self.mirror.replica.open_writer(path, mode)?, blake3::Hasher::new());
        while (&mut file).take(BATCH_BYTES).read_to_end(&mut bytes)? > 0 {
            hasher.update(&bytes);
            writer.write(&bytes)?;
            bytes.clear();
        }
        record.digest = Some(hasher.finalize());
        let version = Replica::finish(writer, self.now)?;
        self.settle(path.to_owned(), Some(record), Applied::Written(version));
        Ok(())
    }

    fn write(&mut self, path: &str, change: Change, record: Record) {
        let (parent, name) = split(path);
        if !record.is_directory()
            && self.mirror.ledger.get(parent, name).is_some_and(|known| known.is_directory())
        {
            self.delete(path, false);
        }
        self.queue(path.to_owned(), change, Some(record));
    }

    /// Deletes only what the copy once held, so that what the workspace gained meanwhile stays.
    fn delete(&mut self, top: &str, includes_top: bool) {
        for (path, record) in self.mirror.ledger.subtree(top) {
            if includes_top || path != top {
                self.queue(path, Change::Delete { is_directory: record.is_directory() }, None);
            }
        }
    }

    /// A file that may have been moved, and could not come back under its new name, keeps its old one.
    fn delete_gone(&mut self) {
        let gone: Vec<_> = self.gone.iter().flat_map(|top| self.mirror.ledger.subtree(top)).collect();
        self.strays.choose_kept(&gone, &self.mirror.strays);
        let mut kept_parents = HashSet::new();
        for (path, record) in gone {
            if self.strays.keep(&path) {
                self.mirror.problems.add_lasting(&path, 0, &KEPT);
            } else if !kept_parents.contains(&path) {
                self.queue(path, Change::Delete { is_directory: record.is_directory() }, None);
                continue;
            }
            kept_parents.insert(split(&path).0.to_owned());
        }
    }

    fn queue(&mut self, path: String, change: Change, record: Option<Record>) {
        // A long path is slow to look up, so it fills a batch sooner.
        self.batch_cost += 64 * path.len() as u64;
        self.changes.push((path, change));
        self.records.push(record);
        if self.changes.len() >= BATCH_CHANGES || self.batch_cost >= BATCH_BYTES {
            self.flush();
        }
    }

    /// After a failure the ledger is as it was, so the next pull tries again.
    fn flush(&mut self) {
        let (changes, records) = (std::mem::take(&mut self.changes), std::mem::take(&mut self.records));
        self.batch_cost = 0;
        if changes.is_empty() {
            return;
        }
        match self.mirror.replica.apply(&changes, self.now) {
            Ok(outcomes) => {
                for (((path, _), record), outcome) in changes.into_iter().zip(records).zip(outcomes) {
                    self.settle(path, record, outcome);
                }
            }
            Err(error) => {
                for record in records.iter().flatten() {
                    self.strays.add(record, means_no_room(error.code()));
                }
                for (path, _) in &changes {
                    self.report_refusal(path, &error);
                }
            }
        }
    }

    fn settle(&mut self, path: String, record: Option<Record>, outcome: Applied) {
        let version = if let Applied::Written(version) = outcome { version } else { None };
        match record {
            Some(record) => self.mirror.ledger.set(&path, Record { version, ..record }),
            None => self.mirror.ledger.forget(&path),
        }
        match outcome {
            Applied::Written(_) | Applied::Deleted => self.pulled.applied += 1,
            Applied::Unchanged => {}
            Applied::ReadOnly { root } => {
                let op = if record.is_some() { "write" } else { "delete" };
                self.pulled.skipped.push(Skipped { path, mount_root: root, op });
            }
        }
    }
}

fn means_no_room(code: &str) -> bool {
    matches!(code, "EDQUOT" | "ENOSPC")
}

/// Whether writing what was `found` would destroy another entry. Directories merge instead.
fn is_successor(known: &Record, found: Stamp) -> bool {
    known.stamp.kind != found.kind || !known.is_directory() && known.stamp.inode != found.inode
}

/// Whether only the bytes can tell the two apart. A new hard link, for one, changes just the ctime.
fn looks_alike(known: &Record, found: &Record) -> bool {
    let outside = |Record { stamp, .. }: &Record| (stamp.mode, stamp.size, stamp.mtime);
    outside(known) == outside(found)
}
