use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::time::Instant;

use parking_lot::{Mutex, MutexGuard};

use crate::database::{self, Database, Durability};
use crate::error::{Error, Result};
use crate::finished::FinishedRuns;
use crate::footprint::Footprint;
use crate::history::{Lease, MAIN_TREE, Role};
use crate::outbox::Outbox;
use crate::quota::Quota;
use crate::record::Record;
use crate::transaction::{Pins, Transaction};
use crate::{shipment, upkeep};

const DEFAULT_MAX_CHECKPOINTS: u64 = 1000;

/// A handle on one tree of a workspace's database. Calls from any thread take turns on its one connection.
pub struct Store {
    pub(crate) file: Option<PathBuf>,
    durability: Durability,
    pub(crate) quota: Quota,
    pub(crate) max_checkpoints: u64,
    state: Arc<Mutex<State>>,
    /// Taken by a backup, which closing waits for.
    pub(crate) backup_turn: Arc<Mutex<()>>,
    /// Only the handle that opened the database closes it.
    is_opener: bool,
    pub(crate) tree: i64,
    pub(crate) tree_of_runs: i64,
    /// Set if `tree` has to be a checkpoint of this one.
    pub(crate) checkpoint_of: Option<i64>,
    pub(crate) lease: Option<Arc<Lease>>,
    pub(crate) record: Option<Arc<Mutex<Record>>>,
    /// Only for a working copy, which stays open until it is closed for good.
    pub(crate) outbox: Option<Arc<Outbox>>,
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

    fn transaction(&self) -> Result<Transaction<'_>> {
        let database =
            self.database.as_ref().ok_or_else(|| Error::new("ECLOSED", "the workspace has gone"))?;
        let tx = Transaction::outside_trees(database, &self.pins, &self.read_only_roots);
        tx.load_catalog().map(|()| tx)
    }

    /// Of an owner that crashed, or that let go of things while the file was closed.
    fn collect_leftovers(&self) -> Result<()> {
        self.transaction()?.load_kept_holds()?;
        self.transaction()?.collect_private_forks();
        self.transaction()?.collect_detached(None);
        self.pins.has_garbage.set(true);
        self.sweep();
        Ok(())
    }

    /// Tries once more if there was no room.
    fn take_step<'a, T>(&'a self, step: impl Fn(&mut Transaction<'a>) -> Result<T>) -> Result<T> {
        step(&mut self.transaction()?).or_else(|error| {
            let mut tx = self.transaction()?;
            if tx.database.after_failed_write(error).code() == "ENOSPC" {
                tx.pins.is_short_of_room.set(true);
            }
            step(&mut tx)
        })
    }

    /// Frees one slice of garbage, if there is any. What fails is left for the next removal or opening.
    pub fn sweep(&self) {
        if self.database.is_some()
            && self.pins.has_garbage.get()
            && let Err(error) = self.take_step(Transaction::sweep)
        {
            tracing::warn!(%error, "could not free what has been removed");
            self.pins.has_garbage.set(false);
        }
    }

    /// Gives back one slice of the free pages, and after the last empties the log.
    pub fn shrink(&mut self) {
        let outcome = self.take_step(|tx| Ok(tx.shrink()? || tx.database.empty_log().map(|()| false)?));
        if !outcome
            .inspect_err(|error| tracing::warn!(%error, "could not give back free space"))
            .unwrap_or(false)
        {
            self.pins.deletions.set(None);
            self.pins.is_short_of_room.set(false);
        }
        self.footprint.set(self.database.as_ref().map_or(0, Database::memory_bytes));
    }
}

impl Store {
    /// Opens or creates the file at `path` and becomes its owner. Without a path, the data is in memory.
    pub fn open(path: Option<&Path>, durability: Durability) -> Result<Self> {
        Self::open_with(path, durability, None)
    }

