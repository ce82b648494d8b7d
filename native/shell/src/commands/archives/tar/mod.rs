mod read;
mod rename;
mod write;

use std::io;

use lexopt::prelude::*;

use self::rename::Rename;
use crate::call::{Call, Failure, Status};
use crate::commands::shared::wildcard::Wildcard;

const VERSION_CONTROL: &str =
    ".git .gitignore .gitattributes .gitmodules .hg .hgignore .hgtags .svn .bzr .bzrignore CVS .cvsignore";

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Create,
    Append,
    List,
    Extract,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Codec {
    #[default]
    None,
    Gzip,
    Bzip2,
    BySuffix,
}

#[derive(Clone, Copy, PartialEq, Default)]
enum Existing {
    #[default]
    Replace,
    Refuse,
    Skip,
}

struct Operand {
    name: String,
    /// From the `-C` flags before it.
    directory: String,
    /// How many exclusions came before it.
    exclusions: usize,
}

#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
struct Options {
    action: Option<Action>,
    archive: String,
    codec: Codec,
    directory: String,
    operands: Vec<Operand>,
    exclusions: Vec<Wildcard>,
    renames: Vec<Rename>,
    existing: Existing,
    verbosity: u8,
    stripped: usize,
    /// In epoch seconds.
    mtime: Option<i64>,
    owner: Option<u64>,
    group: Option<u64>,
    has_numeric_owner: bool,
    has_wildcards: bool,
    has_list: bool,
    has_null_lists: bool,
    is_shallow: bool,
    follows_links: bool,
    removes_files: bool,
    masks_modes: bool,
    touches: bool,
    to_stdout: bool,
}

pub fn run(call: &mut Call) -> Status {
    let options = Options::parse(call)?;
    let is_good = match options.action {
        Some(Action::Create | Action::Append) => write::run(call, &options)?,
        Some(Action::List | Action::Extract) => read::run(call, &options)?,
        None => return Err("You must specify one of the '-ctrx' options".into()),
    };
    if is_good { Ok(0) } else { Err("Exiting with failure status due to previous errors".into()) }
}

/// Turns `czf a.tgz` into `-c -z -f a.tgz`.
fn dashed(args: &[String]) -> Vec<String> {
    let Some((letters, rest)) = args.split_first().filter(|(first, _)| !first.starts_with('-')) else {
        return args.to_vec();
    };
    let (mut rest, mut words) = (rest.iter().cloned(), Vec::new());
    for letter in letters.chars() {
        words.push(format!("-{letter}"));
        words.extend("fCTX".contains(letter).then(|| rest.next()).flatten());
    }
    words.extend(rest);
    words
}

/// Whether the pattern matches the name, or a directory that it is in.
fn covers(pattern: &Wildcard, name: &str) -> bool {
    pattern.matches(name) || name.match_indices('/').any(|(end, _)| pattern.matches(&name[..end]))
}

fn is_excluded(exclusions: &[Wildcard], name: &str) -> bool {
    let tails = || std::iter::once(name).chain(name.match_indices('/').map(|(at, _)| &name[at + 1..]));
    exclusions.iter().any(|pattern| tails().any(|tail| covers(pattern, tail)))
}

fn listed_in(call: &Call, file: &str, separator: char) -> io::Result<Vec<String>> {
    let text = call.read(file).and_then(|bytes| String::from_utf8(bytes).map_err(io::Error::other));
    let text = text.map_err(|error| io::Error::new(error.kind(), format!("{file}: {error}")))?;
    Ok(text.split(separator).filter(|name| !name.is_empty()).map(str::to_owned).collect())
}

fn id(text: &str) -> Result<u64, Failure> {
    if text == "root" {
        Ok(0)
    } else {
        Ok(text.parse().map_err(|_| format!("{text}: --owner and --group take a number"))?)
    }
}

