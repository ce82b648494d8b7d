//! bashkit's `awk`, with bytes kept whole, `-i inplace`, and the shell's commands behind `system` and pipes.

use std::io::Write;

use bashkit::ExecOptions;
use bstr::ByteSlice;
use lexopt::{Arg, ValueExt};
use regex::{Captures, Regex};

use super::escaped;
use super::view::{self, View};
use crate::call::{Call, Failure, Status, Utility};
use crate::commands::pattern;
use crate::{files, interpreter, stock};

/// In the output, the name of the file that gets what follows stands between two of these.
const MARK: &str = "\u{10ff00}";

/// Only a function comes before bashkit's own `sh`, which would have no command here but awk.
const REDIRECT_SH: &str = r#"sh() { whole_shell "$@"; }"#;

pub fn run(call: &mut Call) -> Status {
    let is_utf8 = pattern::is_utf8(&call.env);
    let encode = move |bytes: &[u8]| escaped::encode(bytes, is_utf8);
    let (mut flags, mut args, mut programs) = (call.flags(), Vec::new(), Vec::new());
    let (mut operands, mut is_in_place) = (Vec::new(), false);
    while let Some(arg) = flags.next()? {
        match arg {
            Arg::Short('F') | Arg::Long("field-separator") => {
                args.extend(["-F".into(), encode(flags.value()?.as_encoded_bytes())]);
            }
            Arg::Short('v') | Arg::Long("assign") => {
                args.extend(["-v".into(), encode(flags.value()?.as_encoded_bytes())]);
            }
            Arg::Short('e') | Arg::Long("source") => programs.push(encode(flags.value()?.as_encoded_bytes())),
            Arg::Short('f') | Arg::Long("file") => {
                let name = flags.value()?.string()?;
                programs.push(encode(&call.read(&name).map_err(|error| format!("{name}: {error}"))?));
            }
            Arg::Short('i') | Arg::Long("include") => match &*flags.value()?.string()? {
                "inplace" => is_in_place = true,
                other => return Err(format!("-i {other} is not supported, only -i inplace").into()),
            },
            Arg::Short('k') | Arg::Long("csv") => args.push("--csv".into()),
            Arg::Long("version") => args.push("--version".into()),
            // Intervals are always on.
            Arg::Long("re-interval") => {}
            Arg::Value(first) => {
                operands.extend(
                    [first].into_iter().chain(flags.raw_args()?).map(|each| encode(each.as_encoded_bytes())),
                );
            }
            other => return Err(other.unexpected().into()),
        }
    }
    if programs.is_empty() && !operands.is_empty() {
        programs.push(operands.remove(0));
    }
    let program = spell_out_bytes(&programs.join("\n"), is_utf8)?;
    let stdin = route_stdin(call, &program, &mut operands)?;
    if is_in_place {
        let end = format!(r#"{{ printf "{MARK}{MARK}" }}"#);
        args.extend([
            "-e".into(),
            format!(r#"BEGINFILE {{ printf "{MARK}%s{MARK}", FILENAME }} ENDFILE {end} END {end}"#),
        ]);
    }
    if !programs.is_empty() {
        args.extend(["-e".into(), program, "--".into()].into_iter().chain(operands));
    }
    let mut builder = stock::builder(call)
        .fs(View::new(call, move |_, bytes| encode(&bytes).into()))
        .command("whole_shell", Utility { name: "sh", run: run_command, failure_status: 2 });
    for (name, value) in &call.env {
        builder = builder.env(name, encode(value.as_bytes()));
    }
    let result = stock::capture(call, builder, REDIRECT_SH, &args, encode(&stdin).into())?;
    deliver(call, result.stdout.as_bytes())?;
    call.stderr.write_all(&escaped::decode(result.stderr.as_bytes()))?;
    Ok(result.exit_code)
}

/// bashkit takes `\xef` and `\357` for a character rather than a byte, and knows neither form in brackets.
fn spell_out_bytes(program: &str, is_utf8: bool) -> Result<String, Failure> {
    let runs = Regex::new(r"\\\\|((?:\\x[[:xdigit:]]{2}|\\[0-3]?[0-7]{1,2})+)")?;
    let spell = |digits: &str| match digits
        .strip_prefix('x')
        .map_or(u8::from_str_radix(digits, 8), |hex| u8::from_str_radix(hex, 16))
    {
        Ok(b'\n') => b"\\n".to_vec(),
        Ok(byte) if !byte.is_ascii_punctuation() || byte == b'\'' => vec![byte],
        _ => format!("\\{digits}").into(),
    };
    let replace = |found: &Captures| match found.get(1) {
        Some(run) => escaped::encode(&bstr::concat(run.as_str().split('\\').skip(1).map(spell)), is_utf8),
        None => found[0].to_owned(),
    };
    Ok(runs.replace_all(program, replace).into())
}

/// bashkit wants all of stdin up front, but `awk 'BEGIN { ... }'` in a `while read` loop must leave it alone.
/// So it is read here only for a program that may reach it by name, and is otherwise an operand.
fn route_stdin(call: &Call, program: &str, operands: &mut Vec<String>) -> Result<Vec<u8>, Failure> {
    let assignment = Regex::new(r"^[[:alpha:]_][[:word:]]*=")?;
    let lacks_files = operands.iter().all(|operand| assignment.is_match(operand));
    if Regex::new(r#"/dev/stdin|(<|FILENAME *[!=]=) *"-""#)?.is_match(program)
        || (lacks_files && program.contains("ARG"))
    {
        return Ok(call.read("-")?);
    }
    operands.extend(lacks_files.then(|| "-".into()));
    for operand in operands {
        *operand = view::name(operand);
    }
    Ok(Vec::new())
}

fn deliver(call: &mut Call, output: &[u8]) -> Result<(), Failure> {
    let (mut parts, mut name) = (output.split_str(MARK).map(escaped::decode), Vec::new());
    while let Some(text) = parts.next() {
        let (file, next) = (name.to_str_lossy(), parts.next());
        if matches!(&*file, "" | "-") {
            call.stdout.write_all(&text)?;
        } else if next.is_some() {
            // Without a closing mark the program failed, and the file stays as it was.
            files::write(&call.path(&file), &text).map_err(|error| format!("{file}: {error}"))?;
        }
        name = next.unwrap_or_default();
    }
    Ok(call.stdout.flush()?)
}

/// The `sh -c` that awk starts.
fn run_command(call: &mut Call) -> Status {
    let script = escaped::decode_text(call.args.last().ok_or("no command")?);
    let env = call.env.iter().map(|(name, value)| (name.clone(), escaped::decode_text(value))).collect();
    let options = ExecOptions::new().stdin(escaped::decode(&call.read("-")?));
    let mut shell = interpreter::another(&env, &call.cwd).ok_or("no shell is running")?;
    let result = call.shell.wait_for(shell.exec_with_options(&script, options))?;
    let is_utf8 = pattern::is_utf8(&call.env);
    call.stdout.write_all(escaped::encode(result.stdout.as_bytes(), is_utf8).as_bytes())?;
    call.stderr.write_all(escaped::encode(result.stderr.as_bytes(), is_utf8).as_bytes())?;
    Ok(result.exit_code)
}
