//! From the workspace to the copy.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};

use rustix::fs::{self, FileType, OFlags, Timespec, Timestamps};
use workcell_store::{Kind, Reader, Version};

use crate::directory::{Cursor, Directory, birth, permissions, stamp};
use crate::ledger::{Record, split};
use crate::{Error, Mirror, Result};

impl Mirror {
    /// Gives the number of entries moved. One that the host cannot hold is reported by the next pull.
    pub fn push(&mut self) -> Result<usize> {
        let mut cursor = Cursor::new(&self.options.directory, Directory::made_child)?;
        let mut pushed = 0;
        let mut pending = vec![(String::new(), self.replica.root()?)];
        while let Some((parent, inode)) = pending.pop() {
            let children = self.replica.children(inode)?;
            let is_gone = |name: &&String| children.binary_search_by(|(child, _)| child.cmp(name)).is_err();
            let gone: Vec<_> =
                self.ledger.names(&parent).filter(is_gone).map(|name| format!("{parent}/{name}")).collect();
            for path in gone {
                let outcome = self.push_removal(&mut cursor, &path);
                pushed += self.tolerate(&path, outcome)?.unwrap_or(0);
            }
            for (name, version) in children {
                if self.scope.leaves_out(&parent, &name) {
                    continue;
                }
                if self.ledger.get(&parent, &name).is_none_or(|record| record.version != Some(version)) {
                    let path = format!("{parent}/{name}");
                    let outcome = self.push_entry(&mut cursor, &path, version);
                    let Some(count) = self.tolerate(&path, outcome)? else { continue };
                    pushed += count;
                }
                if version.kind == Kind::Directory {
                    pending.push((format!("{parent}/{name}"), version.inode));
                }
            }
        }
        Ok(pushed)
    }

    /// A full disk or a failing store ends the push. Trouble with one entry does not.
    fn tolerate(&mut self, path: &str, outcome: Result<usize>) -> Result<Option<usize>> {
        let error = match outcome {
            Ok(count) => return Ok(Some(count)),
            Err(error) => error,
        };
        if error.code().is_some() {
            return Err(Error::Push { path: path.to_owned(), cause: error.into() });
        }
        self.problems.add_lasting(path, 0, &format!("it did not reach the container: {error}"));
        Ok(None)
    }

    fn push_removal(&mut self, cursor: &mut Cursor, path: &str) -> Result<usize> {
        let (parent, name) = split(path);
        cursor.go(parent)?.remove(&c_name(name)?)?;
        let removed = self.ledger.subtree(path);
        for (path, _) in &removed {
            self.ledger.forget(path);
        }
        Ok(removed.len())
    }

    fn push_entry(&mut self, cursor: &mut Cursor, path: &str, version: Version) -> Result<usize> {
        self.options.limits.check_path(path)?;
        let (parent, name) = split(path);
        let was_directory = self.ledger.get(parent, name).is_some_and(|record| record.is_directory());
        let name = c_name(name)?;
        if version.kind == Kind::Directory {
            let stamp = cursor.go(parent)?.made_child(&name)?.close_with_mode(version.mode & 0o1777)?;
            self.ledger.set(path, Record::new(Some(version), stamp));
            return Ok(1);
        }
        let Some((version, reader)) = self.replica.open_reader(version.inode, path)? else { return Ok(0) };
        let count = if was_directory { self.push_removal(cursor, path)? } else { 1 };
        let directory = cursor.go(parent)?;
        // Renaming a new entry into place writes through no link, hard or symbolic.
        let draft = c_name(&format!(".workcell-{:x}", RandomState::new().hash_one(path)))?;
        let record = place(directory, &draft, &name, version, reader)
            .inspect_err(|_| drop(directory.remove(&draft)))?;
        self.ledger.set(path, record);
        Ok(count)
    }
}

fn c_name(name: &str) -> io::Result<CString> {
    Ok(CString::new(name)?)
}

fn place(
    directory: &Directory,
    draft: &CStr,
    name: &CStr,
    version: Version,
    mut reader: Reader,
) -> Result<Record> {
    let mut hasher = blake3::Hasher::new();
    let mut file = None;
    if version.kind == Kind::Symlink {
        let target = reader.read()?;
        hasher.update(&target);
        fs::symlinkat(target, &directory.fd, draft)?;
    } else {
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        let file = file.insert(File::from(fs::openat(&directory.fd, draft, flags, permissions(0o600))?));
        while reader.remaining() > 0 {
            let bytes = reader.read()?;
            hasher.update(&bytes);
            file.write_all(&bytes)?;
        }
        let time = Timespec {
            tv_sec: version.mtime.div_euclid(1000),
            tv_nsec: version.mtime.rem_euclid(1000) * 1_000_000,
        };
        fs::futimens(&*file, &Timestamps { last_access: time, last_modification: time })?;
        fs::fchmod(&*file, permissions(version.mode & 0o777))?;
    }
    let drafted = directory.stamp(draft)?.ok_or(rustix::io::Errno::NOENT)?;
    if directory.stamp(name)?.is_some_and(|stamp| stamp.kind == FileType::Directory) {
        directory.remove(name)?;
    }
    fs::renameat(&directory.fd, draft, &directory.fd, name)?;
    // Renaming changes the ctime. A mode that a command has set since must still count as a change.
    let born = file.as_ref().and_then(birth);
    let mut stamp = file.map_or(Ok(drafted), stamp)?;
    stamp.mode = drafted.mode;
    Ok(Record { version: Some(version), stamp, born, is_racy: true, digest: Some(hasher.finalize()) })
}
