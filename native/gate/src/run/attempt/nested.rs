//! The runs inside this one, and the way by which a guest's `node:child_process` starts them.
//!
//! | Service | Arguments | Answer |
//! | --- | --- | --- |
//! | `shell.call` | A function of `js/host/backends/shell/child-process.ts`, and its arguments as JSON | Its answer |

use std::sync::Arc;

use workcell_protocol::{Args, Callee, Fault, TOP_AGENT};
use workcell_store::Private;

use super::{Asker, Attempt};
use crate::json;
use crate::run::{Run, ended};

const MODULE: &str = "node:child_process";
const FUNCTIONS: [&str; 5] = ["has", "start", "next", "feed", "stop"];

/// For a command with its environment.
const MAX_CALL_BYTES: usize = 1 << 20;

impl Attempt {
    pub(in crate::run) fn private(&self) -> Option<Arc<Private>> {
        self.state.lock().files.as_ref().map(|files| Arc::clone(&files.private))
    }

    pub(in crate::run) fn adopt(&self, run: &Arc<Run>) -> Result<(), Fault> {
        let mut state = self.state.lock();
        state.is_live().then(|| state.nested.push(Arc::clone(run))).ok_or_else(ended)
    }

    pub(in crate::run) fn release(self: &Arc<Self>, run: &Run) {
        self.state.lock().nested.retain(|other| !std::ptr::eq(&raw const **other, run));
        self.advance();
    }

    pub(super) fn call_shell(self: &Arc<Self>, asker: Asker, mut args: Args) -> Result<(), Fault> {
        let unsupported = |reason| Err(Fault::new("ERR_NOT_SUPPORTED", reason));
        if !self.run.connection.has_shell {
            return unsupported("this workspace has no shell.");
        }
        if asker.agent != TOP_AGENT {
            return unsupported("a worker has no shell. Ask the top level by message.");
        }
        self.refuse_in_replay("a child process")?;
        let (function, text) = (args.text()?, args.text()?);
        if text.len() > MAX_CALL_BYTES {
            let message = format!("the command and its environment exceed {MAX_CALL_BYTES} bytes.");
            return Err(Fault::new("E2BIG", message));
        }
        if !FUNCTIONS.contains(&function.as_str()) || !text.starts_with('[') {
            return Err(Fault::internal("a call to the shell was malformed"));
        }
        json::measure(&text, json::MAX_DEPTH)?;
        self.admit_shell_call(asker, Callee { module: MODULE.to_owned(), function }, text);
        Ok(())
    }
}
