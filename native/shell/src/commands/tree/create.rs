//! `mkdir`, `mktemp` and `touch`.

use std::hash::{BuildHasher, RandomState};
use std::io::ErrorKind;

use jiff::{Timestamp, ZonedDateTime};

use super::options::Options;
use super::{Attempt, chmod, each, facts, names, say};
use crate::call::{Call, Status};
use crate::commands::shared::time;
use crate::files;

const TEMPLATE_ATTEMPTS: usize = 1000;

pub fn mkdir(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "m,mode= p,parents v,verbose")?;
    let mode = options.value("m").map(|change| chmod::apply(change, 0o777, true)).transpose()?;
    each(call, options.some_operands()?, |operand| {
        let is_plain = options.has("p") && !options.has("v") && mode.is_none();
        if is_plain && files::mkdir(&call.path(operand), true).is_ok() {
            return Ok(0);
        }
        let above =
            names::lineage(operand).filter(|name| options.has("p") && *name != names::trimmed(operand));
        for name in above.chain([operand.as_str()]) {
            let path = call.path(name);
            if options.has("p") && facts::is_directory(&path) {
                continue;
            }
            files::mkdir(&path, false).or_cannot("create directory", name)?;
            if let Some(mode) = mode.filter(|_| name == operand) {
                files::chmod(&path, mode)?;
            }
            if options.has("v") {
                say(call, format_args!("mkdir: created directory '{name}'"))?;
            }
        }
        Ok(0)
    })
}

pub fn random_letters(count: usize) -> String {
    let (alphabet, seed): (Vec<_>, _) =
        (('a'..='z').chain('A'..='Z').chain('0'..='9').collect(), RandomState::new());
    let letter = |index| alphabet[usize::try_from(seed.hash_one(index) >> 32).unwrap_or(0) % alphabet.len()];
    (0..count).map(letter).collect()
}

pub fn mktemp(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "d,directory p= q,quiet t u,dry-run suffix= tmpdir?")?;
    let template = match &*options.operands {
        [] => "tmp.XXXXXXXXXX",
        [template] => template,
        _ => return Err("too many templates".into()),
    };
    let (head, tail) = template.split_at(template.rfind('X').map_or(0, |last| last + 1));
    let (prefix, suffix) = (head.trim_end_matches('X'), options.value("suffix").unwrap_or(tail));
    if head.len() - prefix.len() < 3 {
        return Err(format!("too few X's in template '{template}'").into());
    }
    let is_placed = options.operands.is_empty() || options.winner(&["p", "t", "tmpdir"]).is_some();
    if suffix.contains('/')
        || (options.has("suffix") && !tail.is_empty())
        || (is_placed && template.starts_with('/'))
    {
        return Err(format!("invalid template '{template}'").into());
    }
    let mut directories =
        [options.value("p").or(options.value("tmpdir")), call.env.get("TMPDIR").map(String::as_str)];
    if options.has("t") {
        directories.reverse();
    }
    let directory = directories.into_iter().flatten().find(|name| !name.is_empty()).unwrap_or("/tmp");
    let prefix = if is_placed { names::join(directory, prefix) } else { prefix.to_owned() };
    let create = |path: &str| match (options.has("u"), options.has("d")) {
        (true, _) => files::lstat(path).map_or(Ok(()), |_| Err(files::error(ErrorKind::AlreadyExists))),
        (_, true) => files::mkdir(path, false).and_then(|()| files::chmod(path, 0o700)),
        _ => files::create_new(path, 0o600),
    };
    for _ in 0..TEMPLATE_ATTEMPTS {
        let name =
            format!("{prefix}{}{suffix}", random_letters(head.len() - head.trim_end_matches('X').len()));
        match create(&call.path(&name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            Err(_) if options.has("q") => return Ok(1),
            outcome => outcome.or_cannot("create from template", template)?,
        }
        say(call, name)?;
        return Ok(0);
    }
    Err(files::error(ErrorKind::AlreadyExists)).or_cannot("create from template", template)
}

pub fn touch(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "a c,no-create d,date= h,no-dereference m r,reference= t=")?;
    let of_link = options.has("h");
    let mut time = time::local(
        call,
        match options.value("r") {
            Some(name) => facts::look(&call.path(name), !of_link).or_cannot("stat", name)?.mtime,
            None => Timestamp::now().as_millisecond(),
        },
    );
    if let Some(stamp) = options.value("t") {
        if options.has("d") || options.has("r") {
            return Err("cannot specify times from more than one source".into());
        }
        time = parse_stamp(stamp, &time).ok_or_else(|| format!("invalid date format '{stamp}'"))?;
    } else if let Some(text) = options.value("d") {
        time = time::parse(text, &time)?.to_zoned_datetime(time.time_zone().clone());
    }
    let sets_mtime = options.has("m") || !options.has("a");
    each(
        call,
        options.some_operands()?.iter().filter(|name| !matches!(name.as_str(), "-" | "/dev/null")),
        |name| {
            let path = call.path(name);
            match facts::look(&path, !of_link) {
                Err(error) if error.kind() == ErrorKind::NotFound && options.has("c") => return Ok(0),
                Err(error) if error.kind() == ErrorKind::NotFound && !of_link => files::append(&path, &[]),
                found => found.map(drop),
            }
            .or_cannot("touch", name)?;
            if sets_mtime {
                files::set_mtime(&path, time.timestamp().as_millisecond(), of_link)
                    .or_cannot("touch", name)?;
            }
            Ok(0)
        },
    )
}

/// `[[CC]YY]MMDDhhmm[.ss]`
fn parse_stamp(stamp: &str, now: &ZonedDateTime) -> Option<ZonedDateTime> {
    let (digits, seconds) = stamp.split_once('.').unwrap_or((stamp, "00"));
    let start = match digits.len() {
        8 => now.year().to_string(),
        10 => if digits < "69" { "20" } else { "19" }.to_owned(),
        12 => String::new(),
        _ => return None,
    };
    let time = jiff::civil::DateTime::strptime("%Y%m%d%H%M.%S", format!("{start}{digits}.{seconds}")).ok()?;
    time.to_zoned_datetime(now.time_zone().clone()).ok()
}
