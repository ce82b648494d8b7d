//! The entries of a tree, at one listing for each directory, and the globs that pick among them.

use std::io::{self, BufRead, Cursor, Read};
use std::rc::Rc;

use crate::call::Call;
use crate::commands::pattern::{self, Extent, Pattern, Syntax};
use crate::files::{self, CHUNK_BYTES, Kind, Stat};

pub struct Entry {
    /// As it is printed. It is empty for a working directory that no operand named.
    pub path: String,
    pub absolute: String,
    pub stat: Stat,
    pub depth: usize,
    /// The inodes of the directories above, unless it cannot be one of them.
    ancestors: Rc<[i64]>,
}

impl Entry {
    pub fn root(call: &Call, path: &str, follows_link: bool) -> io::Result<Self> {
        let absolute = call.path(path);
        let stat = if follows_link { files::stat(&absolute) } else { files::lstat(&absolute) }?;
        Ok(Self { path: path.into(), absolute, stat, depth: 0, ancestors: Rc::default() })
    }

    pub fn working_directory(call: &Call) -> io::Result<Self> {
        Ok(Self { path: String::new(), absolute: call.cwd.clone(), ..Self::root(call, ".", true)? })
    }

    pub fn is_directory(&self) -> bool {
        self.stat.kind == Kind::Directory
    }

    /// Whether a link has led back to a directory above.
    pub fn is_loop(&self) -> bool {
        self.is_directory() && self.ancestors.contains(&self.stat.inode)
    }

    pub fn name(&self) -> &str {
        self.path.rsplit('/').find(|name| !name.is_empty()).unwrap_or(&self.path)
    }

    /// A link that leads nowhere stays a link.
    pub fn children(&self, call: &Call, follows_links: bool) -> io::Result<Vec<Self>> {
        call.shell.check_awaited()?;
        let above = self.ancestors.iter().copied().chain([self.stat.inode]);
        let ancestors: Rc<[i64]> = above.filter(|_| follows_links).collect();
        let child = |mut stat: Stat| {
            let (path, absolute) = (join(&self.path, &stat.name), join(&self.absolute, &stat.name));
            if follows_links && stat.kind == Kind::Link {
                stat = files::stat(&absolute).unwrap_or(stat);
            }
            Self { path, absolute, stat, depth: self.depth + 1, ancestors: Rc::clone(&ancestors) }
        };
        Ok(files::list(&self.absolute)?.into_iter().map(child).collect())
    }

    /// It ends at the size that was listed, or a search that reached its own output would never end.
    pub fn open(&self, call: &Call) -> io::Result<Box<dyn BufRead>> {
        Ok(if self.stat.size > CHUNK_BYTES as u64 {
            Box::new(call.open(&self.absolute)?.take(self.stat.size))
        } else {
            Box::new(Cursor::new(call.read(&self.absolute)?))
        })
    }
}

/// Whether an operand is to be read without a look at it first.
pub fn is_stream(operand: &str) -> bool {
    operand == "-" || operand.starts_with("/dev/")
}

pub fn join(directory: &str, name: &str) -> String {
    let separator = if directory.is_empty() || directory.ends_with('/') { "" } else { "/" };
    format!("{directory}{separator}{name}")
}

/// As `fnmatch` reads it with no flags: `*` matches `/` and a leading dot, and braces stand for themselves.
pub fn glob(call: &Call, mut rest: &str, ignores_case: bool) -> Result<Pattern, String> {
    let mut source = String::new();
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        match (first, bracket_length(rest)) {
            ('*', _) => source += ".*",
            ('?', _) => source += ".",
            ('[', Some(length)) => {
                let members = rest[..length].replace(r"\-", "[.-.]").replace(r"\]", "[.].]");
                source +=
                    &members.strip_prefix('!').map_or(format!("[{members}"), |rest| format!("[^{rest}"));
                rest = &rest[length..];
            }
            _ => {
                let escaped = rest.chars().next().filter(|_| first == '\\');
                rest = &rest[escaped.map_or(0, char::len_utf8)..];
                let literal = escaped.unwrap_or(first);
                source.extend(r"\.[*^$".contains(literal).then_some('\\').into_iter().chain([literal]));
            }
        }
    }
    whole(call, &source, Syntax::Basic, ignores_case)
}

/// An expression that must match all of a name.
pub fn whole(call: &Call, source: &str, syntax: Syntax, ignores_case: bool) -> Result<Pattern, String> {
    let (extent, is_utf8) = (Extent::Line, pattern::is_utf8(&call.env));
    Pattern::new(&[source], pattern::Options { syntax, extent, ignores_case, is_utf8, ..Default::default() })
}

/// From after a `[` to after its `]`.
fn bracket_length(text: &str) -> Option<usize> {
    let start = usize::from(text.starts_with(['!', '^']));
    let mut at = start;
    loop {
        at += match text.as_bytes().get(at..)? {
            [b']', ..] if at > start => return Some(at + 1),
            [b'[', b':', ..] => text[at..].find(":]").map_or(1, |end| end + 2),
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}
