//! The crate links only inside Node, so the one module that needs no V8 is compiled in by its path.
#![cfg(test)]

#[path = "../src/code_cache.rs"]
mod code_cache;

use code_cache::{Key, ModuleKey, get, is_due_for_renewal, put};

/// The tests share the process's one cache.
static TURN: parking_lot::Mutex<()> = parking_lot::Mutex::new(());

#[test]
fn a_full_cache_forgets_the_module_that_has_gone_unused_the_longest() {
    let _turn = TURN.lock();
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

#[test]
fn the_code_of_a_module_is_renewed_ever_more_rarely() {
    let _turn = TURN.lock();
    let key = Key::Module(ModuleKey { digest: [1; 32], name: "renewed".to_owned() });
    put(key.clone(), &[0]);
    let is_renewed = |_: &u32| {
        let is_due = get(&key).is_some() && is_due_for_renewal(&key);
        if is_due {
            put(key.clone(), &[0]);
        }
        is_due
    };
    assert_eq!((1..600).filter(is_renewed).collect::<Vec<_>>(), [4, 16, 64, 256, 512]);
}
