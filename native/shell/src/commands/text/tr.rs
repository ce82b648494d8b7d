use std::io::Write;

use super::streams::each_chunk;
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, leading_number};

const OPTIONS: &str = "c,C,complement d,delete s,squeeze-repeats t,truncate-set1";

fn class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| b" \t".contains(byte),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| (b' '..=b'~').contains(byte),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| b" \t\n\x0b\x0c\r".contains(byte),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}

/// What a letter means after a backslash.
pub fn unescape(letter: u8) -> u8 {
    b"abtnvfr".iter().zip(7..).find(|(known, _)| **known == letter).map_or(letter, |(_, byte)| byte)
}

/// The first character, which may be an escape, and the rest.
fn character(text: &[u8]) -> Option<(u8, &[u8])> {
    Some(match text {
        [b'\\', rest @ ..] if matches!(rest, [b'0'..=b'7', ..]) => {
            let most = if rest[0] < b'4' { 3 } else { 2 };
            let (digits, rest) = rest
                .split_at(rest.iter().take(most).take_while(|digit| (b'0'..=b'7').contains(digit)).count());
            (digits.iter().fold(0, |sum, digit| sum * 8 + (digit - b'0')), rest)
        }
        [b'\\', letter, rest @ ..] => (unescape(*letter), rest),
        [byte, rest @ ..] => (*byte, rest),
        [] => return None,
    })
}

/// `[c*n]`, as its character, its count (0 to fill the set) and the rest.
fn repetition(text: &[u8]) -> Option<(u8, usize, &[u8])> {
    let (byte, rest) = character(text.strip_prefix(b"[")?)?;
    let rest = str::from_utf8(rest.strip_prefix(b"*")?).ok()?;
    let (count, after) = leading_number(rest);
    let count = if rest.starts_with('0') {
        usize::from_str_radix(&rest[..rest.len() - after.len()], 8).ok()
    } else {
        count
    };
    Some((byte, count.unwrap_or(0), after.strip_prefix(']')?.as_bytes()))
}

/// `length` is that of the first set, if this is the second.
fn expand(text: &str, length: Option<usize>) -> Result<Vec<u8>, Failure> {
    let (mut rest, mut set, mut filler) = (text.as_bytes(), Vec::new(), None);
    while let Some((first, after)) = character(rest) {
        rest = if let Some(inside) = rest.strip_prefix(b"[:")
            && let Some(end) = memchr::memmem::find(inside, b":]")
        {
            set.extend((0..=u8::MAX).filter(
                class(&inside[..end]).ok_or_else(|| format!("invalid character class in '{text}'"))?,
            ));
            &inside[end + 2..]
        } else if let Some((byte, [b'=', b']', after @ ..])) = rest.strip_prefix(b"[=").and_then(character) {
            set.push(byte);
            after
        } else if let Some((byte, count, after)) = repetition(rest) {
            if count == 0 {
                filler = Some((set.len(), byte));
            }
            set.resize(set.len() + count.min(length.unwrap_or(u16::MAX.into()).max(1)), byte);
            after
        } else if let Some((last, after)) = after.strip_prefix(b"-").and_then(character) {
            if last < first {
                return Err(
                    format!("range-endpoints in '{text}' are in reverse collating sequence order").into()
                );
            }
            set.extend(first..=last);
            after
        } else {
            set.push(first);
            after
        };
    }
    if let Some((at, byte)) = filler {
        let length = length.ok_or("the [c*] repeat construct may not appear in string1")?;
        set.splice(at..at, vec![byte; length.saturating_sub(set.len())]);
    }
    Ok(set)
}

pub fn run(call: &mut Call) -> Status {
    // Options end at the first set, so that the second can begin with a dash.
    let mut args = call.args.clone();
    if let Some(at) = args.iter().position(|arg| !arg.starts_with('-') || arg == "-" || arg == "--")
        && args[at] != "--"
    {
        args.insert(at, "--".to_owned());
    }
    let options = Options::parse(&args, OPTIONS)?;
    let (deletes, squeezes) = (options.has("d"), options.has("s"));
    if deletes && !squeezes {
        options.at_most::<1>(1)?;
    }
    let [first, _] = options.at_most(if deletes == squeezes { 2 } else { 1 })?;
    let mut first = expand(first, None)?;
    if options.has("c") {
        first = (0..=u8::MAX).filter(|byte| !first.contains(byte)).collect();
    }
    let second = options.operands.get(1).map(|text| expand(text, Some(first.len()))).transpose()?;
    let mut table: Vec<_> = (0..=u8::MAX).map(Some).collect();
    for (at, &byte) in first.iter().enumerate() {
        table[usize::from(byte)] = match &second {
            _ if deletes => None,
            Some(second) if at < second.len() || !options.has("t") => Some(
                *second
                    .get(at)
                    .or(second.last())
                    .ok_or("when not truncating set1, string2 must be non-empty")?,
            ),
            _ => continue,
        };
    }
    let last_set = second.unwrap_or(first);
    let is_squeezed: Vec<_> = (0..=u8::MAX).map(|byte| squeezes && last_set.contains(&byte)).collect();
    let mut previous = None;
    each_chunk(&mut call.stdin(), |chunk| {
        let translated = chunk.iter().filter_map(|&byte| table[usize::from(byte)]);
        let kept = translated
            .filter(|&byte| previous.replace(byte) != Some(byte) || !is_squeezed[usize::from(byte)]);
        call.stdout.write_all(&kept.collect::<Vec<_>>())
    })?;
    Ok(0)
}
