use std::cell::Cell;
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use cxx::{SharedPtr, UniquePtr};
use workcell_protocol::{Fault, Rejection, Script, Value};

use crate::bridge::{self, IsolateOptions};
use crate::callbacks::{Allowance, Callbacks, Shared};
use crate::code_cache::BOOTSTRAP_UNIT;
use crate::fatal::inside_v8;
use crate::source::Source;
use crate::{Embedder, Meter};

/// What a guest's own calls may use, which is about what Node allows.
const GUEST_STACK_BYTES: usize = 1 << 20;

/// The stack that a thread needs to run an isolate. The rest is for V8 and Rust beneath the guest.
pub const THREAD_STACK_BYTES: usize = 4 * GUEST_STACK_BYTES;

const MAX_YOUNG_BYTES: usize = 48 << 20;

static ATTACHED: AtomicBool = AtomicBool::new(false);

static ASKS_FOR_NODE_SNAPSHOT: LazyLock<bool> =
    LazyLock::new(|| std::env::var_os("WORKCELL_NODE_SNAPSHOT").is_some());

thread_local! {
    /// Set exactly while this thread has an isolate. A plain pointer, so that a signal handler can read it.
    static CURRENT: Cell<Option<NonNull<Shared>>> = const { Cell::new(None) };
}

/// Finds Node's V8. Call it on a thread that is running Node's JavaScript, before making an isolate.
pub fn attach_to_node() {
    // Now, because a helper is about to give up its environment.
    LazyLock::force(&ASKS_FOR_NODE_SNAPSHOT);
    ATTACHED.store(bridge::attach_to_node(), Ordering::Release);
}

/// Calls back when the calling thread's Node ends, whether by itself or by `process.exit`.
pub fn at_node_exit(callback: fn()) {
    bridge::at_node_exit(callback);
}

/// Frees all that this thread's isolate no longer uses, and brings its meter up to date.
pub fn collect_garbage() {
    if CURRENT.get().is_some() {
        // SAFETY: this thread has an isolate.
        inside_v8(|| unsafe { bridge::collect_garbage() });
    }
}

/// Compiles one of the guest's modules in this thread's isolate, which keeps it under `name`. No guest code runs.
/// Gives the specifiers of an ES module's static imports.
pub fn compile(name: &str, script: &Arc<Script>) -> Result<Vec<String>, Rejection> {
    let source = Source::of_script(name, script);
    // SAFETY: this thread has an isolate.
    match CURRENT.get().map(|_| inside_v8(|| unsafe { bridge::compile(name, &source) })) {
        Some(outcome) if outcome.is_compiled => Ok(outcome.requests),
        Some(bridge::Compilation { message, line, column, .. }) if !message.is_empty() => {
            Err(Rejection::Syntax { message, line, column })
        }
        _ => Err(Rejection::TooDeep),
    }
}

/// Brings the meter of this thread's isolate up to date.
pub fn measure_heap() {
    if let Some(shared) = CURRENT.get() {
        // SAFETY: it points into the isolate's `Rc` for exactly as long as it is set.
        unsafe { shared.as_ref() }.measure();
    }
}

/// Ends the process without Node's teardown, which crashes while an isolate of ours is alive.
pub fn exit_now(code: i32) {
    bridge::exit_now(code);
}

/// Returns only if this thread has no isolate.
pub(crate) fn quarantine_current(cause: &str) {
    if let Some(shared) = CURRENT.get() {
        // SAFETY: it points into the isolate's `Rc` for exactly as long as it is set.
        unsafe { shared.as_ref() }.quarantine(cause, false);
    }
}

/// V8 does not promise that its default snapshot works beside Node's. It is known to on Linux x64.
fn needs_node_snapshot() -> bool {
    !cfg!(all(target_os = "linux", target_arch = "x86_64")) || *ASKS_FOR_NODE_SNAPSHOT
}

/// A V8 isolate with one context. It belongs to the thread that made it, which the `Rc` enforces.
pub struct Isolate {
    native: UniquePtr<bridge::Isolate>,
    shared: Rc<Shared>,
}

