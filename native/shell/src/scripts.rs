//! Catches each script on its way into the interpreter, to mend it and to check its `#!` line.
//!
//! bashkit has no hook for reading a script file, so that is told from other reads by what came just before.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bashkit::hooks::ToolEvent;

use crate::mend::mend;
use crate::system_files;

const BYTE_ORDER_MARK: char = '\u{feff}';

/// bashkit would wait for background jobs, so the outermost shell kills them as the last step of its `EXIT` trap.
const END_JOBS: &str =
    "{ [[ ${_WORKCELL_OUTERMOST-}$BASH_SUBSHELL != 10 ]] || kill -9 $(jobs -p) || :; } 2>/dev/null";

static ENDS_JOBS: AtomicBool = AtomicBool::new(false);

#[derive(Default, PartialEq)]
enum Last {
    #[default]
    Other,
    /// One of bashkit's utilities began, and what it reads is data.
    Utility,
    /// `bash` or `source` began, with the file of this name.
    Shell(String),
    /// A redirection looks for links before it looks at its file.
    LinkLookup,
    /// This executable file was looked at, as it is before it runs.
    Executable(String),
}

thread_local! {
    static LAST: RefCell<Last> = RefCell::default();
}

/// The text to run for the run's own script.
pub fn outermost(source: &str) -> String {
    let mended = mend(source.trim_start_matches(BYTE_ORDER_MARK));
    ENDS_JOBS.store(mended.starts_jobs, Relaxed);
    if mended.starts_jobs {
        format!("_WORKCELL_OUTERMOST=1; trap - EXIT; {}", mended.text)
    } else {
        mended.text
    }
}

/// Before each builtin. `reads_data` is for bashkit's own utilities.
pub fn before(mut event: ToolEvent, reads_data: bool) -> ToolEvent {
    LAST.set(if reads_data { Last::Utility } else { Last::Other });
    let args = &mut event.args;
    match event.name.as_str() {
        "eval" if !args.is_empty() && !args[0].starts_with('-') => *args = vec![mend(&args.join(" ")).text],
        "bash" | "sh" | "source" | "." => {
            let is_flag = |at: usize| args[at].starts_with(['-', '+']);
            let is_value = |at: usize| at > 0 && is_flag(at - 1) && args[at - 1].ends_with(['o', 'O']);
            let Some(at) = (0..args.len()).find(|at| !is_flag(*at) && !is_value(*at)) else { return event };
            if args[..at]
                .iter()
                .any(|flag| flag.starts_with('-') && !flag.starts_with("--") && flag.contains('c'))
            {
                args[at] = mend(&args[at]).text;
            } else {
                LAST.set(Last::Shell(args[at].rsplit('/').next().unwrap_or_default().to_owned()));
            }
        }
        "trap" if ENDS_JOBS.load(Relaxed) => match args.as_mut_slice() {
            [action, signal] if action == "-" && signal == "EXIT" => END_JOBS.clone_into(action),
            [action, signals @ ..]
                if !action.starts_with('-') && signals.iter().any(|it| it == "EXIT" || it == "0") =>
            {
                action.extend(["\n", END_JOBS]);
            }
            _ => {}
        },
        _ => {}
    }
    event
}

pub fn note_link_lookup() {
    LAST.with_borrow_mut(|last| {
        if *last != Last::Utility {
            *last = Last::LinkLookup;
        }
    });
}

pub fn note_lookup(path: &str, is_executable: bool) {
    LAST.with_borrow_mut(|last| match last {
        Last::Utility | Last::Shell(_) => {}
        Last::Other | Last::Executable(_) if is_executable && is_interpreter() => {
            *last = Last::Executable(path.to_owned());
        }
        _ => *last = Last::Other,
    });
}

fn is_interpreter() -> bool {
    std::thread::current().name() == Some(crate::INTERPRETER_THREAD)
}

/// The bytes to give the interpreter for a file that it has asked for.
pub fn read(path: &str, bytes: Vec<u8>) -> Vec<u8> {
    if LAST.with_borrow(|last| *last == Last::Utility) {
        return bytes;
    }
    match LAST.take() {
        Last::Shell(name) if path.rsplit('/').next() == Some(&name) => {}
        Last::Executable(looked_at) if looked_at == path => {
            if let Some(script) = unless_shell_script(&bytes) {
                return script.into_bytes();
            }
        }
        _ => return bytes,
    }
    mend(&String::from_utf8_lossy(&bytes)).text.into_bytes()
}

/// What to run in place of a file that bashkit would wrongly take for a script, or run without its flags.
fn unless_shell_script(bytes: &[u8]) -> Option<String> {
    let line = String::from_utf8_lossy(bytes.split(|byte| *byte == b'\n').next()?);
    let Some(line) = line.strip_prefix("#!") else {
        let refusal = "echo \"bash: $0: cannot execute binary file: Exec format error\" >&2; exit 126";
        return line.contains('\0').then(|| refusal.to_owned());
    };
    let words: Vec<_> = line.split([' ', '\t']).filter(|word| !word.is_empty()).collect();
    let quoted = |words: &[&str]| {
        words.iter().map(|word| format!("'{}'", word.replace('\'', "'\\''"))).collect::<Vec<_>>().join(" ")
    };
    match words.as_slice() {
        []
        | ["/bin/bash" | "/bin/sh" | "/usr/bin/bash" | "/usr/bin/sh"]
        | ["/usr/bin/env", "bash" | "sh"] => None,
        ["/usr/bin/env", "-S", command @ ..] | ["/usr/bin/env", command @ ..] => {
            Some(format!("{} \"$0\" \"$@\"", quoted(command)))
        }
        [path, flags @ ..] => {
            let name = path.rsplit('/').next()?;
            let is_ours = path.starts_with("/usr/") || path.starts_with("/bin/");
            let program = if is_ours && system_files::is_program(name) { name } else { path };
            Some(format!("{} {} \"$0\" \"$@\"", quoted(&[program]), quoted(flags)))
        }
    }
}
