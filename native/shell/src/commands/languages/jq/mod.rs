//! jq, on jaq's interpreter.

#![expect(
    clippy::cast_possible_truncation,
    clippy::cast_precision_loss,
    clippy::cast_sign_loss,
    reason = "jq's only numbers are doubles"
)]

mod access;
mod compile;
mod json;
mod natives;
mod notation;
mod session;

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use jaq_core::{Ctx, ValT, Vars};
use lexopt::{Arg, ValueExt};

use self::json::{Json, Object};
use self::notation::Style;
use self::session::{Context, Data, Reading, Session};
use super::stack;
use crate::call::{Call, Failure, Status};

const UNREADABLE_STATUS: i32 = 2;
const BAD_FILTER_STATUS: i32 = 3;
const NO_OUTPUT_STATUS: i32 = 4;
const ERROR_STATUS: i32 = 5;
const MAX_INDENT: usize = 7;

/// Each under a letter, which for the last two is no flag of its own.
#[rustfmt::skip]
const SWITCHES: [(char, &str); 15] = [
    ('a', "ascii-output"), ('c', "compact-output"), ('e', "exit-status"), ('f', "from-file"), ('j', "join-output"),
    ('M', "monochrome-output"), ('n', "null-input"), ('r', "raw-output"), ('R', "raw-input"), ('s', "slurp"),
    ('S', "sort-keys"), ('V', "version"), ('\0', "raw-output0"), ('\0', "stream"), ('\0', "unbuffered"),
];

#[derive(Default)]
struct Options {
    switches: Vec<&'static str>,
    indent: String,
    operands: Vec<String>,
    named: Object,
    positional: Vec<Json>,
}

impl Options {
    fn parse(call: &Call) -> Result<Self, Failure> {
        let (mut flags, mut options) = (call.flags(), Self { indent: "  ".into(), ..Self::default() });
        let mut takes_json = None;
        while let Some(arg) = flags.next()? {
            match arg {
                Arg::Long("tab") => options.indent = "\t".into(),
                Arg::Long("indent") => {
                    let width = Some(flags.value()?.parse()?).filter(|width| *width <= MAX_INDENT);
                    options.indent = " ".repeat(width.ok_or("--indent takes a number from 0 to 7")?);
                }
                Arg::Long(flag @ ("args" | "jsonargs")) => takes_json = Some(flag == "jsonargs"),
                Arg::Long(flag @ ("arg" | "argjson" | "slurpfile" | "rawfile")) => {
                    let (flag, name, word) =
                        (flag.to_owned(), flags.value()?.string()?, flags.value()?.string()?);
                    let value =
                        variable(call, &flag, &word).map_err(|error| format!("--{flag} {name}: {error}"))?;
                    options.named.insert(name.into(), value);
                }
                Arg::Value(word) => {
                    match (takes_json.filter(|_| !options.operands.is_empty()), word.string()?) {
                        (Some(true), word) => options.positional.push(notation::only_value(&word)?),
                        (Some(false), word) => options.positional.push(word.into()),
                        (None, word) => options.operands.push(word),
                    }
                }
                _ => {
                    let known = SWITCHES
                        .iter()
                        .find(|(letter, name)| arg == Arg::Short(*letter) || arg == Arg::Long(name));
                    options.switches.push(known.ok_or_else(|| arg.unexpected())?.1);
                }
            }
        }
        Ok(options)
    }

    fn has(&self, switch: &str) -> bool {
        self.switches.contains(&switch)
    }
}

fn variable(call: &Call, flag: &str, word: &str) -> Result<Json, Box<dyn std::error::Error>> {
    Ok(match flag {
        "arg" => Json::text(word),
        "argjson" => notation::only_value(word)?,
        "rawfile" => Json::lossy(&call.read(word)?),
        _ => session::read(call.open(word)?, Reading::Values, Rc::default())?.collect::<Result<_, _>>()?,
    })
}

pub fn run(call: &mut Call) -> Status {
    stack::with_large(|| catch_unwind(AssertUnwindSafe(|| start(call)))).unwrap_or_else(|cause| {
        Err(cause.downcast().map_or_else(|_| "the filter crashed".into(), |failure| *failure))
    })
}

