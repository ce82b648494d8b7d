//! Local time, by a command's `TZ`.

use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::call::Call;

pub const DEFAULT_FORMAT: &str = "%a %b %e %T %Z %Y";

pub fn zone(call: &Call) -> TimeZone {
    let named = |name: &String| TimeZone::get(name).or_else(|_| TimeZone::posix(name)).ok();
    call.env.get("TZ").and_then(named).unwrap_or(TimeZone::UTC)
}

pub fn local(call: &Call, epoch_ms: i64) -> ZonedDateTime {
    Timestamp::from_millisecond(epoch_ms).unwrap_or_default().to_zoned_datetime(zone(call))
}

/// As `date -d` reads it.
pub fn parse(text: &str, now: &ZonedDateTime) -> Result<Timestamp, String> {
    let parsed = parse_datetime::parse_datetime_at_date(now.clone(), text).ok();
    let time = parsed.and_then(parse_datetime::ParsedDateTime::into_zoned);
    time.map(|time| time.timestamp()).ok_or_else(|| format!("invalid date '{text}'"))
}

/// As `strftime` writes it.
pub fn format(time: &ZonedDateTime, format: &str) -> Result<String, jiff::Error> {
    BrokenDownTime::from(time)
        .to_string_with_config(&Config::new().custom(PosixCustom::new()).lenient(true), format)
}
