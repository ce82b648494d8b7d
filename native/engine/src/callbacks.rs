//! What C++ calls back. A panic that unwound into V8 would end the process, so ops catch theirs.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use workcell_protocol::{Args, Fault, Value};

use crate::bridge::{self, Local};
use crate::convert::{self, Failure, Reader};
use crate::fatal::{inside_v8, outside_v8};
use crate::source::Source;
use crate::{Embedder, Meter};

/// V8 cannot survive the failure of the small allocations that it makes for itself.
const ALWAYS_GRANTED_BYTES: usize = 256;

/// The least that a terminating isolate is lent, so that the allocation under way can succeed.
const MIN_HEADROOM_BYTES: usize = 384 << 20;

/// The state that an [`Isolate`](crate::Isolate) shares with its callbacks.
pub(crate) struct Shared {
    pub(crate) embedder: Rc<dyn Embedder>,
    pub(crate) meter: Arc<Meter>,
    pub(crate) hook_arguments: Cell<Vec<Value>>,
    pub(crate) ran_out_of_memory: Cell<bool>,
}

/// The methods here need this thread to have its isolate, which holds whenever a `Shared` is reachable.
impl Shared {
    /// Brings the meter up to date. V8 lets one new object pass any limit, which is caught here.
    pub(crate) fn measure(&self) {
        // SAFETY: see above.
        let usage = unsafe { bridge::heap_usage() };
        self.meter.set_heap(usage.used);
        if usage.new_large_objects > self.meter.ceiling() {
            self.run_out_of_memory();
        }
    }

    /// What looks like too much may be garbage. The full collection decides, in `after_collection`.
    pub(crate) fn collect_if_over(&self) {
        if self.meter.is_over() && !self.ran_out_of_memory.get() {
            crate::collect_garbage();
            if self.meter.is_over() {
                self.run_out_of_memory();
            }
        }
    }

    fn run_out_of_memory(&self) {
        if !self.ran_out_of_memory.replace(true) {
            outside_v8(|| self.embedder.out_of_memory());
        }
        // SAFETY: see above.
        unsafe { bridge::remote() }.terminate();
    }

    pub(crate) fn quarantine(&self, message: &str, out_of_memory: bool) -> ! {
        drop(catch_unwind(AssertUnwindSafe(|| outside_v8(|| self.embedder.fatal(message, out_of_memory)))));
        loop {
            std::thread::park();
        }
    }
}

pub(crate) struct Callbacks(pub(crate) Rc<Shared>);

impl Callbacks {
    pub(crate) fn on_op(&self, args: &[Local]) -> Local {
        let attempt = catch_unwind(AssertUnwindSafe(|| self.run_op(args)));
        match attempt.unwrap_or_else(|_| Err(Failure::Fault(Fault::internal("an operation panicked")))) {
            Ok(answer) => return answer,
            // SAFETY: this is a callback from V8.
            Err(Failure::Fault(fault)) => unsafe {
                if let Ok(fields) = convert::write(&fault.into()) {
                    bridge::throw_fault(fields);
                }
            },
            Err(Failure::Thrown) => {}
        }
        Local::default()
    }

    fn run_op(&self, args: &[Local]) -> Result<Local, Failure> {
        let mut reader = Reader { bytes_left: self.0.meter.ceiling() };
        // SAFETY: these are the arguments of the callback that we are in.
        let values = args.iter().map(|&arg| unsafe { reader.read(arg, 0) }).collect::<Result<Vec<_>, _>>()?;
        let mut args = Args::from(values);
        let name = args.text().map_err(Failure::Fault)?;
        let answer = outside_v8(|| self.0.embedder.op(&name, args)).map_err(Failure::Fault)?;
        // SAFETY: as above.
        unsafe { convert::write(&answer) }
    }

