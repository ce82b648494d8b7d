//! Globs, as regular expressions that match in linear time.

use regex_automata::meta::Regex;

use super::{Selection, invalid_pattern};
use crate::error::Result;
use crate::tree::Kind;

const MAX_GLOB_BYTES: usize = 16 * 1024;

/// Decides on paths relative to the searched directory.
#[derive(Default)]
pub struct Filter {
    include: Option<Regex>,
    exclude: Vec<Exclusion>,
}

struct Exclusion {
    directories: Regex,
    others: Regex,
}

impl Filter {
    pub fn new(selection: &Selection) -> Result<Self> {
        let include = selection.include.as_deref().filter(|glob| !glob.is_empty());
        let exclusion = |glob: &String| {
            Ok(Exclusion { directories: compile(glob, true)?, others: compile(glob, false)? })
        };
        Ok(Self {
            include: include.map(|glob| compile(glob, false)).transpose()?,
            exclude: selection.exclude.iter().map(exclusion).collect::<Result<_>>()?,
        })
    }

    pub fn includes(&self, path: &str) -> bool {
        self.include.as_ref().is_none_or(|glob| glob.is_match(path))
    }

    pub fn excludes(&self, path: &str, kind: Kind) -> bool {
        self.exclude
            .iter()
            .any(|glob| if kind == Kind::Directory { &glob.directories } else { &glob.others }.is_match(path))
    }
}

/// One glob, in which `x/**` matches `x` too.
pub struct Glob(Regex);

impl Glob {
    pub fn new(glob: &str) -> Result<Self> {
        compile(glob, true).map(Self)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// With `covers_directory`, `x/**` matches `x` too.
fn compile(glob: &str, covers_directory: bool) -> Result<Regex> {
    if glob.len() > MAX_GLOB_BYTES {
        return Err(invalid_pattern("glob", glob, format!("it is longer than {MAX_GLOB_BYTES} bytes")));
    }
    let is_syntax = alternation_marks(glob);
    let ends_alternative = |at: usize| at == glob.len() || (is_syntax[at] && !glob[at..].starts_with('{'));
    let mut pattern = String::from("(?s)^");
    let mut at = 0;
    while let Some(next) = glob[at..].chars().next() {
        let rest = &glob[at..];
        let (length, translation) = match next {
            '/' if covers_directory && rest.starts_with("/**") && ends_alternative(at + 3) => {
                (3, "(?:/.*|$)")
            }
            '*' if rest.starts_with("**/") => (3, "(?:.*/)?"),
            '*' if rest.starts_with("**") => (2, ".*"),
            '*' => (1, "[^/]*"),
            '?' => (1, "[^/]"),
            '{' if is_syntax[at] => (1, "(?:"),
            ',' if is_syntax[at] => (1, "|"),
            '}' if is_syntax[at] => (1, ")"),
            literal => {
                if regex_syntax::is_meta_character(literal) {
                    pattern.push('\\');
                }
                (literal.len_utf8(), &rest[..literal.len_utf8()])
            }
        };
        pattern.push_str(translation);
        at += length;
    }
    pattern.push('$');
    Regex::new(&pattern).map_err(|_| invalid_pattern("glob", glob, "it is too complex"))
}

/// For each byte, whether it is a brace or comma of a closed group that has alternatives.
fn alternation_marks(glob: &str) -> Vec<bool> {
    let mut marks = vec![false; glob.len()];
    let mut open_groups: Vec<Vec<usize>> = Vec::new();
    for (at, byte) in glob.bytes().enumerate() {
        match (byte, open_groups.last_mut()) {
            (b'{', _) => open_groups.push(vec![at]),
            (b',', Some(group)) => group.push(at),
            (b'}', _) => {
                if let Some(group) = open_groups.pop().filter(|group| group.len() > 1) {
                    group.into_iter().chain([at]).for_each(|mark| marks[mark] = true);
                }
            }
            _ => {}
        }
    }
    marks
}
