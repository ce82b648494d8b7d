//! Runs bashkit's own version of a command for one of ours, which has checked or rewritten the arguments.
//!
//! It then has the command's thread too, so an endless one holds up neither `timeout` nor the output so far.

use std::io::Write;
use std::sync::Arc;

use bashkit::{Bash, ExecOptions, MemoryLimits, SessionLimits};

use crate::call::{Call, Status};
use crate::interpreter;

pub fn run(call: &mut Call, args: &[String], stdin: Vec<u8>) -> Status {
    let name = call.name;
    let mut builder = Bash::builder()
        .fs(Arc::clone(&call.interpreter_fs))
        .rootfs(false)
        .follow_symlinks(false)
        .cwd(&call.cwd)
        .limits(interpreter::limits())
        .session_limits(SessionLimits::unlimited())
        .memory_limits(MemoryLimits::unlimited())
        .builtin_filter(move |other| other == name);
    for (variable, value) in &call.env {
        builder = builder.env(variable, value);
    }
    let options = ExecOptions::new().positional(args).stdin(stdin);
    let result =
        call.shell.wait_for(builder.build().exec_with_options(&format!("{name} \"$@\""), options))?;
    call.stdout.write_all(result.stdout.as_bytes())?;
    call.stdout.flush()?;
    call.stderr.write_all(result.stderr.as_bytes())?;
    Ok(result.exit_code)
}
