use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use crate::database::{self, Database, Durability};
use crate::error::{Error, Result};
use crate::finished::FinishedRuns;
use crate::footprint::Footprint;
use crate::quota::Quota;
use crate::transaction::{Pins, Transaction};
use crate::upkeep;

/// A workspace's database. Calls from any thread take turns on its one connection.
pub struct Store {
    file: Option<PathBuf>,
    durability: Durability,
    pub(crate) quota: Quota,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub(crate) struct State {
    /// `None` between a release and the next call.
    pub database: Option<Database>,
    is_closed_for_good: bool,
    /// After a release, calls open the file only for as long as they keep coming.
    pub is_borrowed: bool,
    pub last_borrowed: Option<Instant>,
    pub has_upkeep_thread: bool,
    pub pins: Pins,
    read_only_roots: Vec<String>,
    footprint: Footprint,
}

impl State {
    pub fn close(&mut self) {
        self.database = None;
        self.footprint.set(0);
    }

    /// Frees one slice of garbage, if there is any. What fails is left for the next removal or opening.
    pub fn sweep(&mut self) {
        let Some(database) = self.database.as_ref().filter(|_| self.pins.has_garbage.get()) else { return };
        let mut tx = Transaction::new(database, &mut self.pins, &self.read_only_roots);
        let outcome = tx.sweep().or_else(|error| {
            tx.pins.is_short_of_room |= database.after_failed_write(error).code() == "ENOSPC";
            tx.sweep()
        });
        if let Err(error) = outcome {
            tracing::warn!(%error, "could not free what has been removed");
            self.pins.has_garbage.set(false);
        }
    }
}

impl Store {
    /// Opens or creates the file at `path` and becomes its owner. Without a path, the data is in memory.
    pub fn open(path: Option<&Path>, durability: Durability) -> Result<Self> {
        let file =
            path.map(|path| database::real_path(path).map_err(|error| error.at_file(path))).transpose()?;
        let store = Self { file, durability, quota: Quota::NONE, state: Arc::default() };
        store.read(|_| Ok(()))?;
        Ok(store)
    }

    /// Bounds the file tree and, apart from it, each backend's finished runs.
    #[must_use]
    pub fn with_quota(self, max_bytes: u64) -> Self {
        Self { quota: Quota { max_bytes }, ..self }
    }

    /// Keeps the bytes of memory that this store holds counted in `total`.
    #[must_use]
    pub fn counted_in(self, total: Arc<AtomicI64>) -> Self {
        let mut state = self.state.lock();
        state.footprint = Footprint::within(total);
        self.after_call(&mut state);
        drop(state);
        self
    }

    /// Closes a storage file and gives up owning it. Later calls borrow it, until a run starts or `keep_open`.
    pub fn release(&self) {
        if self.file.is_some() {
            let mut state = self.state.lock();
            state.close();
            state.is_borrowed = true;
        }
    }

    /// From the next call on, the file stays owned until it is released.
    pub fn keep_open(&self) {
        self.state.lock().is_borrowed = false;
    }

    /// Gives up the database for an owner that has gone. Every later call fails.
    pub fn close_for_good(&self) {
        let mut state = self.state.lock();
        state.close();
        state.is_closed_for_good = true;
    }

    pub(crate) fn set_read_only_roots(&self, roots: Vec<String>) {
        self.state.lock().read_only_roots = roots;
    }

    /// Nobody else can write meanwhile, so reads agree with each other without a `BEGIN`.
    pub(crate) fn read<T>(&self, action: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.enter(|_, transaction| action(transaction))
    }

