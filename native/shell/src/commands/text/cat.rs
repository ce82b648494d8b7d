use std::collections::HashMap;
use std::io::{self, Read, Write};

use super::streams::{copy, each_chunk, each_input, file_size};
use crate::call::{Call, Status};
use crate::commands::shared::options::Options;

const OPTIONS: &str =
    "A,show-all b,number-nonblank e E,show-ends n,number s,squeeze-blank t T,show-tabs u v,show-nonprinting";

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, OPTIONS)?;
    let any = |names: &[&str]| options.last_of(names).is_some();
    let (shows_ends, shows_tabs) = (any(&["A", "e", "E"]), any(&["A", "t", "T"]));
    let shows_controls = any(&["A", "e", "t", "v"]);
    let (numbers, numbers_blank, squeezes) = (any(&["n", "b"]), !any(&["b"]), any(&["s"]));
    let inputs = options.inputs();
    // An input may also be the output, which would then grow for ever. One after a pipe may not be written yet.
    let sizes: HashMap<_, _> =
        inputs.iter().map_while(|&name| Some((name, file_size(call, name)?))).collect();
    let mut out = call.stdout.clone();
    let (mut number, mut newlines, mut holds_return) = (0_u64, 1_u8, false);
    let status = each_input(call, &inputs, |name, reader| {
        // An empty file that fills as the output is written is that output, as in `cat * > all`.
        if sizes.get(name) == Some(&0) && name != inputs[0] {
            out.flush()?;
            if file_size(call, name) > Some(0) {
                return Err(io::Error::other("input file is output file"));
            }
        }
        let mut reader =
            reader.take(sizes.get(name).copied().or_else(|| file_size(call, name)).unwrap_or(u64::MAX));
        if options.given.is_empty() {
            return copy(&mut reader, &mut out);
        }
        each_chunk(&mut reader, |chunk| {
            let mut shown = Vec::with_capacity(chunk.len());
            for &byte in chunk {
                let ends_line = byte == b'\n';
                if std::mem::take(&mut holds_return) {
                    shown.extend_from_slice(if ends_line { b"^M" } else { b"\r" });
                }
                if squeezes && ends_line && newlines > 1 {
                    continue;
                }
                if numbers && newlines > 0 && (numbers_blank || !ends_line) {
                    number += 1;
                    write!(shown, "{number:6}\t")?;
                }
                newlines = if ends_line { newlines.saturating_add(1) } else { 0 };
                match byte {
                    b'\n' if shows_ends => shown.extend_from_slice(b"$\n"),
                    b'\t' if shows_tabs => shown.extend_from_slice(b"^I"),
                    b'\n' | b'\t' => shown.push(byte),
                    _ if shows_controls => show_control(byte, &mut shown),
                    b'\r' if shows_ends => holds_return = true,
                    _ => shown.push(byte),
                }
            }
            out.write_all(&shown)
        })
    })?;
    if holds_return {
        out.write_all(b"\r")?;
    }
    Ok(status)
}

fn show_control(byte: u8, shown: &mut Vec<u8>) {
    if !byte.is_ascii() {
        shown.extend_from_slice(b"M-");
    }
    match byte & 0x7f {
        control if control.is_ascii_control() => shown.extend([b'^', control ^ 0x40]),
        plain => shown.push(plain),
    }
}
