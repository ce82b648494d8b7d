//! Text on its way to V8's compiler, with the code that an earlier isolate compiled from it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use workcell_protocol::{Format, Script};

use crate::code_cache::{self, BOOTSTRAP_UNIT, Key, ModuleKey};
use crate::fatal::outside_v8;

#[derive(Clone)]
enum Text {
    Unit(&'static str),
    Script(Arc<Script>),
}

/// Keeps its text alive while V8 reads it.
pub(crate) struct Source {
    text: Text,
    /// Absent if its code is not worth keeping.
    key: Option<Key>,
    cache: Option<Arc<[u8]>>,
    renews_cache: bool,
}

impl Source {
    pub(crate) fn of_unit(name: &str, text: &'static str) -> Self {
        let key = Key::Unit(name.to_owned());
        let renews_cache = match name {
            BOOTSTRAP_UNIT => is_time_to_renew(),
            _ => outside_v8(|| code_cache::is_due_for_renewal(&key)),
        };
        Self { renews_cache, ..Self::new(Text::Unit(text), Some(key)) }
    }

    pub(crate) fn of_script(name: &str, script: &Arc<Script>) -> Self {
        let key = script.digest.map(|digest| Key::Module(ModuleKey { digest, name: name.to_owned() }));
        let source = Self::new(Text::Script(Arc::clone(script)), key);
        let renews_cache = outside_v8(|| source.key.as_ref().is_some_and(code_cache::is_due_for_renewal));
        Self { renews_cache, ..source }
    }

    fn new(text: Text, key: Option<Key>) -> Self {
        Self { text, cache: outside_v8(|| key.as_ref().and_then(code_cache::get)), key, renews_cache: false }
    }

    pub(crate) fn code(&self) -> &str {
        match &self.text {
            Text::Unit(text) => text,
            Text::Script(script) => &script.code,
        }
    }

    pub(crate) fn is_commonjs(&self) -> bool {
        matches!(&self.text, Text::Script(script) if script.format == Format::CommonJs)
    }

    pub(crate) fn added_lines(&self) -> u8 {
        if let Text::Script(script) = &self.text { script.added_lines } else { 0 }
    }

    #[expect(clippy::unnecessary_box_returns, reason = "C++ can hold a Rust value only in a box")]
    pub(crate) fn without_cache(&self) -> Box<Self> {
        Box::new(Self { text: self.text.clone(), key: self.key.clone(), cache: None, ..*self })
    }

    pub(crate) fn cache(&self) -> &[u8] {
        self.cache.as_deref().unwrap_or_default()
    }

    pub(crate) fn is_cacheable(&self) -> bool {
        self.key.is_some()
    }

    pub(crate) fn renews_cache(&self) -> bool {
        self.renews_cache
    }

    pub(crate) fn keep_cache(&self, cache: &[u8]) {
        if let Some(key) = self.key.clone() {
            outside_v8(|| code_cache::put(key, cache));
        }
    }
}

/// Every isolate pays for each function in the bootstrap's cache, so that holds only those that runs have called.
/// It learns of them from isolates 1, 2, 4 and so on, and later from one in every `PERIOD`.
fn is_time_to_renew() -> bool {
    const PERIOD: u64 = 128;
    static ISOLATES: AtomicU64 = AtomicU64::new(1);
    let number = ISOLATES.fetch_add(1, Ordering::Relaxed);
    number.is_power_of_two() || number.is_multiple_of(PERIOD)
}
