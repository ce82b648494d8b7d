//! Bounds the runs that the whole process has at once, and shares them out among workspaces.
//!
//! The runs themselves queue with the application, and only the first of each queue has a claim here.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::Connection;
use crate::background::Job;

/// Runs that are started for others may need each other, as the commands of a pipeline do.
const MIN_NESTED_SLOTS: usize = 32;

/// The limit, and how deeply the runs are nested. A run waits only for deeper ones, so no wait is circular.
type PoolKey = (usize, u32);

/// The address of a workspace's store.
type Tenant = usize;

#[derive(Default)]
struct Pool {
    held: usize,
    held_by: BTreeMap<Tenant, usize>,
    /// In order of arrival, each with whom to tell.
    waiting: BTreeMap<u64, (Tenant, Option<Job>)>,
    last_claim: u64,
}

static POOLS: Mutex<BTreeMap<PoolKey, Pool>> = Mutex::new(BTreeMap::new());

impl Pool {
    fn give(&mut self, tenant: Tenant) {
        self.held += 1;
        *self.held_by.entry(tenant).or_default() += 1;
    }

    fn take_back(&mut self, tenant: Tenant) {
        self.held -= 1;
        if let Some(count) = self.held_by.remove(&tenant).filter(|count| *count > 1) {
            self.held_by.insert(tenant, count - 1);
        }
    }

    /// Serves the workspace that holds the fewest, and among equals the one that has waited longest.
    fn pass_on(&mut self) -> Option<Job> {
        let (&next, _) = self.waiting.iter().min_by_key(|(_, (tenant, _))| self.held_by.get(tenant))?;
        let (tenant, listener) = self.waiting.remove(&next)?;
        self.give(tenant);
        listener
    }
}

/// The right to have one run, or a place in the line for it. Dropping it gives either up.
pub struct Slot {
    pool: PoolKey,
    tenant: Tenant,
    claim: u64,
}

impl Slot {
    pub fn claim(connection: &Connection, limit: usize, depth: u32) -> Self {
        let (key, tenant) = ((limit, depth), Arc::as_ptr(&connection.store).addr());
        let size = if depth == 0 { limit } else { limit.max(MIN_NESTED_SLOTS) };
        let mut pools = POOLS.lock();
        let pool = pools.entry(key).or_default();
        pool.last_claim += 1;
        if pool.held < size {
            pool.give(tenant);
        } else {
            pool.waiting.insert(pool.last_claim, (tenant, None));
        }
        Self { pool: key, tenant, claim: pool.last_claim }
    }

    pub fn is_held(&self) -> bool {
        POOLS.lock().get(&self.pool).is_some_and(|pool| !pool.waiting.contains_key(&self.claim))
    }

    /// `listener` is called on any thread, and must not block.
    pub fn when_held(&self, listener: impl FnOnce() + Send + 'static) {
        let mut pools = POOLS.lock();
        if let Some((_, waiter)) =
            pools.get_mut(&self.pool).and_then(|pool| pool.waiting.get_mut(&self.claim))
        {
            *waiter = Some(Box::new(listener));
        } else {
            drop(pools);
            listener();
        }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        let mut pools = POOLS.lock();
        let Some(pool) = pools.get_mut(&self.pool) else { return };
        if let Some(_unserved) = pool.waiting.remove(&self.claim) {
            return drop(pools);
        }
        pool.take_back(self.tenant);
        let next = pool.pass_on();
        if pool.held == 0 {
            pools.remove(&self.pool);
        }
        drop(pools);
        if let Some(listener) = next {
            listener();
        }
    }
}
