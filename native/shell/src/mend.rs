//! Edits a script's text where bashkit would silently get it wrong. No line moves.
//!
//! Places that may need an edit are found by their look, and marked. The parser then tells which marks are code,
//! rather than a part of a string, a comment or a here-document.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bashkit::parser::Parser;
use serde_json::Value;

const MARK: &str = "_workcell_mark_";
const MAX_NESTING: usize = 100;

/// bashkit leaves a longer range of braces as it is written.
const MAX_RANGE: usize = 10_000;

/// The commands for which bashkit leaves a pipe alone, or takes just their share.
const GENTLE: [&str; 21] = [
    "", ":", "[", "break", "cd", "continue", "declare", "echo", "exit", "export", "false", "local", "printf",
    "read", "return", "set", "shift", "sleep", "test", "true", "unset",
];

/// bashkit's `export -f` does nothing, so the functions travel as text in a variable.
const FUNCTIONS: &str = "_WORKCELL_FUNCTIONS";
pub const IMPORT_FUNCTIONS: &str = "eval \"${_WORKCELL_FUNCTIONS-}\"; ";

static EXPORTS_FUNCTIONS: AtomicBool = AtomicBool::new(false);

pub fn exports_functions() -> bool {
    EXPORTS_FUNCTIONS.load(Relaxed)
}

enum Edit<'a> {
    /// In a stage with several commands, bashkit lets any of them run off with the pipe, even one that does not read
    /// it. A first `eval` makes it collect the stage's input instead.
    Collect,
    Split(Braces<'a>),
    /// Commands to run before the one that begins here.
    Precede(String),
}

pub struct Mended {
    pub text: String,
    pub starts_jobs: bool,
}

/// `is_child` is for a script that has a shell of its own within the run's.
pub fn mend(source: &str, is_child: bool) -> Mended {
    let mut edits: Vec<_> = stage_starts(source).map(|at| (at..at, Edit::Collect)).collect();
    edits.extend(long_ranges(source).map(|(place, braces)| (place, Edit::Split(braces))));
    let preludes = function_exports(source).chain(lossy_execs(source, is_child));
    edits.extend(preludes.map(|(at, commands)| (at..at, Edit::Precede(commands))));
    edits.sort_by_key(|(place, _)| (place.start, place.end));
    if edits.is_empty() && !source.contains('&') {
        return Mended { text: source.to_owned(), starts_jobs: false };
    }
    let marked = apply(source, &edits, |index, edit| match edit {
        Edit::Collect | Edit::Precede(_) => Some(format!(" {MARK}{index};")),
        Edit::Split(_) => Some(format!("{MARK}{index}")),
    });
    let (script, _) = Parser::with_limits(&marked, MAX_NESTING, usize::MAX).parse_recovering();
    let (mut needed, mut starts_jobs) = (BTreeSet::new(), false);
    walk(&serde_json::to_value(script).unwrap_or_default(), &mut |node| {
        let stages = node["Pipeline"]["commands"].as_array().into_iter().flatten();
        needed.extend(stages.skip(1).filter_map(mark_to_collect_at));
        let is_range = |index: &usize| matches!(edits.get(*index), Some((_, Edit::Split(_))));
        needed.extend(mark(node).filter(is_range).filter(|_| node["quoted"] == false));
        let precedes = |index: &usize| matches!(edits.get(*index), Some((_, Edit::Precede(_))));
        needed.extend(mark(&node["Simple"]["name"]).filter(precedes));
        starts_jobs |= node[0] == "Background";
    });
    let text = apply(source, &edits, |index, edit| {
        needed.contains(&index).then(|| match edit {
            Edit::Collect => " eval;".to_owned(),
            Edit::Split(braces) => braces.split(),
            Edit::Precede(commands) => commands.clone(),
        })
    });
    Mended { text, starts_jobs }
}

fn apply(
    source: &str,
    edits: &[(Range<usize>, Edit)],
    text: impl Fn(usize, &Edit) -> Option<String>,
) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (index, (place, edit)) in edits.iter().enumerate() {
        if let (Some(kept), Some(text)) = (source.get(done..place.start), text(index, edit)) {
            result.extend([kept, &text]);
            done = place.end;
        }
    }
    result + &source[done..]
}

fn walk<'a>(node: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    visit(node);
    match node {
        Value::Array(items) => items.iter().for_each(|item| walk(item, visit)),
        Value::Object(fields) => fields.values().for_each(|field| walk(field, visit)),
        _ => {}
    }
}

fn literal(word: &Value) -> Option<&str> {
    match word["parts"].as_array()?.as_slice() {
        [] => Some(""),
        [part] => part["Literal"].as_str(),
        _ => None,
    }
}

fn mark(word: &Value) -> Option<usize> {
    literal(word)?.strip_prefix(MARK)?.parse().ok()
}

/// The stage's first mark, unless nothing that could lose its pipe is followed by a command.
fn mark_to_collect_at(stage: &Value) -> Option<usize> {
    let (mut marks, mut are_gentle, mut loops) = (Vec::new(), Vec::new(), false);
    walk(stage, &mut |node| {
        loops |= ["While", "Until", "For", "ArithmeticFor"].iter().any(|kind| node.get(kind).is_some());
        let Some(name) = node.get("Simple").map(|command| &command["name"]) else { return };
        match mark(name) {
            Some(index) => marks.push(index),
            None => are_gentle.push(literal(name).is_some_and(|name| GENTLE.contains(&name))),
        }
    });
    if !loops && stage.get("Simple").is_none() {
        are_gentle.pop();
    }
    marks.into_iter().min().filter(|_| are_gentle.contains(&false))
}

