//! `fold`, `expand`, `shuf` and `envsubst`.

use std::io::{BufRead, Write};

use regex::bytes::{Captures, Regex};

use super::streams::{about, each_input, lines, write_line};
use crate::call::{Call, Failure, Status};
use crate::commands::shared::options::Options;

const BACKSPACE: u8 = 8;
const MAX_TAB: usize = 1 << 16;

fn positive(options: &Options, name: &str, default: usize) -> Result<usize, Failure> {
    Ok(options.number::<std::num::NonZeroUsize>(name)?.map_or(default, Into::into))
}

/// Passes on each line with its newline, if it has one.
fn each_line(call: &Call, options: &Options, change: impl Fn(&[u8]) -> Vec<u8>) -> Status {
    let (mut out, mut line) = (call.stdout.clone(), Vec::new());
    each_input(call, &options.inputs(), |_, mut reader| {
        while reader.read_until(b'\n', &mut line)? > 0 {
            out.write_all(&change(&std::mem::take(&mut line)))?;
        }
        Ok(())
    })
}

pub fn fold(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "b,bytes s,spaces w,width=")?;
    let (width, counts_bytes, at_spaces) = (positive(&options, "w", 80)?, options.has("b"), options.has("s"));
    let advance = |column: usize, byte: &u8| match *byte {
        b'\n' => 0,
        _ if counts_bytes => column + 1,
        b'\r' => 0,
        b'\t' => (column + 1).next_multiple_of(8),
        BACKSPACE => column.saturating_sub(1),
        _ => column + 1,
    };
    each_line(call, &options, |line| {
        let (mut folded, mut start, mut column) = (Vec::new(), 0, 0);
        for (at, byte) in line.iter().enumerate() {
            while advance(column, byte) > width && start < at {
                let blank = line[start..at].iter().rposition(|it| at_spaces && b" \t".contains(it));
                let end = blank.map_or(at, |blank| start + blank + 1);
                folded.extend(line[start..end].iter().chain(b"\n"));
                (start, column) = (end, line[end..at].iter().fold(0, advance));
            }
            column = advance(column, byte);
        }
        [&folded, &line[start..]].concat()
    })
}

pub fn expand(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "i,initial t,tabs=")?;
    let (width, only_initial) = (positive(&options, "t", 8)?, options.has("i"));
    if width > MAX_TAB {
        return Err("tab stop is too large".into());
    }
    each_line(call, &options, |line| {
        let (mut expanded, mut column, mut converts) = (Vec::new(), 0, true);
        for &byte in line {
            let (byte, count) =
                if byte == b'\t' && converts { (b' ', width - column % width) } else { (byte, 1) };
            expanded.extend(std::iter::repeat_n(byte, count));
            column = if byte == BACKSPACE { column.saturating_sub(1) } else { column + count };
            converts &= !only_initial || byte == b' ';
        }
        expanded
    })
}

pub fn shuf(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "e,echo i,input-range= n,head-count= z,zero-terminated")?;
    let mut items: Vec<Vec<u8>> = Vec::new();
    let mut numbers = 0..0;
    if let Some(range) = options.value("i") {
        options.at_most::<0>(0)?;
        let (first, last) = range.split_once('-').ok_or("invalid input range")?;
        numbers = first.parse()?..last.parse::<usize>()?.saturating_add(1);
    } else if options.has("e") {
        items.extend(options.operands.iter().map(|word| word.clone().into()));
    } else {
        let [name] = options.at_most(0)?;
        let bytes = call.read(name).map_err(|error| about(name, error))?;
        items.extend(lines(&bytes, options.terminator()).map(Vec::from));
    }
    // Only the places that have been swapped are kept, so a range may be huge.
    let (count, mut swapped) = (items.len() + numbers.len(), std::collections::HashMap::new());
    for at in 0..count.min(options.number("n")?.unwrap_or(count)) {
        let other = at + usize::try_from(getrandom::u64()? % (count - at) as u64)?;
        let here = swapped.remove(&at).unwrap_or(at);
        let chosen = if other == at { here } else { swapped.insert(other, here).unwrap_or(other) };
        let item =
            items.get_mut(chosen).map_or_else(|| (numbers.start + chosen).to_string().into(), std::mem::take);
        write_line(&mut call.stdout, &item, options.terminator())?;
    }
    Ok(0)
}

pub fn envsubst(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "")?;
    options.at_most::<1>(0)?;
    let variable = Regex::new(r"(?-u)\$(?:([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})")?;
    let name = |found: &Captures<'_>| String::from_utf8_lossy(found.extract::<1>().1[0]).into_owned();
    let named = |list: &String| variable.captures_iter(list.as_bytes()).map(|it| name(&it)).collect();
    let wanted: Option<Vec<_>> = options.operands.first().map(named);
    let text = call.read("-")?;
    let text = variable.replace_all(&text, |found: &Captures<'_>| match name(found) {
        name if wanted.as_ref().is_some_and(|wanted| !wanted.contains(&name)) => found[0].to_vec(),
        name => call.env.get(&name).cloned().unwrap_or_default().into(),
    });
    call.stdout.write_all(&text)?;
    Ok(0)
}
