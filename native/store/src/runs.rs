//! Run records: each run's events, kept for a while after it finishes.

use rusqlite::Row;

use crate::checksum::{checksum, verify};
use crate::database::padding;
use crate::error::{Error, Result};
use crate::finished::FinishedRuns;
use crate::quota::Quota;
use crate::store::Store;
use crate::transaction::{Transaction, gone, signed, unsigned};

#[derive(Clone, Copy, Debug)]
pub struct Retention {
    pub max_age_ms: i64,
    pub max_count: u64,
}

/// The numbers are part of the format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Stdout = 0,
    Stderr = 1,
    Exit = 2,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub seq: u64,
    pub kind: EventKind,
    pub data: Vec<u8>,
}

impl Event {
    fn checksum(&self, run: i64) -> i64 {
        checksum([run, signed(self.seq), self.kind as i64], &self.data)
    }

    pub(crate) fn from_row(row: &Row<'_>) -> rusqlite::Result<Self> {
        let kind = match row.get(1)? {
            0 => EventKind::Stdout,
            1 => EventKind::Stderr,
            2 => EventKind::Exit,
            other => return Err(rusqlite::Error::IntegralValueOutOfRange(1, other)),
        };
        Ok(Self { seq: unsigned(row, 0)?, kind, data: row.get(2)? })
    }
}

/// Gives the last events of an unfinished run, from its last `seq` and the rows of its call log.
pub type Interruption<'a> = &'a dyn Fn(u64, &[Vec<u8>]) -> Vec<Event>;

/// Names a run until it finishes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RunKey(pub(crate) i64);

/// A run of any backend.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunSummary {
    pub backend: String,
    pub id: String,
    pub is_durable: bool,
    /// When, and with what exit code. `None` while it is unfinished.
    pub finish: Option<(i64, i32)>,
}

/// The records of one backend. `now` is epoch milliseconds.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub(crate) store: &'a Store,
    pub(crate) tree: i64,
    pub(crate) backend: &'a str,
    /// A fork for `finish_run` to merge, and the time by the workspace's clock.
    merged: Option<(i64, i64)>,
}

struct Record {
    key: i64,
    finish_order: Option<i64>,
}

impl Store {
    pub fn runs<'a>(&'a self, backend: &'a str) -> Runs<'a> {
        Runs { store: self, tree: self.tree_of_runs, backend, merged: None }
    }

    /// Oldest first, with those that are due to be deleted.
    pub fn run_summaries(&self) -> Result<Vec<RunSummary>> {
        // An exit event begins with `{"code":`.
        let sql = "SELECT backend, id, key IN (SELECT run FROM durable_runs), finished_at,
                     (SELECT CAST(substr(data, 9, 12) AS INTEGER) FROM events WHERE run = key ORDER BY seq DESC LIMIT 1)
                   FROM runs WHERE tree = ? ORDER BY key";
        self.read(|tx| {
            tx.all(sql, [self.tree_of_runs], |row| {
                let finish = row.get::<_, Option<i64>>(3)?.map(|time| row.get(4).map(|code| (time, code)));
                let (backend, id, is_durable) = (row.get(0)?, row.get(1)?, row.get(2)?);
                Ok(RunSummary { backend, id, is_durable, finish: finish.transpose()? })
            })
        })
    }

    /// Ends the unfinished runs of every tree and backend.
    pub(crate) fn finish_all_runs(&self, now: i64, ending: Interruption<'_>) -> Result<()> {
        let sql = "SELECT DISTINCT tree, backend FROM runs WHERE finished_at IS NULL";
        let groups: Vec<(i64, String)> = self.read(|tx| tx.all(sql, [], |row| row.try_into()))?;
        let keep_all = Retention { max_age_ms: i64::MAX, max_count: u64::MAX };
        for (tree, backend) in &groups {
            let runs = Runs { store: self, tree: *tree, backend, merged: None };
            for (key, last_seq) in runs.unfinished(true)? {
                runs.finish_run(key, &ending(last_seq, &runs.calls(key)?), now, &keep_all, false)?;
            }
        }
        Ok(())
    }
}

impl Transaction<'_> {
    /// All of this tree's.
    pub fn delete_runs(&self) -> Result<()> {
        self.database.finished_runs.borrow_mut().retain(|(tree, _), _| *tree != self.tree);
        let keys = self.all("SELECT key FROM runs WHERE tree = ?", [self.tree], |row| row.get(0))?;
        keys.into_iter().try_for_each(|key| self.forget_unfinished(key).and_then(|()| delete_run(self, key)))
    }

    fn forget_unfinished(&self, key: i64) -> Result<()> {
        self.execute("DELETE FROM calls WHERE run = ?", [key])?;
        self.forget_durable(key)
    }
}

