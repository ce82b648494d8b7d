use super::facts::permissions;
use super::options::Options;
use super::{Attempt, Step, each, names, say};
use crate::call::{Call, Failure, Status};
use crate::files::{self, Kind, Stat};

const SET_IDS: u32 = 0o6000;

/// What `change`, such as `644` or `u+x,go-w`, makes of `mode`.
pub fn apply(change: &str, mode: u32, is_directory: bool) -> Step<u32> {
    let changed = match octal(change) {
        Some(bits) if is_directory && change.len() < 5 => Some(bits | (mode & SET_IDS)),
        Some(bits) => Some(bits),
        None => change.split(',').try_fold(mode, |mode, clause| apply_clause(clause, mode, is_directory)),
    };
    changed.ok_or_else(|| format!("invalid mode: '{change}'").into())
}

fn octal(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 8).ok().filter(|bits| *bits <= 0o7777 && !digits.starts_with('+'))
}

fn apply_clause(clause: &str, mut mode: u32, is_directory: bool) -> Option<u32> {
    const OPERATORS: [char; 3] = ['+', '-', '='];
    let (who, actions) = clause.split_at(clause.find(OPERATORS)?);
    let union = |letters: &str, table: &[(char, u32)]| {
        letters
            .chars()
            .try_fold(0, |bits, letter| Some(bits | table.iter().find(|known| known.0 == letter)?.1))
    };
    let named = union(who, &[('u', 0o4700), ('g', 0o2070), ('o', 0o1007), ('a', 0o7777)])?;
    for (operator, what) in actions.matches(OPERATORS).zip(actions.split(OPERATORS).skip(1)) {
        let search = if is_directory || mode & 0o111 != 0 { 0o111 } else { 0 };
        let letters =
            [('r', 0o444), ('w', 0o222), ('x', 0o111), ('X', search), ('s', SET_IDS), ('t', 0o1000)];
        let symbolic = match what {
            "u" => Some(((mode >> 6) & 7) * 0o111),
            "g" => Some(((mode >> 3) & 7) * 0o111),
            "o" => Some((mode & 7) * 0o111),
            _ => union(what, &letters),
        };
        let bits = match symbolic {
            Some(bits) => bits & if who.is_empty() { !files::umask() } else { named },
            None => octal(what).filter(|_| who.is_empty())?,
        };
        let cleared = if who.is_empty() { 0o7777 } else { named } & !if is_directory { SET_IDS } else { 0 };
        mode = match operator {
            "+" => mode | bits,
            "-" => mode & !bits,
            _ => (mode & !cleared) | bits,
        };
    }
    Some(mode)
}

pub fn run(call: &mut Call) -> Status {
    let flags_end = call.args.iter().position(|arg| arg == "--").unwrap_or(call.args.len());
    let is_mode = |arg: &String| {
        arg.starts_with('-') && !arg.starts_with("--") && apply(arg, 0, false).is_ok() && arg.len() > 1
    };
    let (modes, mut args): (Vec<_>, Vec<_>) = call.args[..flags_end].iter().cloned().partition(is_mode);
    args.extend_from_slice(&call.args[flags_end..]);
    let mut options = Options::parse(&args, "c,changes f,silent,quiet R,recursive v,verbose reference=")?;
    let change = match options.value("reference") {
        Some(name) => format!("{:05o}", files::stat(&call.path(name)).or_cannot("access", name)?.mode),
        None if modes.is_empty() && !options.operands.is_empty() => options.operands.remove(0),
        None => modes.join(","),
    };
    let operands = options.some_operands()?;
    apply(&change, 0, false)?;
    each(call, operands, |name| {
        let stat = files::stat(&call.path(name)).or_cannot("access", name);
        match stat.and_then(|stat| visit(call, &options, &change, name, &stat)) {
            Err(Failure::Said(_)) if options.has("f") => Ok(1),
            status => status,
        }
    })
}

fn visit(call: &Call, options: &Options, change: &str, name: &str, stat: &Stat) -> Status {
    let (path, verbosity) = (call.path(name), options.winner(&["c", "v"]));
    if stat.kind == Kind::Link {
        if verbosity == Some("v") {
            say(call, format_args!("neither symbolic link '{name}' nor referent has been changed"))?;
        }
        return Ok(0);
    }
    let mode = apply(change, stat.mode, stat.kind == Kind::Directory)?;
    files::chmod(&path, mode).or_cannot("change permissions of", name)?;
    let shown = |mode| format!("{mode:04o} ({})", permissions(mode));
    if mode != stat.mode && verbosity.is_some() {
        say(call, format_args!("mode of '{name}' changed from {} to {}", shown(stat.mode), shown(mode)))?;
    } else if verbosity == Some("v") {
        say(call, format_args!("mode of '{name}' retained as {}", shown(mode)))?;
    }
    if stat.kind != Kind::Directory || !options.has("R") {
        return Ok(0);
    }
    let entries = files::list(&path).or_cannot("read directory", name)?;
    each(call, entries, |entry| visit(call, options, change, &names::join(name, &entry.name), &entry))
}
