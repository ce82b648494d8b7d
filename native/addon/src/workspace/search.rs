//! The `Search` class: a `find` or a `grep` that is ready to be made, once.

use std::sync::Arc;

use napi_derive::napi;
use workcell_store::Cancellation;

use super::outcome::Answer;
use super::{Queue, refusal};
use crate::failure::{Promise, off_thread};

type Work = Box<dyn FnOnce() -> Answer + Send>;

#[napi]
pub struct Search {
    work: Option<Work>,
    cancellation: Cancellation,
    queue: Arc<Queue>,
}

impl Search {
    pub(super) fn new(queue: &Arc<Queue>, cancellation: Cancellation, work: Work) -> Self {
        Self { work: Some(work), cancellation, queue: Arc::clone(queue) }
    }

    fn take_work(&mut self) -> napi::Result<Work> {
        self.work.take().ok_or_else(|| refusal("the search has been made"))
    }
}

#[napi]
impl Search {
    /// Queues it as one call.
    #[napi(catch_unwind)]
    pub fn queue(&mut self) -> napi::Result<()> {
        let work = self.take_work()?;
        self.queue.submit(move |_| work());
        Ok(())
    }

    /// Makes it beside the queue, and gives its result as JSON.
    #[napi(catch_unwind)]
    pub fn start(&mut self) -> napi::Result<Promise<String>> {
        let work = self.take_work()?;
        Ok(off_thread(move || work().map(|reply| reply.json.unwrap_or_default())))
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancellation.cancel();
    }
}
