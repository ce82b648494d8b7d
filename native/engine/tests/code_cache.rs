//! The crate links only inside Node, so the one module that needs no V8 is compiled in by its path.
#![cfg(test)]

#[path = "../src/code_cache.rs"]
mod code_cache;

use code_cache::{Key, ModuleKey, get, put};

#[test]
fn a_full_cache_forgets_the_module_that_has_gone_unused_the_longest() {
    let module = |name: &str| Key::Module(ModuleKey { digest: [0; 32], name: name.to_owned() });
    let (unit, code) = (|| Key::Unit("core".to_owned()), vec![0; 30 << 20]);
    put(unit(), &code);
    for name in ["a", "b", "b"] {
        put(module(name), &code);
    }
    assert!(get(&module("a")).is_some());
    put(module("c"), &code);
    let are_kept = [unit(), module("a"), module("b"), module("c")].map(|key| get(&key).is_some());
    assert_eq!(are_kept, [true, true, false, true]);
}
