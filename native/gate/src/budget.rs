//! The counts and sizes that bound one run's host calls.

use workcell_protocol::{Fault, Policy, Value};

use crate::json::{self, ITEM_BYTES};
use crate::options::Limits;
use crate::output::clip;

/// What an error costs besides its text.
const ERROR_BYTES: u64 = 64;

/// What a call is to. A limit on host modules covers files only where [`Limits::covers_files`] says so.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Target {
    HostModule,
    Files,
}

impl Target {
    fn counts(self, covers_files: bool) -> bool {
        self == Self::HostModule || covers_files
    }

    /// The most that one call may carry either way, and the option that says so.
    fn bound(self, limits: &Limits) -> (u64, &'static str) {
        match self {
            Self::HostModule => (limits.max_capability_bytes, "maxCapabilityBytes"),
            Self::Files => limits.file_call_bound(),
        }
    }

    fn check_size(self, limits: &Limits, what: &str, size: u64) -> Result<(), Fault> {
        let (max, option) = self.bound(limits);
        if size > max {
            return Err(limit(
                "ERR_CALL_SIZE_LIMIT",
                &format!("The call's {what} exceeds {max} bytes"),
                option,
            ));
        }
        Ok(())
    }
}

#[derive(Default)]
pub(crate) struct Budget {
    /// With those that no limit counts.
    pub(crate) all_calls: u64,
    calls: u64,
    request_bytes: u64,
    response_bytes: u64,
    /// The first refusal for a total that had run out.
    spent_total: Option<Fault>,
    /// The first write that the workspace's quota refused.
    spent_quota: Option<Fault>,
}

impl Budget {
    /// Counts a call whose request has this size, or refuses it and counts nothing.
    pub(crate) fn admit(&mut self, limits: &Limits, target: Target, size: u64) -> Result<(), Fault> {
        target.check_size(limits, "request", size)?;
        let calls = self.calls + u64::from(target.counts(limits.covers_files.calls));
        if calls > limits.max_capability_calls {
            let message = format!("The run exceeds {} capability calls", limits.max_capability_calls);
            return Err(self.run_out(limit("ERR_CALL_LIMIT", &message, "maxCapabilityCalls")));
        }
        let size = if target.counts(limits.covers_files.request_bytes) { size } else { 0 };
        if self.request_bytes.saturating_add(size) > limits.max_capability_request_bytes {
            let message =
                format!("The run's capability requests exceed {} bytes", limits.max_capability_request_bytes);
            return Err(self.run_out(limit(
                "ERR_REQUEST_TOTAL_LIMIT",
                &message,
                "maxCapabilityRequestBytes",
            )));
        }
        self.all_calls += 1;
        self.calls = calls;
        self.request_bytes += size;
        Ok(())
    }

    /// Counts an answer, or withholds it.
    pub(crate) fn pass(
        &mut self,
        limits: &Limits,
        target: Target,
        answer: Result<(Value, u64), Fault>,
    ) -> Result<Value, Fault> {
        let (answer, size) = match answer {
            Ok((value, size)) => target.check_size(limits, "response", size).map(|()| (Ok(value), size))?,
            Err(mut fault) => {
                let size = self.count_fault(limits, target, &mut fault);
                (Err(fault), size)
            }
        };
        let size = if target.counts(limits.covers_files.response_bytes) { size } else { 0 };
        if self.response_bytes.saturating_add(size) > limits.max_capability_response_bytes {
            let message = format!(
                "The run's capability responses exceed {} bytes",
                limits.max_capability_response_bytes
            );
            return Err(self.run_out(limit(
                "ERR_RESPONSE_TOTAL_LIMIT",
                &message,
                "maxCapabilityResponseBytes",
            )));
        }
        self.response_bytes += size;
        answer
    }

    /// Counts an answer that has already been passed. Gives it back if it is one for which the run must fail.
    pub(crate) fn recount(
        &mut self,
        limits: &Limits,
        target: Target,
        answer: &Result<Value, Fault>,
    ) -> Option<Fault> {
        let size = match answer {
            Err(fault) if fault.is("ERR_HOST_CALL_TIMEOUT") => return Some(fault.clone()),
            Err(fault) if fault.is("ERR_CALL_SIZE_LIMIT") => 0,
            Err(fault) if fault.is("ERR_RESPONSE_TOTAL_LIMIT") => {
                self.run_out(fault.clone());
                0
            }
            Err(fault) => self.count_fault(limits, target, &mut fault.clone()),
            Ok(Value::Bytes(text)) if target == Target::HostModule => {
                json::measure(&String::from_utf8_lossy(text), json::MAX_DEPTH).unwrap_or_default()
            }
            Ok(value) => size_of(value).unwrap_or_default(),
        };
        self.response_bytes += if target.counts(limits.covers_files.response_bytes) { size } else { 0 };
        None
    }

    fn count_fault(&mut self, limits: &Limits, target: Target, fault: &mut Fault) -> u64 {
        let size = cut_to_fit(fault, target.bound(limits).0);
        if fault.is("EDQUOT") {
            self.spent_quota.get_or_insert_with(|| fault.clone());
        }
        size
    }

    /// Why the run fails even if it caught the error: it went on with part of its work undone.
    pub(crate) fn take_offence(&mut self, policy: &Policy) -> Option<Fault> {
        self.spent_quota
            .take()
            .filter(|_| !policy.is_command)
            .or(self.spent_total.take().filter(|_| policy.fails_for_spent_total))
    }

    fn run_out(&mut self, fault: Fault) -> Fault {
        self.spent_total.get_or_insert_with(|| fault.clone());
        fault
    }
}

/// An error about a limit, which names the option that raises it.
pub(crate) fn limit(code: &str, message: &str, option: &str) -> Fault {
    Fault::new(code, format!("{message}. The {option} option raises this limit."))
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
