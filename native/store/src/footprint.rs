//! How much memory a store holds, as its share of a total that its owner watches.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

#[derive(Default)]
pub struct Footprint {
    total: Arc<AtomicI64>,
    bytes: i64,
}

impl Footprint {
    pub fn within(total: Arc<AtomicI64>) -> Self {
        Self { total, bytes: 0 }
    }

    pub fn set(&mut self, bytes: i64) {
        if bytes != self.bytes {
            self.total.fetch_add(bytes - self.bytes, Ordering::Relaxed);
            self.bytes = bytes;
        }
    }
}

impl Drop for Footprint {
    fn drop(&mut self) {
        self.set(0);
    }
}
