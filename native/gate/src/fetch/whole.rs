//! A request and its response as one call and one answer, which is what a journal can keep.

use std::sync::Arc;

use workcell_protocol::{Args, Fault, Value};

use super::message::{Outgoing, ResponseHead};
use super::upload::Upload;
use super::{Download, Fetches, Route, Task};
use crate::options::{Limits, duration};
use crate::reply::Reply;

/// The guest queues the rest.
const MAX_OPEN: usize = 6;

pub(crate) struct WholeRequest(Outgoing);

fn too_long(what: &str, max: u64) -> Fault {
    let message = format!("The {what} exceeds {max} bytes. The maxCapabilityBytes option raises this limit.");
    Fault::type_error("ERR_FETCH_LIMIT", message)
}

impl WholeRequest {
    /// Takes the head, as `fetch.open` does, and the body.
    pub(crate) fn parse(mut args: Args, limits: &Limits) -> Result<Self, Fault> {
        let (mut request, _) = Outgoing::parse(vec![args.value()].into())?;
        let body = args.optional(Args::bytes)?.unwrap_or_default();
        if body.len() as u64 > limits.max_capability_bytes {
            return Err(too_long("request", limits.max_capability_bytes));
        }
        request.body = Upload::Whole(body.into());
        Ok(Self(request))
    }

    pub(crate) fn is_safe_to_repeat(&self) -> bool {
        self.0.method.is_idempotent() || self.0.headers.contains_key("idempotency-key")
    }

    pub(crate) fn name(&self) -> String {
        format!("fetch {} {}", self.0.method, &self.0.url[..url::Position::AfterPath])
    }
}

async fn relay<Body: Download>(
    response: impl Future<Output = Result<(ResponseHead, Body), Fault>>,
    (max_bytes, allowed_ms): (u64, f64),
    reply: Reply,
) {
    let gather = async {
        let (head, mut body) = response.await?;
        let mut bytes = Vec::new();
        while let Some(mut chunk) = body.next().await? {
            if (bytes.len() + chunk.len()) as u64 > max_bytes {
                return Err(too_long("response", max_bytes));
            }
            bytes.append(&mut chunk);
        }
        Ok(Value::List(vec![head.into(), bytes.into()]))
    };
    reply.send(tokio::time::timeout(duration(allowed_ms), gather).await.unwrap_or_else(|_| {
        let message =
            format!("fetch timed out after {allowed_ms} ms. The maxHostCallMs option raises this limit.");
        Err(Fault::type_error("ERR_HOST_CALL_TIMEOUT", message))
    }));
}

impl Fetches {
    /// Unless it refuses, the reply is made, and then used on another thread. It stays open until `end_whole`.
    pub(crate) fn start_whole(
        &mut self,
        id: u32,
        route: Route,
        WholeRequest(request): WholeRequest,
        limits: &Limits,
        reply: impl FnOnce() -> Reply,
    ) -> Result<(), Fault> {
        if self.wholes.len() >= MAX_OPEN || self.wholes.contains_key(&id) {
            return Err(Fault::internal("too many requests were made at once"));
        }
        let bounds = (limits.max_capability_bytes, limits.max_host_call_ms);
        let task = match route {
            Route::Direct(rules, host) => {
                Task::spawn(relay(self.send_direct(&rules, host, request)?, bounds, reply()))
            }
            Route::Gateway(host) => {
                Task::spawn(relay(Arc::clone(&self.gateway).send(host, request), bounds, reply()))
            }
        };
        self.wholes.insert(id, task?);
        Ok(())
    }

    pub(crate) fn abort_whole(&self, id: u32) {
        self.wholes.get(&id).inspect(|task| task.0.abort());
    }

    pub(crate) fn end_whole(&mut self, id: u32) {
        self.wholes.remove(&id);
    }

    pub(crate) fn has_wholes(&self) -> bool {
        !self.wholes.is_empty()
    }
}
