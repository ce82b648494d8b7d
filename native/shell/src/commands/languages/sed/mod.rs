//! `sed`, over bytes and a line at a time.

mod editor;
mod replacement;
mod script;
mod streams;

use std::io::{self, Write};

use lexopt::{Arg, ValueExt};

use self::editor::Editor;
use self::streams::{Input, Sink};
use crate::call::{Call, Failure, Status};
use crate::commands::pattern::{self, Options, Syntax};
use crate::files::{self, Kind};

const LIST_WIDTH: usize = 70;
const USAGE_STATUS: i32 = 1;

#[derive(Default)]
struct Settings {
    script: Vec<u8>,
    operands: Vec<String>,
    regex: Options,
    ending: u8,
    width: usize,
    is_quiet: bool,
    is_separate: bool,
    follows_links: bool,
    /// With the suffix of the backup, which may be empty.
    in_place: Option<String>,
}

pub fn run(call: &mut Call) -> Status {
    if call.args == ["--version"] {
        // Scripts look here to choose between GNU's `-i` and BSD's.
        return Ok(writeln!(call.stdout, "sed (workcell), which follows GNU sed 4.9").map(|()| 0)?);
    }
    let parsed = read_flags(call)
        .and_then(|settings| Ok((script::parse(&settings.script, settings.regex)?, settings)));
    if let Err(Failure::Said(message)) = parsed {
        call.complain(message);
        return Ok(USAGE_STATUS);
    }
    let (commands, settings) = parsed?;
    if settings.in_place.is_some() && settings.operands == ["-"] {
        return Err("no input files".into());
    }
    let mut editor = Editor::new(call, &settings, &commands)?;
    let (mut stdout, mut status) = (Sink::new(call.stdout.clone(), settings.ending), 0);
    let is_separate = settings.is_separate || settings.in_place.is_some();
    for names in settings.operands.chunks(if is_separate { 1 } else { usize::MAX }) {
        let mut input = Input::new(names);
        if let (Some(suffix), [name]) = (&settings.in_place, names)
            && let Ok(stat) = files::stat(&call.path(name))
        {
            if stat.kind != Kind::File {
                return Err(format!("couldn't edit {name}: not a regular file").into());
            }
            let mut edited = Vec::new();
            editor.edit(&mut input, &mut Sink::new(&mut edited, settings.ending))?;
            if input.status == 0
                && let Err(error) = save(call.path(name), &edited, stat.mode, suffix, settings.follows_links)
            {
                return Err(format!("couldn't edit {name}: {error}").into());
            }
        } else {
            editor.edit(&mut input, &mut stdout)?;
        }
        status = status.max(input.status);
        if editor.exit_code.is_some() {
            break;
        }
    }
    Ok(editor.exit_code.filter(|_| status == 0).unwrap_or(status))
}

fn save(mut path: String, bytes: &[u8], mode: u32, suffix: &str, follows_links: bool) -> io::Result<()> {
    if follows_links {
        path = files::real_path(&path)?;
    }
    if !suffix.is_empty() {
        let (directory, name) = path.rsplit_once('/').unwrap_or_default();
        let backup = if suffix.contains('*') { suffix.replace('*', name) } else { format!("{name}{suffix}") };
        files::rename(
            &path,
            &if backup.starts_with('/') { backup } else { format!("{directory}/{backup}") },
        )?;
    } else if files::lstat(&path)?.kind == Kind::Link {
        files::unlink(&path)?;
    } else {
        return files::write(&path, bytes);
    }
    files::write(&path, bytes).and_then(|()| files::chmod(&path, mode))
}

fn read_flags(call: &Call) -> Result<Settings, Failure> {
    let regex = Options { is_utf8: pattern::is_utf8(&call.env), has_escapes: true, ..Options::default() };
    let mut settings = Settings { regex, ending: b'\n', width: LIST_WIDTH, ..Settings::default() };
    let (mut flags, mut pieces) = (call.flags(), Vec::new());
    while let Some(arg) = flags.next()? {
        match arg {
            Arg::Short('e') | Arg::Long("expression") => pieces.push(flags.value()?.into_encoded_bytes()),
            Arg::Short('f') | Arg::Long("file") => {
                let name = flags.value()?.string()?;
                let mut piece =
                    call.read(&name).map_err(|error| format!("couldn't open file {name}: {error}"))?;
                piece.pop_if(|last| *last == b'\n');
                pieces.push(piece);
            }
            Arg::Short('i') | Arg::Long("in-place") => {
                settings.in_place = Some(flags.optional_value().unwrap_or_default().string()?);
            }
            Arg::Short('n') | Arg::Long("quiet" | "silent") => settings.is_quiet = true,
            Arg::Short('E' | 'r') | Arg::Long("regexp-extended") => settings.regex.syntax = Syntax::Extended,
            Arg::Short('s') | Arg::Long("separate") => settings.is_separate = true,
            Arg::Short('z') | Arg::Long("null-data") => settings.ending = 0,
            Arg::Short('l') | Arg::Long("line-length") => settings.width = flags.value()?.parse()?,
            Arg::Long("follow-symlinks") => settings.follows_links = true,
            // Output is always passed on before a wait for input, and bytes are never converted.
            Arg::Short('u' | 'b') | Arg::Long("unbuffered" | "binary") => {}
            Arg::Value(operand) => settings.operands.push(operand.string()?),
            other => return Err(other.unexpected().into()),
        }
    }
    if pieces.is_empty() {
        if settings.operands.is_empty() {
            return Err("no script was given".into());
        }
        pieces.push(settings.operands.remove(0).into_bytes());
    }
    if settings.operands.is_empty() {
        settings.operands.push("-".into());
    }
    settings.script = pieces.join(&b'\n');
    settings.is_quiet |= settings.script.starts_with(b"#n\n");
    Ok(settings)
}
