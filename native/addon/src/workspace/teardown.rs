//! Frees storage files as their Node thread ends. Its runs hold the store for a while longer, and the
//! application may open the file again as soon as `worker.terminate()` resolves.

use std::cell::RefCell;
use std::sync::{Arc, Weak};

use napi::Env;
use workcell_store::Store;

thread_local! {
    /// `None` until the hook has been added.
    static STORES: RefCell<Option<Vec<Weak<Store>>>> = const { RefCell::new(None) };
}

pub(super) fn close_with_this_thread(env: Env, store: &Arc<Store>) -> napi::Result<()> {
    if STORES.with_borrow(Option::is_none) {
        env.add_env_cleanup_hook((), |()| {
            STORES.take().iter().flatten().filter_map(Weak::upgrade).for_each(|store| store.close_for_good());
        })?;
    }
    STORES.with_borrow_mut(|stores| {
        let stores = stores.get_or_insert_default();
        // Only when it would grow, so that making a workspace takes constant time on average.
        if stores.len() == stores.capacity() {
            stores.retain(|store| store.strong_count() > 0);
            stores.reserve(stores.len());
        }
        stores.push(Arc::downgrade(store));
    });
    Ok(())
}
