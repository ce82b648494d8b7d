//! The threads that isolates live on. Each makes its isolate before a run asks for one, and frees it
//! after that run's outcome is out, so neither is on the way from `exec` to the result.

use std::collections::{BTreeMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use workcell_engine::THREAD_STACK_BYTES;
use workcell_gate::background;
use workcell_protocol::{AgentId, Fault, GateLink, Launch, Outcome};

use crate::address_space::{self, Room};
use crate::agent::Agent;
use crate::control::Control;
use crate::family::Family;
use crate::inbox::Awake;
use crate::units;

/// Warm isolates kept for each ceiling, beyond those that jobs are waiting for.
const MAX_SPARE: usize = 12;

/// How long a warm isolate waits for a run before it gives its memory and thread back.
const IDLE_LIFE: Duration = Duration::from_secs(3);

/// Under a lower ceiling, units that a run never uses would take a noticeable share of it.
const MIN_MB_TO_PREPARE: u64 = 64;

pub(crate) struct Assignment {
    pub(crate) family: Arc<Family>,
    pub(crate) id: AgentId,
    pub(crate) launch: Launch,
    pub(crate) gate: Arc<dyn GateLink>,
}

type Job = Box<dyn FnOnce(Result<Arc<Control>, Fault>) -> Option<Assignment> + Send>;

/// A heap's limit is fixed when it is made, so each ceiling has its own threads.
#[derive(Default)]
struct Lane {
    jobs: VecDeque<Job>,
    /// Threads that will take a job as soon as their isolate is ready.
    spare: usize,
    /// Those of them that are asleep. The last is woken first, since its memory is still in the processor's cache.
    sleepers: Vec<Arc<Condvar>>,
}

struct Pool {
    lanes: BTreeMap<u64, Lane>,
    /// Every thread, with its present agent.
    threads: BTreeMap<u64, Weak<Control>>,
    threads_made: u64,
    /// Node threads that have loaded the addon. With none left, V8 is about to be torn down.
    users: usize,
}

static POOL: Mutex<Pool> =
    Mutex::new(Pool { lanes: BTreeMap::new(), threads: BTreeMap::new(), threads_made: 0, users: 0 });
static THREAD_ENDED: Condvar = Condvar::new();

pub(crate) fn add_user() {
    POOL.lock().users += 1;
}

/// With the last user gone, stops every isolate. False if a thread is left when `wait` has passed.
pub(crate) fn remove_user(wait: Duration) -> bool {
    let mut pool = POOL.lock();
    pool.users -= 1;
    if pool.users > 0 {
        return true;
    }
    pool.lanes.values().flat_map(|lane| &lane.sleepers).for_each(|sleeper| _ = sleeper.notify_one());
    let agents: Vec<_> = pool.threads.values().filter_map(Weak::upgrade).collect();
    drop(pool);
    for agent in agents {
        agent.silence();
    }
    let is_busy = |pool: &mut Pool| pool.users == 0 && !pool.threads.is_empty();
    !THREAD_ENDED.wait_while_for(&mut POOL.lock(), is_busy, wait).timed_out()
}

pub(crate) fn warm(memory_mb: u64) {
    drop(POOL.lock().staff(memory_mb));
}

/// Calls `job` on a thread that has a fresh isolate. If it assigns nothing, the isolate stays unused.
pub(crate) fn submit(
    memory_mb: u64,
    job: impl FnOnce(Result<Arc<Control>, Fault>) -> Option<Assignment> + Send + 'static,
) {
    let mut pool = POOL.lock();
    pool.lane(memory_mb).jobs.push_back(Box::new(job));
    let staffed = pool.staff(memory_mb);
    let lane = pool.lane(memory_mb);
    let (sleeper, is_unserved) = (lane.sleepers.pop(), lane.spare < lane.jobs.len());
    let refused =
        staffed.err().filter(|_| is_unserved).and_then(|fault| Some((lane.jobs.pop_back()?, fault)));
    drop(pool);
    if let Some(sleeper) = sleeper {
        sleeper.notify_one();
    }
    if let Some((job, fault)) = refused {
        drop(job(Err(fault)));
    }
}

impl Pool {
    fn lane(&mut self, memory_mb: u64) -> &mut Lane {
        self.lanes.entry(memory_mb).or_default()
    }

    /// Starts threads until each waiting job has one, and one is left over.
    fn staff(&mut self, memory_mb: u64) -> Result<(), Fault> {
        while self.lane(memory_mb).spare <= self.lane(memory_mb).jobs.len() {
            self.threads_made += 1;
            let number = self.threads_made;
            std::thread::Builder::new()
                .name("workcell-guest".into())
                .stack_size(THREAD_STACK_BYTES)
                .spawn(move || Seat { number, memory_mb }.serve())
                .map_err(|error| {
                    Fault::new("ERR_NO_THREAD", format!("No thread could be started for the run: {error}"))
                })?;
            self.threads.insert(number, Weak::new());
            self.lane(memory_mb).spare += 1;
        }
        Ok(())
    }
}

/// glibc keeps what threads have freed, in an arena for each, long after they have ended.
fn release_freed_memory() {
    // SAFETY: it takes the allocator's own locks, and touches no memory that is in use.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the standard library cannot trim the heap")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// One thread's place in the pool. It starts out counted as spare.
struct Seat {
    number: u64,
    memory_mb: u64,
}

impl Seat {
    fn serve(&self) {
        background::allow_blocking();
        while self.serve_one_run() {}
        let mut pool = POOL.lock();
        pool.threads.remove(&self.number);
        let has_fallen_idle = pool.threads.is_empty() && pool.users > 0;
        drop(pool);
        THREAD_ENDED.notify_all();
        if has_fallen_idle {
            release_freed_memory();
        }
    }

    fn make_agent(&self) -> Result<(Agent, Room), Fault> {
        let (agent, room) = address_space::with_room(self.memory_mb, || Agent::new(self.memory_mb))?;
        POOL.lock().threads.insert(self.number, Arc::downgrade(agent.control()));
        Ok((agent, room))
    }

    /// True if the thread is spare again afterwards.
    fn serve_one_run(&self) -> bool {
        let mut made = self.make_agent();
        if let Ok((agent, _)) = &made {
            self.prepare(agent);
        }
        let assignment = loop {
            let Some(job) = self.next_job() else { return false };
            // What was lacking then may be there by now.
            made = made.or_else(|_| self.make_agent());
            let control = made.as_ref().map(|(agent, _)| Arc::clone(agent.control())).map_err(Fault::clone);
            match job(control.clone()) {
                Some(started) => break started,
                // No guest code ran, so the isolate is as good as new, unless it has been told to stop.
                None if control.is_ok_and(|control| !control.is_stopping()) && self.rejoin() => {}
                None => return false,
            }
        };
        let Ok((agent, _room)) = &made else { return false };
        if catch_unwind(AssertUnwindSafe(|| agent.run(assignment))).is_err() {
            agent.control().end(Outcome::Failed(Fault::internal("the event loop panicked")));
        }
        agent.control().stop_watching();
        // Whoever was woken for the outcome may be queued on this core, behind the making of an isolate.
        std::thread::yield_now();
        // No job may count on this thread yet: the guest's code decides how long this takes, and if V8 survives it.
        agent.publish_code_caches();
        self.rejoin()
    }

    /// Loads the units that recent runs have used, for as long as nothing else wants this thread or its core.
    fn prepare(&self, agent: &Agent) {
        if self.memory_mb < MIN_MB_TO_PREPARE {
            return;
        }
        for unit in units::likely() {
            let is_wanted = |pool: &mut Pool| pool.users == 0 || !pool.lane(self.memory_mb).jobs.is_empty();
            if is_wanted(&mut POOL.lock()) {
                return;
            }
            let Some(_awake) = Awake::if_core_is_free() else { return };
            agent.prepare(unit);
        }
    }

    /// Waits for a job. Either way, the thread is then no longer spare.
    fn next_job(&self) -> Option<Job> {
        let mut pool = POOL.lock();
        let limit = Instant::now() + IDLE_LIFE;
        while pool.users > 0 && pool.lane(self.memory_mb).jobs.is_empty() && Instant::now() < limit {
            let sleeper = Arc::new(Condvar::new());
            pool.lane(self.memory_mb).sleepers.push(Arc::clone(&sleeper));
            sleeper.wait_until(&mut pool, limit);
            pool.lane(self.memory_mb).sleepers.retain(|other| !Arc::ptr_eq(other, &sleeper));
        }
        let lane = pool.lane(self.memory_mb);
        lane.spare -= 1;
        lane.jobs.pop_front()
    }

    fn rejoin(&self) -> bool {
        let mut pool = POOL.lock();
        let has_users = pool.users > 0;
        let lane = pool.lane(self.memory_mb);
        let is_wanted = has_users && lane.spare < lane.jobs.len() + MAX_SPARE;
        lane.spare += usize::from(is_wanted);
        is_wanted
    }
}