    pub(crate) fn write<T>(&self, action: impl FnMut(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_within(self.quota, action)
    }

    pub(crate) fn write_within<T>(
        &self,
        quota: Quota,
        mut action: impl FnMut(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.making_room(|database, transaction| {
            quota
                .enforce(database, transaction, &mut action)
                .map_err(|error| database.after_failed_write(error))
        })
    }

    /// Tries a write that found no room again, for as long as the log or garbage has some to give.
    fn making_room<T>(
        &self,
        mut write: impl FnMut(&Database, &mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut slices = 1_u64;
        loop {
            let mut may_fit_later = false;
            let outcome = self.enter(|database, transaction| {
                let had_garbage = transaction.pins.has_garbage.get();
                write(database, transaction).inspect_err(|error| {
                    let is_disk_full = error.code() == "ENOSPC";
                    transaction.pins.has_garbage.set(had_garbage);
                    transaction.pins.is_short_of_room |= is_disk_full;
                    may_fit_later = (is_disk_full && slices == 1)
                        || (had_garbage && (is_disk_full || error.code() == "EDQUOT"));
                })
            });
            if !may_fit_later {
                return outcome;
            }
            for _ in 0..slices {
                let mut state = self.state.lock();
                state.sweep();
                MutexGuard::unlock_fair(state);
            }
            slices = slices.saturating_mul(2);
        }
    }

    /// A write to one backend's records. With `sync`, this commit and all before it reach the disk,
    /// whatever the durability.
    pub(crate) fn write_runs<T>(
        &self,
        backend: &str,
        sync: bool,
        action: impl Fn(&Transaction<'_>, &mut FinishedRuns) -> Result<T>,
    ) -> Result<T> {
        let raise = sync && self.file.is_some() && self.durability == Durability::Normal;
        self.making_room(|database, transaction| {
            // Put back only after a commit, so that it is read again after a rollback.
            let (backend, mut finished) = match database.finished_runs.borrow_mut().remove_entry(backend) {
                Some(known) => known,
                None => (backend.to_owned(), FinishedRuns::load(transaction, backend)?),
            };
            if raise {
                database.set_durability(Durability::Full)?;
            }
            let outcome = transaction
                .atomically(|transaction| action(transaction, &mut finished))
                .map_err(|error| database.after_failed_write(error));
            if outcome.is_ok() {
                database.finished_runs.borrow_mut().insert(backend, finished);
            }
            if raise {
                database.set_durability(self.durability)?;
            }
            outcome
        })
    }

    /// An empty content that no file holds. The pin is taken under the same lock as the commit.
    pub(crate) fn create_pinned_content(&self) -> Result<i64> {
        self.making_room(|database, transaction| {
            let content = transaction
                .atomically(|tx| tx.new_content(false))
                .map_err(|error| database.after_failed_write(error))?;
            transaction.pin(content);
            Ok(content)
        })
    }

    /// Ends one stream's use of a content. This never reopens a released file.
    pub(crate) fn unpin(&self, content: i64) {
        self.count_down(|pins| &mut pins.contents, content, |tx| tx.pins.has_garbage.set(true));
    }

    /// The same for one hold on an inode.
    pub(crate) fn let_go(&self, inode: i64) {
        self.count_down(|pins| &mut pins.inodes, inode, |tx| tx.collect_detached(inode, inode));
    }

    fn count_down(
        &self,
        counts: fn(&mut Pins) -> &mut HashMap<i64, usize>,
        id: i64,
        at_zero: impl FnOnce(&mut Transaction<'_>),
    ) {
        let state = &mut *self.state.lock();
        if let Some(count) = counts(&mut state.pins).get_mut(&id).filter(|count| **count > 1) {
            *count -= 1;
            return;
        }
        counts(&mut state.pins).remove(&id);
        if let Some(database) = &state.database {
            at_zero(&mut Transaction::new(database, &mut state.pins, &state.read_only_roots));
            state.sweep();
            self.after_call(state);
        }
    }

    fn enter<T>(&self, action: impl FnOnce(&Database, &mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let state = &mut *self.state.lock();
        if state.database.is_none() && !state.is_closed_for_good {
            let database = state.database.insert(self.connect()?);
            Transaction::new(database, &mut state.pins, &state.read_only_roots).collect_detached(1, i64::MAX);
            state.pins.has_garbage.set(true);
            state.sweep();
        }
        let Some(database) = &state.database else {
            return Err(Error::new("ECLOSED", "the workspace has gone"));
        };
        let outcome =
            action(database, &mut Transaction::new(database, &mut state.pins, &state.read_only_roots));
        self.after_call(state);
        outcome
    }

    fn after_call(&self, state: &mut State) {
        state.footprint.set(state.database.as_ref().map_or(0, Database::memory_bytes));
        state.last_borrowed = state.is_borrowed.then(Instant::now);
        upkeep::start_if_needed(&self.state, state);
    }

    fn connect(&self) -> Result<Database> {
        match &self.file {
            Some(file) => Database::open(file, self.durability).map_err(|error| error.at_file(file)),
            None => Database::in_memory(),
        }
    }
}
