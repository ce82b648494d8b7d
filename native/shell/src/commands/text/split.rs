use std::io::{BufRead, Write};

use super::streams::{about, copy, copy_first, open};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::{Options, leading_number, size};

const OPTIONS: &str = "a,suffix-length= additional-suffix= b,bytes= C,line-bytes= d numeric-suffixes? x \
    hex-suffixes? e,elide-empty-files l,lines= n,number= t,separator= verbose";

struct Suffixes {
    digits: &'static [u8],
    length: usize,
    next: usize,
    /// With no length given, names grow before they run out, in a way that keeps their order: `yz`, `zaaa`.
    grown: Option<String>,
}

impl Suffixes {
    fn of(options: &Options, pieces: usize) -> Result<Self, Failure> {
        let (kind, start) =
            options.last_of(&["d", "numeric-suffixes", "x", "hex-suffixes"]).unwrap_or_default();
        let digits: &[u8] = match kind {
            "" => b"abcdefghijklmnopqrstuvwxyz",
            "d" | "numeric-suffixes" => b"0123456789",
            _ => b"0123456789abcdef",
        };
        let next = if start.is_empty() { 0 } else { usize::from_str_radix(start, digits.len().try_into()?)? };
        let needed = pieces.saturating_sub(1).max(1).ilog(digits.len()) as usize + 1;
        let length = options.number::<u8>("a")?.filter(|&length| length > 0);
        let grown = (length.is_none() && start.is_empty() && pieces == 0).then(String::new);
        Ok(Self { digits, length: length.map_or(needed.max(2), usize::from), next, grown })
    }

    fn take(&mut self) -> Result<String, Failure> {
        let (base, mut rest, mut suffix) = (self.digits.len(), self.next, String::new());
        for _ in 0..self.length {
            suffix.insert(0, self.digits[rest % base].into());
            rest /= base;
        }
        let last = char::from(self.digits[base - 1]);
        if let Some(grown) = self.grown.as_mut().filter(|_| suffix.starts_with(last)) {
            grown.push(last);
            (self.length, self.next) = (self.length + 1, 0);
            return self.take();
        }
        self.next += 1;
        if rest > 0 {
            Err("output file suffixes exhausted".into())
        } else {
            Ok(self.grown.clone().unwrap_or_default() + &suffix)
        }
    }
}

pub fn run(call: &mut Call) -> Status {
    let mut args = call.args.clone();
    if let Some(first) = args.first_mut()
        && let Some((Some(count), "")) = first.strip_prefix('-').map(leading_number)
    {
        *first = format!("-l{count}");
    }
    let options = Options::parse(&args, OPTIONS)?;
    let ways: Vec<_> = options.given.iter().filter(|(name, _)| ["b", "C", "l", "n"].contains(name)).collect();
    let (way, amount) = match ways[..] {
        [] => ("l", "1000"),
        [(way, amount)] => (*way, &**amount),
        _ => return Err("cannot split in more than one way".into()),
    };
    let whole_lines = amount.strip_prefix("l/").filter(|_| way == "n");
    let count = size(whole_lines.unwrap_or(amount))?;
    if count == 0 {
        return Err(format!("invalid number: '{amount}'").into());
    }
    let [source, _] = options.at_most(0)?;
    let prefix = options.operands.get(1).map_or("x", String::as_str);
    let (mut reader, terminator) = (open(call, source)?, options.byte("t")?.unwrap_or(b'\n'));
    let mut suffixes = Suffixes::of(&options, if way == "n" { count } else { 0 })?;
    let mut piece = |reader: &mut dyn BufRead, count, terminator| -> Result<(), Failure> {
        call.shell.check_awaited()?;
        let name = [prefix, &suffixes.take()?, options.value("additional-suffix").unwrap_or("")].concat();
        if source != "-" && call.path(&name) == call.path(source) {
            return Err(format!("'{name}' would overwrite input; aborting").into());
        }
        if options.has("verbose") {
            writeln!(call.stdout.clone(), "creating file '{name}'")?;
        }
        let mut out = call.create(&name, false).map_err(|error| about(&name, error))?;
        copy_first(reader, count, terminator, &mut out)
            .and_then(|()| out.flush())
            .map_err(|error| about(&name, error))
    };
    if matches!(way, "b" | "l") {
        while !reader.fill_buf().map_err(|error| about(source, error))?.is_empty() {
            piece(&mut reader, count, (way == "l").then_some(terminator))?;
        }
        return Ok(0);
    }
    let (mut bytes, mut start) = (Vec::new(), 0);
    copy(&mut reader, &mut bytes).map_err(|error| about(source, error))?;
    for number in 1.. {
        let rest = &bytes[start..];
        let share = (bytes.len() / count).max(1).saturating_mul(number).saturating_sub(start).min(rest.len());
        let length = match way {
            "C" if rest.is_empty() => break,
            "C" if rest.len() < count => rest.len(),
            "C" => memchr::memrchr(terminator, &rest[..count]).map_or(count, |at| at + 1),
            _ if number > count => break,
            _ if number == count => rest.len(),
            _ if whole_lines.is_none() || share == 0 => share,
            _ => memchr::memchr(terminator, &rest[share - 1..]).map_or(rest.len(), |at| share + at),
        };
        if length > 0 || !options.has("e") {
            piece(&mut &rest[..length], length, None)?;
        }
        start += length;
    }
    Ok(0)
}
