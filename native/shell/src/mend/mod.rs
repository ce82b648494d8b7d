//! Edits a script's text where bashkit would silently get it wrong. No line moves.
//!
//! Places that may need an edit are found by their look, and marked. The parser then tells which marks are code,
//! rather than a part of a string, a comment or a here-document.

mod braces;
mod bytes;
mod commands;
mod redirects;
mod stages;

use std::collections::BTreeSet;
use std::ops::Range;

use bashkit::parser::Parser;
use serde_json::Value;

pub use self::commands::{OUTERMOST, YIELD, function_imports};

const MARK: &str = "_workcell_mark_";
const MAX_NESTING: usize = 100;

/// Where an edit has to turn out to be.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    StageStart,
    Word,
    BeforeCommand,
    AfterOutermostCommand,
    /// Before a command of the script itself, which is in no other and has no condition.
    BeforeOutermostCommand,
    /// Before a `$'`.
    Bytes,
    /// Before the target of a redirection.
    Output,
    /// Before a file that `[[ ]]` compares, which bashkit would look for in `/`.
    Compared,
    /// The operator that redirects a compound command's stdin.
    Input,
    /// The name of a `read` within that command.
    Read,
    /// The number of another input of a compound command.
    Descriptor(u32),
    /// That number within the command.
    Use(u32),
}

struct Edit {
    range: Range<usize>,
    place: Place,
    text: String,
    /// What is inserted further on.
    closing: Option<(usize, String)>,
}

impl Edit {
    fn insert(at: usize, place: Place, text: impl Into<String>) -> Self {
        Self::replace(at..at, place, text)
    }

    fn replace(range: Range<usize>, place: Place, text: impl Into<String>) -> Self {
        Self { range, place, text: text.into(), closing: None }
    }

    fn closed(self, at: usize, text: impl Into<String>) -> Self {
        Self { closing: Some((at, text.into())), ..self }
    }

    /// What stands in its place while the script is parsed. It must not change how that goes.
    fn marked(&self, source: &str, index: usize) -> String {
        let (mark, original) = (format!("{MARK}{index}"), &source[self.range.clone()]);
        match self.place {
            Place::StageStart => self.text.replace(stages::COLLECT, &mark),
            Place::BeforeCommand => format!(" {mark};"),
            Place::BeforeOutermostCommand => format!(" {mark}; {original}"),
            Place::AfterOutermostCommand => format!(" && {mark}"),
            Place::Word => mark,
            Place::Bytes => format!("$'\\x5f{}_'", &mark[1..]),
            Place::Output | Place::Compared | Place::Use(_) => format!("{mark}_"),
            Place::Input | Place::Descriptor(_) => format!(" <{mark} {original}"),
            Place::Read => format!("read {mark}"),
        }
    }
}

/// How a script comes to run.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Outermost,
    /// By `eval` or `source`.
    Included,
    /// In a shell of its own.
    Child,
}

pub struct Mended {
    pub text: String,
    pub may_start_jobs: bool,
}

pub fn mend(source: &str, role: Role) -> Mended {
    let basic = || stages::edits(source).chain(commands::edits(source, role)).chain(braces::edits(source));
    let all = basic().chain(bytes::edits(source)).chain(redirects::edits(source));
    // A mark in an unforeseen place can spoil the parse, and should not cost the other edits.
    let (mended, is_parsed) = confirmed(source, role, all.collect());
    if is_parsed { mended } else { confirmed(source, role, basic().collect()).0 }
}