    /// The same for a file whose changes are kept elsewhere. `outbox` hears of each.
    pub fn open_working_copy(path: &Path, outbox: Arc<Outbox>) -> Result<Self> {
        Self::open_with(Some(path), Durability::None, Some(outbox))
    }

    fn open_with(path: Option<&Path>, durability: Durability, outbox: Option<Arc<Outbox>>) -> Result<Self> {
        let file =
            path.map(|path| database::real_path(path).map_err(|error| error.at_file(path))).transpose()?;
        let store = Self {
            file,
            durability,
            quota: Quota::NONE,
            max_checkpoints: DEFAULT_MAX_CHECKPOINTS,
            state: Arc::default(),
            backup_turn: Arc::default(),
            is_opener: true,
            tree: MAIN_TREE,
            tree_of_runs: MAIN_TREE,
            checkpoint_of: None,
            lease: None,
            record: None,
            outbox,
        };
        store.read(|_| Ok(()))?;
        Ok(store)
    }

    pub(crate) fn on_tree(&self, tree: i64) -> Self {
        Self {
            file: self.file.clone(),
            state: Arc::clone(&self.state),
            backup_turn: Arc::clone(&self.backup_turn),
            is_opener: false,
            tree,
            tree_of_runs: tree,
            checkpoint_of: None,
            lease: None,
            record: None,
            outbox: self.outbox.clone(),
            ..*self
        }
    }

    /// How many checkpoints without a label each tree keeps.
    #[must_use]
    pub fn with_max_checkpoints(self, max_checkpoints: u64) -> Self {
        Self { max_checkpoints, ..self }
    }

    /// Bounds all trees together and, apart from them, each backend's finished runs.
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
    /// What has been deleted leaves the file first.
    pub fn release(&self) {
        if self.file.is_none() || !self.is_opener || self.outbox.is_some() {
            return;
        }
        let _turn = self.backup_turn.lock();
        let mut state = self.state.lock();
        while state.database.is_some() {
            if state.pins.has_garbage.get() {
                state.sweep();
            } else if state.pins.deletions.get().is_some() {
                state.shrink();
            } else {
                state.close();
                break;
            }
            MutexGuard::bump(&mut state);
        }
        state.is_borrowed = true;
    }

    /// From the next call on, the file stays owned until it is released.
    pub fn keep_open(&self) {
        self.state.lock().is_borrowed = false;
    }

    /// Gives up the database for an owner that has gone. Every later call fails.
    pub fn close_for_good(&self) {
        if !self.is_opener {
            return;
        }
        self.outbox.as_deref().inspect(|outbox| outbox.end());
        let mut state = self.state.lock();
        state.close();
        state.is_closed_for_good = true;
    }

