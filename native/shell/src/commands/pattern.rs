//! Regular expressions over bytes, in the dialects of the GNU tools.

mod perl;
mod posix;

use std::collections::HashMap;
use std::ops::Range;

use fancy_regex::{BytesMode, RegexBuilder};
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind, PatternID, meta};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Basic,
    Extended,
    Fixed,
    Perl,
    /// That of the `regex` crate, and so of ripgrep.
    Rust,
}

/// What a match must fill.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Extent {
    #[default]
    Any,
    Word,
    Line,
}

#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Options {
    pub syntax: Syntax,
    pub extent: Extent,
    pub ignores_case: bool,
    /// `^` and `$` match at each newline, and `.` does not match one.
    pub is_multiline: bool,
    /// Otherwise each byte is a character. See [`is_utf8`].
    pub is_utf8: bool,
    /// `\n`, `\t`, `\xHH` and the like stand for characters, in brackets too, as in sed.
    pub has_escapes: bool,
}

/// Whether the locale in these variables has characters of several bytes.
pub fn is_utf8(env: &HashMap<String, String>) -> bool {
    let locale =
        ["LC_ALL", "LC_CTYPE", "LANG"].iter().find_map(|name| env.get(*name).filter(|v| !v.is_empty()));
    !locale.is_some_and(|locale| locale == "C" || locale == "POSIX")
}

/// The whole match, then each group.
pub type Groups = Vec<Option<Range<usize>>>;

pub struct Pattern(Engine);

enum Engine {
    /// POSIX wants the longest of the leftmost matches, which `longest` finds from the start that `first` gives.
    Linear { first: meta::Regex, longest: Option<meta::Regex> },
    /// For back-references and look-around. It alone can fail while matching, by backtracking too much.
    Backtracking(Box<fancy_regex::Regex>),
}

impl Pattern {
    /// It matches what any of the `sources` does.
    pub fn new(sources: &[impl AsRef<[u8]>], options: Options) -> Result<Self, String> {
        let is_posix = !matches!(options.syntax, Syntax::Perl | Syntax::Rust);
        let mut translation = posix::Translation::new(options);
        let branches = sources.iter().map(|source| {
            let source = source.as_ref();
            let text = match options.syntax {
                Syntax::Rust => String::from_utf8_lossy(source).into(),
                Syntax::Perl => perl::translate(&String::from_utf8_lossy(source)),
                _ => translation.of(source)?,
            };
            Ok(format!("(?:{text})"))
        });
        let branches = branches.collect::<Result<Vec<_>, String>>()?;
        let any = if branches.is_empty() { r"[^\s\S]".to_owned() } else { branches.join("|") };
        let text = match options.extent {
            Extent::Any => any,
            Extent::Word => format!(r"\b{{start-half}}(?:{any})\b{{end-half}}"),
            Extent::Line => format!("^(?:{any})$"),
        };
        let spans_lines = is_posix && !options.is_multiline;
        let linear = |kind| {
            let syntax = syntax::Config::new()
                .utf8(false)
                .unicode(options.is_utf8)
                .case_insensitive(options.ignores_case)
                .multi_line(options.is_multiline)
                .dot_matches_new_line(spans_lines);
            let config = meta::Config::new().match_kind(kind).utf8_empty(false).nfa_size_limit(None);
            let built = meta::Builder::new().syntax(syntax).configure(config).build(&text);
            built.map_err(|error| error.syntax_error().map_or_else(|| error.to_string(), ToString::to_string))
        };
        match linear(MatchKind::LeftmostFirst) {
            Ok(first) => {
                let has_choices = is_posix && (translation.has_choices || sources.len() > 1);
                let longest = has_choices.then(|| linear(MatchKind::All)).transpose()?;
                Ok(Self(Engine::Linear { first, longest }))
            }
            Err(error) if options.syntax == Syntax::Rust => Err(error),
            Err(_) => RegexBuilder::new(&text)
                .bytes_mode(if options.is_utf8 { BytesMode::UnicodeBytes } else { BytesMode::Ascii })
                .case_insensitive(options.ignores_case)
                .multi_line(options.is_multiline)
                .dot_matches_new_line(spans_lines)
                .backtrack_limit(usize::MAX)
                .build()
                .map(|regex| Self(Engine::Backtracking(Box::new(regex))))
                .map_err(|error| error.to_string()),
        }
    }

    /// Not counting the whole match.
    pub fn group_count(&self) -> usize {
        match &self.0 {
            Engine::Linear { first, .. } => first.captures_len() - 1,
            Engine::Backtracking(regex) => regex.captures_len() - 1,
        }
    }

    pub fn group_named(&self, name: &str) -> Option<usize> {
        match &self.0 {
            Engine::Linear { first, .. } => first.group_info().to_index(PatternID::ZERO, name),
            Engine::Backtracking(regex) => regex.capture_names().position(|other| other == Some(name)),
        }
    }

    pub fn is_match(&self, text: &[u8]) -> Result<bool, String> {
        match &self.0 {
            Engine::Linear { first, .. } => Ok(first.is_match(text)),
            Engine::Backtracking(regex) => regex.is_match(text).map_err(|error| error.to_string()),
        }
    }

    /// The first match at or after `start`. Anchors still see all of `text`.
    pub fn find_at(&self, text: &[u8], start: usize) -> Result<Option<Range<usize>>, String> {
        match &self.0 {
            _ if start > text.len() => Ok(None),
            Engine::Linear { first, longest } => {
                Ok(first.find(Input::new(text).range(start..)).map(|found| {
                    let rest = Input::new(text).range(found.start()..).anchored(Anchored::Yes);
                    let end = longest.as_ref().and_then(|longest| longest.search_half(&rest));
                    found.start()..end.map_or(found.end(), |end| end.offset())
                }))
            }
            Engine::Backtracking(_) => {
                Ok(self.groups_at(text, start)?.and_then(|mut all| all.swap_remove(0)))
            }
        }
    }

    /// The same, with its groups.
    pub fn groups_at(&self, text: &[u8], start: usize) -> Result<Option<Groups>, String> {
        match &self.0 {
            _ if start > text.len() => Ok(None),
            Engine::Linear { first, longest } => Ok(self.find_at(text, start)?.map(|found| {
                let regex = longest.as_ref().unwrap_or(first);
                let mut groups = regex.create_captures();
                regex.search_captures(&Input::new(text).range(found).anchored(Anchored::Yes), &mut groups);
                groups.iter().map(|span| span.map(|span| span.range())).collect()
            })),
            Engine::Backtracking(regex) => {
                let groups = regex.captures_from_pos(text, start).map_err(|error| error.to_string())?;
                Ok(groups.map(|all| all.iter().map(|group| group.map(|at| at.start()..at.end())).collect()))
            }
        }
    }
}
