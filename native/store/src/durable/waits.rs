//! The calls that wait for an answer from outside.

use rusqlite::Row;

use super::JournalRow;
use crate::checksum::{checksum, verify};
use crate::database::padding;
use crate::error::{Error, Result};
use crate::quota::Quota;
use crate::runs::{RunKey, Runs};
use crate::store::Store;
use crate::transaction::Transaction;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    pub id: String,
    pub call: u32,
    /// Epoch milliseconds.
    pub since: i64,
    /// JSON text.
    pub payload: String,
}

fn wait_checksum(run: i64, call: u32, is_answered: bool, json: &str) -> i64 {
    checksum([run, call.into(), is_answered.into()], json.as_bytes())
}

/// Reads `run`, `call`, `is_answered`, `checksum` and `json`, which are the row's first columns.
fn checked(row: &Row<'_>) -> Result<(u32, String)> {
    let (call, json): (u32, String) = (row.get(1)?, row.get(4)?);
    verify(wait_checksum(row.get(0)?, call, row.get(2)?, &json), row.get(3)?, "a waiting call")?;
    Ok((call, json))
}

impl Transaction<'_> {
    fn put_wait(&self, run: i64, call: u32, since: i64, is_answered: bool, json: &str) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO waits VALUES (NULL, ?, ?, ?, ?, ?, ?, zeroblob(?))";
        let check = wait_checksum(run, call, is_answered, json);
        self.execute(sql, (run, call, since, is_answered, check, json, padding(json.len()))).map(drop)
    }
}

impl Store {
    /// Appends `rows` to the journal in the same transaction.
    pub fn add_wait(&self, run: RunKey, wait: &Wait, rows: &[JournalRow]) -> Result<()> {
        self.write_within(Quota::NONE, |tx| {
            tx.append_journal(run, rows, None, self.quota)?;
            tx.put_wait(run.0, wait.call, wait.since, false, &wait.payload)?;
            let sql = "UPDATE durable_runs SET waiting_since = coalesce(waiting_since, ?) WHERE run = ?";
            tx.execute(sql, [wait.since, run.0]).map(drop)
        })
    }

    /// What a call that has waited was answered with, and on a second line its payload.
    pub fn response(&self, run: RunKey, call: u32) -> Result<Option<String>> {
        let sql = "SELECT run, call, is_answered, checksum, json FROM waits WHERE run = ? AND call = ? AND is_answered";
        self.read(|tx| tx.scan(sql, (run.0, call), |row| Ok(Some(checked(row)?.1))))
    }
}

impl Runs<'_> {
    /// Nobody can answer those, so they count as answered. Their runs then resume, and fail on reading the answer.
    pub(super) fn end_damaged_waits(&self) -> Result<()> {
        let find = "SELECT run, call, is_answered, waits.checksum, json, waits.key FROM waits
                    CROSS JOIN runs ON runs.key = run WHERE tree = ? AND backend = ?";
        let wake = "UPDATE durable_runs SET deadline = NULL, waiting_since = NULL
                    WHERE run = ?1 AND NOT EXISTS (SELECT 1 FROM waits WHERE run = ?1 AND NOT is_answered)";
        let mut damaged: Vec<(i64, i64)> = Vec::new();
        self.store.read(|tx| {
            tx.scan(find, (self.tree, self.backend), |row| {
                if checked(row).is_err() {
                    damaged.push((row.get(0)?, row.get(5)?));
                }
                Ok(None::<()>)
            })
        })?;
        damaged.into_iter().try_for_each(|(run, key)| {
            self.store.write_within(Quota::NONE, |tx| {
                tx.execute("UPDATE waits SET is_answered = 1, checksum = 0 WHERE key = ?", [key])?;
                tx.execute(wake, [run]).map(drop)
            })
        })
    }

    /// The unanswered ones, oldest first.
    pub fn waits(&self) -> Result<Vec<Wait>> {
        let sql = "SELECT run, call, is_answered, waits.checksum, json, id, since FROM waits
                   CROSS JOIN runs ON runs.key = run WHERE tree = ? AND backend = ? AND NOT is_answered ORDER BY waits.key";
        let mut waits = Vec::new();
        self.store.read(|tx| {
            tx.scan(sql, (self.tree, self.backend), |row| {
                let (call, payload) = checked(row)?;
                waits.push(Wait { id: row.get(5)?, call, since: row.get(6)?, payload });
                Ok(None::<()>)
            })
        })?;
        Ok(waits)
    }

    /// It reaches the disk, whatever the durability, since a person may not be there to ask again.
    pub fn respond(&self, id: &str, call: u32, answer: &str, now: i64) -> Result<()> {
        let find = "SELECT run, call, is_answered, waits.checksum, json, since FROM runs CROSS JOIN waits ON run = runs.key
                    WHERE tree = ? AND backend = ? AND id = ? AND call = ? AND NOT is_answered";
        let wake = "UPDATE durable_runs SET deadline = deadline + max(?1 - waiting_since, 0), waiting_since = NULL, attempts = 0
                    WHERE run = ?2 AND NOT EXISTS (SELECT 1 FROM waits WHERE run = ?2 AND NOT is_answered)";
        let was_waiting = self.store.write_runs(self.tree, self.backend, true, |tx, _| {
            let found = tx.scan(find, (self.tree, self.backend, id, call), |row| {
                Ok(Some((row.get(0)?, row.get(5)?, checked(row)?.1)))
            })?;
            let Some((run, since, payload)) = found else { return Ok(false) };
            // The payload stays, since an approval is good only for what was shown.
            tx.put_wait(run, call, since, true, &format!("{answer}\n{payload}"))?;
            tx.execute(wake, [now, run]).map(|_| true)
        })?;
        let refusal = || {
            Error::new("ENOTWAITING", format!("no such call of the run \"{id}\" is waiting for an answer"))
        };
        was_waiting.then_some(()).ok_or_else(refusal)
    }
}
