use std::io::{self, BufRead, Read, Write};

use lexopt::prelude::*;

use crate::call::{Call, Failure, Status};
use crate::commands::pattern::is_utf8;
use crate::files;

fn size(text: &str) -> Result<u64, Failure> {
    let (digits, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit {
        "" => Some(0),
        "k" | "K" | "KiB" => Some(10),
        "M" | "MiB" => Some(20),
        "G" | "GiB" => Some(30),
        _ => None,
    };
    let size = shift.and_then(|shift| digits.parse::<u64>().ok()?.checked_mul(1 << shift));
    Ok(size.ok_or_else(|| format!("invalid size '{text}'"))?)
}

/// As `cat -v` shows it.
fn visible(byte: u8) -> String {
    match byte {
        128.. => format!("M-{}", visible(byte - 128)),
        ..32 | 127 => format!("^{}", char::from(byte ^ 64)),
        _ => char::from(byte).to_string(),
    }
}

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut operands, mut skips, mut limit) = (call.flags(), Vec::new(), [0, 0], u64::MAX >> 1);
    let (mut is_silent, mut lists, mut shows_bytes) = (false, false, false);
    while let Some(arg) = flags.next()? {
        match arg {
            Short('s') | Long("silent" | "quiet") => is_silent = true,
            Short('l') | Long("verbose") => lists = true,
            Short('b') | Long("print-bytes") => shows_bytes = true,
            Short('n') | Long("bytes") => limit = size(&flags.value()?.string()?)?,
            Short('i') | Long("ignore-initial") => {
                let text = flags.value()?.string()?;
                let (first, second) = text.split_once(':').unwrap_or((&text, &text));
                skips = [size(first)?, size(second)?];
            }
            Value(operand) if operands.len() < 4 => operands.push(operand.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    if is_silent && lists {
        return Err("options -l and -s are incompatible".into());
    }
    let names =
        [operands.first().ok_or("missing operand")?.as_str(), operands.get(1).map_or("-", |name| name)];
    for (skip, text) in skips.iter_mut().zip(operands.iter().skip(2)) {
        *skip = size(text)?;
    }
    let open = |side: usize| {
        let mut input = call.open(names[side])?;
        io::copy(&mut input.by_ref().take(skips[side]), &mut io::sink())?;
        io::Result::Ok(input.take(limit))
    };
    let (mut left, mut right) =
        match [0, 1].map(|side| open(side).map_err(|error| format!("{}: {error}", names[side]))) {
            [Ok(_), Ok(_)] if names[0] == names[1] && skips[0] == skips[1] => return Ok(0),
            [Ok(left), Ok(right)] => (left, right),
            _ if is_silent => return Ok(2),
            [Err(message), _] | [_, Err(message)] => return Err(message.into()),
        };
    let size_of =
        |side: usize| Some(files::stat(&call.path(names[side])).ok()?.size.saturating_sub(skips[side]));
    let width = (0..2).filter_map(size_of).fold(limit, u64::min).to_string().len();
    let (mut position, mut line, mut status) = (0_u64, 1_u64, 0);
    loop {
        call.shell.check_awaited()?;
        let (ours, theirs) = (left.fill_buf()?, right.fill_buf()?);
        let count = ours.len().min(theirs.len());
        if count == 0 {
            let is_uneven = ours.len() != theirs.len();
            if is_uneven && !is_silent {
                let place = if position == 0 {
                    "which is empty".to_owned()
                } else {
                    format!("after byte {position}")
                };
                call.complain(format_args!("EOF on {} {place}", names[usize::from(theirs.is_empty())]));
            }
            return Ok(status | i32::from(is_uneven));
        }
        for (&a, &b) in ours.iter().zip(theirs) {
            position += 1;
            if a == b {
                line += u64::from(a == b'\n');
                continue;
            }
            status = 1;
            if lists && shows_bytes {
                writeln!(call.stdout, "{position:width$} {a:3o} {:4} {b:3o} {}", visible(a), visible(b))?;
            } else if lists {
                writeln!(call.stdout, "{position:width$} {a:3o} {b:3o}")?;
            } else {
                let bytes = if shows_bytes {
                    format!(" is {a:3o} {} {b:3o} {}", visible(a), visible(b))
                } else {
                    String::new()
                };
                let unit = if shows_bytes || is_utf8(&call.env) { "byte" } else { "char" };
                if !is_silent {
                    writeln!(
                        call.stdout,
                        "{} {} differ: {unit} {position}, line {line}{bytes}",
                        names[0], names[1]
                    )?;
                }
                return Ok(status);
            }
        }
        left.consume(count);
        right.consume(count);
    }
}
