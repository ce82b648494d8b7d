//! The classes with which a cluster keeps a working copy's changes elsewhere.

#![allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]

use std::path::Path;
use std::sync::Arc;

use napi::Status;
use napi::bindgen_prelude::{Buffer, FnArgs, Function};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use workcell_store::Error;

use super::Workspace;
use crate::failure::{Promise, off_thread};

type News = FnArgs<(u32, bool)>;

/// One listener for many outboxes, since libuv looks at every threadsafe function whenever one is called.
#[napi]
pub struct Outboxes(Arc<ThreadsafeFunction<News, (), News, Status, false, true>>);

#[napi]
impl Outboxes {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        #[napi(ts_arg_type = "(outbox: number, isAwaited: boolean) => void")] listener: Function<
            '_,
            News,
            (),
        >,
    ) -> napi::Result<Self> {
        Ok(Self(Arc::new(listener.build_threadsafe_function::<News>().weak::<true>().build()?)))
    }

    #[napi(catch_unwind)]
    pub fn open(&self, number: u32, starts_empty: bool) -> Outbox {
        let listener = Arc::clone(&self.0);
        let wake = move |is_awaited| {
            _ = listener.call((number, is_awaited).into(), ThreadsafeFunctionCallMode::NonBlocking);
        };
        Outbox(Arc::new(workcell_store::Outbox::new(starts_empty, wake)))
    }
}

#[napi]
pub struct Outbox(pub(super) Arc<workcell_store::Outbox>);

#[napi]
impl Outbox {
    #[napi(catch_unwind)]
    pub fn has_changes(&self) -> bool {
        self.0.has_changes()
    }

    #[napi(catch_unwind)]
    pub fn confirm(&self) {
        self.0.confirm();
    }

    #[napi(catch_unwind)]
    pub fn end(&self) {
        self.0.end();
    }
}

#[napi(string_enum = "camelCase")]
pub enum Afterwards {
    GoOn,
    HoldStill,
    Close,
}

#[napi(object, object_from_js = false)]
pub struct Shipment {
    pub changes: Buffer,
    pub can_resume: bool,
    pub still_bytes: Option<i64>,
}

/// These do not wait for the queued calls, which may be waiting for them.
#[napi]
impl Workspace {
    #[napi(catch_unwind)]
    pub fn ship(&self, afterwards: Afterwards) -> Promise<Shipment> {
        let store = self.store();
        let afterwards = match afterwards {
            Afterwards::GoOn => workcell_store::Afterwards::GoOn,
            Afterwards::HoldStill => workcell_store::Afterwards::HoldStill,
            Afterwards::Close => workcell_store::Afterwards::Close,
        };
        off_thread(move || {
            let workcell_store::Shipment { changes, can_resume, still_bytes } = store.ship(afterwards)?;
            Ok::<_, Error>(Shipment {
                changes: changes.into(),
                can_resume,
                still_bytes: still_bytes.map(u64::cast_signed),
            })
        })
    }

    #[napi(catch_unwind)]
    pub fn stop_holding_still(&self) -> Promise<()> {
        let store = self.store();
        off_thread(move || {
            store.stop_holding_still();
            Ok::<_, Error>(())
        })
    }

    #[napi(catch_unwind)]
    pub fn close_for_good(&self) -> Promise<()> {
        let store = self.store();
        off_thread(move || {
            store.close_for_good();
            Ok::<_, Error>(())
        })
    }
}

/// This and the next tell whether the file has a run that can resume.
#[napi(catch_unwind)]
pub fn apply_changes(file: String, shipments: Vec<Buffer>) -> Promise<bool> {
    let shipments: Vec<_> = shipments.iter().map(|changes| changes.to_vec()).collect();
    off_thread(move || workcell_store::apply_changes(Path::new(&file), &shipments))
}

#[napi(catch_unwind)]
pub fn copy_closed_storage(from: String, to: String) -> Promise<bool> {
    off_thread(move || workcell_store::copy_closed(Path::new(&from), Path::new(&to)))
}

#[napi(catch_unwind)]
pub fn storage_format() -> i32 {
    workcell_store::FORMAT
}
