//! A consistent copy of the database, made while it is in use.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::database::{Durability, real_path, sibling};
use crate::error::{Errno, Error, Result};
use crate::runs::Interruption;
use crate::store::Store;

/// The copy has another name until it is whole, and is deleted if it never is.
struct Draft(PathBuf);

impl Drop for Draft {
    fn drop(&mut self) {
        for suffix in ["", "-wal"] {
            let _ = fs::remove_file(sibling(&self.0, suffix));
        }
    }
}

impl Store {
    /// Copies all trees to a new file. `interrupted` is given an unfinished run's last `seq`, and gives the
    /// events that end it in the copy.
    pub fn backup(&self, to: &Path, now: i64, interrupted: Interruption<'_>) -> Result<()> {
        self.write_backup(to, now, interrupted).map_err(|error| error.at_file(to))
    }

    fn write_backup(&self, to: &Path, now: i64, interrupted: Interruption<'_>) -> Result<()> {
        let _turn = self.backup_turn.lock();
        let to = real_path(to)?;
        // SQLite would apply another database's log to the copy.
        if let Some(taken) = [to.clone(), sibling(&to, "-wal")].iter().find(|path| path.exists()) {
            return Err(Errno::Exists.at(&taken.to_string_lossy()));
        }
        let path = sibling(&to, &format!(".{}-{now}.partial", std::process::id()));
        let mut file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        let draft = Draft(path);
        match &self.file {
            Some(source) => self.copy_file(source, &mut file)?,
            None => self.read(|tx| tx.execute("VACUUM INTO ?", [draft.0.to_string_lossy()]).map(drop))?,
        }
        let copy = Self::open(Some(&draft.0), Durability::Normal)?;
        copy.finish_all_runs(now, interrupted)?;
        // Those of durable runs were kept at opening.
        copy.clean_up(|_| {}, |tx, ()| tx.collect_private_forks());
        copy.release();
        if sibling(&draft.0, "-wal").exists() {
            return Err(Error::no_space());
        }
        file.sync_all()?;
        renameat_with(CWD, &draft.0, CWD, &to, RenameFlags::NOREPLACE).map_err(io::Error::from)?;
        Ok(to.parent().map_or(Ok(()), |directory| File::open(directory)?.sync_all())?)
    }

    /// Meanwhile writes stay in the log, so the file itself does not change and needs no lock.
    fn copy_file(&self, source: &Path, to: &mut File) -> Result<()> {
        let (stillness, length) = self.read(|tx| tx.database.hold_still())?;
        let copied = File::open(source).and_then(|source| io::copy(&mut source.take(length), to));
        let was_closed = Arc::strong_count(&stillness) == 1;
        self.stop_holding_still();
        if was_closed {
            return Err(Error::new("ECLOSED", "the workspace was closed during the backup"));
        }
        Ok(copied.map(drop)?)
    }
}
