//! bashkit opens an output only after its command, wherever that has moved to, and has no position in an input.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::Value;

use super::stages::GENTLE;
use super::{Edit, MARK, Place, items, literal, mark, runs_a_script, walk};
use crate::commands;
use crate::held::{ANCHOR, HOLD, READ};

const MAX_WORD_BYTES: usize = 4096;
const MAX_CALL_DEPTH: usize = 3;
const DESCRIPTOR: &str = "_WORKCELL_FD";
/// The substitution takes no pipe, and its status sets off no trap.
const CLOSING: &str = " </dev/null && :)\"";
const MOVERS: [&str; 5] = ["cd", "pushd", "popd", "source", "eval"];

/// Whether a variable may hold `/dev/stdin`, which cannot be held.
static NAMES_STDIN: AtomicBool = AtomicBool::new(false);

pub fn edits(source: &str) -> impl Iterator<Item = Edit> {
    NAMES_STDIN.fetch_or(source.contains("/dev/stdin"), Relaxed);
    let may_move = MOVERS.iter().chain(&[". "]).any(|name| source.contains(name));
    let outputs =
        source.match_indices('>').filter(move |_| may_move).filter_map(|(at, _)| output(source, at));
    let inputs = source.match_indices('<').filter_map(|(at, _)| input(source, at));
    let reads = source.match_indices("read ").filter_map(|(at, _)| {
        let next = source[at + 4..].trim_start_matches(' ');
        let is_command = next.starts_with(|c: char| c.is_ascii_alphabetic() || "-_".contains(c))
            && !next.starts_with("in ");
        is_command.then(|| Edit::replace(at..at + 4, Place::Read, READ))
    });
    let uses = ["<&", "-u ", "-u"].into_iter().flat_map(|lead| source.match_indices(lead));
    let uses = uses.filter_map(|(at, lead)| {
        let at = at + lead.len();
        let number =
            descriptor(source[at..].chars().next()).filter(|it| source.contains(&format!("{it}<")))?;
        Some(Edit::replace(at..at + 1, Place::Use(number), format!("${{{DESCRIPTOR}{number}-{number}}}")))
    });
    let comparisons = [" -nt ", " -ot ", " -ef "].into_iter().flat_map(|test| source.match_indices(test));
    let compared = comparisons.flat_map(|(at, test)| {
        let left = source[..at].rfind(' ').and_then(|space| operand(source, space));
        [left.filter(|(start, word)| start + word.len() == at), operand(source, at + test.len())]
    });
    let compared = compared.filter_map(|word| anchored(word?, Place::Compared));
    outputs.chain(compared).chain(inputs).chain(reads).chain(uses)
}

fn descriptor(digit: Option<char>) -> Option<u32> {
    digit?.to_digit(10).filter(|number| *number > 2)
}

/// The word that follows an operator, and where it begins.
fn operand(source: &str, after: usize) -> Option<(usize, &str)> {
    let rest = source[after..].trim_start_matches([' ', '\t']);
    let (mut closers, mut letters) = (Vec::new(), rest.char_indices().chain([(rest.len(), '\n')]));
    while let Some((at, letter)) = letters.next().filter(|(at, _)| *at < MAX_WORD_BYTES) {
        match (closers.last(), letter) {
            (Some(closer), _) if *closer == letter => _ = closers.pop(),
            (Some('\''), _) => {}
            (_, '\\') => _ = letters.next(),
            (_, '{') if rest[..at].ends_with('$') => closers.push('}'),
            (_, '(') if rest[..at].ends_with('$') => closers.push(')'),
            (_, '`') => return None,
            (Some('"'), _) => {}
            (_, '"' | '\'') => closers.push(letter),
            (_, '(') => closers.push(')'),
            (None, '<') if rest.starts_with("<(") && at == 0 => {}
            (None, _) if letter.is_whitespace() || ";&|<>)".contains(letter) => {
                return (at > 0).then(|| (source.len() - rest.len(), &rest[..at]));
            }
            _ => {}
        }
    }
    None
}

