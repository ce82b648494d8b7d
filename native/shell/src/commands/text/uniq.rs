use std::io::{BufRead, Write};

use super::streams::{about, open, skip_fields, write_line};
use crate::call::{Call, Status};
use crate::commands::shared::options::Options;

const OPTIONS: &str = "c,count d,repeated D all-repeated? group? f,skip-fields= i,ignore-case s,skip-chars= \
    u,unique w,check-chars= z,zero-terminated";

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    let (fields, skipped) = (options.number("f")?.unwrap_or(0), options.number("s")?.unwrap_or(0));
    let (width, terminator) = (options.number("w")?.unwrap_or(usize::MAX), options.terminator());
    let [counts, ignores_case, groups] = ["c", "i", "group"].map(|name| options.has(name));
    let every = options.last_of(&["D", "all-repeated", "group"]);
    let shows_single = groups || !(options.has("d") || every.is_some());
    let shows_repeated = !options.has("u");
    if every.is_some() && (counts || (groups && options.last_of(&["d", "u"]).is_some())) {
        return Err("printing every line of a group cannot be combined with these options".into());
    }
    let (gap_before, gap_between, gap_after) = match every.unwrap_or_default() {
        ("group", "") | (_, "separate") => (false, true, false),
        (_, "" | "none") => (false, false, false),
        (_, "prepend") => (true, true, false),
        ("group", "append") => (false, true, true),
        ("group", "both") => (true, true, true),
        (name, other) => return Err(format!("invalid argument '{other}' for '--{name}'").into()),
    };
    let is_alike = |left: &[u8], right: &[u8]| {
        let [left, right] = [left, right]
            .map(|line| skip_fields(line, fields).get(skipped..).unwrap_or_default())
            .map(|key| key.get(..width).unwrap_or(key));
        left == right || (ignores_case && left.eq_ignore_ascii_case(right))
    };
    let [source, target] = options.at_most(0)?;
    let mut lines = open(call, source)?.split(terminator).peekable();
    let target = if target == "-" { "/dev/stdout" } else { target };
    let mut out = call.create(target, false).map_err(|error| about(target, error))?;
    let (is_eager, mut has_printed) = (!counts && shows_single && shows_repeated, false);
    while let Some(first) = lines.next().transpose().map_err(|error| about(source, error))? {
        let mut next_alike = || lines.next_if(|line| line.as_ref().is_ok_and(|line| is_alike(&first, line)));
        let mut rest = std::iter::from_fn(&mut next_alike).flatten().peekable();
        if is_eager || if rest.peek().is_some() { shows_repeated || every.is_some() } else { shows_single } {
            if if has_printed { gap_between } else { gap_before } {
                out.write_all(&[terminator])?;
            }
            has_printed = true;
            if counts {
                write!(out, "{:7} ", 1 + rest.by_ref().count())?;
            }
            write_line(&mut out, &first, terminator)?;
            while let Some(line) = rest.next() {
                if every.is_some() && (shows_repeated || rest.peek().is_some()) {
                    write_line(&mut out, &line, terminator)?;
                }
            }
        }
        rest.for_each(drop);
    }
    if has_printed && gap_after {
        out.write_all(&[terminator])?;
    }
    out.flush()?;
    Ok(0)
}
