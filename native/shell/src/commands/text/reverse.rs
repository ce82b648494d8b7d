//! `rev` and `tac`.

use std::io::Write;

use bstr::ByteSlice;
use bstr::io::BufReadExt;

use super::streams::{copy, each_input};
use crate::call::{Call, Status};
use crate::commands::shared::options::Options;

pub fn rev(call: &mut Call) -> Status {
    let (options, mut out) = (Options::parse(&call.args, "")?, call.stdout.clone());
    each_input(call, &options.inputs(), |_, mut reader| {
        reader.for_byte_record_with_terminator(b'\n', |line| {
            let (text, ending) = line.split_at(line.len() - usize::from(line.ends_with(b"\n")));
            let characters = text.char_indices().rev().map(|(start, end, _)| &text[start..end]);
            out.write_all(&bstr::concat(characters.chain([ending]))).map(|()| true)
        })
    })
}

pub fn tac(call: &mut Call) -> Status {
    let (options, mut out) = (Options::parse(&call.args, "b,before s,separator=")?, call.stdout.clone());
    let separator = options.value("s").map_or("\n", |text| if text.is_empty() { "\0" } else { text });
    let offset = if options.has("b") { 0 } else { separator.len() };
    each_input(call, &options.inputs(), |_, mut reader| {
        let mut bytes = Vec::new();
        copy(&mut reader, &mut bytes)?;
        let mut end = bytes.len();
        let mut starts = bytes.rfind_iter(separator).map(|at| at + offset).chain([0]);
        starts.try_for_each(|start| out.write_all(&bytes[start..std::mem::replace(&mut end, start)]))
    })
}
