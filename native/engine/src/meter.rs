use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// One ceiling over an isolate's heap and all that is held for it outside the heap.
///
/// The counters order no other memory, so relaxed access is enough.
#[derive(Debug)]
pub struct Meter {
    ceiling: usize,
    /// As of the last collection.
    heap: AtomicUsize,
    held: AtomicUsize,
    peak: AtomicUsize,
}

impl Meter {
    pub fn new(ceiling: usize) -> Arc<Self> {
        Arc::new(Self { ceiling, heap: 0.into(), held: 0.into(), peak: 0.into() })
    }

    pub fn ceiling(&self) -> usize {
        self.ceiling
    }

    pub fn peak(&self) -> usize {
        self.peak.load(Relaxed)
    }

    /// As of the last collection or measurement.
    pub fn heap(&self) -> usize {
        self.heap.load(Relaxed)
    }

    /// What is held outside the heap, which can outlive the isolate.
    pub fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    pub fn room(&self) -> usize {
        self.ceiling.saturating_sub(self.total())
    }

    pub fn is_over(&self) -> bool {
        self.total() > self.ceiling
    }

    /// Counts `bytes` until the charge is dropped, if they fit.
    pub fn try_charge(self: &Arc<Self>, bytes: usize) -> Option<Charge> {
        self.try_take(bytes).then(|| Charge { meter: Arc::clone(self), bytes })
    }

    /// Counts `bytes` that are already in use, whether or not they fit.
    pub fn charge(self: &Arc<Self>, bytes: usize) -> Charge {
        self.take(bytes);
        Charge { meter: Arc::clone(self), bytes }
    }

    pub(crate) fn try_take(&self, bytes: usize) -> bool {
        let fits = bytes <= self.room();
        if fits {
            self.take(bytes);
        }
        fits
    }

    pub(crate) fn take(&self, bytes: usize) {
        self.held.fetch_add(bytes, Relaxed);
        self.peak.fetch_max(self.total(), Relaxed);
    }

    pub(crate) fn give_back(&self, bytes: usize) {
        self.held.fetch_sub(bytes, Relaxed);
    }

    pub(crate) fn set_heap(&self, bytes: usize) {
        self.heap.store(bytes, Relaxed);
        self.peak.fetch_max(self.total(), Relaxed);
    }

    fn total(&self) -> usize {
        self.heap.load(Relaxed).saturating_add(self.held.load(Relaxed))
    }
}

/// Bytes counted against a [`Meter`] for as long as this lives.
#[derive(Debug)]
pub struct Charge {
    meter: Arc<Meter>,
    bytes: usize,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.meter.give_back(self.bytes);
    }
}
