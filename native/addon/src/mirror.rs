//! The `Mirror` class. Its work is done on Node's thread pool, and its outcomes are JSON.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use napi::bindgen_prelude::AsyncTask;
use napi::{Env, Task};
use napi_derive::napi;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::workspace::Workspace;

#[napi]
pub struct Mirror {
    inner: Arc<Mutex<workcell_mirror::Mirror>>,
}

// napi hands arguments over by value.
#[allow(clippy::needless_pass_by_value)]
#[napi]
impl Mirror {
    #[napi(constructor, catch_unwind)]
    pub fn new(workspace: &Workspace, options: String) -> napi::Result<Self> {
        let options =
            serde_json::from_str(&options).map_err(|error| napi::Error::from_reason(error.to_string()))?;
        let mirror = workcell_mirror::Mirror::new(workspace.store(), options)
            .map_err(|error| napi::Error::from_reason(error.to_string()))?;
        Ok(Self { inner: Arc::new(Mutex::new(mirror)) })
    }

    #[napi(catch_unwind)]
    pub fn push(&self) -> AsyncTask<Job> {
        self.start(Action::Push)
    }

    #[napi(catch_unwind)]
    pub fn pull(&self, now: i64) -> AsyncTask<Job> {
        self.start(Action::Pull { now })
    }

    #[napi(catch_unwind)]
    pub fn remove(&self) -> AsyncTask<Job> {
        self.start(Action::Remove)
    }
}

impl Mirror {
    fn start(&self, action: Action) -> AsyncTask<Job> {
        AsyncTask::new(Job { mirror: Arc::clone(&self.inner), action })
    }
}

enum Action {
    Push,
    Pull { now: i64 },
    Remove,
}

pub struct Job {
    mirror: Arc<Mutex<workcell_mirror::Mirror>>,
    action: Action,
}

impl Task for Job {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        let mut mirror = self.mirror.lock();
        let outcome = catch_unwind(AssertUnwindSafe(|| match self.action {
            Action::Push => mirror.push().map(|pushed| json!({ "pushed": pushed })),
            Action::Pull { now } => Ok(json!(mirror.pull(now))),
            Action::Remove => mirror.remove().map(|()| Value::Null),
        }));
        let outcome = match outcome {
            Ok(outcome) => outcome.map_err(|error| error.to_string()),
            Err(_) => Err("copying the container's files panicked".to_owned()),
        };
        Ok(json!(outcome).to_string())
    }

    fn resolve(&mut self, _: Env, outcome: String) -> napi::Result<String> {
        Ok(outcome)
    }
}
