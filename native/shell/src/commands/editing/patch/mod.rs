mod job;
mod parse;
mod text;

use std::collections::HashSet;
use std::io::{self, Write};

use lexopt::prelude::*;

use self::job::Job;
use self::parse::Parser;
use crate::call::{Call, Failure, Status};
use crate::files;

const DEFAULT_FUZZ: usize = 2;

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Options {
    strip: Option<usize>,
    fuzz: usize,
    target: Option<String>,
    input: Option<String>,
    output: Option<String>,
    rejects: Option<String>,
    suffix: Option<String>,
    reverses: bool,
    is_dry: bool,
    is_forward_only: bool,
    is_silent: bool,
    is_verbose: bool,
    forces: bool,
    is_batch: bool,
    backs_up: bool,
    omits_mismatch_backup: bool,
    removes_empty: bool,
    ignores_spacing: bool,
    keeps_returns: bool,
    is_unified_only: bool,
}

impl Options {
    fn say(&self, call: &Call, line: &str) -> io::Result<()> {
        let is_stdout_taken = self.output.as_deref() == Some("-");
        writeln!(if is_stdout_taken { &call.stderr } else { &call.stdout }.clone(), "{line}")
    }
}

fn parse(call: &mut Call) -> Result<Options, Failure> {
    let (mut flags, mut options) = (call.flags(), Options { fuzz: DEFAULT_FUZZ, ..Options::default() });
    while let Some(arg) = flags.next()? {
        match arg {
            Short('p') | Long("strip") => options.strip = Some(flags.value()?.parse()?),
            Short('F') | Long("fuzz") => options.fuzz = flags.value()?.parse()?,
            Short('i') | Long("input") => options.input = Some(flags.value()?.string()?),
            Short('o') | Long("output") => options.output = Some(flags.value()?.string()?),
            Short('r') | Long("reject-file") => options.rejects = Some(flags.value()?.string()?),
            Short('z') | Long("suffix") => options.suffix = Some(flags.value()?.string()?),
            Short('d') | Long("directory") => {
                let name = flags.value()?.string()?;
                let real = files::real_path(&(call.path(&name) + "/."));
                call.cwd = real.map_err(|error| format!("Can't change to directory {name}: {error}"))?;
            }
            Short('R') | Long("reverse") => options.reverses = true,
            Long("dry-run") => options.is_dry = true,
            Short('N') | Long("forward") => options.is_forward_only = true,
            Short('s') | Long("silent" | "quiet") => options.is_silent = true,
            Long("verbose") => options.is_verbose = true,
            Short('f') | Long("force") => options.forces = true,
            Short('t') | Long("batch") => options.is_batch = true,
            Short('b') | Long("backup") => options.backs_up = true,
            Long("backup-if-mismatch") => options.omits_mismatch_backup = false,
            Long("no-backup-if-mismatch") => options.omits_mismatch_backup = true,
            Short('E') | Long("remove-empty-files") => options.removes_empty = true,
            Short('l') | Long("ignore-whitespace") => options.ignores_spacing = true,
            Long("binary") => options.keeps_returns = true,
            Short('u') | Long("unified") => options.is_unified_only = true,
            Value(name) if options.target.is_none() => options.target = Some(name.string()?),
            Value(name) if options.input.is_none() => options.input = Some(name.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    Ok(options)
}

pub fn run(call: &mut Call) -> Status {
    let options = parse(call)?;
    let name = options.input.as_deref().unwrap_or("-");
    let source = call.read(name).map_err(|error| format!("Can't open patch file {name}: {error}"))?;
    let patches = Parser::new(&source, options.keeps_returns);
    let (mut written, mut status) = (HashSet::new(), None);
    for patch in patches.filter(|patch| !(options.is_unified_only && patch.is_normal)) {
        if options.target.is_none() && patch.sides.iter().all(|side| side.name.is_none()) {
            call.complain(format_args!("ignoring the hunks from line {}, which name no file", patch.line));
            continue;
        }
        if options.is_verbose {
            let subject = if status.is_none() { "Looks" } else { "The next patch looks" };
            let kind = if patch.is_normal { "normal" } else { "unified" };
            options.say(call, &format!("Hmm...  {subject} like a {kind} diff to me..."))?;
        }
        let is_good = Job::new(call, &options, &mut written, patch).run()?;
        status = status.max(Some(i32::from(!is_good)));
    }
    if options.is_verbose {
        options.say(call, "done")?;
    }
    Ok(status.or(source.is_empty().then_some(0)).ok_or("Only garbage was found in the patch input.")?)
}
