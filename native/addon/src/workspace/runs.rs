//! What a `Workspace` knows of runs without any backend, so that it never resumes one.

#![allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]

use napi_derive::napi;
use serde_json::json;
use workcell_gate::background::epoch_ms;
use workcell_store::{RunSummary, Wait};

use super::Workspace;
use super::outcome::{done, list};
use crate::backend::Events;
use crate::failure::{Promise, off_thread};

#[napi]
impl Workspace {
    #[napi(catch_unwind)]
    pub fn run_summaries(&self) {
        self.submit(|store| {
            list(store.run_summaries()?, |RunSummary { backend, id, is_durable, finish }| {
                let (finished_at, exit_code) = finish.unzip();
                json!({ "backend": backend, "id": id, "isDurable": is_durable, "finishedAt": finished_at, "exitCode": exit_code })
            })
        });
    }

    /// Works beside the queue.
    #[napi(catch_unwind)]
    pub fn run_events(&self, backend: String, id: String) -> Promise<Events> {
        let store = self.store();
        off_thread(move || store.runs(&backend).events(&id).map(Events::from))
    }

    /// Answers with those that are unanswered, oldest first. Each payload is JSON text.
    #[napi(catch_unwind)]
    pub fn waits(&self, backend: String) {
        self.submit(move |store| {
            list(store.runs(&backend).waits()?, |Wait { id, call, since, payload }| {
                json!({ "id": id, "call": call, "since": since, "payload": payload })
            })
        });
    }

    /// `answer` is JSON text.
    #[napi(catch_unwind)]
    pub fn respond(&self, backend: String, id: String, call: u32, answer: String) {
        self.submit(move |store| done(store.runs(&backend).respond(&id, call, &answer, epoch_ms())));
    }
}
