//! One package's directory on the host. This is the only code that opens the host's files for a guest.
//!
//! Each step opens one name in a directory that is already open, and the kernel follows no link. So whatever
//! changes meanwhile, what is opened lies in the package.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{self, AtFlags, Dir, FileType, Mode, OFlags};
use rustix::io::{Errno, Result};
use serde_json::Value;
use workcell_store::Kind;

use super::contents::Contents;

const MAX_HOPS: usize = 40;
const MAX_SETTINGS_BYTES: u64 = 4 << 20;

/// A directory on the way may allow a search and no listing.
#[cfg(target_os = "linux")]
const SEARCH: OFlags = OFlags::PATH;
#[cfg(not(target_os = "linux"))]
const SEARCH: OFlags = OFlags::RDONLY;

/// Differs once a file has been changed or replaced.
pub(super) type Version = [i128; 4];

pub(super) struct Folder {
    /// It has no link in it.
    directory: PathBuf,
    contents: Contents,
}

/// A plain file or a directory.
pub(super) struct Entry {
    /// From the package's directory, with no link in it.
    pub(super) path: String,
    parent: OwnedFd,
    name: String,
    stat: fs::Stat,
}

impl Folder {
    /// The manifest is `null` if it cannot be read, which the loader reports.
    pub(super) fn with_manifest(directory: &Path) -> (Self, Value) {
        let whole = Self::whole(directory);
        let manifest = whole.text("package.json").and_then(|text| serde_json::from_str(&text).ok());
        let manifest = manifest.unwrap_or_default();
        let contents = Contents::of(directory, &manifest, &|name| whole.text(name));
        (Self { contents, ..whole }, manifest)
    }

    fn whole(directory: &Path) -> Self {
        Self { directory: directory.to_owned(), contents: Contents::Everything }
    }

    fn text(&self, name: &str) -> Option<String> {
        let mut bytes = Vec::new();
        self.find(name).ok()?.open().ok()?.take(MAX_SETTINGS_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }

    /// Follows the links that stay in the package. All that is not lent seems to be missing.
    pub(super) fn find(&self, path: &str) -> Result<Entry> {
        let mut path = path.to_owned();
        for _ in 0..MAX_HOPS {
            match self.walk(&path)? {
                Walked::To(entry) => return Ok(*entry),
                Walked::Redirected(next) => path = next,
            }
        }
        Err(Errno::LOOP)
    }

    fn walk(&self, path: &str) -> Result<Walked> {
        let mut parent = self.open()?;
        let mut begin = 0;
        loop {
            let end = path[begin..].find('/').map_or(path.len(), |length| begin + length);
            let name = if path.is_empty() { "." } else { &path[begin..end] };
            if name == ".." {
                return Err(Errno::NOENT);
            }
            let stat = fs::statat(&parent, name, AtFlags::SYMLINK_NOFOLLOW)?;
            let kind = FileType::from_raw_mode(stat.st_mode);
            if !path.is_empty() && !self.lends(&path[..end], kind) {
                return Err(Errno::NOENT);
            }
            if kind == FileType::Symlink {
                let target = fs::readlinkat(&parent, name, Vec::new())?;
                let target = self.inside(&path[..begin], target.to_str().map_err(|_| Errno::NOENT)?)?;
                let next = format!("{target}{}", &path[end..]);
                return Ok(Walked::Redirected(next.trim_start_matches('/').to_owned()));
            }
            if end == path.len() {
                let entry = Entry { path: path.to_owned(), parent, name: name.to_owned(), stat };
                return Ok(Walked::To(Box::new(entry)));
            }
            parent = enter(&parent, name.as_ref(), SEARCH)?;
            begin = end + 1;
        }
    }

    fn lends(&self, path: &str, kind: FileType) -> bool {
        matches!(kind, FileType::RegularFile | FileType::Directory | FileType::Symlink)
            && self
                .contents
                .has(path, kind != FileType::RegularFile, &|name| Self::whole(&self.directory).text(name))
    }

    /// The path in the package that a link in `directory` names.
    fn inside(&self, directory: &str, target: &str) -> Result<String> {
        let end = workcell_store::path::resolve(&self.directory.join(directory).to_string_lossy(), target);
        let within = Path::new(&end).strip_prefix(&self.directory).map_err(|_| Errno::NOENT)?;
        Ok(within.to_string_lossy().into_owned())
    }

    /// Anew for each call, since an application cannot keep thousands of packages open.
    fn open(&self) -> Result<OwnedFd> {
        let top = fs::open("/", SEARCH | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        self.directory.iter().skip(1).try_fold(top, |parent, name| enter(&parent, name, SEARCH))
    }

    pub(super) fn list(&self, directory: &Entry) -> Result<Vec<(String, Kind)>> {
        let mut names = Vec::new();
        for child in Dir::new(enter(&directory.parent, directory.name.as_ref(), OFlags::RDONLY)?)? {
            let child = child?;
            let Some(name) = child.file_name().to_str().ok().filter(|name| !matches!(*name, "." | ".."))
            else {
                continue;
            };
            let path = Path::new(&directory.path).join(name).to_string_lossy().into_owned();
            let kind = match self.find(&path) {
                Ok(entry) if entry.path != path => Kind::Symlink,
                Ok(entry) if entry.is_directory() => Kind::Directory,
                Ok(_) => Kind::File,
                Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP) => continue,
                Err(errno) => return Err(errno),
            };
            names.push((name.to_owned(), kind));
        }
        names.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(names)
    }
}

enum Walked {
    To(Box<Entry>),
    /// A link was met, and this is the whole path with its target in its place.
    Redirected(String),
}

fn enter(parent: &OwnedFd, name: &OsStr, access: OFlags) -> Result<OwnedFd> {
    fs::openat(parent, name, access | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
}

impl Entry {
    pub(super) fn is_directory(&self) -> bool {
        FileType::from_raw_mode(self.stat.st_mode) == FileType::Directory
    }

    pub(super) fn size(&self) -> u64 {
        self.stat.st_size.unsigned_abs()
    }

    pub(super) fn version(&self) -> Version {
        let stat = &self.stat;
        [stat.st_ino.into(), stat.st_size.into(), stat.st_ctime.into(), stat.st_ctime_nsec.into()]
    }

    /// The name may have been given to a FIFO since it was looked at, so this cannot wait, and looks again.
    pub(super) fn open(&self) -> Result<File> {
        let flags = OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = fs::openat(&self.parent, &self.name, flags, Mode::empty())?;
        if FileType::from_raw_mode(fs::fstat(&file)?.st_mode) != FileType::RegularFile {
            return Err(Errno::NOENT);
        }
        Ok(file.into())
    }
}
