use std::collections::HashSet;
use std::io::Write;

use super::facts::{self, Scale};
use super::options::{Options, unsupported};
use super::{Attempt, Step, each, names, resolve};
use crate::call::{Call, Status};
use crate::commands::shared::wildcard::Wildcards;
use crate::files::{self, Kind, Stat};

/// `-x` always holds, since no walk leads from the workspace into a private `/tmp`.
const FLAGS: &str = "z,0,null a,all b,bytes B,block-size= c,total d,max-depth= h,human-readable k L,dereference m \
    P,no-dereference s,summarize S,separate-dirs x,one-file-system apparent-size exclude= inodes si";

struct Usage<'a> {
    call: &'a Call,
    options: &'a Options,
    scale: Scale,
    max_depth: usize,
    excluded: Wildcards,
    /// Real paths, since operands and links can overlap.
    counted: HashSet<String>,
    total: u64,
}

pub fn run(call: &mut Call) -> Status {
    let options = &Options::parse(&call.args, FLAGS)?;
    let scale = match options.winner(&["b", "B", "h", "k", "m", "si"]) {
        Some("h") => Scale::Human(1024),
        Some("si") => Scale::Human(1000),
        flag if flag == Some("b") || options.has("inodes") => Scale::Units(1, ""),
        Some("m") => Scale::Units(1 << 20, ""),
        Some("B") => Scale::of_block_size(options.value("B").unwrap_or_default())?,
        _ => Scale::Units(1024, ""),
    };
    let max_depth = match options.value("d").map(|depth| (depth, depth.parse())) {
        Some((depth, Err(_))) => return unsupported("--max-depth", depth),
        Some((_, Ok(1..))) if options.has("s") => return Err("summarizing conflicts with --max-depth".into()),
        _ if options.has("s") && options.has("a") => {
            return Err("cannot both summarize and show all entries".into());
        }
        Some((_, Ok(depth))) => depth,
        None => {
            if options.has("s") {
                0
            } else {
                usize::MAX
            }
        }
    };
    let excluded = Wildcards::new(options.values("exclude"));
    let mut usage = Usage { call, options, scale, max_depth, excluded, counted: HashSet::new(), total: 0 };
    let status = each(call, options.operands_or_here(), |name| {
        let path = call.path(name);
        let stat = files::lstat(&path).or_cannot("access", name)?;
        usage.visit(name, resolve::place(&path)?, stat, 0)
    })?;
    if options.has("c") {
        usage.print(usage.total, "total")?;
    }
    Ok(status)
}

impl Usage<'_> {
    fn print(&self, amount: u64, name: &str) -> Step {
        Ok(write!(
            self.call.stdout.clone(),
            "{}\t{name}{}",
            self.scale.show(amount),
            self.options.line_end()
        )?)
    }

    fn visit(&mut self, name: &str, mut real: String, mut stat: Stat, depth: usize) -> Status {
        let options = self.options;
        if stat.kind == Kind::Link && options.winner(&["L", "P"]) == Some("L") {
            real = files::real_path(&real).or_cannot("access", name)?;
            stat = files::stat(&real)?;
        }
        let mut tails = name.match_indices('/').map(|(slash, _)| &name[slash + 1..]).chain([name]);
        if tails.any(|tail| self.excluded.matches(tail)) || !self.counted.insert(real.clone()) {
            return Ok(0);
        }
        let (mut before, mut status) = (self.total, 0);
        self.total += match options.winner(&["b", "apparent-size"]) {
            _ if options.has("inodes") => 1,
            Some(_) => facts::size(&stat),
            None => facts::allocated(&stat),
        };
        if stat.kind == Kind::Directory {
            status = each(self.call, files::list(&real).or_cannot("read directory", name)?, |entry| {
                let (so_far, is_apart) = (self.total, options.has("S") && entry.kind == Kind::Directory);
                let status = self.visit(
                    &names::join(name, &entry.name),
                    names::join(&real, &entry.name),
                    entry,
                    depth + 1,
                );
                before += if is_apart { self.total - so_far } else { 0 };
                status
            })?;
        }
        if depth == 0 || (depth <= self.max_depth && (stat.kind == Kind::Directory || options.has("a"))) {
            self.print(self.total - before, name)?;
        }
        Ok(status)
    }
}
