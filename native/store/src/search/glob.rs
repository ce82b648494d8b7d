//! Globs, as regular expressions that match in linear time.

use regex_automata::meta::Regex;
use regex_syntax::hir::Hir;

use super::automaton::Automaton;
use super::{Cancellation, Selection, invalid_pattern};
use crate::error::{Error, Result};
use crate::tree::Kind;

const MAX_GLOB_BYTES: usize = 16 * 1024;
const MAX_AUTOMATON_BYTES: usize = 10 << 20;

/// Decides on paths relative to the searched directory.
#[derive(Default)]
pub struct Filter {
    cancellation: Cancellation,
    include: Option<Box<Automaton>>,
    exclude: Vec<Exclusion>,
}

struct Exclusion {
    directories: Box<Automaton>,
    others: Box<Automaton>,
}

impl Filter {
    pub fn new(selection: &Selection) -> Result<Self> {
        let include = selection.include.as_deref().filter(|glob| !glob.is_empty());
        let cancellation = &selection.cancellation;
        let compile = |glob: &str, covers_directory| {
            Automaton::new(&translate(glob, covers_directory)?, MAX_AUTOMATON_BYTES, cancellation)
                .ok_or_else(|| too_complex(glob))
        };
        let exclusion = |glob: &String| {
            Ok(Exclusion { directories: compile(glob, true)?, others: compile(glob, false)? })
        };
        Ok(Self {
            cancellation: cancellation.clone(),
            include: include.map(|glob| compile(glob, false)).transpose()?,
            exclude: selection.exclude.iter().map(exclusion).collect::<Result<_>>()?,
        })
    }

    pub fn includes(&mut self, path: &str) -> Result<bool> {
        self.include.as_mut().map_or(Ok(true), |glob| glob.is_match(path))
    }

    /// A search asks this of every entry, so here it stops once cancelled.
    pub fn excludes(&mut self, path: &str, kind: Kind) -> Result<bool> {
        self.cancellation.check()?;
        for Exclusion { directories, others } in &mut self.exclude {
            if if kind == Kind::Directory { directories } else { others }.is_match(path)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// One glob, in which `x/**` matches `x` too.
pub struct Glob(Regex);

impl Glob {
    pub fn new(glob: &str) -> Result<Self> {
        Regex::builder().build_from_hir(&translate(glob, true)?).map(Self).map_err(|_| too_complex(glob))
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

/// With `covers_directory`, `x/**` matches `x` too.
fn translate(glob: &str, covers_directory: bool) -> Result<Hir> {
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
    regex_syntax::parse(&pattern).map_err(|_| too_complex(glob))
}

fn too_complex(glob: &str) -> Error {
    invalid_pattern("glob", glob, "it is too complex")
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
