//! Runs bashkit's own version of a command for one of ours, which has checked or rewritten the arguments.
//!
//! It then has the command's thread too, so an endless one holds up neither `timeout` nor the output so far.

use std::io::{self, Write};
use std::sync::Arc;

use bashkit::{BashBuilder, ExecOptions, ExecResult};

use crate::call::{Call, Status};
use crate::interpreter;

pub fn builder(call: &Call) -> BashBuilder {
    let name = call.name;
    let mut builder = interpreter::bare(Arc::clone(&call.interpreter_fs), &call.cwd)
        .builtin_filter(move |other| other == name);
    for (variable, value) in &call.env {
        builder = builder.env(variable, value);
    }
    builder
}

/// The `preamble` is shell code that runs first.
pub fn capture(
    call: &Call,
    builder: BashBuilder,
    preamble: &str,
    args: &[String],
    stdin: Vec<u8>,
) -> io::Result<ExecResult> {
    let (mut bash, options) = (builder.build(), ExecOptions::new().positional(args).stdin(stdin));
    call.shell.raise_when_stopped(bash.cancellation_token());
    call.shell.wait_for(bash.exec_with_options(&format!("{preamble}\n{} \"$@\"", call.name), options))
}

pub fn report(call: &mut Call, result: &ExecResult) -> Status {
    call.stdout.write_all(result.stdout.as_bytes())?;
    call.stdout.flush()?;
    call.stderr.write_all(result.stderr.as_bytes())?;
    Ok(result.exit_code)
}
