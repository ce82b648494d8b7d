//! Remembers recently parsed texts for the whole process, by the hash of their content.

use std::collections::HashMap;
use std::mem;
use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::{Parsed, Problem};
use crate::Language;

/// A shorter text parses in microseconds, and is seldom seen twice.
const MIN_TEXT_BYTES: usize = 512;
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

/// `parse` runs with the cache unlocked, so that one slow text holds up no other.
pub fn remember(
    text: &str,
    language: Option<Language>,
    parse: impl FnOnce() -> Result<Parsed, Problem>,
) -> Result<Arc<Parsed>, Problem> {
    if text.len() < MIN_TEXT_BYTES {
        return parse().map(Arc::new);
    }
    let key = (blake3::hash(text.as_bytes()), language);
    if let Some(parsed) = CACHE.lock().get(key) {
        return Ok(parsed);
    }
    let parsed = Arc::new(parse()?);
    CACHE.lock().insert(key, &parsed);
    Ok(parsed)
}