impl Options {
    fn parse(call: &Call) -> Result<Self, Failure> {
        let mut flags = lexopt::Parser::from_args(dashed(&call.args));
        let mut options = Self { archive: "-".to_owned(), directory: call.cwd.clone(), ..Self::default() };
        while let Some(arg) = flags.next()? {
            match arg {
                Short('c') | Long("create") => options.choose(Action::Create)?,
                Short('r') | Long("append") => options.choose(Action::Append)?,
                Short('t') | Long("list") => options.choose(Action::List)?,
                Short('x') | Long("extract" | "get") => options.choose(Action::Extract)?,
                Short('f') | Long("file") => options.archive = flags.value()?.string()?,
                Short('z') | Long("gzip" | "gunzip") => options.codec = Codec::Gzip,
                Short('j') | Long("bzip2") => options.codec = Codec::Bzip2,
                Short('a') | Long("auto-compress") => options.codec = Codec::BySuffix,
                Short('v') | Long("verbose") => options.verbosity = options.verbosity.saturating_add(1),
                Short('C') | Long("directory") => {
                    options.directory = within(&options.directory, &flags.value()?.string()?);
                }
                Short('T') | Long("files-from") => {
                    options.has_list = true;
                    let separator = if options.has_null_lists { '\0' } else { '\n' };
                    for name in listed_in(call, &flags.value()?.string()?, separator)? {
                        options.add(name);
                    }
                }
                Short('X') | Long("exclude-from") => {
                    for pattern in listed_in(call, &flags.value()?.string()?, '\n')? {
                        options.exclusions.push(Wildcard::new(pattern.trim_end()));
                    }
                }
                Long("exclude") => options.exclusions.push(Wildcard::new(&flags.value()?.string()?)),
                Long("exclude-vcs") => {
                    options.exclusions.extend(VERSION_CONTROL.split(' ').map(Wildcard::new));
                }
                Long("transform" | "xform") => {
                    options.renames.push(Rename::parse(&flags.value()?.string()?)?);
                }
                Long("strip-components" | "strip") => options.stripped = flags.value()?.parse()?,
                Short('k') | Long("keep-old-files") => options.existing = Existing::Refuse,
                Long("skip-old-files") => options.existing = Existing::Skip,
                Long("overwrite") => options.existing = Existing::Replace,
                Short('h') | Long("dereference") => options.follows_links = true,
                Short('p') | Long("preserve-permissions" | "same-permissions") => options.masks_modes = false,
                Long("no-same-permissions") => options.masks_modes = true,
                Short('m') | Long("touch") => options.touches = true,
                Short('O') | Long("to-stdout") => options.to_stdout = true,
                Long("wildcards") => options.has_wildcards = true,
                Long("null") => options.has_null_lists = true,
                Long("no-recursion") => options.is_shallow = true,
                Long("remove-files") => options.removes_files = true,
                Long("numeric-owner") => options.has_numeric_owner = true,
                Long("owner") => options.owner = Some(id(&flags.value()?.string()?)?),
                Long("group") => options.group = Some(id(&flags.value()?.string()?)?),
                Long("mtime") => options.mtime = Some(write::parse_time(call, &flags.value()?.string()?)?),
                // Files have no owners or extended attributes, and directories are always read in order.
                Long("no-same-owner" | "no-xattrs") => {}
                Long("sort") => match &*flags.value()?.string()? {
                    "name" | "none" => {}
                    order => return Err(format!("--sort={order} is not supported").into()),
                },
                Value(name) => options.add(name.string()?),
                other => return Err(other.unexpected().into()),
            }
        }
        Ok(options)
    }

    fn choose(&mut self, action: Action) -> Result<(), Failure> {
        match self.action.replace(action) {
            Some(earlier) if earlier != action => {
                Err("You may not specify more than one '-ctrx' option".into())
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, name: String) {
        self.operands.push(Operand {
            name,
            directory: self.directory.clone(),
            exclusions: self.exclusions.len(),
        });
    }
}

fn within(directory: &str, name: &str) -> String {
    if name.starts_with('/') || name.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}
