//! Finds a stack with room to parse a text on, and contains whatever unwinds from the attempt.

use std::panic::{self, AssertUnwindSafe};
use std::thread;

use super::{Problem, Stop};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

/// Every caller has this much free.
const CALLER_STACK: usize = MIB;
const IN_PLACE: usize = 160 * KIB;
const ON_THREAD: usize = 32 * MIB;
/// The stack is this many times the room, which covers error in the estimates of `bounds`.
const MARGIN: usize = 3;
/// The parser builds `a.b.c` and `a + b + c` in a loop, and a few of its helpers then recurse down
/// them without reading a token, where the meter cannot see. One link was measured at 48.
const UNMETERED_BYTES_PER_LINK: usize = 256;

/// What one pass over a module may use.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    /// In bytes.
    pub stack: usize,
    pub stop: &'a Stop,
}

fn stack_size(room: usize, links: usize) -> usize {
    links.saturating_mul(UNMETERED_BYTES_PER_LINK).saturating_add(room * MARGIN)
}

/// Runs `work` here if it fits, and otherwise on a thread whose stack is freed when it ends.
pub fn with_room<T: Send>(
    text: &str,
    stop: &Stop,
    work: impl Fn(Room) -> Result<T, Problem> + Sync,
) -> Result<T, Problem> {
    // No link of a chain can be written in letters and digits alone.
    let links = text.bytes().filter(|byte| !byte.is_ascii_alphanumeric()).count();
    if stack_size(IN_PLACE, links) <= CALLER_STACK {
        match contain(|| work(Room { stack: IN_PLACE, stop })) {
            Err(Problem::TooDeep) => {}
            outcome => return outcome,
        }
    }
    thread::scope(|scope| {
        let builder = thread::Builder::new().name("workcell-parse".to_owned());
        let parser = builder
            .stack_size(stack_size(ON_THREAD, links))
            .spawn_scoped(scope, || contain(|| work(Room { stack: ON_THREAD, stop })))
            .map_err(|error| Problem::Internal(format!("no thread could be started: {error}")))?;
        parser.join().unwrap_or_else(|_| Err(Problem::Internal("the parser's thread failed".to_owned())))
    })
}

/// Leaves oxc from inside a callback that cannot return an error. No panic hook runs.
pub fn abandon(problem: Problem) -> ! {
    panic::resume_unwind(Box::new(problem))
}

/// Turns `abandon`, and any panic in oxc, into an error. All that `work` built is dropped with it.
fn contain<T>(work: impl FnOnce() -> Result<T, Problem>) -> Result<T, Problem> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        Err(match payload.downcast::<Problem>() {
            Ok(problem) => *problem,
            Err(payload) => {
                let text = payload.downcast_ref::<String>().map(String::as_str);
                let cause = text.or_else(|| payload.downcast_ref::<&str>().copied());
                Problem::Internal(cause.unwrap_or("the parser panicked").to_owned())
            }
        })
    })
}
