//! `install`, `truncate` and `unlink`.

use std::io::{self, Read, Write};

use super::{Attempt, chmod, each, facts, names};
use crate::call::{Call, Status};
use crate::commands::shared::options::{Options, size};
use crate::files::{self, CHUNK_BYTES, File};

pub fn install(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "c D d,directory m,mode= t,target-directory=")?;
    let mode = chmod::apply(options.value("m").unwrap_or("755"), 0, options.has("d"))?;
    let (sources, target) = match (options.value("t"), options.operands.as_slice()) {
        (_, names @ [_, ..]) if options.has("d") => {
            return each(call, names, |name| {
                let path = call.path(name);
                files::mkdir(&path, true)
                    .and_then(|()| files::chmod(&path, mode))
                    .or_cannot("create", name)?;
                Ok(0)
            });
        }
        (Some(target), sources @ [_, ..]) => (sources, target),
        (None, [sources @ .., target]) if !sources.is_empty() => (sources, target.as_str()),
        _ => return Err("missing file operand".into()),
    };
    let path = call.path(target);
    let is_into = options.has("t") || sources.len() > 1 || facts::is_directory(&path);
    if options.has("D") {
        let end = if options.has("t") { path.len() } else { path.rfind('/').map_or(0, |at| at + 1) };
        files::mkdir(&path[..end], true).or_cannot("create directory for", target)?;
    }
    each(call, sources, |source| {
        let to = if is_into { names::join(&path, names::base(source)) } else { path.clone() };
        let bytes = call.read(source).or_cannot("read", source)?;
        if files::real_path(&call.path(source))
            .is_ok_and(|from| files::real_path(&to).is_ok_and(|to| to == from))
        {
            return Err(format!("'{source}' and '{target}' are the same file").into());
        }
        _ = files::unlink(&to);
        files::write(&to, &bytes).and_then(|()| files::chmod(&to, mode)).or_cannot("create", &to)?;
        Ok(0)
    })
}

pub fn truncate(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "c,no-create s,size=")?;
    let wanted =
        options.value("s").filter(|_| !options.operands.is_empty()).ok_or("needs --size and a file")?;
    let amount = size(wanted.trim_start_matches('-'))? as u64;
    each(call, &options.operands, |name| {
        let path = call.path(name);
        let Some(old) = files::stat(&path).ok().map(|stat| stat.size).or((!options.has("c")).then_some(0))
        else {
            return Ok(0);
        };
        let new = match wanted.chars().next() {
            Some('+') => old.saturating_add(amount),
            Some('-') => old.saturating_sub(amount),
            _ => amount,
        };
        resize(&path, old, new).or_cannot("truncate", name).map(|()| 0)
    })
}

fn resize(path: &str, old: u64, new: u64) -> io::Result<()> {
    if new < old {
        let mut kept = Vec::new();
        io::BufReader::with_capacity(CHUNK_BYTES, File::open(path)?).take(new).read_to_end(&mut kept)?;
        return files::write(path, &kept);
    }
    let mut file = io::BufWriter::with_capacity(CHUNK_BYTES, File::create(path, true)?);
    io::copy(&mut io::repeat(0).take(new - old), &mut file)?;
    file.flush()
}

pub fn unlink(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "")?;
    let [name] = options.at_most(1)?;
    files::unlink(&call.path(name)).or_cannot("unlink", name).map(|()| 0)
}
