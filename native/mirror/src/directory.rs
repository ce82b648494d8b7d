//! The copy on the host, reached only through descriptors and single names, following no link.

use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{Error, Result};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::time::SystemTime;

use rustix::fs::{self, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use crate::ledger::Stamp;

const READING: OFlags = OFlags::RDONLY.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);
/// Ends a removal that a command keeps feeding.
const MAX_REMOVALS: u64 = 50_000_000;

#[allow(clippy::useless_conversion)] // A mode has 16 bits on macOS.
pub fn permissions(mode: u32) -> Mode {
    Mode::from_bits_truncate(mode.try_into().unwrap_or_default())
}

pub fn stamp(file: impl AsFd) -> Result<Stamp> {
    Ok(Stamp::of(&fs::fstat(file)?))
}

/// Not every file system records it.
pub fn birth(file: &File) -> Option<SystemTime> {
    file.metadata().and_then(|metadata| metadata.created()).ok()
}

fn expect_kind(stamp: Stamp, kind: FileType) -> Result<Stamp> {
    if stamp.kind == kind { Ok(stamp) } else { Err(Errno::NOTDIR.into()) }
}

/// Opens an entry of the given kind. If its mode had to be widened for that, gives the old one.
#[cfg(target_os = "linux")]
fn open(parent: BorrowedFd<'_>, name: &CStr, kind: FileType) -> Result<(OwnedFd, Option<u32>)> {
    use std::os::fd::AsRawFd;

    // `O_PATH` opens nothing, and pins the inode while it is checked.
    let pinned = fs::openat(parent, name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
    let mode = expect_kind(stamp(&pinned)?, kind)?.mode;
    let alias = format!("/proc/self/fd/{}", pinned.as_raw_fd());
    match fs::open(&alias, READING, Mode::empty()) {
        Err(Errno::ACCESS) => fs::chmod(&alias, permissions(mode | 0o400))?,
        opened => return Ok((opened?, None)),
    }
    Ok((fs::open(&alias, READING, Mode::empty())?, Some(mode)))
}

#[cfg(not(target_os = "linux"))]
fn open(parent: BorrowedFd<'_>, name: &CStr, kind: FileType) -> Result<(OwnedFd, Option<u32>)> {
    let mode = expect_kind(Stamp::of(&fs::statat(parent, name, AtFlags::SYMLINK_NOFOLLOW)?), kind)?.mode;
    let old_mode = (mode & 0o400 == 0).then_some(mode);
    if old_mode.is_some() {
        fs::chmodat(parent, name, permissions(mode | 0o400), AtFlags::SYMLINK_NOFOLLOW)?;
    }
    let opened = fs::openat(parent, name, READING | OFlags::NOFOLLOW, Mode::empty())?;
    expect_kind(stamp(&opened)?, kind)?;
    Ok((opened, old_mode))
}

/// An open directory in which its owner may do anything until it is dropped.
pub struct Directory {
    pub fd: OwnedFd,
    mode_to_restore: Option<u32>,
}

impl Drop for Directory {
    fn drop(&mut self) {
        if let Some(mode) = self.mode_to_restore {
            // At worst the wider mode stays, and the next pull sees a change.
            let _ = fs::fchmod(&self.fd, permissions(mode));
        }
    }
}

impl Directory {
    pub fn open_root(path: &Path) -> Result<Self> {
        Self::open(fs::CWD, &CString::new(path.as_os_str().as_encoded_bytes())?)
    }

    fn open(parent: BorrowedFd<'_>, name: &CStr) -> Result<Self> {
        let (fd, mode_to_restore) = open(parent, name, FileType::Directory)?;
        let mut directory = Self { fd, mode_to_restore };
        let mode = stamp(&directory.fd)?.mode;
        if mode & 0o700 != 0o700 {
            directory.mode_to_restore.get_or_insert(mode);
            fs::fchmod(&directory.fd, permissions(mode | 0o700))?;
        }
        Ok(directory)
    }

    pub fn child(&self, name: &CStr) -> Result<Self> {
        Self::open(self.fd.as_fd(), name)
    }

    /// Replaces anything else that has the name.
    pub fn made_child(&self, name: &CStr) -> Result<Self> {
        match self.stamp(name)? {
            Some(stamp) if stamp.kind == FileType::Directory => return self.child(name),
            Some(_) => self.remove(name)?,
            None => {}
        }
        match fs::mkdirat(&self.fd, name, permissions(0o755)) {
            Ok(()) | Err(Errno::EXIST) => self.child(name),
            Err(errno) => Err(errno.into()),
        }
    }

    pub fn close_with_mode(mut self, mode: u32) -> Result<Stamp> {
        self.mode_to_restore = None;
        fs::fchmod(&self.fd, permissions(mode))?;
        stamp(&self.fd)
    }

    pub fn file(&self, name: &CStr) -> Result<File> {
        let (fd, old_mode) = open(self.fd.as_fd(), name, FileType::RegularFile)?;
        if let Some(mode) = old_mode {
            fs::fchmod(&fd, permissions(mode))?;
        }
        Ok(fd.into())
    }

    pub fn stamp(&self, name: &CStr) -> Result<Option<Stamp>> {
        match fs::statat(&self.fd, name, AtFlags::SYMLINK_NOFOLLOW) {
            Err(Errno::NOENT) => Ok(None),
            stat => Ok(Some(Stamp::of(&stat?))),
        }
    }

    /// At most `limit` of them.
    pub fn names(&self, limit: usize) -> Result<Vec<CString>> {
        let names = fs::Dir::read_from(&self.fd)?.map(|entry| Ok(entry?.file_name().to_owned()));
        names
            .filter(|name| !matches!(name.as_deref().map(CStr::to_bytes), Ok(b"." | b"..")))
            .take(limit)
            .collect()
    }

    /// Removes an entry with all that is below it.
    pub fn remove(&self, name: &CStr) -> Result<()> {
        if !self.unlink(name)? {
            self.child(name)?.empty()?;
            fs::unlinkat(&self.fd, name, AtFlags::REMOVEDIR)?;
        }
        Ok(())
    }

    /// False for a directory that has entries.
    fn unlink(&self, name: &CStr) -> Result<bool> {
        let unlinked = match fs::unlinkat(&self.fd, name, AtFlags::empty()) {
            Err(Errno::ISDIR | Errno::PERM) => fs::unlinkat(&self.fd, name, AtFlags::REMOVEDIR),
            other => other,
        };
        match unlinked {
            Ok(()) | Err(Errno::NOENT) => Ok(true),
            Err(Errno::NOTEMPTY | Errno::EXIST) => Ok(false),
            Err(errno) => Err(errno.into()),
        }
    }

    /// Lifts deeper directories up to this one, so that any depth takes three descriptors.
    pub fn empty(&self) -> Result<()> {
        const PAGE: usize = 4096;
        let mut steps = 0;
        while steps < MAX_REMOVALS {
            let names = self.names(PAGE)?;
            if names.is_empty() {
                return Ok(());
            }
            for name in names {
                steps += 1;
                if self.unlink(&name)? {
                    continue;
                }
                let child = self.child(&name)?;
                for inner in child.names(PAGE)? {
                    steps += 1;
                    if !child.unlink(&inner)? {
                        // Moving a directory needs the right to write to it.
                        let _writable = child.child(&inner)?;
                        match fs::renameat(&child.fd, &inner, &self.fd, format!(".removing-{steps}")) {
                            Ok(()) | Err(Errno::NOTEMPTY | Errno::EXIST | Errno::NOTDIR) => {}
                            Err(errno) => return Err(errno.into()),
                        }
                    }
                }
            }
        }
        Err(Error::other("the directory keeps filling"))
    }
}

/// Keeps the way to its directory open, so that the next one nearby costs one step however deep it lies.
/// The limit on depth bounds its descriptors.
pub struct Cursor {
    root: Directory,
    trail: Vec<(String, Directory)>,
    step: fn(&Directory, &CStr) -> Result<Directory>,
}

impl Cursor {
    pub fn new(root: &Path, step: fn(&Directory, &CStr) -> Result<Directory>) -> Result<Self> {
        Ok(Self { root: Directory::open_root(root)?, trail: Vec::new(), step })
    }

    pub fn go(&mut self, path: &str) -> Result<&Directory> {
        let names = path.split('/').skip(1);
        let shared = names.clone().zip(&self.trail).take_while(|(name, (open, _))| name == open).count();
        self.trail.truncate(shared);
        for name in names.skip(shared) {
            let child = (self.step)(self.current(), &CString::new(name)?)?;
            self.trail.push((name.to_owned(), child));
        }
        Ok(self.current())
    }

    fn current(&self) -> &Directory {
        self.trail.last().map_or(&self.root, |(_, directory)| directory)
    }
}
