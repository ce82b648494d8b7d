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

#[derive(Default)]
struct Cache {
    units: HashMap<String, Arc<[u8]>>,
    /// The one that has gone unused the longest comes first.
    modules: LinkedHashMap<ModuleKey, Arc<[u8]>>,
    module_bytes: usize,
}

static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

pub(crate) fn get(key: &Key) -> Option<Arc<[u8]>> {
    let mut cache = CACHE.lock();
    match key {
        Key::Unit(name) => cache.units.get(name).cloned(),
        Key::Module(key) => cache.modules.to_back(key).cloned(),
    }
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
        self.module_bytes -= self.modules.remove(&key).map_or(0, |old| key.weight(&old));
        self.module_bytes += key.weight(&code);
        self.modules.insert(key, code);
        while self.module_bytes > MAX_MODULE_BYTES
            && let Some((key, code)) = self.modules.pop_front()
        {
            self.module_bytes -= key.weight(&code);
        }
    }
}
