use std::cell::Cell;
use std::time::{Duration, Instant};

const STEPS_BETWEEN_LOOKS: u32 = 64;
const PERIOD: Duration = Duration::from_millis(25);

/// Tells a busy program when to pass its output on, and to see whether it has been stopped.
pub struct Pulse {
    steps: Cell<u32>,
    last: Cell<Instant>,
}

impl Pulse {
    pub fn new() -> Self {
        Self { steps: 0.into(), last: Instant::now().into() }
    }

    pub fn is_due(&self) -> bool {
        self.steps.set((self.steps.get() + 1) % STEPS_BETWEEN_LOOKS);
        let is_due = self.steps.get() == 0 && self.last.get().elapsed() > PERIOD;
        if is_due {
            self.last.set(Instant::now());
        }
        is_due
    }
}
