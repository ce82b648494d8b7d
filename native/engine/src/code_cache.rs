//! V8's compiled code, kept for the life of the process so that each isolate need not parse again.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

/// For guests' modules. workcell's own units are few, and always kept.
const MAX_MODULE_BYTES: usize = 64 << 20;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Key {
    Unit(String),
    Module([u8; 32]),
}

struct Entry {
    code: Arc<[u8]>,
    last_use: u64,
}

struct Cache {
    entries: BTreeMap<Key, Entry>,
    clock: u64,
}

static CACHE: Mutex<Cache> = Mutex::new(Cache { entries: BTreeMap::new(), clock: 0 });

pub(crate) fn get(key: &Key) -> Option<Arc<[u8]>> {
    let cache = &mut *CACHE.lock();
    let entry = cache.entries.get_mut(key)?;
    cache.clock += 1;
    entry.last_use = cache.clock;
    Some(Arc::clone(&entry.code))
}

pub(crate) fn put(key: Key, code: &[u8]) {
    let code = Arc::from(code);
    let cache = &mut *CACHE.lock();
    cache.clock += 1;
    cache.entries.insert(key, Entry { code, last_use: cache.clock });
    loop {
        let modules = || cache.entries.iter().filter(|(key, _)| matches!(key, Key::Module(_)));
        if modules().map(|(_, entry)| entry.code.len()).sum::<usize>() <= MAX_MODULE_BYTES {
            return;
        }
        let Some(oldest) = modules().min_by_key(|(_, entry)| entry.last_use).map(|(key, _)| key.clone())
        else {
            return;
        };
        cache.entries.remove(&oldest);
    }
}
