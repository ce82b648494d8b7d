//! Keeps other SQLite programs out of an open storage file. One that got in would delete the log as it left.
//!
//! SQLite's own locks belong to the process, which loses them when it closes any descriptor of the file, as
//! copying the file does. So SQLite takes none, and its bytes are locked through one open file description.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::Path;

use super::ownership::open_private;
use crate::error::{Error, Result};

/// SQLite's file system layer that takes no locks.
pub const UNLOCKED_VFS: &str = "unix-none";

/// Where SQLite's file format puts its locks.
const LOCK_START: libc::off_t = 1 << 30;
const LOCK_BYTES: libc::off_t = 512;

pub struct Exclusion(File);

impl Exclusion {
    /// Creates the file if it is missing, and fails if it cannot be written.
    pub fn take(database: &Path) -> Result<Self> {
        let file = open_private(database)?;
        match set_lock(&file, true) {
            Ok(()) => Ok(Self(file)),
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => {
                Err(Error::busy())
            }
            Err(error) => Err(error.into()),
        }
    }
}

impl Drop for Exclusion {
    fn drop(&mut self) {
        // Closing is not enough while a child that has just been forked shares the descriptor.
        let _ = set_lock(&self.0, false);
    }
}

#[expect(unsafe_code, reason = "neither std nor rustix has locks of an open file description")]
fn set_lock(file: &File, is_held: bool) -> io::Result<()> {
    let kind = if is_held { libc::F_WRLCK } else { libc::F_UNLCK };
    let lock = libc::flock {
        l_type: libc::c_short::try_from(kind).map_err(io::Error::other)?,
        l_whence: 0,
        l_start: LOCK_START,
        l_len: LOCK_BYTES,
        l_pid: 0,
    };
    // SAFETY: the descriptor is open, and the call only reads `lock`, which outlives it.
    match unsafe { libc::fcntl(file.as_raw_fd(), libc::F_OFD_SETLK, &raw const lock) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
