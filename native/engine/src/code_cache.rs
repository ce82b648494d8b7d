//! V8's compiled code, kept for the life of the process so that each isolate need not parse again.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use hashlink::LinkedHashMap;
use parking_lot::Mutex;

/// For guests' modules. workcell's own units are few, and always kept.
const MAX_MODULE_BYTES: usize = 64 << 20;

#[derive(Clone)]
pub(crate) enum Key {
    Unit(String),
    Module(ModuleKey),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct ModuleKey {
    pub(crate) digest: [u8; 32],
    /// The V8 of Node 20 takes a module's name from its cached code, and `import()` resolves against that.
    pub(crate) name: String,
}

impl ModuleKey {
    fn weight(&self, code: &[u8]) -> usize {
        size_of::<Self>() + self.name.len() + code.len()
    }
}

struct Kept {
    code: Arc<[u8]>,
    uses: u64,
}

#[derive(Default)]
struct Cache {
    units: HashMap<String, Arc<[u8]>>,
    /// The one that has gone unused the longest comes first.
    modules: LinkedHashMap<ModuleKey, Kept>,
    module_bytes: usize,
}

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

pub(crate) fn get(key: &Key) -> Option<Arc<[u8]>> {
    let mut cache = CACHE.lock();
    match key {
        Key::Unit(name) => cache.units.get(name).cloned(),
        Key::Module(key) => cache.modules.to_back(key).map(|kept| {
            kept.uses += 1;
            Arc::clone(&kept.code)
        }),
    }
}

/// A module's code holds the functions that had been called when it was made, and later runs call others.
/// So it is made again after uses 4, 16 and 64, and then after one in every `PERIOD`.
pub(crate) fn is_due_for_renewal(key: &Key) -> bool {
    const PERIOD: u64 = 256;
    let Key::Module(key) = key else { return false };
    let uses = CACHE.lock().modules.get(key).map(|kept| kept.uses);
    uses.is_some_and(|uses| matches!(uses, 4 | 16 | 64) || uses.is_multiple_of(PERIOD))
}

pub(crate) fn put(key: Key, code: &[u8]) {
    let code = Arc::from(code);
    let mut cache = CACHE.lock();
    match key {
        Key::Unit(name) => drop(cache.units.insert(name, code)),
        Key::Module(key) => cache.put_module(key, code),
    }
}

impl Cache {
    fn put_module(&mut self, key: ModuleKey, code: Arc<[u8]>) {
        let old = self.modules.remove(&key);
        self.module_bytes -= old.as_ref().map_or(0, |old| key.weight(&old.code));
        self.module_bytes += key.weight(&code);
        self.modules.insert(key, Kept { code, uses: old.map_or(0, |old| old.uses) });
        while self.module_bytes > MAX_MODULE_BYTES
            && let Some((key, Kept { code, .. })) = self.modules.pop_front()
        {
            self.module_bytes -= key.weight(&code);
        }
    }
}