// Every `unsafe` block below needs this thread to have an isolate, and `self` is that isolate.
#[expect(clippy::undocumented_unsafe_blocks)]
impl Isolate {
    /// Makes an isolate and runs the bootstrap in it. V8 calls `wake`, from any thread, when it posts a task.
    pub fn new(
        embedder: Rc<dyn Embedder>,
        meter: Arc<Meter>,
        wake: Box<dyn Fn() + Send + Sync>,
    ) -> Result<Self, Fault> {
        if !ATTACHED.load(Ordering::Acquire) || CURRENT.get().is_some() {
            return Err(Fault::internal("this thread cannot have an isolate"));
        }
        let options = IsolateOptions {
            old_bytes: meter.ceiling(),
            young_bytes: (meter.ceiling() / 4).min(MAX_YOUNG_BYTES),
            stack_bytes: GUEST_STACK_BYTES,
            node_snapshot: needs_node_snapshot(),
        };
        let allowance = Box::new(Allowance { meter: Arc::clone(&meter), wake });
        let shared = Rc::new(Shared {
            embedder,
            meter,
            hook_arguments: Cell::default(),
            ran_out_of_memory: false.into(),
        });
        let native =
            unsafe { bridge::new_isolate(Box::new(Callbacks(Rc::clone(&shared))), allowance, options) };
        if native.is_null() {
            return Err(Fault::internal("V8 could not make an isolate"));
        }
        CURRENT.set(Some(NonNull::from(&*shared)));
        crate::fatal::guard_this_thread();
        let isolate = Self { native, shared };
        if !inside_v8(|| unsafe { bridge::bootstrap(BOOTSTRAP_UNIT) }) {
            return Err(Fault::internal("the guest runtime did not start"));
        }
        isolate.shared.measure();
        Ok(isolate)
    }

    pub fn remote(&self) -> Remote {
        Remote(unsafe { bridge::remote() })
    }

    pub fn allow_eval(&self) {
        unsafe { bridge::allow_eval() }
    }

    pub fn allow_atomics_wait(&self) {
        unsafe { bridge::allow_atomics_wait() }
    }

    /// Calls one of the bootstrap's hooks. What it throws goes to the `uncaught` hook.
    pub fn call(&self, hook: &str, args: Vec<Value>) {
        self.shared.hook_arguments.set(args);
        inside_v8(|| unsafe { bridge::call_hook(hook) });
    }

    pub fn run_microtasks(&self) {
        inside_v8(|| unsafe { bridge::run_microtasks() });
    }

    /// Runs V8's own tasks, and gives the time until the next is due.
    pub fn run_platform_tasks(&self) -> Option<Duration> {
        Duration::try_from_secs_f64(inside_v8(|| unsafe { bridge::run_platform_tasks() })).ok()
    }

    pub fn has_unhandled_rejection(&self) -> bool {
        unsafe { bridge::has_unhandled_rejection() }
    }

    /// Brings the meter up to date, and tells the embedder if the ceiling has been passed.
    pub fn check_memory(&self) {
        self.shared.measure();
        self.shared.collect_if_over();
    }

    /// Keeps what this isolate has compiled for later ones. The later it is called, the more that is.
    pub fn publish_code_caches(&self) {
        if !self.shared.ran_out_of_memory.get() {
            inside_v8(|| unsafe { bridge::publish_code_caches() });
        }
    }
}

impl Drop for Isolate {
    fn drop(&mut self) {
        inside_v8(|| self.native = UniquePtr::null());
        CURRENT.set(None);
    }
}

/// Reaches an isolate from any thread. It does nothing once the isolate is gone.
#[derive(Clone)]
pub struct Remote(SharedPtr<bridge::Remote>);

impl Remote {
    /// Has [`Embedder::interrupted`] called as soon as running JavaScript allows.
    pub fn interrupt(&self) {
        self.0.interrupt();
    }

    pub fn terminate(&self) {
        self.0.terminate();
    }
}

/// The memory behind some `SharedArrayBuffer`s, on its way to another isolate.
pub struct SharedMemory(SharedPtr<bridge::SharedMemory>);

impl SharedMemory {
    /// What this thread's guest last gave to the `exportShared` intrinsic.
    pub fn take_exported() -> Option<Self> {
        // SAFETY: this thread has an isolate.
        let memory = CURRENT.get().map(|_| unsafe { bridge::take_shared_memory() })?;
        (!memory.is_null()).then(|| Self(memory))
    }

    /// Has the `importShared` intrinsic give this thread's guest buffers over this memory.
    pub fn offer(&self) {
        if CURRENT.get().is_some() {
            // SAFETY: this thread has an isolate.
            unsafe { bridge::offer_shared_memory(self.0.clone()) }
        }
    }
}