fn start(call: &Call) -> Status {
    let mut options = Options::parse(call)?;
    if options.has("version") {
        writeln!(call.stdout.clone(), "jq-1.7 (workcell)")?;
        return Ok(0);
    }
    let mut files = std::mem::take(&mut options.operands);
    let mut code = if files.is_empty() { String::new() } else { files.remove(0) };
    if options.has("from-file") {
        code = String::from_utf8(call.read(&code).map_err(|error| format!("{code}: {error}"))?)?;
    }
    files.extend(files.is_empty().then(|| "-".into()));
    let reading = match (options.has("raw-input"), options.has("slurp")) {
        (true, true) => Reading::Whole,
        (true, false) => Reading::Lines,
        _ if options.has("stream") => Reading::Events,
        _ => Reading::Values,
    };
    let session = Session::new(call, files, reading, options.has("slurp"));
    let arguments = [
        ("positional", options.positional.drain(..).collect()),
        ("named", Json::Object(options.named.clone().into())),
    ];
    let given = options.named.iter().map(|(name, value)| (name.as_str(), value.clone()));
    let variables =
        [("ENV", session.env.clone()), ("ARGS", Json::object(arguments))].into_iter().chain(given);
    let (names, values): (Vec<_>, Vec<_>) =
        variables.map(|(name, value)| (format!("${name}"), value)).unzip();
    match compile::compile(if code.trim().is_empty() { "." } else { &code }, &names) {
        Ok(filter) => apply(&filter, &session, &Vars::new(values), &options),
        Err(problem) => {
            call.complain(format!("error: {problem}"));
            Ok(BAD_FILTER_STATUS)
        }
    }
}

fn apply(
    filter: &jaq_core::Filter<Data>,
    session: &Session,
    variables: &Vars<Json>,
    options: &Options,
) -> Status {
    let indent = if options.has("compact-output") { String::new() } else { options.indent.clone() };
    let style = Style { indent, sorts_keys: options.has("sort-keys"), is_ascii: options.has("ascii-output") };
    let ends = [("raw-output0", "\0"), ("join-output", ""), ("raw-output", "\n")];
    let raw_end = ends.into_iter().find(|(switch, _)| options.has(switch)).map(|(_, end)| end);
    let (is_once, reports) = (options.has("null-input"), options.has("exit-status"));
    let (mut stdout, mut status) = (session.call.stdout.clone(), if reports { NO_OUTPUT_STATUS } else { 0 });
    let inputs = std::iter::from_fn(|| if is_once { Some(Ok(Json::Null)) } else { session.next_input() });
    for input in inputs.take(if is_once { 1 } else { usize::MAX }) {
        let context = Ctx::<Data>::new(Context { lut: &filter.lut, session }, variables.clone());
        status = if reports { status } else { 0 };
        for output in filter.id.run((context, input?)) {
            match output.map_err(jaq_core::Exn::get_err) {
                Ok(value) => {
                    let mut text = String::new();
                    match &value {
                        Json::Text(raw) if raw_end.is_some() && !style.is_ascii => text += raw,
                        _ => style.write(&mut text, &value, 0)?,
                    }
                    stdout.write_all((text + raw_end.unwrap_or("\n")).as_bytes())?;
                    if options.has("unbuffered") {
                        stdout.flush()?;
                    }
                    status = (reports && !value.as_bool()).into();
                }
                Err(Ok(error)) => {
                    let message = match error.into_val() {
                        Json::Text(text) => text.to_string(),
                        other => format!("{other} (not a string)"),
                    };
                    let file = if let Json::Text(name) = &*session.file_name.borrow() {
                        name.to_string()
                    } else {
                        "<unknown>".into()
                    };
                    session.call.complain(format!("error (at {file}:{}): {message}", session.line.get()));
                    status = ERROR_STATUS;
                    break;
                }
                Err(Err(other)) => return Ok(other.get_halt().unwrap_or(ERROR_STATUS) & 0xff),
            }
        }
    }
    Ok(if session.lacks_file.get() { UNREADABLE_STATUS } else { status })
}
