//! Waiting without sleeping, for as long as that pays. Waking a sleeping core costs more than the rest of a call.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// So many misses in a row are forgiven, since the first calls of a run are slow.
const FREE_MISSES: u32 = 4;
/// Each further one doubles the number of waits that go without a spin, up to this power of two.
const MAX_REST_POWER: u32 = 8;

/// A thread that yields for this long has lost its core to other work.
const LOST_TURN: Duration = Duration::from_millis(1);
/// After two close together, nobody yields for so many times as long, which bounds what it costs a busy machine.
const REST_PER_LOSS: u32 = 64;
const MAX_CROWDED: Duration = Duration::from_millis(500);

/// The end of the last lost turn, or of the rest that followed it.
static CROWDED_UNTIL: Mutex<Option<Instant>> = Mutex::new(None);

pub static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

/// One thread's record with one correspondent.
#[derive(Default)]
pub struct Spinner {
    misses: AtomicU32,
    rests_left: AtomicU32,
}

impl Spinner {
    /// Whether this wait should spin. If so, [`spin`](Self::spin) is to follow.
    pub fn is_due(&self) -> bool {
        *CORES > 1 && self.rests_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    }

    /// Gives whether `has_come` said so in time.
    pub fn spin(&self, patience: Duration, mut has_come: impl FnMut() -> bool) -> bool {
        let start = Instant::now();
        let may_yield = CROWDED_UNTIL.lock().is_none_or(|until| until < start);
        loop {
            if has_come() {
                self.misses.store(0, Relaxed);
                return true;
            }
            let now = if may_yield { yield_turn() } else { Instant::now() };
            if now - start >= patience {
                break;
            }
            std::hint::spin_loop();
        }
        let beyond = self.misses.fetch_add(1, Relaxed).checked_sub(FREE_MISSES);
        self.rests_left.store(beyond.map_or(0, |power| 1 << power.min(MAX_REST_POWER)), Relaxed);
        false
    }
}

/// Whoever must answer may be queued on this core. Two that both stay runnable are soon given one each.
fn yield_turn() -> Instant {
    let before = Instant::now();
    std::thread::yield_now();
    let after = Instant::now();
    let lost = after - before;
    if lost > LOST_TURN {
        let mut until = CROWDED_UNTIL.lock();
        let is_repeated = until.is_some_and(|until| before < until + lost);
        *until = Some(if is_repeated { after + (lost * REST_PER_LOSS).min(MAX_CROWDED) } else { after });
    }
    after
}
