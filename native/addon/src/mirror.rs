//! The `Mirror` class. Its work is done off the Node thread.

use std::sync::Arc;

use napi::Env;
use napi_derive::napi;
use parking_lot::Mutex;
use workcell_gate::{MAX_CHANGES, change_json};
use workcell_mirror::{Error, Limits, Options, Skipped};
use workcell_protocol::Fault;

use crate::failure::{Failure, OrThrow, Promise, off_thread};
use crate::workspace::Workspace;

#[napi(object, object_to_js = false)]
pub struct MirrorOptions {
    /// An existing host directory that stands for the workspace's `/`. Commands must not see its parent.
    pub directory: String,
    /// Paths that stay on the command's side.
    pub ignore: Vec<String>,
    /// Top-level names that belong to the sandbox, and never move either way.
    pub reserved: Vec<String>,
}

#[napi(object, object_from_js = false)]
pub struct Pulled {
    pub applied: u32,
    pub skipped: Vec<ReadOnlyChange>,
    pub error: Option<String>,
    /// The code, if a quota or a full disk is among the reasons in `error`.
    pub no_room: Option<&'static str>,
    /// JSON text of a list.
    pub changes: String,
    pub omitted_changes: i64,
}

#[napi(object, object_from_js = false)]
pub struct ReadOnlyChange {
    pub path: String,
    pub mount_root: String,
    #[napi(ts_type = r#""write" | "delete""#)]
    pub op: &'static str,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.code().map(str::to_owned), ..Fault::uncoded(error.to_string()).into() }
    }
}

#[napi]
pub struct Mirror(Arc<Mutex<workcell_mirror::Mirror>>);

#[napi]
impl Mirror {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: Env, workspace: &Workspace, options: MirrorOptions) -> napi::Result<Self> {
        let MirrorOptions { directory, ignore, reserved } = options;
        let options = Options { directory: directory.into(), ignore, reserved, limits: Limits::default() };
        let mirror = workcell_mirror::Mirror::new(workspace.store(), options).or_throw(env)?;
        Ok(Self(Arc::new(Mutex::new(mirror))))
    }

    #[napi(catch_unwind)]
    pub fn push(&self) -> Promise<u32> {
        let mirror = Arc::clone(&self.0);
        off_thread(move || mirror.lock().push().map(count))
    }

    /// `workspace` is the mirror's own, or the tree of the run that started the command.
    #[napi(catch_unwind)]
    pub fn pull(&self, workspace: &Workspace, now: i64) -> Promise<Pulled> {
        let (mirror, store) = (Arc::clone(&self.0), workspace.store().recording());
        off_thread(move || {
            let workcell_mirror::Pulled { applied, skipped, error, no_room } =
                mirror.lock().pull_through(Arc::clone(&store), now);
            let changes = store.recorded_changes(MAX_CHANGES);
            let change = |Skipped { path, mount_root, op }| ReadOnlyChange { path, mount_root, op };
            let skipped = skipped.into_iter().map(change).collect();
            Ok::<_, Error>(Pulled {
                applied: count(applied),
                skipped,
                error,
                no_room,
                changes: changes.listed.iter().map(change_json).collect::<serde_json::Value>().to_string(),
                omitted_changes: changes.omitted.cast_signed(),
            })
        })
    }

    #[napi(catch_unwind)]
    pub fn remove(&self) -> Promise<()> {
        let mirror = Arc::clone(&self.0);
        off_thread(move || mirror.lock().remove())
    }
}

fn count(entries: usize) -> u32 {
    entries.try_into().unwrap_or(u32::MAX)
}
