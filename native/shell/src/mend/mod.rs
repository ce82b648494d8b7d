//! Edits a script's text where bashkit would silently get it wrong. No line moves.
//!
//! Places that may need an edit are found by their look, and marked. The parser then tells which marks are code,
//! rather than a part of a string, a comment or a here-document.

mod braces;
mod commands;
mod stages;

use std::collections::BTreeSet;
use std::ops::Range;

use bashkit::parser::Parser;
use serde_json::Value;

pub use self::commands::{YIELD, function_imports};

const MARK: &str = "_workcell_mark_";
const MAX_NESTING: usize = 100;

/// Where an edit has to turn out to be.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    StageStart,
    Word,
    BeforeCommand,
    AfterOutermostCommand,
}

struct Edit {
    range: Range<usize>,
    place: Place,
    text: String,
}

impl Edit {
    fn insert(at: usize, place: Place, text: impl Into<String>) -> Self {
        Self { range: at..at, place, text: text.into() }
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
    let mut edits: Vec<_> =
        stages::edits(source).chain(braces::edits(source)).chain(commands::edits(source, role)).collect();
    if edits.is_empty() && role != Role::Outermost {
        return Mended { text: source.to_owned(), may_start_jobs: false };
    }
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
    let marked = apply(source, &edits, |index, edit| {
        Some(match edit.place {
            Place::StageStart => edit.text.replace(stages::COLLECT, &format!("{MARK}{index}")),
            Place::BeforeCommand => format!(" {MARK}{index};"),
            Place::AfterOutermostCommand => format!(" && {MARK}{index}"),
            Place::Word => format!("{MARK}{index}"),
        })
    });
    let (script, _) = Parser::with_limits(&marked, MAX_NESTING, usize::MAX).parse_recovering();
    let tree = serde_json::to_value(script).unwrap_or_default();
    let (mut needed, mut may_start_jobs) = (BTreeSet::new(), false);
    let mut confirm = |place, index: Option<usize>| {
        needed.extend(index.filter(|index| edits.get(*index).is_some_and(|edit| edit.place == place)));
    };
    walk(&tree, &mut |node| {
        let name = &node["Simple"]["name"];
        for stage in items(&node["Pipeline"]["commands"]).skip(1) {
            let is_start =
                |index: &usize| edits.get(*index).is_some_and(|edit| edit.place == Place::StageStart);
            confirm(Place::StageStart, stages::marks_if_at_risk(stage).into_iter().filter(is_start).min());
        }
        confirm(Place::Word, mark(node).filter(|_| node["quoted"] == false));
        confirm(Place::BeforeCommand, mark(name));
        may_start_jobs |= node[0] == "Background" || literal(name).is_some_and(runs_a_script);
    });
    for link in items(&tree["commands"]).flat_map(|command| items(&command["List"]["rest"])) {
        confirm(Place::AfterOutermostCommand, mark(&link[1]["Simple"]["name"]));
    }
    let text = apply(source, &edits, |index, edit| needed.contains(&index).then(|| edit.text.clone()));
    Mended { text, may_start_jobs }
}

fn runs_a_script(name: &str) -> bool {
    name.contains('/') || matches!(name, "bash" | "sh" | "source" | "." | "eval")
}

fn apply(source: &str, edits: &[Edit], text: impl Fn(usize, &Edit) -> Option<String>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (index, edit) in edits.iter().enumerate() {
        if let (Some(kept), Some(text)) = (source.get(done..edit.range.start), text(index, edit)) {
            result.extend([kept, &text]);
            done = edit.range.end;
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
