use std::io::ErrorKind;
use std::path::Path;

use rusqlite::ErrorCode;

pub type Result<T> = std::result::Result<T, Error>;

const QUOTED_CONFLICTS: usize = 20;
const DENIED: &str = "permission denied";

/// A failure with a stable code, which is Node's wherever Node has one.
#[derive(Debug, thiserror::Error)]
#[error("{code}: {reason}{}", path.as_ref().map(|path| format!(", '{path}'")).unwrap_or_default())]
pub struct Error {
    code: &'static str,
    reason: String,
    path: Option<String>,
    conflicts: Box<[String]>,
}

/// The file errors that need no more explanation than their path.
#[derive(Clone, Copy)]
pub(crate) enum Errno {
    Missing,
    Exists,
    IsDirectory,
    NotDirectory,
    NotEmpty,
    Loop,
    Denied,
}

impl Errno {
    pub fn at(self, path: &str) -> Error {
        let (code, reason) = match self {
            Self::Missing => ("ENOENT", "no such file or directory"),
            Self::Exists => ("EEXIST", "file already exists"),
            Self::IsDirectory => ("EISDIR", "is a directory"),
            Self::NotDirectory => ("ENOTDIR", "not a directory"),
            Self::NotEmpty => ("ENOTEMPTY", "directory not empty"),
            Self::Denied => ("EACCES", DENIED),
            Self::Loop => ("ELOOP", "too many levels of symbolic links"),
        };
        Error::new(code, reason).at(path)
    }
}

impl Error {
    pub fn code(&self) -> &'static str {
        self.code
    }

    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }

    /// The paths of an `ECONFLICT`, sorted.
    pub fn conflicts(&self) -> &[String] {
        &self.conflicts
    }

    pub(crate) fn conflict(mut paths: Vec<String>) -> Self {
        paths.sort_unstable();
        let (quoted, rest) = paths.split_at(paths.len().min(QUOTED_CONFLICTS));
        let rest = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        let reason = format!("nothing was merged, because both sides changed {}{rest}", quoted.join(", "));
        Self { conflicts: paths.into(), ..Self::new("ECONFLICT", reason) }
    }

    pub fn new(code: &'static str, reason: impl Into<String>) -> Self {
        Self { code, reason: reason.into(), path: None, conflicts: Box::default() }
    }

    /// Names the path that the error is about, unless it already has one.
    #[must_use]
    pub fn at(mut self, path: &str) -> Self {
        self.path.get_or_insert_with(|| path.to_owned());
        self
    }

    /// Says why, in place of a bare "permission denied".
    pub(crate) fn explain_denial(self, reason: impl FnOnce() -> String) -> Self {
        if self.reason == DENIED { Self { reason: reason(), ..self } } else { self }
    }

    pub(crate) fn at_file(self, file: &Path) -> Self {
        self.at(&file.to_string_lossy())
    }

    pub(crate) fn damaged(detail: impl std::fmt::Display) -> Self {
        Self::new("ERR_STORAGE_DAMAGED", format!("the storage file is damaged ({detail})"))
    }

    pub(crate) fn busy() -> Self {
        Self::new("EBUSY", "the storage file is in use by another workspace")
    }

    pub(crate) fn no_space() -> Self {
        Self::new("ENOSPC", "no space left for the storage file")
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::no_space(),
            Some(ErrorCode::DatabaseBusy) => Self::busy(),
            Some(ErrorCode::OutOfMemory) => Self::new("ENOMEM", "out of memory"),
            Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => {
                Self::new("EACCES", "the storage file is not writable")
            }
            // Without a code from SQLite, a row lacked the shape that the format gives it.
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) | None => Self::damaged(error),
            Some(_) => Self::new("EIO", format!("storage failed ({error})")),
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        let code = match error.kind() {
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                return Self::no_space();
            }
            ErrorKind::AlreadyExists => "EEXIST",
            ErrorKind::NotFound => "ENOENT",
            ErrorKind::PermissionDenied => "EACCES",
            ErrorKind::IsADirectory => "EISDIR",
            ErrorKind::NotADirectory => "ENOTDIR",
            ErrorKind::ReadOnlyFilesystem => "EROFS",
            ErrorKind::InvalidInput | ErrorKind::InvalidFilename => "EINVAL",
            _ => "EIO",
        };
        Self::new(code, format!("cannot open the storage file: {error}"))
    }
}
