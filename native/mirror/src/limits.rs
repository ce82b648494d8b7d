//! What bounds the work that a command can leave for the host.

use workcell_store::Replica;

use crate::{Error, Result};

#[derive(Clone, Copy)]
pub struct Limits {
    /// The largest file that comes back.
    pub file_bytes: u64,
    /// The most that one pull brings back.
    pub pull_bytes: u64,
    /// The most entries that one pull looks at.
    pub entries: usize,
    /// The total length of their paths.
    pub path_bytes: usize,
    /// The most names in a path that moves. The store finds an entry by walking down from the root,
    /// so a chain of directories costs the square of its length.
    pub depth: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 1 << 30,
            pull_bytes: 4 << 30,
            entries: 1_000_000,
            path_bytes: 256 << 20,
            depth: 256,
        }
    }
}

impl Limits {
    pub(crate) fn check_path(&self, path: &str) -> Result<()> {
        if path.len() > Replica::MAX_PATH_BYTES {
            return Err(Error::Unfit(format!("its path is longer than {} bytes", Replica::MAX_PATH_BYTES)));
        }
        if path.matches('/').count() > self.depth {
            return Err(Error::Unfit(format!("it is more than {} levels deep", self.depth)));
        }
        Ok(())
    }
}
