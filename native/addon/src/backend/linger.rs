//! Keeps Node's thread awake for a moment after it has answered a guest that calls again at once.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use workcell_gate::Run;
use workcell_gate::spin::Spinner;

/// About twice what a guest takes from an answer to its next call.
const WAIT: Duration = Duration::from_micros(40);

/// Of all runs, so that waiting for one never holds up another.
static NOTICES_SENT: AtomicU64 = AtomicU64::new(0);

pub(super) fn count_notice() {
    NOTICES_SENT.fetch_add(1, Relaxed);
}

/// One run's habits. Only Node's thread uses it.
#[derive(Default)]
pub(super) struct Linger {
    run: OnceLock<Weak<Run>>,
    spinner: Spinner,
    notices_at_answer: AtomicU64,
    is_planned: AtomicBool,
}

impl Linger {
    /// Called just before an answer. True if a [`wait`](Self::wait) should follow it.
    pub(super) fn plan(&self, run: &Arc<Run>) -> bool {
        self.run.get_or_init(|| Arc::downgrade(run));
        self.notices_at_answer.store(NOTICES_SENT.load(Relaxed), Relaxed);
        self.spinner.is_due() && !self.is_planned.swap(true, Relaxed)
    }

    pub(super) fn wait(&self) {
        self.is_planned.store(false, Relaxed);
        let before = self.notices_at_answer.load(Relaxed);
        let has_notice = || NOTICES_SENT.load(Relaxed) != before;
        match self.run.get().and_then(Weak::upgrade).and_then(|run| run.line()) {
            Some(line) if !has_notice() => {
                line.lend(&mut |socket| _ = self.spinner.spin(WAIT, || !socket.listen() || has_notice()));
            }
            _ => _ = self.spinner.spin(WAIT, has_notice),
        }
    }
}