    /// If it `closes`, nothing can be written between the two.
    pub(crate) fn read_and_close_if<T>(
        &self,
        closes: bool,
        action: impl FnOnce(&Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut state = self.state.lock();
        let outcome = action(&state.transaction()?);
        if closes {
            state.close();
            state.is_closed_for_good = true;
        }
        outcome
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
            quota.enforce(transaction, &mut action).map_err(|error| database.after_failed_write(error))
        })
    }

    /// Tries a write that found no room again, for as long as the log or garbage has some to give.
    fn making_room<T>(
        &self,
        mut write: impl FnMut(&Database, &mut Transaction<'_>) -> Result<T>,
    ) -> Result<T> {
        self.outbox.as_deref().map_or(Ok(()), Outbox::await_room)?;
        let mut slices = 1_u64;
        loop {
            let mut may_fit_later = false;
            let outcome = self.enter(|database, transaction| {
                let had_garbage = transaction.pins.has_garbage.get();
                write(database, transaction).inspect_err(|error| {
                    let is_disk_full = error.code() == "ENOSPC";
                    transaction.pins.has_garbage.set(had_garbage);
                    transaction.pins.is_short_of_room.update(|is_short| is_short || is_disk_full);
                    may_fit_later = (is_disk_full && slices == 1)
                        || (had_garbage && (is_disk_full || error.code() == "EDQUOT"));
                })
            });
            if !may_fit_later {
                return outcome;
            }
            for _ in 0..slices {
                let state = self.state.lock();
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
        tree: i64,
        backend: &str,
        sync: bool,
        action: impl Fn(&Transaction<'_>, &mut FinishedRuns) -> Result<T>,
    ) -> Result<T> {
        let raise = sync && self.file.is_some() && self.durability == Durability::Normal;
        self.making_room(|database, transaction| {
            // Put back only after a commit, so that it is read again after a rollback.
            let key = (tree, backend.to_owned());
            let known = database.finished_runs.borrow_mut().remove(&key);
            let mut finished = known.map_or_else(|| FinishedRuns::load(transaction, tree, backend), Ok)?;
            if raise {
                database.set_durability(Durability::Full)?;
            }
            let outcome = transaction
                .atomically(|transaction| action(transaction, &mut finished))
                .map_err(|error| database.after_failed_write(error));
            if outcome.is_ok() {
                database.finished_runs.borrow_mut().insert(key, finished);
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

    /// Ends one stream's use of a content.
    pub(crate) fn unpin(&self, content: i64) {
        let count_down = |pins: &Pins| {
            let mut counts = pins.contents.borrow_mut();
            let others = counts.remove(&content).unwrap_or(1) - 1;
            counts.extend((others > 0).then_some((content, others)));
            others == 0
        };
        self.clean_up(count_down, |tx, was_last| tx.pins.has_garbage.update(|has| has || was_last));
    }

    /// Ends a use of something, and then frees what that leaves. This never reopens a released file.
    pub(crate) fn clean_up<T>(
        &self,
        end: impl FnOnce(&Pins) -> T,
        free: impl FnOnce(&mut Transaction<'_>, T),
    ) {
        let state = &mut *self.state.lock();
        let ended = end(&state.pins);
        if let Ok(mut tx) = self.transaction(state) {
            free(&mut tx, ended);
            state.sweep();
            self.after_call(state);
        }
    }

    fn transaction<'a>(&'a self, state: &'a State) -> Result<Transaction<'a>> {
        let outside = state.transaction()?;
        let is_meant = self.checkpoint_of.is_none_or(|owner| {
            let catalog = outside.catalog();
            catalog
                .trees
                .get(&self.tree)
                .is_some_and(|tree| tree.role == Role::Checkpoint && tree.owner == owner)
        });
        let mut tx = if is_meant { outside.in_tree(self.tree) } else { outside };
        tx.database.cache.borrow_mut().serve(tx.lineage.top());
        tx.record = self.record.as_deref();
        Ok(tx)
    }

    fn enter<T>(&self, action: impl FnOnce(&Database, &mut Transaction<'_>) -> Result<T>) -> Result<T> {
        let state = &mut *self.state.lock();
        if state.database.is_none() && !state.is_closed_for_good {
            state.database = Some(self.connect()?);
            if let Err(error) = state.collect_leftovers() {
                state.close();
                return Err(error);
            }
        }
        let outcome = self.transaction(state).and_then(|mut tx| {
            let outcome = action(tx.database, &mut tx);
            tx.collect_released();
            outcome
        });
        self.after_call(state);
        outcome
    }

    fn after_call(&self, state: &mut State) {
        state.footprint.set(state.database.as_ref().map_or(0, Database::memory_bytes));
        state.last_borrowed = state.is_borrowed.then(Instant::now);
        upkeep::start_if_needed(&self.state, state);
    }

    fn connect(&self) -> Result<Database> {
        let Some(file) = &self.file else { return Database::in_memory() };
        let mut database = Database::open(file, self.durability).map_err(|error| error.at_file(file))?;
        if let Some(outbox) = &self.outbox {
            database.noted_tables = shipment::start_noting(&database, outbox)?;
        }
        Ok(database)
    }
}