fn confirmed(source: &str, role: Role, mut edits: Vec<Edit>) -> (Mended, bool) {
    if edits.is_empty() && role != Role::Outermost {
        return (Mended { text: source.to_owned(), may_start_jobs: false }, true);
    }
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let marks =
        edits.iter().enumerate().map(|(index, edit)| (edit.range.clone(), edit.marked(source, index)));
    let (script, error) =
        Parser::with_limits(&apply(source, marks), MAX_NESTING, usize::MAX).parse_recovering();
    let tree = serde_json::to_value(script).unwrap_or_default();
    let functions = redirects::Functions::of(&tree);
    let (mut needed, mut shared, mut may_start_jobs) = (BTreeSet::new(), BTreeSet::new(), false);
    let is_at = |place, index: usize| edits.get(index).is_some_and(|edit| edit.place == place);
    let mut confirm = |place, index: Option<usize>| {
        let index = index.filter(|index| is_at(place, *index));
        needed.extend(index);
        index.is_some()
    };
    walk(&tree, &mut |node| {
        let name = &node["Simple"]["name"];
        for stage in items(&node["Pipeline"]["commands"]).skip(1) {
            let starts = stages::marks_if_at_risk(stage).into_iter();
            let start = starts.filter(|index| is_at(Place::StageStart, *index)).min();
            let is_group =
                node_kind(&stage["Compound"][0]).is_some_and(|kind| stages::GROUPS.contains(&kind));
            if confirm(Place::StageStart, start)
                && is_group
                && let Some(reads) = functions.reads(stage)
            {
                shared.extend(start);
                for read in reads {
                    confirm(Place::Read, Some(read));
                }
            }
        }
        confirm(Place::Word, mark(node).filter(|_| node["quoted"] == false));
        confirm(Place::BeforeCommand, mark(name));
        redirects::marks_in(node).for_each(|index| _ = confirm(Place::Bytes, Some(index)));
        functions.check(node, &mut |place, index| confirm(place, Some(index)));
        may_start_jobs |= node[0] == "Background" || literal(name).is_some_and(runs_a_script);
    });
    for list in items(&tree["commands"]).map(|command| &command["List"]) {
        confirm(Place::BeforeOutermostCommand, mark(&list["first"]["Simple"]["name"]));
        for link in items(&list["rest"]) {
            let index = mark(&link[1]["Simple"]["name"]);
            confirm(Place::AfterOutermostCommand, index);
            confirm(Place::BeforeOutermostCommand, index.filter(|_| link[0] == "Semicolon"));
        }
    }
    // An `exec` that has been mended is not refused.
    for start in needed.clone().into_iter().filter(|index| is_at(Place::BeforeOutermostCommand, *index)) {
        needed.retain(|index| *index == start || edits[*index].range.start != edits[start].range.start);
    }
    let closings = needed.iter().rev().filter_map(|index| edits[*index].closing.clone());
    let openings = needed.iter().map(|index| {
        let Edit { range, text, .. } = &edits[*index];
        let sharing = if shared.contains(index) { stages::sharing(range.start) } else { String::new() };
        (range.clone(), format!("{text}{sharing}"))
    });
    let mut changes: Vec<_> = closings.map(|(at, text)| (at..at, text)).chain(openings).collect();
    changes.sort_by_key(|(range, _)| range.start);
    (Mended { text: apply(source, changes.into_iter()), may_start_jobs }, error.is_none())
}

fn node_kind(node: &Value) -> Option<&str> {
    node.as_object()?.keys().next().map(String::as_str)
}

fn runs_a_script(name: &str) -> bool {
    name.contains('/') || matches!(name, "bash" | "sh" | "source" | "." | "eval")
}

fn apply(source: &str, changes: impl Iterator<Item = (Range<usize>, String)>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (range, text) in changes {
        if let Some(kept) = source.get(done..range.start) {
            result.extend([kept, &text]);
            done = range.end;
        }
    }
    result + &source[done..]
}

fn items(node: &Value) -> impl Iterator<Item = &Value> {
    node.as_array().into_iter().flatten()
}

fn walk<'a>(node: &'a Value, visit: &mut impl FnMut(&'a Value)) {
    visit(node);
    for child in items(node).chain(node.as_object().into_iter().flat_map(|fields| fields.values())) {
        walk(child, visit);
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
