use std::io::Write;
use std::ops::Range;

use bstr::io::BufReadExt;

use super::streams::each_input;
use crate::call::{Call, Status};
use crate::commands::shared::options::{Options, leading_number};

const OPTIONS: &str = "b,bytes= c,characters= f,fields= d,delimiter= n s,only-delimited complement \
    output-delimiter= z,zero-terminated";

/// From 0, in order, and not overlapping.
fn ranges(text: &str, is_complement: bool) -> Option<Vec<Range<usize>>> {
    let parse = |item| {
        let (first, rest) = leading_number(item);
        let (last, rest) = rest.strip_prefix('-').map_or((first, rest), leading_number);
        let range = first.unwrap_or(1).checked_sub(1)?..last.unwrap_or(usize::MAX);
        (rest.is_empty() && first.or(last).is_some() && !range.is_empty()).then_some(range)
    };
    let mut ranges = text.split([',', ' ', '\t']).map(parse).collect::<Option<Vec<_>>>()?;
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    if !is_complement {
        return Some(ranges);
    }
    let starts = [0].into_iter().chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([usize::MAX]);
    Some(starts.zip(ends).map(|(start, end)| start..end).filter(|gap| !gap.is_empty()).collect())
}

fn selected<'a, T>(items: &'a [T], ranges: &[Range<usize>]) -> impl Iterator<Item = &'a [T]> {
    ranges
        .iter()
        .take_while(|range| range.start < items.len())
        .map(|range| &items[range.start..range.end.min(items.len())])
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    let lists: Vec<_> = options.given.iter().filter(|(name, _)| ["b", "c", "f"].contains(name)).collect();
    let [(unit, list)] = lists[..] else {
        return Err("you must specify one list of bytes, characters, or fields".into());
    };
    let ranges = ranges(list, options.has("complement")).ok_or_else(|| format!("invalid list '{list}'"))?;
    let (by_field, needs_delimiter) = (*unit == "f", options.has("s"));
    if !by_field && (needs_delimiter || options.has("d")) {
        return Err("-d and -s make sense only when operating on fields".into());
    }
    let (delimiter, terminator) = (options.byte("d")?.unwrap_or(b'\t'), options.terminator());
    let joint = match options.value("output-delimiter") {
        Some("") => vec![0],
        Some(text) => text.into(),
        None => by_field.then_some(delimiter).into_iter().collect(),
    };
    let mut out = call.stdout.clone();
    each_input(call, &options.inputs(), |_, mut reader| {
        let mut cut = |line: &[u8]| {
            let line = line.strip_suffix(&[terminator]).unwrap_or(line);
            let mut kept = if !by_field {
                bstr::join(&joint, selected(line, &ranges))
            } else if line.contains(&delimiter) {
                let fields: Vec<_> = line.split(|&byte| byte == delimiter).collect();
                bstr::join(&joint, selected(&fields, &ranges).flatten())
            } else if needs_delimiter {
                return Ok(true);
            } else {
                line.to_vec()
            };
            kept.push(terminator);
            out.write_all(&kept).map(|()| true)
        };
        if !by_field || delimiter != terminator {
            return reader.for_byte_record_with_terminator(terminator, cut);
        }
        // The lines of the whole input are the fields.
        let mut all = Vec::new();
        if reader.read_to_end(&mut all)? == 0 { Ok(()) } else { cut(&all).map(drop) }
    })
}
