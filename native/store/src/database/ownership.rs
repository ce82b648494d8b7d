//! One owner for each storage file, by a `flock` on a file beside it, which holds for its log too.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};

pub struct Ownership {
    lock: File,
    lock_path: PathBuf,
}

impl Ownership {
    pub fn take(database: &Path) -> Result<Self> {
        let lock_path = sibling(database, "-lock");
        loop {
            let lock = open_private(&lock_path)?;
            match lock.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Err(Error::busy()),
                Err(TryLockError::Error(error)) => return Err(error.into()),
            }
            // The last owner may have removed the file after it was opened here.
            if is_at(&lock, &lock_path)? {
                return Ok(Self { lock, lock_path });
            }
        }
    }
}

impl Drop for Ownership {
    fn drop(&mut self) {
        // Failure is harmless: a lock file that stays behind is not locked.
        if is_at(&self.lock, &self.lock_path).unwrap_or(false) {
            let _ = fs::remove_file(&self.lock_path);
        }
        // Closing is not enough while a child that has just been forked shares the descriptor.
        let _ = self.lock.unlock();
    }
}

/// Opens a file for reading and writing. If that creates it, only its owner can do either.
pub fn open_private(path: &Path) -> std::io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(path)
}

fn is_at(file: &File, path: &Path) -> std::io::Result<bool> {
    let held = file.metadata()?;
    match path.metadata() {
        Ok(named) => Ok((named.dev(), named.ino()) == (held.dev(), held.ino())),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}

pub fn sibling(database: &Path, suffix: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The one spelling that all paths of a file share, even before the file exists.
pub fn real_path(path: &Path) -> Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    // This ends, because `canonicalize` gives a cycle of links an error other than `NotFound`.
    loop {
        let missing = match path.canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => error,
            found => return Ok(found?),
        };
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(missing.into());
        };
        let directory = directory.canonicalize()?;
        match path.read_link() {
            Ok(target) => path = directory.join(target),
            Err(_) => return Ok(directory.join(name)),
        }
    }
}
