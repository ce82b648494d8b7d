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
}

static POOL: Mutex<Pool> = Mutex::new(Pool { jobs: VecDeque::new(), threads: 0, busy: 0 });
static NEW_JOB: Condvar = Condvar::new();

pub(crate) fn ensure_one() -> io::Result<()> {
    let mut pool = POOL.lock();
    if pool.threads == 0 { add_thread(&mut pool) } else { Ok(()) }
}

/// Gives the job back if there is no thread at all.
pub(crate) fn submit(job: Job) -> Result<(), Job> {
    let mut pool = POOL.lock();
    if pool.busy + pool.jobs.len() >= pool.threads && pool.threads < MAX_THREADS {
        // Failing that, the job waits for a thread that there is.
        _ = add_thread(&mut pool);
    }
    if pool.threads == 0 {
        return Err(job);
    }
    pool.jobs.push_back(job);
    drop(pool);
    NEW_JOB.notify_one();
    Ok(())
}

fn add_thread(pool: &mut Pool) -> io::Result<()> {
    std::thread::Builder::new().name("workcell-work".into()).spawn(serve)?;
    pool.threads += 1;
    Ok(())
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
