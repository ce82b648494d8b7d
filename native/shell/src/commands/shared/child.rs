//! Runs a command for another. It has a shell of its own, so like a process it changes nothing of the script's.

use std::io::{self, Write};

use bashkit::{Bash, BashBuilder, ExecOptions};

use crate::call::{Call, Output, Shell};
use crate::{input, interpreter, scripts};

/// The most bytes of one command line, as in GNU's tools.
pub const LINE_BYTES: usize = 128 << 10;
pub const NOT_FOUND_STATUS: i32 = 127;

pub fn run(call: &Call, words: &[String], cwd: &str, stdin: Vec<u8>) -> io::Result<i32> {
    execute(call, r#""$@""#, input::give(ExecOptions::new().positional(words), stdin), cwd)
}

pub fn exists(call: &Call, name: &str) -> io::Result<bool> {
    Ok(execute(call, r#"command -v "$1" >/dev/null"#, ExecOptions::new().positional([name]), &call.cwd)? == 0)
}

pub fn shell(call: &Call, cwd: &str) -> io::Result<BashBuilder> {
    let env = call.env.clone().into_iter().chain([("PWD".into(), cwd.into())]).collect();
    Ok(interpreter::another(&env, cwd).ok_or(io::ErrorKind::Unsupported)?)
}

/// On the thread that will run it.
pub fn build(builder: BashBuilder, parent: &Shell) -> Bash {
    scripts::expect(true);
    let shell = builder.build();
    parent.raise_when_stopped(shell.cancellation_token());
    shell
}

fn execute(call: &Call, script: &str, options: ExecOptions, cwd: &str) -> io::Result<i32> {
    let mut shell = build(shell(call, cwd)?, &call.shell);
    let sink = |output: &Output| {
        let destination = output.destination.clone();
        move |bytes: Vec<u8>| {
            let destination = destination.clone();
            async move { destination.write_all(&bytes).await }
        }
    };
    call.stdout.clone().flush()?;
    let execution = shell.execute(script).options(options.arg0(call.name));
    let execution = execution.stdout_fn(sink(&call.stdout)).stderr_fn(sink(&call.stderr));
    Ok(call.shell.wait_for(execution.into_future())?.exit_code)
}
