//! Remembers recently parsed texts for the whole process, by the hash of their content.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::{Parsed, Problem};
use crate::Language;

/// Most shorter texts are run once, so they are kept only from their second time.
const ALWAYS_KEPT_BYTES: usize = 4096;
const GENERATION_BYTES: usize = 8 << 20;
/// Covers an entry's key, its structures and the allocator's own records.
const ENTRY_OVERHEAD: usize = 512;

type Key = (blake3::Hash, Option<Language>);

/// When the young generation is full it replaces the old one. An entry in use moves to the young.
#[derive(Default)]
struct Cache {
    young: HashMap<Key, Arc<Parsed>>,
    young_bytes: usize,
    old: HashMap<Key, Arc<Parsed>>,
}

static CACHE: Lazy<Mutex<Cache>> = Lazy::new(Mutex::default);

impl Cache {
    fn get(&mut self, key: Key) -> Option<Arc<Parsed>> {
        if let Some(parsed) = self.young.get(&key) {
            return Some(Arc::clone(parsed));
        }
        let parsed = self.old.remove(&key)?;
        self.insert(key, &parsed);
        Some(parsed)
    }

    fn insert(&mut self, key: Key, parsed: &Arc<Parsed>) {
        let bytes = weight(parsed);
        if bytes > GENERATION_BYTES {
            return;
        }
        if self.young_bytes + bytes > GENERATION_BYTES {
            self.old = mem::take(&mut self.young);
            self.young_bytes = 0;
        }
        if self.young.insert(key, Arc::clone(parsed)).is_none() {
            self.young_bytes += bytes;
        }
    }
}

fn weight(parsed: &Parsed) -> usize {
    let names = parsed.static_imports.iter().chain(&parsed.dynamic_imports).chain(&parsed.exports);
    let name_bytes: usize = names.map(|name| size_of::<String>() + name.len()).sum();
    let map_bytes = parsed.script.line_map.as_ref().map_or(0, |map| size_of_val(map.0.as_slice()));
    ENTRY_OVERHEAD + parsed.script.code.len() + map_bytes + name_bytes
}

/// Notes the text too. A mistake either way costs only time.
fn was_seen_lately(hash: &blake3::Hash) -> bool {
    static MARKS: [AtomicU32; 256] = [const { AtomicU32::new(0) }; 256];
    let [slot, a, b, c, d, ..] = *hash.as_bytes();
    let mark = u32::from_le_bytes([a, b, c, d]);
    MARKS[usize::from(slot)].swap(mark, Ordering::Relaxed) == mark
}

/// `parse` runs with the cache unlocked, so that one slow text holds up no other.
pub fn remember(
    text: &str,
    language: Option<Language>,
    parse: impl FnOnce() -> Result<Parsed, Problem>,
) -> Result<Arc<Parsed>, Problem> {
    let key = (blake3::hash(text.as_bytes()), language);
    if let Some(parsed) = CACHE.lock().get(key) {
        return Ok(parsed);
    }
    let mut parsed = parse()?;
    if text.len() < ALWAYS_KEPT_BYTES && !was_seen_lately(&key.0) {
        return Ok(Arc::new(parsed));
    }
    if let Some(script) = Arc::get_mut(&mut parsed.script) {
        script.digest = Some(blake3::hash(script.code.as_bytes()).into());
    }
    let parsed = Arc::new(parsed);
    CACHE.lock().insert(key, &parsed);
    Ok(parsed)
}
