mod align;
mod changes;
mod columns;
mod hunks;
mod options;
mod templates;

use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Write};

use bstr::ByteSlice;

pub use self::hunks::first_and_count;
use self::options::{Format, Options};
use crate::call::{Call, Failure, Status};
use crate::commands::pattern::is_utf8;
use crate::commands::shared::escape::escaped;
use crate::commands::shared::time;
use crate::files::{self, Kind, Stat};

const TROUBLE_STATUS: i32 = 2;
/// A NUL among these makes a file binary.
const SNIFFED_BYTES: usize = 4096;

struct Side {
    name: String,
    /// It is missing for a file that `-N` stands in for.
    stat: Option<Stat>,
}

impl Side {
    fn kind(&self) -> Option<Kind> {
        self.stat.as_ref().map(|stat| stat.kind)
    }

    fn description(&self) -> &'static str {
        match self.stat {
            Some(Stat { kind: Kind::Directory, .. }) => "directory",
            Some(Stat { kind: Kind::Link, .. }) => "symbolic link",
            Some(Stat { size: 0, .. }) => "regular empty file",
            _ => "regular file",
        }
    }
}

struct Diff<'a> {
    call: &'a Call,
    options: &'a Options,
    /// The inodes of the pairs of directories that are being compared.
    ancestors: Vec<[Option<i64>; 2]>,
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(call)?;
    let [old, new] = options.operands.as_slice() else { return Err("two operands are needed".into()) };
    let mut diff = Diff { call, options: &options, ancestors: Vec::new() };
    let mut sides = [diff.operand(old, 0)?, diff.operand(new, 1)?];
    if sides.iter().all(|side| side.stat.is_none()) {
        return Err(format!("{old}: {}", files::error(ErrorKind::NotFound)).into());
    }
    for at in [0, 1] {
        if sides[at].kind() == Some(Kind::Directory) && sides[1 - at].kind() == Some(Kind::File) {
            let base = sides[1 - at].name.rsplit('/').next().unwrap_or_default();
            sides[at] = diff.operand(&joined(&sides[at].name, base), at)?;
        }
    }
    diff.compare(&sides)
}

fn joined(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches('/'))
}

/// A name as a header has it, so that `patch` finds its end.
fn quoted(name: &str) -> String {
    let text = escaped(name, true).replace('"', "\\\"");
    if text == name && !name.contains(' ') { text } else { format!("\"{text}\"") }
}

