use std::io::{self, ErrorKind, Write};

use super::streams::each_chunk;
use crate::call::{Call, Status};
use crate::commands::shared::options::Options;

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(&call.args, "a,append i,ignore-interrupts p")?;
    let mut status = 0;
    let mut report = |name: &str, error: io::Error| {
        call.complain(format!("{name}: {error}"));
        status = 1;
    };
    let mut targets: Vec<(&str, Box<dyn Write + Send>)> =
        vec![("standard output", Box::new(call.stdout.clone()))];
    for name in &options.operands {
        match call.create(name, options.has("a")) {
            Ok(target) => targets.push((name, target)),
            Err(error) => report(name, error),
        }
    }
    each_chunk(&mut call.stdin(), |chunk| {
        let mut is_broken = false;
        targets.retain_mut(|(name, target)| {
            let Err(error) = target.write_all(chunk).and_then(|()| target.flush()) else { return true };
            if error.kind() == ErrorKind::BrokenPipe {
                is_broken = true;
            } else {
                report(name, error);
            }
            false
        });
        if is_broken && (targets.is_empty() || !options.has("p")) {
            Err(ErrorKind::BrokenPipe.into())
        } else {
            Ok(())
        }
    })?;
    Ok(status)
}
