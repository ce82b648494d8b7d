//! The threads for slow work. One is permanent, so work is still done when the system will start no other.

use std::collections::VecDeque;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::background::{Job, allow_blocking};

const MAX_THREADS: usize = 512;
const IDLE_LIFE: Duration = Duration::from_secs(1);

struct Pool {
    jobs: VecDeque<Job>,
    threads: usize,
    /// Those that are at a job. Each of the others is about to take one, or waits for one.
    busy: usize,
    /// Each new thread starts the next, so that a burst of jobs costs whoever submits them one start at most.
    is_growing: bool,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), threads: 0, busy: 0, is_growing: false });
static NEW_JOB: Condvar = Condvar::new();

pub(crate) fn ensure_one() -> io::Result<()> {
    let mut pool = POOL.lock();
    if pool.threads == 0 { add_thread(&mut pool) } else { Ok(()) }
}

/// Gives the job back if there is no thread at all.
pub(crate) fn submit(job: Job) -> Result<(), Job> {
    let mut pool = POOL.lock();
    if pool.threads == 0 && add_thread(&mut pool).is_err() {
        return Err(job);
    }
    pool.jobs.push_back(job);
    grow(&mut pool);
    drop(pool);
    NEW_JOB.notify_one();
    Ok(())
}

fn spawn(body: fn()) -> io::Result<()> {
    std::thread::Builder::new().name("workcell-work".into()).spawn(body).map(drop)
}

fn add_thread(pool: &mut Pool) -> io::Result<()> {
    spawn(serve)?;
    pool.threads += 1;
    Ok(())
}

/// If no thread can be started, the jobs wait for those that there are.
fn grow(pool: &mut MutexGuard<'_, Pool>) {
    if pool.is_growing || pool.busy + pool.jobs.len() <= pool.threads || pool.threads >= MAX_THREADS {
        return;
    }
    pool.is_growing = true;
    if MutexGuard::unlocked(pool, || spawn(join)).is_err() {
        pool.is_growing = false;
    }
}

fn join() {
    let mut pool = POOL.lock();
    (pool.threads, pool.is_growing) = (pool.threads + 1, false);
    grow(&mut pool);
    drop(pool);
    serve();
}

fn serve() {
    allow_blocking();
    let mut pool = POOL.lock();
    loop {
        if let Some(job) = pool.jobs.pop_front() {
            pool.busy += 1;
            MutexGuard::unlocked(&mut pool, || drop(catch_unwind(AssertUnwindSafe(job))));
            pool.busy -= 1;
        } else if pool.threads == 1 {
            NEW_JOB.wait(&mut pool);
        } else if NEW_JOB.wait_for(&mut pool, IDLE_LIFE).timed_out()
            && pool.jobs.is_empty()
            && pool.threads > 1
        {
            pool.threads -= 1;
            return;
        }
    }
}
