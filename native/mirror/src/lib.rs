//! Moves files between a workspace and a copy on the host, in which hostile commands may be running.

mod directory;
mod ledger;
mod limits;
mod pull;
mod push;
mod scope;
mod strays;

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use workcell_store::{Replica, Store};

use directory::Directory;
use ledger::{Ledger, Problems};
pub use limits::Limits;
pub use pull::{Pulled, Skipped};
use scope::Scope;
use strays::Strays;

type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] workcell_store::Error),
    #[error(transparent)]
    Host(#[from] std::io::Error),
    /// Trying again is of no use until the entry changes.
    #[error("{0}")]
    Unfit(String),
    #[error("{0}")]
    Other(String),
    #[error("Could not copy '{path}' to the container: {cause}")]
    Push { path: String, cause: Box<Self> },
}

impl Error {
    pub fn code(&self) -> Option<&'static str> {
        match self {
            Self::Store(error) => Some(error.code()),
            Self::Host(error) if error.kind() == ErrorKind::StorageFull => Some("ENOSPC"),
            Self::Host(error) if error.kind() == ErrorKind::QuotaExceeded => Some("EDQUOT"),
            Self::Push { cause, .. } => cause.code(),
            _ => None,
        }
    }
}

impl From<rustix::io::Errno> for Error {
    fn from(errno: rustix::io::Errno) -> Self {
        Self::Host(errno.into())
    }
}

pub struct Options {
    /// Stands for the workspace's `/`.
    pub directory: PathBuf,
    pub ignore: Vec<String>,
    /// Top-level names that never move.
    pub reserved: Vec<String>,
    pub limits: Limits,
}

/// Inside this crate the path of the root is empty, so that a child's is always `{parent}/{name}`.
pub struct Mirror {
    replica: Replica,
    options: Options,
    scope: Scope,
    ledger: Ledger,
    problems: Problems,
    /// As of the last pull.
    strays: Strays,
    _shield: File,
}

/// `systemd-tmpfiles` deletes old files under `/tmp`, which a pull would take for a command's doing.
/// It spares a directory that is locked.
fn shield_from_cleaning(directory: &Path) -> Result<File> {
    let directory = File::open(directory)?;
    // A file system without locks can still hold the copy.
    _ = directory.try_lock_shared();
    Ok(directory)
}

impl Mirror {
    pub fn new(store: Arc<Store>, options: Options) -> Result<Self> {
        let scope = Scope::new(&options)?;
        Ok(Self {
            replica: Replica::new(store),
            _shield: shield_from_cleaning(&options.directory)?,
            options,
            scope,
            ledger: Ledger::default(),
            problems: Problems::default(),
            strays: Strays::default(),
        })
    }

    /// Deletes the copy.
    pub fn remove(&mut self) -> Result<()> {
        self.ledger = Ledger::default();
        let emptied = Directory::open_root(&self.options.directory).and_then(|root| root.empty());
        match emptied.and_then(|()| std::fs::remove_dir(&self.options.directory)) {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            _ => Ok(()),
        }
    }
}
