//! POSIX's awk over bytes, with gawk's common additions.

#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    clippy::float_cmp,
    reason = "awk's only numbers are doubles"
)]

mod evaluate;
mod expressions;
mod fields;
mod format;
mod functions;
mod lexer;
mod machine;
mod parser;
mod pipe;
mod reader;
mod regexes;
mod streams;
mod syntax;
mod value;

use std::ffi::OsString;
use std::io::Write;

use lexopt::{Arg, ValueExt};

use self::machine::Machine;
use super::stack::with_room;
use crate::call::{Call, Failure, Status};
use crate::commands::pattern;

const SYNTAX_ERROR_STATUS: i32 = 1;

/// Why the next statement is not the one that runs.
enum Jump {
    Break,
    Continue,
    Next,
    NextFile,
    Exit,
    Return(value::Value),
    Fail(Failure),
}

impl<Cause: Into<Failure>> From<Cause> for Jump {
    fn from(cause: Cause) -> Self {
        Self::Fail(cause.into())
    }
}

type Flow<T = ()> = Result<T, Jump>;

pub fn run(call: &mut Call) -> Status {
    let (mut flags, mut sources, mut assignments) = (call.flags(), Vec::new(), Vec::new());
    let (mut operands, mut is_in_place, mut is_csv) = (Vec::new(), false, false);
    while let Some(arg) = flags.next()? {
        match arg {
            Arg::Short('F') | Arg::Long("field-separator") => {
                assignments.push(format!("FS={}", flags.value()?.string()?));
            }
            Arg::Short('v') | Arg::Long("assign") => assignments.push(flags.value()?.string()?),
            Arg::Short('e') | Arg::Long("source") => sources.push(flags.value()?.into_encoded_bytes()),
            Arg::Short('f') | Arg::Long("file") => {
                let name = flags.value()?.string()?;
                sources.push(call.read(&name).map_err(|error| format!("{name}: {error}"))?);
            }
            Arg::Short('i') | Arg::Long("include") => match &*flags.value()?.string()? {
                "inplace" => is_in_place = true,
                other => return Err(format!("-i {other} is not supported, only -i inplace").into()),
            },
            Arg::Short('k') | Arg::Long("csv") => is_csv = true,
            Arg::Short('V') | Arg::Long("version") => {
                writeln!(call.stdout, "awk (workcell), after GNU Awk 5")?;
                return Ok(0);
            }
            // Intervals are always on.
            Arg::Long("re-interval") => {}
            Arg::Value(first) => {
                operands
                    .extend([first].into_iter().chain(flags.raw_args()?).map(OsString::into_encoded_bytes));
            }
            other => return Err(other.unexpected().into()),
        }
    }
    if sources.is_empty() {
        if operands.is_empty() {
            return Err("usage: awk [-F fs] [-v name=value] ['program' | -f file] [file ...]".into());
        }
        sources.push(operands.remove(0));
    }
    let program = match parser::parse(&sources.join(&b'\n'), pattern::is_utf8(&call.env)) {
        Ok(program) => program,
        Err(message) => {
            call.complain(message);
            return Ok(SYNTAX_ERROR_STATUS);
        }
    };
    let mut machine = Machine::new(call, &program, operands);
    (machine.streams.is_in_place, machine.is_csv) = (is_in_place, is_csv);
    match machine.run(&assignments) {
        Ok(status) => Ok(status),
        Err(Jump::Fail(failure)) => Err(failure),
        Err(_) => Err("`next' or `nextfile' used outside a rule".into()),
    }
}