/// A target with an expansion in it is worked out before the command.
fn output(source: &str, at: usize) -> Option<Edit> {
    anchored(operand(source, at + 1 + usize::from(source[at + 1..].starts_with('|')))?, Place::Output)
}

fn anchored((start, word): (usize, &str), place: Place) -> Option<Edit> {
    match word.trim_start_matches(['"', '\'']).chars().next()? {
        '/' | '~' | '(' | '#' | '=' => None,
        '$' => {
            let opening = Edit::insert(start, place, format!("\"$({ANCHOR} $? "));
            Some(opening.closed(start + word.len(), CLOSING))
        }
        _ => Some(Edit::insert(start, place, "\"$PWD\"/")),
    }
}

fn input(source: &str, at: usize) -> Option<Edit> {
    let before = &source[..at];
    let is_text = source[at..].starts_with("<<<");
    if source[at + 1..].starts_with('(') {
        return None;
    }
    let (start, word) = operand(source, at + if is_text { 3 } else { 1 })?;
    if let Some(number) = descriptor(before.chars().next_back()).filter(|_| !is_text) {
        let edit = Edit::replace(at - 1..at, Place::Descriptor(number), format!("{{{DESCRIPTOR}{number}}}"));
        return before[..at - 1].ends_with(' ').then_some(edit);
    }
    let ends_group = ["done", "fi", "esac", "}", ")"].iter().any(|it| before.trim_end().ends_with(it));
    let line = before.rsplit_once('\n').map_or(before, |(_, line)| line);
    if !ends_group || line.rfind("[[") > line.rfind("]]") {
        return None;
    }
    if !is_text
        && (word.contains("/dev/") || (word.contains('$') && NAMES_STDIN.load(Relaxed)))
        && !word.starts_with("<(")
    {
        return None;
    }
    let closing = if is_text { " && :)\"" } else { CLOSING };
    let text = format!("< \"$({HOLD} $? {at} {}", if is_text { "<<< " } else { "" });
    Some(Edit::replace(at..start, Place::Input, text).closed(start + word.len(), closing))
}

/// The marks in a word, whatever else it has.
pub fn marks_in(word: &Value) -> impl Iterator<Item = usize> {
    let texts = items(&word["parts"]).filter_map(|part| part["Literal"].as_str());
    texts.flat_map(|text| text.split(MARK).skip(1)).filter_map(|rest| rest.split('_').next()?.parse().ok())
}

/// The functions of a script, by which it judges what a command may do.
pub struct Functions<'a>(HashMap<&'a str, &'a Value>);

impl<'a> Functions<'a> {
    pub fn of(tree: &'a Value) -> Self {
        let mut bodies = HashMap::new();
        walk(tree, &mut |node| {
            bodies.extend(node["Function"]["name"].as_str().map(|name| (name, &node["Function"]["body"])));
        });
        Self(bodies)
    }

    /// Calls `confirm` for the edits that this command's redirections need.
    pub fn check(&self, command: &Value, confirm: &mut impl FnMut(Place, usize) -> bool) {
        let (compound, simple) = (&command["Compound"], &command["Simple"]);
        for index in items(&compound[0]["Conditional"]).flat_map(marks_in) {
            confirm(Place::Compared, index);
        }
        let redirects = items(&compound[1]).chain(items(&simple["redirects"]));
        for index in redirects.flat_map(|redirect| marks_in(&redirect["target"])) {
            if compound[0].get("Subshell").is_none() && self.may_move(command) {
                confirm(Place::Output, index);
            }
            if compound.is_null() {
                continue;
            }
            let reads = self.reads(&compound[0]);
            if reads.is_some() && confirm(Place::Input, index) {
                for read in reads.into_iter().flatten() {
                    confirm(Place::Read, read);
                }
            }
            // A descriptor that `exec` or a name opens can only be read by lines.
            let nodes = self.nodes(&compound[0]);
            let by_lines = !nodes.iter().any(|node| {
                let mut flags = items(&node["args"]).filter_map(literal).filter(|it| it.starts_with('-'));
                let is_odd = |flag: &str| {
                    flag.split(MARK).take(1).any(|it| it.contains(['d', 'n', 'N']) || it.contains("ru"))
                };
                literal(&node["name"]) == Some("read") && flags.any(is_odd)
            });
            // bashkit makes a lone one the command's stdin, which serves `read -u`, and nests.
            let inputs =
                items(&compound[1]).filter(|it| it["kind"] == "Input" && mark(&it["target"]).is_none());
            let is_needed = inputs.count() > 1 || nodes.iter().any(|node| node["kind"] == "DupInput");
            let is_nested = nodes.iter().any(|node| node["kind"] == "Input" && !node["fd"].is_null());
            for number in 3..10 {
                if by_lines && is_needed && !is_nested && confirm(Place::Descriptor(number), index) {
                    for word in &nodes {
                        marks_in(word).for_each(|it| _ = confirm(Place::Use(number), it));
                    }
                }
            }
        }
    }

