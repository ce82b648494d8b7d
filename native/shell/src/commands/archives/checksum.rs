use std::fmt::Write as _;
use std::io::{self, BufRead, ErrorKind, Write};

use lexopt::prelude::*;
use sha2::Digest;

use super::streams::{each_chunk, report};
use crate::call::{Call, Status};

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Checking {
    is_quiet: bool,
    is_silent: bool,
    is_strict: bool,
    warns: bool,
    ignores_missing: bool,
}

pub fn run<Hash: Digest>(call: &mut Call) -> Status {
    let (mut flags, mut names, mut checking) = (call.flags(), Vec::new(), Checking::default());
    let (mut checks, mut is_tagged, mut marker, mut end) = (false, false, ' ', '\n');
    while let Some(arg) = flags.next()? {
        match arg {
            Short('c') | Long("check") => checks = true,
            Short('b') | Long("binary") => marker = '*',
            Short('t') | Long("text") => marker = ' ',
            Short('z') | Long("zero") => end = '\0',
            Short('w') | Long("warn") => checking.warns = true,
            Long("tag") => is_tagged = true,
            Long("quiet") => checking.is_quiet = true,
            Long("status") => checking.is_silent = true,
            Long("strict") => checking.is_strict = true,
            Long("ignore-missing") => checking.ignores_missing = true,
            Value(name) => names.push(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    let Checking { is_quiet, is_silent, is_strict, warns, ignores_missing } = checking;
    if checks && (is_tagged || marker == '*' || end == '\0') {
        return Err("--tag, --binary and --zero do not go with --check".into());
    } else if !checks && (is_quiet || is_silent || is_strict || warns || ignores_missing) {
        return Err("--quiet, --status, --strict, --warn and --ignore-missing need --check".into());
    }
    if names.is_empty() {
        names.push("-".to_owned());
    }
    let mut is_good = true;
    for name in &names {
        let outcome = if checks {
            check::<Hash>(call, name, &checking)
        } else {
            sum::<Hash>(call, name).and_then(|sum| {
                let (escape, name) = if end == '\0' { ("", name.clone()) } else { escaped(name) };
                let line = if is_tagged {
                    format!("{} ({name}) = {sum}", tag(call))
                } else {
                    format!("{sum} {marker}{name}")
                };
                write!(call.stdout, "{escape}{line}{end}").map(|()| true)
            })
        };
        is_good &= outcome.or_else(|error| report(call, name, error).map(|()| false))?;
    }
    Ok(i32::from(!is_good))
}

fn tag(call: &Call) -> String {
    call.name.trim_end_matches("sum").to_uppercase()
}

/// What starts the line, and the name.
fn escaped(name: &str) -> (&'static str, String) {
    let text = name.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r");
    (if text == name { "" } else { "\\" }, text)
}

fn sum<Hash: Digest>(call: &Call, name: &str) -> io::Result<String> {
    let (mut hash, mut hex) = (Hash::new(), String::new());
    each_chunk(call, &mut call.open(name)?, |chunk| {
        hash.update(chunk);
        Ok(())
    })?;
    for byte in hash.finalize() {
        _ = write!(hex, "{byte:02x}");
    }
    Ok(hex)
}

/// The sum and the name in a line of either style.
fn parse<'a>(line: &'a str, tag: &str, digits: usize) -> Option<(&'a str, String)> {
    let (is_escaped, line) = line.strip_prefix('\\').map_or((false, line), |rest| (true, rest));
    let (name, sum) = if let Some(rest) = line.strip_prefix(tag) {
        rest.trim_start().strip_prefix('(')?.rsplit_once(") = ")?
    } else {
        let (sum, rest) = line.split_once([' ', '\t'])?;
        (rest.strip_prefix([' ', '*']).unwrap_or(rest), sum)
    };
    let unescape = |part: &str| part.replace(r"\n", "\n").replace(r"\r", "\r");
    let name = if is_escaped {
        name.split(r"\\").map(unescape).collect::<Vec<_>>().join("\\")
    } else {
        name.to_owned()
    };
    (sum.len() == digits && sum.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some((sum, name))
}

fn check<Hash: Digest>(call: &mut Call, list: &str, options: &Checking) -> io::Result<bool> {
    let (mut listed, mut matched, mut malformed, mut unread, mut wrong) = (0, 0, 0, 0, 0);
    for (index, line) in call.open(list)?.split(b'\n').enumerate() {
        let line = line?;
        let line = String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(&line));
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let Some((expected, name)) =
            parse(line.trim_start(), &tag(call), 2 * <Hash as Digest>::output_size())
        else {
            malformed += 1;
            if options.warns {
                call.complain(format_args!("{list}: {}: improperly formatted checksum line", index + 1));
            }
            continue;
        };
        listed += 1;
        let (count, verdict) = match sum::<Hash>(call, &name) {
            Ok(sum) if sum.eq_ignore_ascii_case(expected) => (&mut matched, "OK"),
            Ok(_) => (&mut wrong, "FAILED"),
            Err(error) if options.ignores_missing && error.kind() == ErrorKind::NotFound => continue,
            Err(error) => report(call, &name, error).map(|()| (&mut unread, "FAILED open or read"))?,
        };
        *count += 1;
        if !(options.is_silent || options.is_quiet && verdict == "OK") {
            let (escape, name) = if name.contains('\n') { escaped(&name) } else { ("", name) };
            writeln!(call.stdout, "{escape}{name}: {verdict}")?;
        }
    }
    if listed == 0 {
        return Err(io::Error::other("no properly formatted checksum lines found"));
    }
    for (count, one, many, problem) in [
        (malformed, "line is", "lines are", "improperly formatted"),
        (unread, "listed file", "listed files", "could not be read"),
        (wrong, "computed checksum", "computed checksums", "did NOT match"),
    ] {
        if count > 0 && !options.is_silent {
            call.complain(format_args!("WARNING: {count} {} {problem}", if count == 1 { one } else { many }));
        }
    }
    if options.ignores_missing && matched == 0 && !options.is_silent {
        call.complain(format_args!("{list}: no file was verified"));
    }
    Ok(matched > 0 && unread + wrong == 0 && !(options.is_strict && malformed > 0))
}
