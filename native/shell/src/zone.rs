//! Local time, by a command's `TZ`.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::call::Call;

pub fn of(call: &Call) -> TimeZone {
    let named = |name: &String| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok();
    call.env.get("TZ").and_then(named).unwrap_or(TimeZone::UTC)
}

pub fn local(call: &Call, epoch_ms: i64) -> ZonedDateTime {
    Timestamp::from_millisecond(epoch_ms).unwrap_or_default().to_zoned_datetime(of(call))
}