/// Where the first command of a stage could begin: within a compound command after `|`, or within `$(`.
fn stage_starts(source: &str) -> impl Iterator<Item = usize> {
    let compounds = source.match_indices('|').filter_map(|(at, _)| {
        let after = &source[at + 1..];
        let stage = after.trim_start_matches(['&', ' ', '\t', '\n', '\\']);
        let word = stage.split(char::is_whitespace).next()?;
        let body = match word {
            "while" | "until" | "if" | "{" => &stage[word.len()..],
            "for" => {
                stage.match_indices("do").map(|(at, _)| stage.split_at(at)).find_map(|(head, tail)| {
                    let is_keyword = head.trim_end_matches([' ', '\t']).ends_with([';', '\n', ')']);
                    tail.get(2..).filter(|body| is_keyword && body.starts_with(char::is_whitespace))
                })?
            }
            _ => stage.strip_prefix('(').filter(|body| !body.starts_with('('))?,
        };
        let is_pattern = body.trim_start().starts_with([')', '|'])
            || (after.starts_with('(')
                && !source[..at].ends_with(' ')
                && !word.ends_with(';')
                && word.contains(')'));
        (!is_pattern).then(|| source.len() - body.len())
    });
    let first_pipe = source.find('|').unwrap_or(source.len());
    let substitutions = source.match_indices("$(").map(|(at, _)| at + 2);
    compounds.chain(
        substitutions
            .filter(move |at| *at > first_pipe && !source[*at..].trim_start().starts_with(['(', '<', ')'])),
    )
}

/// Each place where `words` begin, with what follows them up to the end of the command.
fn commands<'a>(source: &'a str, words: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
    source.match_indices(words).filter_map(|(at, _)| {
        let before = source[..at].trim_end_matches([' ', '\t']);
        let begins =
            before.is_empty() || ["\n", ";", "&&", "{", "(", "then"].iter().any(|it| before.ends_with(it));
        source[at + words.len()..].split(['\n', ';', '#']).next().filter(|_| begins).map(|rest| (at, rest))
    })
}

fn function_exports(source: &str) -> impl Iterator<Item = (usize, String)> {
    commands(source, "export -f ").map(|(at, rest)| {
        EXPORTS_FUNCTIONS.store(true, Relaxed);
        let names =
            rest.split(|c: char| !c.is_alphanumeric() && !"_-:. ".contains(c)).next().unwrap_or_default();
        (at, format!("export {FUNCTIONS}=\"${{{FUNCTIONS}-}}$(declare -f {names});\" && "))
    })
}

/// bashkit drops what is written after these.
fn lossy_execs(source: &str, is_child: bool) -> impl Iterator<Item = (usize, String)> {
    commands(source, "exec ").filter_map(move |(at, rest)| {
        let moves_stdout = [">", "1>", "&>"].iter().any(|it| rest.trim_start().starts_with(it));
        let what = match (rest.contains(">("), is_child && moves_stdout) {
            (true, _) => "to >( )",
            (_, true) => "stdout in a nested script",
            _ => return None,
        };
        let advice = "Redirect or pipe a { group; } instead.";
        Some((
            at,
            format!(
                "{{ echo \"bash: exec: redirecting {what} is not supported. {advice}\" >&2; exit 2; }} && "
            ),
        ))
    })
}

/// A word such as `file{1..50000}.txt`.
struct Braces<'a> {
    prefix: &'a str,
    suffix: &'a str,
    first: i128,
    step: i128,
    count: i128,
    width: usize,
}

fn long_ranges(source: &str) -> impl Iterator<Item = (Range<usize>, Braces<'_>)> {
    let words = source.split(|c: char| c.is_whitespace() || ";()|&".contains(c));
    words.filter_map(|word| {
        let start = word.as_ptr().addr() - source.as_ptr().addr();
        Some((start..start + word.len(), Braces::of(word)?))
    })
}

impl<'a> Braces<'a> {
    fn of(word: &'a str) -> Option<Self> {
        let (prefix, rest) = word.split_once('{')?;
        let (range, suffix) = rest.split_once('}')?;
        let is_plain = |text: &str| {
            text.chars().all(|c| c.is_alphanumeric() || "_-./:$\"".contains(c))
                && text.matches('"').count().is_multiple_of(2)
                && !text.ends_with('$')
        };
        let mut fields = range.splitn(3, "..");
        let ends = [fields.next()?, fields.next()?];
        let number = |text: &str| text.parse::<i64>().ok().map(i128::from);
        let (first, last) = (number(ends[0])?, number(ends[1])?);
        let stride = fields.next().map_or(Some(1), number)?.abs().max(1);
        let is_padded = ends.iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
        let width = if is_padded { ends[0].len().max(ends[1].len()) } else { 0 };
        let (step, count) = (stride * (last - first).signum(), (last - first).abs() / stride + 1);
        (count > MAX_RANGE as i128 && is_plain(prefix) && is_plain(suffix)).then_some(Self {
            prefix,
            suffix,
            first,
            step,
            count,
            width,
        })
    }

    fn split(&self) -> String {
        let Self { prefix, suffix, first, step, count, width } = *self;
        let piece = |start: i128| {
            let end = (start + MAX_RANGE as i128).min(count) - 1;
            let (from, to) = (first + start * step, first + end * step);
            format!("{prefix}{{{from:0width$}..{to:0width$}..{step}}}{suffix}")
        };
        (0..count).step_by(MAX_RANGE).map(piece).collect::<Vec<_>>().join(" ")
    }
}
