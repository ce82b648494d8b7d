use std::io::{BufRead, Write};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use lexopt::{Arg, ValueExt};

use crate::call::{Call, Failure, Status};
use crate::commands::shared::time;
use crate::files;

enum Source {
    Text(String),
    Lines(String),
    Modified(String),
}

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut formats, mut source) = (call.flags(), Vec::new(), None);
    let mut zone = time::zone(call);
    while let Some(arg) = flags.next()? {
        match arg {
            Arg::Short('d') | Arg::Long("date") => source = Some(Source::Text(flags.value()?.string()?)),
            Arg::Short('f') | Arg::Long("file") => source = Some(Source::Lines(flags.value()?.string()?)),
            Arg::Short('r') | Arg::Long("reference") => {
                source = Some(Source::Modified(flags.value()?.string()?));
            }
            Arg::Short('u') | Arg::Long("utc" | "universal") => zone = TimeZone::UTC,
            Arg::Short('R') | Arg::Long("rfc-email" | "rfc-2822") => {
                formats.push("%a, %d %b %Y %T %z".into());
            }
            Arg::Short('I') | Arg::Long("iso-8601") => {
                formats.push(iso_format(&flags.optional_value().unwrap_or_default().string()?)?.into());
            }
            Arg::Long("rfc-3339") => {
                formats.push(iso_format(&flags.value()?.string()?)?.replace("FT", "F ").replace(',', "."));
            }
            Arg::Value(operand) => {
                let operand = operand.string()?;
                formats
                    .push(operand.strip_prefix('+').ok_or(format!("invalid date '{operand}'"))?.to_owned());
            }
            other => return Err(other.unexpected().into()),
        }
    }
    let format = match &*formats {
        [] => time::DEFAULT_FORMAT,
        [only] => only,
        _ => return Err("multiple output formats specified".into()),
    };
    let now = Timestamp::now().to_zoned_datetime(zone.clone());
    let mut stdout = call.stdout.clone();
    let mut print = |time: Timestamp| -> Status {
        writeln!(stdout, "{}", time::format(&time.to_zoned_datetime(zone.clone()), format)?)?;
        Ok(0)
    };
    match source {
        None => print(now.timestamp()),
        Some(Source::Text(text)) => print(time::parse(&text, &now)?),
        Some(Source::Modified(name)) => {
            let stat = files::stat(&call.path(&name)).map_err(|error| format!("{name}: {error}"))?;
            print(Timestamp::from_millisecond(stat.mtime)?)
        }
        Some(Source::Lines(name)) => {
            let mut status = 0;
            for line in call.open(&name).map_err(|error| format!("{name}: {error}"))?.lines() {
                match time::parse(&line?, &now) {
                    Ok(time) => _ = print(time)?,
                    Err(message) => {
                        call.complain(message);
                        status = 1;
                    }
                }
            }
            Ok(status)
        }
    }
}

fn iso_format(precision: &str) -> Result<&'static str, Failure> {
    let formats = [
        ("date", "%F"),
        ("hours", "%FT%H%:z"),
        ("minutes", "%FT%R%:z"),
        ("seconds", "%FT%T%:z"),
        ("ns", "%FT%T,%N%:z"),
    ];
    let found = formats.into_iter().find(|(name, _)| name.starts_with(precision));
    Ok(found.ok_or(format!("invalid precision '{precision}'"))?.1)
}