    /// Those of the command, and of the functions that it names.
    fn nodes<'b>(&'b self, command: &'b Value) -> Vec<&'b Value> {
        let mut nodes = Vec::new();
        walk(command, &mut |node| nodes.push(node));
        let called: BTreeSet<_> = nodes.iter().filter_map(|node| literal(&node["name"])).collect();
        for body in called.into_iter().filter_map(|name| self.0.get(name)) {
            walk(body, &mut |node| nodes.push(node));
        }
        nodes
    }

    fn may_move(&self, command: &Value) -> bool {
        let mut moves = false;
        walk(command, &mut |node| {
            let name = node.get("Simple").map(|simple| literal(&simple["name"]));
            moves |= name.is_some_and(|name| {
                name.is_none_or(|name| name == "." || MOVERS.contains(&name) || self.0.contains_key(name))
            });
        });
        moves
    }

    /// The marks of each `read` from this command's stdin, if all that may read it can do so by a token.
    pub fn reads(&self, command: &Value) -> Option<Vec<usize>> {
        let mut reads = Vec::new();
        self.gather(command, 0, &mut reads).then_some(reads)
    }

    fn gather(&self, node: &Value, depth: usize, reads: &mut Vec<usize>) -> bool {
        if let Some(stages) = node["Pipeline"].get("commands") {
            return self.gather(&stages[0], depth, reads);
        }
        if has_input(&node["Compound"][1]) {
            return self.gather(&node["Compound"][1], depth, reads);
        }
        if let Some(simple) = node.get("Simple").filter(|simple| !has_input(&simple["redirects"])) {
            let is_known = match literal(&simple["name"]) {
                Some(name) if self.0.contains_key(name) => {
                    depth < MAX_CALL_DEPTH && self.gather(self.0[name], depth + 1, reads)
                }
                Some("read") => {
                    let texts = items(&simple["args"]).filter_map(literal);
                    let names_descriptor =
                        texts.into_iter().any(|it| it.starts_with('-') && it.contains('u'));
                    let own = mark(&simple["args"][0]).filter(|_| depth == 0 && !names_descriptor);
                    reads.extend(own);
                    own.is_some() || names_descriptor
                }
                Some(name) => name.starts_with(MARK) || takes_token(name),
                None => false,
            };
            if !is_known {
                return false;
            }
        }
        let mut children = items(node).chain(node.as_object().into_iter().flat_map(|fields| fields.values()));
        node.get("Select").is_none()
            && node.get("Function").is_none()
            && children.all(|child| self.gather(child, depth, reads))
    }
}

fn takes_token(name: &str) -> bool {
    let is_ours = || commands::all().any(|utility| utility.name == name) && !runs_a_script(name);
    GENTLE.contains(&name) || matches!(name, "let" | "mapfile" | "readarray") || is_ours()
}

pub fn has_input(redirects: &Value) -> bool {
    items(redirects).any(|it| {
        let kinds = ["Input", "HereDoc", "HereDocStrip", "HereString", "DupInput"];
        it["fd"].is_null()
            && mark(&it["target"]).is_none()
            && it["fd_var"].is_null()
            && kinds.iter().any(|kind| it["kind"] == *kind)
            && literal(&it["target"]).is_none_or(|path| !matches!(path, "0" | "/dev/stdin"))
    })
}
