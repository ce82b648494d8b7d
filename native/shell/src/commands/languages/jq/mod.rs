//! bashkit's `jq`, with stdin read only on demand, and with files as people save them.

mod folds;

use std::path::PathBuf;

use bstr::ByteSlice;
use lexopt::{Arg, ValueExt};

use super::escaped::STDIN;
use super::view::{self, View};
use crate::call::{Call, Status};
use crate::stock;

const PRELUDE: &str = include_str!("prelude.jq");
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut args, mut switches) = (call.flags(), Vec::new(), Vec::new());
    let (mut operands, mut positional, mut raw_files) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(arg) = flags.next()? {
        let flag = match arg {
            Arg::Short('C') | Arg::Long("color-output") => return Err(arg.unexpected().into()),
            Arg::Short('f') => "--from-file".to_owned(),
            Arg::Short(letter) => format!("-{letter}"),
            Arg::Long(name) => format!("--{name}"),
            Arg::Value(word) => {
                let is_file = positional.is_empty() || operands.is_empty();
                if is_file { &mut operands } else { &mut positional }.push(word.string()?);
                continue;
            }
        };
        match &*flag {
            "--args" | "--jsonargs" => positional.push(flag),
            "--indent" => args.extend([flag, flags.value()?.string()?]),
            "--arg" | "--argjson" => args.extend([flag, flags.value()?.string()?, flags.value()?.string()?]),
            "--slurpfile" | "--rawfile" => {
                let (name, file) = (flags.value()?.string()?, view::name(&flags.value()?.string()?));
                raw_files.extend((flag == "--rawfile").then(|| PathBuf::from(call.path(&file))));
                args.extend([flag, name, file]);
            }
            _ => switches.push(flag),
        }
    }
    let has = |short, long| switches.iter().any(|flag| flag == short || flag == long);
    let mut filter = if operands.is_empty() { ".".into() } else { operands.remove(0) };
    if has("-f", "--from-file") {
        filter = String::from_utf8(call.read(&filter).map_err(|error| format!("{filter}: {error}"))?)?;
    }
    // bashkit reads its input even if the filter will not.
    if operands.is_empty() && (!has("-n", "--null-input") || filter.contains("input")) {
        operands.push("-".into());
    }
    let (is_raw, slurps) = (has("-R", "--raw-input"), has("-s", "--slurp"));
    let view = View::new(call, move |path, bytes| match (is_raw, slurps) {
        _ if raw_files.iter().any(|raw| raw == path) => bytes,
        (false, _) => bytes.strip_prefix(BYTE_ORDER_MARK).map(<[u8]>::to_vec).unwrap_or(bytes),
        // bashkit drops one carriage return from each line.
        (true, false) => bytes.replace("\r\n", "\r\r\n"),
        (true, true) => bytes,
    });
    args.extend(switches.into_iter().filter(|flag| flag != "--from-file"));
    // On one line, so that the filter's lines keep their numbers.
    let prelude: String = PRELUDE.lines().filter(|line| !line.trim_start().starts_with('#')).collect();
    args.push(folds::finish_steps(&(prelude + if filter.trim().is_empty() { "." } else { &filter })));
    args.extend(operands.iter().map(|operand| view::name(operand)).chain(positional));
    let mut result = stock::capture(call, stock::builder(call).fs(view), "", &args, Vec::new())?;
    result.stderr = result.stderr.as_bytes().replace(STDIN, "<stdin>").into();
    stock::report(call, &result)
}
