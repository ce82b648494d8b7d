//! In a pipeline's stage with several commands, bashkit lets one run off with the pipe even if it does not read it:
//! `ls | while read f; do cat "$f"; done` would end after a turn. A first `eval` makes it collect the input instead.

use serde_json::Value;

use super::{Edit, Place, literal, mark, walk};
use crate::held::HOLD;

/// The commands for which bashkit leaves a pipe alone, or takes just their share.
pub const GENTLE: [&str; 21] = [
    "", ":", "[", "break", "cd", "continue", "declare", "echo", "exit", "export", "false", "local", "printf",
    "read", "return", "set", "shift", "sleep", "test", "true", "unset",
];

pub const COLLECT: &str = "eval";

/// The stages whose first command is sure to be the one that collects.
pub const GROUPS: [&str; 5] = ["BraceGroup", "If", "Subshell", "Until", "While"];

/// After that, this gives the commands one position in what was collected.
pub fn sharing(site: usize) -> String {
    format!(" exec < \"$({HOLD} 0 {site})\";")
}

/// Where the first command of a stage could begin: within a compound command after `|`, or within a substitution.
pub fn edits(source: &str) -> impl Iterator<Item = Edit> {
    let compounds = source.match_indices('|').filter_map(|(at, _)| body(source, at));
    let first_pipe = source.find('|').unwrap_or(source.len());
    let dollars = source.match_indices("$(").map(|(at, _)| at + 2);
    let backquotes = source.lines().flat_map(|line| line.matches('`').step_by(2));
    let backquotes = backquotes.map(|quote| quote.as_ptr().addr() - source.as_ptr().addr() + 1);
    let substitutions = dollars.chain(backquotes).filter(move |at| *at > first_pipe).map(|at| &source[at..]);
    let substitutions = substitutions.filter(|rest| !rest.trim_start().starts_with(['(', '<', ')']));
    compounds.chain(substitutions.map(|rest| (rest, false))).map(|(rest, is_word)| {
        let text = if is_word { format!("$({COLLECT})") } else { format!(" {COLLECT};") };
        Edit::insert(source.len() - rest.len(), Place::StageStart, text)
    })
}

/// The text from where the compound command after the pipe first does something, and whether that is a word.
fn body(source: &str, pipe: usize) -> Option<(&str, bool)> {
    let after = &source[pipe + 1..];
    let mut stage = after.trim_start_matches(['&', ' ', '\t', '\n', '\\']);
    while stage.starts_with('#') {
        stage = stage.split_once('\n')?.1.trim_start();
    }
    let word = stage.split(char::is_whitespace).next()?;
    let body = match word {
        "while" | "until" | "if" | "{" => &stage[word.len()..],
        "case" => return Some((stage[word.len()..].trim_start(), true)),
        "for" => stage.match_indices("do").map(|(at, _)| stage.split_at(at)).find_map(|(head, tail)| {
            let is_keyword = head.trim_end_matches([' ', '\t']).ends_with([';', '\n', ')']);
            tail.get(2..).filter(|body| is_keyword && body.starts_with(char::is_whitespace))
        })?,
        _ => stage.strip_prefix('(').filter(|body| !body.starts_with('('))?,
    };
    let is_pattern =
        body.trim_start().starts_with([')', '|']) || (after.starts_with('(') && word.contains(')'));
    (!is_pattern).then_some((body, false))
}

/// None, unless a command that could lose the stage's pipe is followed by another.
pub fn marks_if_at_risk(stage: &Value) -> Vec<usize> {
    let (mut marks, mut are_gentle, mut loops) = (Vec::new(), Vec::new(), false);
    walk(stage, &mut |node| {
        loops |= ["While", "Until", "For", "ArithmeticFor"].iter().any(|kind| node.get(kind).is_some());
        // bashkit would add the pipe to that input.
        if super::redirects::has_input(&node["Compound"][1]) && !std::ptr::eq(node, stage) {
            are_gentle.extend([false; 2]);
        }
        let Some(name) = node.get("Simple").map(|command| &command["name"]) else { return };
        match mark(name) {
            Some(index) => marks.push(index),
            None => are_gentle.push(literal(name).is_some_and(|name| GENTLE.contains(&name))),
        }
    });
    if stage.get("Simple").is_some() {
        // The stage's own command, which is met first, runs after those of its words.
        are_gentle.reverse();
    }
    if !loops {
        are_gentle.pop();
    }
    if are_gentle.contains(&false) { marks } else { Vec::new() }
}
