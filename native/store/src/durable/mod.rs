//! What a run needs in order to outlive its process. All of it is deleted in the transaction that ends the run.

mod journal;
mod waits;

use std::sync::Arc;

pub use journal::{Effect, HoldChange, JournalRow, Rider};
pub use waits::Wait;

use crate::error::Result;
use crate::quota::Quota;
use crate::runs::{Retention, RunKey, Runs};
use crate::store::Store;
use crate::transaction::{Transaction, unsigned};

/// How far a durable run has come. Times are epoch milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub attempts: u32,
    /// How many answers its journal had when `attempts` was set.
    pub answers: u32,
    /// `None` until its first attempt, as is the deadline.
    pub started_at: Option<i64>,
    pub deadline: Option<i64>,
}

/// An unfinished run that can resume.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dormant {
    pub id: String,
    pub is_waiting: bool,
}

impl Runs<'_> {
    /// As `start_run`. `fork` is the run's private one, if it is to be kept.
    pub fn start_durable(
        &self,
        id: &str,
        (now, retention): (i64, &Retention),
        (start_record, rows): (&[u8], &[JournalRow]),
        progress: Progress,
        fork: Option<&Store>,
    ) -> Result<RunKey> {
        self.start_with(id, now, retention, |tx, key| {
            tx.execute("INSERT INTO durable_runs (run, attempts, answers) VALUES (?, 0, 0)", [key.0])?;
            tx.begin_attempt(key, progress, fork)?;
            tx.add_start_record(key, start_record, self.store.quota)?;
            tx.append_journal(key, rows, None, self.store.quota)
        })
    }

    /// Oldest first.
    pub fn dormant(&self) -> Result<Vec<Dormant>> {
        self.end_damaged_waits()?;
        let sql = "SELECT id, waiting_since IS NOT NULL FROM durable_runs
                   CROSS JOIN runs ON key = run WHERE tree = ? AND backend = ? ORDER BY run";
        self.store.read(|tx| {
            tx.all(sql, (self.tree, self.backend), |row| {
                Ok(Dormant { id: row.get(0)?, is_waiting: row.get(1)? })
            })
        })
    }

    /// With its last `seq`. `None` unless the run is durable, unfinished, and waits for no answer or `even_if_waiting` is set.
    pub fn progress(&self, id: &str, even_if_waiting: bool) -> Result<Option<(RunKey, Progress, u64)>> {
        let sql = "SELECT run, attempts, answers, started_at, deadline,
                     coalesce((SELECT max(seq) FROM events WHERE events.run = key), 0)
                   FROM runs CROSS JOIN durable_runs ON run = key
                   WHERE tree = ? AND backend = ? AND id = ? AND (? OR waiting_since IS NULL)";
        self.store.read(|tx| {
            tx.first(sql, (self.tree, self.backend, id, even_if_waiting), |row| {
                let (key, attempts, answers, started_at, deadline) = row.try_into()?;
                Ok((RunKey(key), Progress { attempts, answers, started_at, deadline }, unsigned(row, 5)?))
            })
        })
    }
}

impl Store {
    pub fn begin_attempt(&self, key: RunKey, progress: Progress, fork: Option<&Self>) -> Result<()> {
        self.keep_open();
        self.write_within(Quota::NONE, |tx| tx.begin_attempt(key, progress, fork))
    }

    /// For an attempt that ended by our own choice, and so is not counted.
    pub fn refund_attempt(&self, key: RunKey, answers: u32) -> Result<()> {
        let sql =
            "UPDATE durable_runs SET attempts = iif(answers < ?1, 0, max(attempts - 1, 0)), answers = ?1
                   WHERE run = ?2";
        self.write_within(Quota::NONE, |tx| tx.execute(sql, (answers, key.0)).map(drop))
    }

    /// The private fork that an earlier attempt worked on.
    pub fn kept_fork(&self, key: RunKey) -> Result<Option<Arc<Self>>> {
        let id = self.read(|tx| {
            let id =
                tx.first("SELECT fork FROM durable_runs WHERE run = ?", [key.0], |row| row.get(0))?.flatten();
            tx.pins.private_forks.borrow_mut().extend(id);
            Ok(id)
        })?;
        Ok(id.map(|id| self.leased(id)))
    }
}

impl Transaction<'_> {
    fn begin_attempt(&self, key: RunKey, progress: Progress, fork: Option<&Store>) -> Result<()> {
        let Progress { attempts, answers, started_at, deadline } = progress;
        let sql = "UPDATE durable_runs SET attempts = ?, answers = ?, started_at = ?, deadline = ?, fork = ? WHERE run = ?";
        self.execute(sql, (attempts, answers, started_at, deadline, fork.map(|fork| fork.tree), key.0))
            .map(drop)
    }

    pub fn kept_forks(&self) -> Result<Vec<i64>> {
        self.all("SELECT fork FROM durable_runs WHERE fork IS NOT NULL", [], |row| row.get(0))
    }

    /// Does nothing for a run that is not durable.
    pub fn forget_durable(&self, run: i64) -> Result<()> {
        if self.execute("DELETE FROM durable_runs WHERE run = ?", [run])? == 0 {
            return Ok(());
        }
        self.note_deletion(false);
        self.execute("DELETE FROM waits WHERE run = ?", [run])?;
        self.release_holds(run, None)?;
        self.delete_journal(run)
    }
}
