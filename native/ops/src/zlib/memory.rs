//! An allocator for brotli, whose needs depend on its input. It charges each block to the guest.
//! It also refuses once the guest must stop, which is the only way to interrupt the library.

use std::cell::Cell;

use brotli::enc::BrotliAlloc;
use brotli::{Allocator, SliceWrapper, SliceWrapperMut};
use scoped_tls_hkt::scoped_thread_local;
use workcell_protocol::Fault;

use crate::{Budget, Reservation};

struct Account<'a> {
    budget: &'a dyn Budget,
    refusal: Cell<Option<Fault>>,
}

// A codec outlives the op that lends it a budget, so its allocator cannot hold one.
scoped_thread_local!(static ACCOUNT: for<'a> &'a Account<'a>);

/// Charges what `work` allocates to `budget`. A refusal replaces whatever the library made of it.
pub(super) fn within<T>(budget: &dyn Budget, work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    budget.checkpoint()?;
    let account = Account { budget, refusal: Cell::new(None) };
    let outcome = ACCOUNT.set(&account, work);
    account.refusal.take().map_or(outcome, Err)
}

#[derive(Default)]
pub(super) struct Block<T> {
    items: Vec<T>,
    _reservation: Option<Reservation>,
}

impl<T> SliceWrapper<T> for Block<T> {
    fn slice(&self) -> &[T] {
        &self.items
    }
}

impl<T> SliceWrapperMut<T> for Block<T> {
    fn slice_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

pub(super) struct Metered;

impl<T: Clone + Default> Allocator<T> for Metered {
    type AllocatedMemory = Block<T>;

    /// The library takes an empty block as a failure.
    fn alloc_cell(&mut self, length: usize) -> Block<T> {
        ACCOUNT.with(|Account { budget, refusal }| {
            match budget.checkpoint().and_then(|()| budget.reserve(length.saturating_mul(size_of::<T>()))) {
                Ok(reservation) => {
                    Block { items: vec![T::default(); length], _reservation: Some(reservation) }
                }
                Err(fault) => {
                    refusal.set(Some(fault));
                    Block::default()
                }
            }
        })
    }

    fn free_cell(&mut self, _block: Block<T>) {}
}

impl BrotliAlloc for Metered {}