impl Diff<'_> {
    fn say(&self, line: &str) -> io::Result<()> {
        writeln!(self.call.stdout.clone(), "{line}")
    }

    fn operand(&self, name: &str, at: usize) -> Result<Side, Failure> {
        let (path, name) = (self.call.path(name), name.to_owned());
        let stat = if name == "-" || path.starts_with("/dev/") {
            let mtime = jiff::Timestamp::now().as_millisecond();
            Ok(Stat { name: String::new(), kind: Kind::File, inode: 0, mode: 0, mtime, size: 0 })
        } else if self.options.keeps_links {
            files::lstat(&path)
        } else {
            files::stat(&path)
        };
        match stat {
            Ok(stat) => Ok(Side { name, stat: Some(stat) }),
            Err(error) if error.kind() == ErrorKind::NotFound && self.options.may_lack[at] => {
                Ok(Side { name, stat: None })
            }
            Err(error) => Err(format!("{name}: {error}").into()),
        }
    }

    fn compare(&mut self, sides: &[Side; 2]) -> Status {
        let [old, new] = sides;
        let (a, b) = (&old.name, &new.name);
        match (old.kind().or(new.kind()), new.kind().or(old.kind())) {
            (Some(Kind::Directory), Some(Kind::Directory))
                if self.options.recurses || self.ancestors.is_empty() =>
            {
                self.directories(sides)
            }
            (Some(Kind::Directory), Some(Kind::Directory)) => {
                Ok(self.say(&format!("Common subdirectories: {a} and {b}")).map(|()| 0)?)
            }
            (Some(Kind::File), Some(Kind::File)) => self.files(sides),
            (Some(Kind::Link), Some(Kind::Link)) => {
                let differ =
                    files::read_link(&self.call.path(a)).ok() != files::read_link(&self.call.path(b)).ok();
                if differ {
                    self.say(&format!("Symbolic links {a} and {b} differ"))?;
                }
                Ok(differ.into())
            }
            _ => {
                self.say(&format!(
                    "File {a} is a {} while file {b} is a {}",
                    old.description(),
                    new.description()
                ))?;
                Ok(1)
            }
        }
    }

    fn directories(&mut self, sides: &[Side; 2]) -> Status {
        let inodes = sides.each_ref().map(|side| side.stat.as_ref().map(|stat| stat.inode));
        if (0..2).all(|at| inodes[at].is_none() || self.ancestors.iter().any(|pair| pair[at] == inodes[at])) {
            return Err(format!("{}: recursive directory loop", sides[0].name).into());
        }
        let mut children = BTreeMap::<String, [Option<Stat>; 2]>::new();
        for (at, side) in sides.iter().enumerate().filter(|(_, side)| side.stat.is_some()) {
            for stat in files::list(&self.call.path(&side.name))? {
                let name = stat.name.clone();
                children.entry(name).or_default()[at] = Some(stat);
            }
        }
        children.retain(|name, _| !self.options.exclusions.iter().any(|pattern| pattern.matches(name)));
        self.ancestors.push(inodes);
        let mut status = 0;
        for (name, stats) in children {
            self.call.shell.check_awaited()?;
            status = status.max(match self.child(sides, &name, &stats) {
                Err(Failure::Said(message)) => {
                    self.call.complain(message);
                    TROUBLE_STATUS
                }
                other => other?,
            });
        }
        self.ancestors.pop();
        Ok(status)
    }

    fn child(&mut self, parents: &[Side; 2], name: &str, stats: &[Option<Stat>; 2]) -> Status {
        if let Some(at) = (0..2).find(|&at| stats[at].is_none() && !self.options.may_lack[at]) {
            self.say(&format!("Only in {}: {name}", parents[1 - at].name))?;
            return Ok(1);
        }
        let side = |at: usize| {
            let name = joined(&parents[at].name, name);
            match &stats[at] {
                Some(Stat { kind: Kind::Link, .. }) => self.operand(&name, at),
                stat => Ok(Side { name, stat: stat.clone() }),
            }
        };
        self.compare(&[side(0)?, side(1)?])
    }

    fn files(&self, sides: &[Side; 2]) -> Status {
        let (call, options) = (self.call, self.options);
        let read = |side: &Side| match side.stat {
            Some(_) => call.read(&side.name).map_err(|error| format!("{}: {error}", side.name)),
            None => Ok(Vec::new()),
        };
        let old = read(&sides[0])?;
        let new = if sides[0].name == sides[1].name { old.clone() } else { read(&sides[1])? };
        let mut contents = [old, new];
        let [a, b] = [0, 1].map(|at| options.labels.get(at).unwrap_or(&sides[at].name));
        let is_binary = !options.is_text
            && contents.iter().any(|bytes| bytes[..bytes.len().min(SNIFFED_BYTES)].contains(&0));
        if options.strips_returns && !is_binary {
            contents = contents.map(|bytes| bytes.replace("\r\n", "\n"));
        }
        let is_same = contents[0] == contents[1];
        let shows_same =
            options.format == Format::Templates || options.format == Format::Columns && !options.omits_common;
        let mut differ = !is_same;
        if !is_binary && (differ || shows_same) {
            let texts = contents.each_ref().map(|bytes| bytes.lines_with_terminator().collect());
            let changes = changes::between(&texts, options, &call.shell)?;
            differ = changes.iter().any(|change| !change.is_ignorable);
            if !options.is_brief && (differ || shows_same) {
                self.header(sides, [a, b])?;
                if options.format == Format::Columns {
                    columns::print(&mut call.stdout.clone(), &texts, &changes, options, is_utf8(&call.env))?;
                } else if options.format == Format::Templates {
                    options.templates.print(&mut call.stdout.clone(), &texts, &changes)?;
                } else {
                    hunks::print(&mut call.stdout.clone(), &texts, &changes, options)?;
                }
            }
        }
        if differ && (options.is_brief || is_binary) {
            self.say(&format!(
                "{} {a} and {b} differ",
                if options.is_brief { "Files" } else { "Binary files" }
            ))?;
        } else if !differ && options.reports_same {
            self.say(&format!("Files {a} and {b} are identical"))?;
        }
        Ok(differ.into())
    }

    fn header(&self, sides: &[Side; 2], names: [&String; 2]) -> io::Result<()> {
        if !self.ancestors.is_empty() {
            self.say(&format!("diff{} {} {}", self.flags_as_typed(), quoted(names[0]), quoted(names[1])))?;
        }
        let (marks, time_format) = match self.options.format {
            Format::Unified => (["---", "+++"], "%F %T.%N %z"),
            Format::Context => {
                (["***", "---"], if is_utf8(&self.call.env) { "%F %T.%N %z" } else { "%a %b %e %T %Y" })
            }
            _ => return Ok(()),
        };
        sides.iter().enumerate().try_for_each(|(at, side)| {
            let time = time::local(self.call, side.stat.as_ref().map_or(0, |stat| stat.mtime));
            let dated = format!("{}\t{}", quoted(&side.name), time.strftime(time_format));
            self.say(&format!("{} {}", marks[at], self.options.labels.get(at).unwrap_or(&dated)))
        })
    }

    fn flags_as_typed(&self) -> String {
        let mut flags = self.call.args.clone();
        for operand in &self.options.operands {
            flags.iter().rposition(|flag| flag == operand).map(|at| flags.remove(at));
        }
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "%+,-./:@_]{}".contains(letter);
        let word = |flag: &String| {
            if flag.chars().all(is_plain) {
                format!(" {flag}")
            } else {
                format!(" '{}'", flag.replace('\'', r"'\''"))
            }
        };
        flags.iter().map(word).collect()
    }
}
