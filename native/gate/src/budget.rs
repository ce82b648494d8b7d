//! The counts and sizes that bound one run's host calls.

use workcell_protocol::{Fault, Value};

use crate::json::{self, ITEM_BYTES};
use crate::options::Limits;
use crate::output::clip;

/// What an error costs besides its text.
const ERROR_BYTES: u64 = 64;

#[derive(Default)]
pub(crate) struct Budget {
    pub(crate) calls: u64,
    request_bytes: u64,
    response_bytes: u64,
}

impl Budget {
    /// Counts a call whose request has this size, or refuses it and counts nothing.
    pub(crate) fn admit(&mut self, limits: &Limits, size: u64) -> Result<(), Fault> {
        if size > limits.max_capability_bytes {
            return Err(too_large("request", limits));
        }
        if self.calls >= limits.max_capability_calls {
            let message = format!("The run exceeds {} capability calls", limits.max_capability_calls);
            return Err(limit("ERR_CALL_LIMIT", &message, "maxCapabilityCalls"));
        }
        if self.request_bytes.saturating_add(size) > limits.max_capability_request_bytes {
            let message =
                format!("The run's capability requests exceed {} bytes", limits.max_capability_request_bytes);
            return Err(limit("ERR_REQUEST_TOTAL_LIMIT", &message, "maxCapabilityRequestBytes"));
        }
        self.calls += 1;
        self.request_bytes += size;
        Ok(())
    }

    /// Counts an answer, or withholds it.
    pub(crate) fn pass(
        &mut self,
        limits: &Limits,
        answer: Result<(Value, u64), Fault>,
    ) -> Result<Value, Fault> {
        let (answer, size) = match answer {
            Ok((_, size)) if size > limits.max_capability_bytes => return Err(too_large("response", limits)),
            Ok((value, size)) => (Ok(value), size),
            Err(mut fault) => {
                let size = cut_to_fit(&mut fault, limits.max_capability_bytes);
                (Err(fault), size)
            }
        };
        if self.response_bytes.saturating_add(size) > limits.max_capability_response_bytes {
            let message = format!(
                "The run's capability responses exceed {} bytes",
                limits.max_capability_response_bytes
            );
            return Err(limit("ERR_RESPONSE_TOTAL_LIMIT", &message, "maxCapabilityResponseBytes"));
        }
        self.response_bytes += size;
        answer
    }
}

/// An error about a limit, which names the option that raises it.
pub(crate) fn limit(code: &str, message: &str, option: &str) -> Fault {
    Fault::new(code, format!("{message}. The {option} option raises this limit."))
}

fn too_large(what: &str, limits: &Limits) -> Fault {
    let message = format!("The call's {what} exceeds {} bytes", limits.max_capability_bytes);
    limit("ERR_CALL_SIZE_LIMIT", &message, "maxCapabilityBytes")
}

pub(crate) fn size_of(value: &Value) -> Result<u64, Fault> {
    Ok(match value {
        Value::Text(text) => text.len().max(1) as u64,
        Value::Bytes(bytes) => bytes.len().max(1) as u64,
        Value::Json(text) => json::measure(text, json::MAX_DEPTH)?,
        Value::List(items) => size_of_list(items)?,
        _ => ITEM_BYTES,
    })
}

pub(crate) fn size_of_list(items: &[Value]) -> Result<u64, Fault> {
    items.iter().try_fold(ITEM_BYTES, |size, item| Ok(size + size_of(item)?))
}

/// Shortens an error's text until it costs no more than `max_bytes`, and gives that cost.
fn cut_to_fit(fault: &mut Fault, max_bytes: u64) -> u64 {
    let room = max_bytes.saturating_sub(ERROR_BYTES);
    // A cut code or path would mislead, so those are kept whole or not at all.
    fault.code.take_if(|code| code.len() as u64 > room / 4);
    fault.path.take_if(|path| path.len() as u64 > room / 2);
    let extras = [&fault.code, &fault.path].into_iter().flatten().map(|text| text.len() as u64).sum::<u64>();
    clip(&mut fault.message, room - extras);
    ERROR_BYTES + extras + fault.message.len() as u64
}
