use std::collections::HashMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::database::{self, Database, Durability};
use crate::error::{Error, Result};
use crate::finished::FinishedRuns;
use crate::quota::Quota;
use crate::transaction::{Pins, Transaction};

/// A workspace's database. Calls from any thread take turns on its one connection.
pub struct Store {
    file: Option<PathBuf>,
    durability: Durability,
    pub(crate) quota: Quota,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// `None` between a release and the next call.
    database: Option<Database>,
    is_closed_for_good: bool,
    pins: Pins,
    read_only_roots: Vec<String>,
}

impl Store {
    /// Opens or creates the file at `path` and becomes its owner. Without a path, the data is in memory.
    pub fn open(path: Option<&Path>, durability: Durability) -> Result<Self> {
        let file =
            path.map(|path| database::real_path(path).map_err(|error| error.at_file(path))).transpose()?;
        let store = Self { file, durability, quota: Quota::NONE, state: Mutex::default() };
        store.read(|_| Ok(()))?;
        Ok(store)
    }

    /// Bounds the file tree and, apart from it, each backend's finished runs.
    #[must_use]
    pub fn with_quota(self, max_bytes: u64) -> Self {
        Self { quota: Quota { max_bytes }, ..self }
    }

    /// Closes a storage file and gives up owning it, until the next call opens it again.
    pub fn release(&self) {
        if self.file.is_some() {
            self.state.lock().database = None;
        }
    }

    /// Gives up the database for an owner that has gone. Every later call fails.
    pub fn close_for_good(&self) {
        let mut state = self.state.lock();
        (state.database, state.is_closed_for_good) = (None, true);
    }

    pub(crate) fn set_read_only_roots(&self, roots: Vec<String>) {
        self.state.lock().read_only_roots = roots;
    }

    /// Nobody else can write meanwhile, so reads agree with each other without a `BEGIN`.
    pub(crate) fn read<T>(&self, action: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.enter(|_, transaction| action(transaction))
    }

    pub(crate) fn write<T>(&self, action: impl FnOnce(&mut Transaction<'_>) -> Result<T>) -> Result<T> {
        self.write_within(self.quota, action)
    }

    pub(crate) fn write_within<T>(
        &self,
        quota: Quota,
        action: impl FnOnce(&mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.enter(|database, transaction| {
            quota.enforce(database, transaction, action).map_err(|error| database.after_failed_write(error))
        })
    }

    /// A write to one backend's records. With `sync`, this commit and all before it reach the disk,
    /// whatever the durability.
    pub(crate) fn write_runs<T>(
        &self,
        backend: &str,
        sync: bool,
        action: impl FnOnce(&Transaction<'_>, &mut FinishedRuns) -> Result<T>,
    ) -> Result<T> {
        let raise = sync && self.file.is_some() && self.durability == Durability::Normal;
        self.enter(|database, transaction| {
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
        self.enter(|database, transaction| {
            let content =
                transaction.new_content(false).map_err(|error| database.after_failed_write(error))?;
            transaction.pin(content);
            Ok(content)
        })
    }

    /// Ends one stream's use of a content. This never reopens a released file.
    pub(crate) fn unpin(&self, content: i64) {
        #[expect(clippy::redundant_closure_for_method_calls, reason = "the method names one lifetime")]
        self.count_down(|pins| &mut pins.contents, content, |tx| tx.collect_garbage());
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
        let State { database, pins, read_only_roots, .. } = &mut *self.state.lock();
        if let Some(count) = counts(pins).get_mut(&id).filter(|count| **count > 1) {
            *count -= 1;
            return;
        }
        counts(pins).remove(&id);
        if let Some(Database { connection, .. }) = database {
            at_zero(&mut Transaction { connection, pins, read_only_roots });
        }
    }

    fn enter<T>(&self, action: impl FnOnce(&Database, &mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let State { database, is_closed_for_good, pins, read_only_roots } = &mut *self.state.lock();
        let was_closed = database.is_none();
        let database = match database {
            Some(open) => open,
            None if *is_closed_for_good => return Err(Error::new("ECLOSED", "the workspace has gone")),
            None => database.insert(self.connect()?),
        };
        let mut transaction = Transaction { connection: &database.connection, pins, read_only_roots };
        if was_closed {
            transaction.collect_detached(1, i64::MAX);
            transaction.collect_garbage();
        }
        action(database, &mut transaction)
    }

    fn connect(&self) -> Result<Database> {
        match &self.file {
            Some(file) => Database::open(file, self.durability).map_err(|error| error.at_file(file)),
            None => Database::in_memory(),
        }
    }
}