impl Runs<'_> {
    pub fn start_run(&self, id: &str, now: i64, retention: &Retention) -> Result<RunKey> {
        self.start_with(id, now, retention, |_, _| Ok(()))
    }

    pub(crate) fn start_with(
        &self,
        id: &str,
        now: i64,
        retention: &Retention,
        more: impl Fn(&Transaction<'_>, RunKey) -> Result<()>,
    ) -> Result<RunKey> {
        self.store.keep_open();
        let sql = "INSERT OR IGNORE INTO runs (tree, backend, id, checksum) VALUES (?, ?, ?, ?)";
        self.after_pruning(now, retention, |tx| {
            if !tx.catalog().trees.contains_key(&self.tree) {
                return Err(gone());
            }
            if tx.execute(sql, (self.tree, self.backend, id, run_checksum(self.tree, self.backend, id)))? == 1
            {
                let key = RunKey(tx.connection.last_insert_rowid());
                return more(tx, key).map(|()| Ok(key));
            }
            let exists = Error::new("EEXEC_EXISTS", format!("a run with the id \"{id}\" already exists"));
            Ok(self.finish_order(tx, id).and(Err(exists)))
        })?
    }

    pub fn append_events(&self, key: RunKey, events: &[Event]) -> Result<()> {
        self.while_running(key, |tx| insert_events(tx, key.0, events))
    }

    /// Adds or replaces rows of a run's call log, by position. They go when the run finishes.
    pub fn store_calls(&self, key: RunKey, rows: &[(usize, Vec<u8>)]) -> Result<()> {
        self.while_running(key, |tx| {
            rows.iter().try_for_each(|(position, data)| {
                let position = signed(*position as u64);
                let row = (key.0, position, checksum([key.0, position], data), data);
                tx.execute("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?)", row).map(drop)
            })
        })
    }

    /// The rows from position 0 until the first that is missing or damaged.
    pub fn calls(&self, key: RunKey) -> Result<Vec<Vec<u8>>> {
        let sql = "SELECT checksum, data FROM calls WHERE run = ? ORDER BY position";
        let rows: Vec<(i64, Vec<u8>)> = self.store.read(|tx| tx.all(sql, [key.0], |row| row.try_into()))?;
        let sound = |((stored, data), position): ((i64, Vec<u8>), i64)| {
            (checksum([key.0, position], &data) == stored).then_some(data)
        };
        Ok(rows.into_iter().zip(0..).map_while(sound).collect())
    }

    fn while_running(&self, key: RunKey, write: impl Fn(&Transaction<'_>) -> Result<()>) -> Result<()> {
        self.store.write_within(Quota::NONE, |tx| {
            let sql = "SELECT 1 FROM runs WHERE key = ? AND tree = ? AND backend = ? AND finished_at IS NULL";
            if !tx.exists(sql, (key.0, self.tree, self.backend))? {
                return Err(not_running());
            }
            write(tx)
        })
    }

    /// Makes `finish_run` merge `fork` in the same transaction, and fail if that does.
    #[must_use]
    pub fn merging(self, fork: &Store, now: i64) -> Self {
        Self { merged: Some((fork.tree, now)), ..self }
    }

    /// Stores the last events and prunes, all at once. With `sync`, every write so far reaches the disk.
    pub fn finish_run(
        &self,
        key: RunKey,
        events: &[Event],
        now: i64,
        retention: &Retention,
        sync: bool,
    ) -> Result<()> {
        self.store.write_runs(self.tree, self.backend, sync, |tx, finished| {
            if let Some((fork, now)) = self.merged {
                tx.in_tree(fork).merge_fork(now)?;
            }
            let order = finished.next_order();
            let marked = tx.execute(
                "UPDATE runs SET finished_at = ?, finish_order = ?
                 WHERE key = ? AND tree = ? AND backend = ? AND finished_at IS NULL",
                (now, order, key.0, self.tree, self.backend),
            )?;
            if marked == 0 {
                return Err(not_running());
            }
            insert_events(tx, key.0, events)?;
            tx.forget_unfinished(key.0)?;
            finished.add(tx, order, key.0, now)?;
            self.apply_retention(tx, finished, now, retention)
        })
    }

    /// The events stored so far, in order.
    pub fn replay(&self, id: &str, now: i64, retention: &Retention) -> Result<Vec<Event>> {
        let events = self.after_pruning(now, retention, |tx| {
            self.record(tx, id)?.map(|record| read_events(tx, record.key)).transpose()
        })?;
        events.ok_or_else(|| unknown(id))
    }

    /// As `replay`, but it deletes nothing.
    pub fn events(&self, id: &str) -> Result<Vec<Event>> {
        self.store.read(|tx| read_events(tx, self.record(tx, id)?.ok_or_else(|| unknown(id))?.key))
    }

    pub fn contains(&self, id: &str, now: i64, retention: &Retention) -> Result<bool> {
        self.after_pruning(now, retention, |tx| Ok(self.record(tx, id)?.is_some()))
    }

    pub fn dispose(&self, id: &str) -> Result<()> {
        self.store.write_runs(self.tree, self.backend, false, |tx, finished| {
            match self.finish_order(tx, id) {
                Ok(order) => finished.remove(order).map_or(Ok(()), |key| delete_run(tx, key)).map(Ok),
                Err(refusal) => Ok(Err(refusal)),
            }
        })?
    }

    /// Each unfinished run with its last `seq`, which is 0 when it has no events.
    pub fn unfinished(&self, even_if_durable: bool) -> Result<Vec<(RunKey, u64)>> {
        self.store.read(|tx| {
            tx.all(
                "SELECT key, coalesce((SELECT max(seq) FROM events WHERE run = key), 0) FROM runs
                 WHERE tree = ? AND backend = ? AND finished_at IS NULL
                 AND (? OR key NOT IN (SELECT run FROM durable_runs)) ORDER BY key",
                (self.tree, self.backend, even_if_durable),
                |row| Ok((RunKey(row.get(0)?), unsigned(row, 1)?)),
            )
        })
    }

    pub fn prune(&self, now: i64, retention: &Retention) -> Result<()> {
        self.after_pruning(now, retention, |_| Ok(()))
    }

    fn after_pruning<T>(
        &self,
        now: i64,
        retention: &Retention,
        action: impl Fn(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.store.write_runs(self.tree, self.backend, false, |tx, finished| {
            self.apply_retention(tx, finished, now, retention)?;
            action(tx)
        })
    }

    fn record(&self, tx: &Transaction<'_>, id: &str) -> Result<Option<Record>> {
        let sql = "SELECT key, finish_order, checksum FROM runs WHERE tree = ? AND backend = ? AND id = ?";
        tx.scan(sql, (self.tree, self.backend, id), |row| {
            verify(run_checksum(self.tree, self.backend, id), row.get(2)?, "a run")?;
            Ok(Some(Record { key: row.get(0)?, finish_order: row.get(1)? }))
        })
    }

    fn finish_order(&self, tx: &Transaction<'_>, id: &str) -> Result<i64> {
        match self.record(tx, id)? {
            Some(Record { finish_order: Some(order), .. }) => Ok(order),
            Some(_) => Err(Error::new("EEXEC_BUSY", format!("the run \"{id}\" is still running"))),
            None => Err(unknown(id)),
        }
    }

    fn apply_retention(
        &self,
        tx: &Transaction<'_>,
        finished: &mut FinishedRuns,
        now: i64,
        retention: &Retention,
    ) -> Result<()> {
        let cutoff = now.saturating_sub(retention.max_age_ms);
        while let Some(key) = finished.take_expired(retention.max_count, self.store.quota.max_bytes, cutoff) {
            delete_run(tx, key)?;
        }
        Ok(())
    }
}

pub(crate) fn run_checksum(tree: i64, backend: &str, id: &str) -> i64 {
    checksum([tree, checksum([], backend.as_bytes())], id.as_bytes())
}

pub(crate) fn insert_events(tx: &Transaction<'_>, run: i64, events: &[Event]) -> Result<()> {
    for event @ Event { seq, kind, data } in events {
        tx.execute(
            "INSERT INTO events VALUES (?, ?, ?, ?, ?, zeroblob(?))",
            (run, signed(*seq), *kind as u8, event.checksum(run), data, padding(data.len())),
        )?;
    }
    Ok(())
}

fn read_events(tx: &Transaction<'_>, run: i64) -> Result<Vec<Event>> {
    let sql = "SELECT seq, kind, data, checksum FROM events WHERE run = ? ORDER BY seq";
    let rows = tx.all(sql, [run], |row| Ok((Event::from_row(row)?, row.get(3)?)))?;
    let check =
        |(event, stored): (Event, i64)| verify(event.checksum(run), stored, "an event").map(|()| event);
    rows.into_iter().map(check).collect()
}

fn delete_run(tx: &Transaction<'_>, key: i64) -> Result<()> {
    tx.note_deletion(false);
    tx.execute("DELETE FROM events WHERE run = ?", [key])?;
    tx.execute("DELETE FROM runs WHERE key = ?", [key]).map(drop)
}

fn unknown(id: &str) -> Error {
    Error::new("ENOENT", format!("there is no run with the id \"{id}\""))
}

fn not_running() -> Error {
    Error::new("ENOENT", "the run has already finished")
}
