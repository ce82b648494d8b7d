//! Paths as text: `basename` and `dirname`.

use std::io::Write;

use super::options::Options;
use crate::call::{Call, Status};

/// The root keeps its slash.
pub fn trimmed(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" => &path[..path.len().min(1)],
        rest => rest,
    }
}

pub fn base(path: &str) -> &str {
    match trimmed(path) {
        "/" => "/",
        path => path.rsplit('/').next().unwrap_or(path),
    }
}

pub fn parent(path: &str) -> &str {
    let path = trimmed(path);
    path.rfind('/').map_or(".", |slash| trimmed(&path[..=slash]))
}

pub fn join(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches('/'))
}

/// `a`, `a/b` and `a/b/c` for the last.
pub fn lineage(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    let path = trimmed(path);
    let above = path.match_indices('/').map(|(slash, _)| &path[..slash]);
    above.filter(|above| !above.is_empty() && !above.ends_with('/')).chain([path])
}

pub fn basename(call: &mut Call) -> Status {
    // Flags end at the first operand, so that a suffix may begin with a dash.
    let mut args = call.args.clone();
    if args.first().is_some_and(|first| !first.starts_with('-')) {
        args.insert(0, "--".to_owned());
    }
    let options = Options::parse(&args, "a,multiple s,suffix= z,zero")?;
    let (paths, suffix) = match options.some_operands()? {
        paths if options.has("a") || options.has("s") => (paths, options.value("s")),
        [_, _, extra, ..] => return Err(format!("extra operand '{extra}'").into()),
        operands => (&operands[..1], operands.get(1).map(String::as_str)),
    };
    for name in paths.iter().map(|path| base(path)) {
        let stem = suffix.and_then(|suffix| name.strip_suffix(suffix)).filter(|stem| !stem.is_empty());
        write!(call.stdout, "{}{}", stem.unwrap_or(name), options.line_end())?;
    }
    Ok(0)
}

pub fn dirname(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "z,zero")?;
    for path in options.some_operands()? {
        write!(call.stdout, "{}{}", parent(path), options.line_end())?;
    }
    Ok(0)
}
