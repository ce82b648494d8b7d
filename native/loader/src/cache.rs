//! Remembers prepared texts for the whole process, by their content.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock};

use hashlink::LinkedHashMap;
use parking_lot::Mutex;
use workcell_protocol::Digest;

use crate::prepare::Prepared;

const MAX_BYTES: usize = 64 << 20;
/// Covers an entry's key, its structures and the allocator's own records.
const ENTRY_OVERHEAD: usize = 512;

#[derive(Default)]
struct Cache {
    /// The one that has gone unused the longest comes first.
    entries: LinkedHashMap<Digest, Arc<Prepared>>,
    bytes: usize,
}

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

fn weight(prepared: &Prepared) -> usize {
    ENTRY_OVERHEAD + prepared.footprint()
}

pub fn get(key: &Digest) -> Option<Arc<Prepared>> {
    CACHE.lock().entries.to_back(key).cloned()
}

pub fn put(key: Digest, prepared: &Arc<Prepared>) {
    let cache = &mut *CACHE.lock();
    cache.bytes += weight(prepared);
    cache.bytes -= cache.entries.insert(key, Arc::clone(prepared)).map_or(0, |old| weight(&old));
    while cache.bytes > MAX_BYTES
        && let Some((_, oldest)) = cache.entries.pop_front()
    {
        cache.bytes -= weight(&oldest);
    }
}

/// Notes the key too. A mistake either way costs only time.
pub fn was_seen_lately(key: &Digest) -> bool {
    static MARKS: [AtomicU32; 256] = [const { AtomicU32::new(0) }; 256];
    let [slot, a, b, c, d, ..] = *key;
    let mark = u32::from_le_bytes([a, b, c, d]);
    MARKS[usize::from(slot)].swap(mark, Ordering::Relaxed) == mark
}