    /// The op `write`, for a line that the bridge has put together. False if that failed.
    pub(crate) fn on_print(&self, is_stderr: bool, line: &[u8]) -> bool {
        let write = || self.0.embedder.op("write", vec![is_stderr.into(), line.to_vec().into()].into());
        matches!(catch_unwind(AssertUnwindSafe(|| outside_v8(write))), Ok(Ok(_)))
    }

    pub(crate) fn hook_arguments(&self, converted: &mut Vec<Local>) -> bool {
        let values = self.0.hook_arguments.take();
        // SAFETY: `call_hook` calls this inside its handle scope.
        converted.extend(values.iter().map_while(|value| unsafe { convert::write(value) }.ok()));
        converted.len() == values.len()
    }

    #[expect(clippy::unnecessary_box_returns, reason = "C++ can hold a Rust value only in a box")]
    pub(crate) fn unit(&self, name: &str) -> Box<Source> {
        Box::new(Source::of_unit(name, self.0.embedder.unit(name).unwrap_or_default()))
    }

    pub(crate) fn resolve(&self, referrer: &str, specifier: &str) -> String {
        self.0.embedder.resolve(referrer, specifier).unwrap_or_default()
    }

    pub(crate) fn on_interrupt(&self) {
        // SAFETY: this is a callback from V8.
        let frames = || inside_v8(|| unsafe { bridge::current_stack() });
        drop(catch_unwind(AssertUnwindSafe(|| outside_v8(|| self.0.embedder.interrupted(&frames)))));
        self.0.collect_if_over();
    }

    pub(crate) fn interrupt_in(&self, seconds: f64) {
        let delay = Duration::try_from_secs_f64(seconds).ok();
        drop(catch_unwind(AssertUnwindSafe(|| outside_v8(|| self.0.embedder.interrupt_in(delay)))));
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.0.embedder.has_ended()
    }

    pub(crate) fn before_collection(&self) {
        // SAFETY: this is a callback from V8.
        if unsafe { bridge::heap_usage() }.new_large_objects > self.0.meter.ceiling() {
            self.0.measure();
        }
    }

    pub(crate) fn after_collection(&self, was_full: bool) {
        self.0.measure();
        if !self.0.meter.is_over() {
            return;
        }
        // SAFETY: this is a callback from V8.
        if was_full && unsafe { bridge::heap_usage() }.used > self.0.meter.ceiling() {
            return self.0.run_out_of_memory();
        }
        // A collection cannot start another, and dead buffers are freed only after this one.
        // SAFETY: as above.
        unsafe { bridge::remote() }.interrupt();
    }

    /// Lends memory once. Code that cannot be interrupted and still wants more is quarantined.
    pub(crate) fn on_heap_limit(&self, limit: usize, initial: usize, is_for_buffer: bool) -> usize {
        // A refused buffer throws. If the heap is full as well, the next collection finds that.
        if !is_for_buffer {
            self.0.run_out_of_memory();
        }
        limit.max(initial.saturating_add(initial.max(MIN_HEADROOM_BYTES)))
    }

    #[expect(clippy::needless_pass_by_value, reason = "C++ hands the string over")]
    pub(crate) fn on_fatal(&self, message: String, out_of_memory: bool) {
        self.0.quarantine(&message, out_of_memory);
    }
}

/// What V8's other threads may touch.
pub(crate) struct Allowance {
    pub(crate) meter: Arc<Meter>,
    pub(crate) wake: Box<dyn Fn() + Send + Sync>,
}

impl Allowance {
    pub(crate) fn ceiling(&self) -> usize {
        self.meter.ceiling()
    }

    pub(crate) fn take(&self, bytes: usize) -> bool {
        if bytes > ALWAYS_GRANTED_BYTES {
            return self.meter.try_take(bytes);
        }
        self.meter.take(bytes);
        true
    }

    pub(crate) fn give_back(&self, bytes: usize) {
        self.meter.give_back(bytes);
    }

    pub(crate) fn wake(&self) {
        outside_v8(&self.wake);
    }
}
