//! `tree`.

use std::fmt::Write as _;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::options::{Options, unsupported};
use super::{Step, facts, names, say};
use crate::call::{Call, Status};
use crate::commands::pattern::is_utf8;
use crate::commands::shared::ordering;
use crate::commands::shared::wildcard::Wildcards;
use crate::files::{self, Kind, Stat};

const FLAGS: &str =
    "a d f F h i I= L= n N p P= r s t U v charset= dirsfirst filesfirst gitignore noreport prune";
/// Before an entry, before the last one, and below an entry that is not the last.
const ASCII: [&str; 3] = ["|-- ", "`-- ", "|   "];
const UNICODE: [&str; 3] = ["├── ", "└── ", "│\u{a0}\u{a0} "];

struct Node {
    stat: Stat,
    /// Its own, or that of what a link leads to.
    kind: Kind,
    children: Vec<Node>,
}

struct Outline<'a> {
    call: &'a Call,
    options: &'a Options,
    is_utf8: bool,
    lines: [&'static str; 3],
    wanted: Wildcards,
    unwanted: Wildcards,
    ignore_files: Vec<Gitignore>,
    directories: usize,
    files: usize,
}

pub fn run(call: &mut Call) -> Status {
    let options = &Options::parse(&call.args, FLAGS)?;
    let is_utf8 = is_utf8(&call.env);
    let lines = match options.value("charset").map(str::to_lowercase).as_deref() {
        _ if options.has("i") => [""; 3],
        Some("utf-8" | "utf8") => UNICODE,
        None if is_utf8 => UNICODE,
        None | Some("ascii" | "us-ascii") => ASCII,
        Some(other) => return unsupported("--charset", other),
    };
    let Ok(depth @ 1..) = options.value("L").map_or(Ok(usize::MAX), str::parse) else {
        return Err("the level of -L must be a number above 0".into());
    };
    let globs = |flag| Wildcards::new(options.values(flag).flat_map(|patterns| patterns.split('|')));
    let (wanted, unwanted) = (globs("P"), globs("I"));
    let mut outline = Outline {
        call,
        options,
        is_utf8,
        lines,
        wanted,
        unwanted,
        ignore_files: Vec::new(),
        directories: 0,
        files: 0,
    };
    let mut status = 0;
    for name in options.operands_or_here() {
        let (path, name) = (call.path(name), if options.has("f") { names::trimmed(name) } else { name });
        match files::stat(&path) {
            Ok(stat) if stat.kind == Kind::Directory => {
                let children = outline.read(&path, depth)?;
                say(call, outline.label(name, &path, &stat)?)?;
                outline.directories += usize::from(!children.is_empty());
                outline.print(name, &children, "")?;
            }
            found => {
                say(call, format_args!("{name}  [error opening dir]"))?;
                if found.is_ok() { outline.files += 1 } else { status = 2 }
            }
        }
    }
    if !options.has("noreport") {
        let count = |count, one, many| format!("{count} {}", if count == 1 { one } else { many });
        let files = if options.has("d") {
            String::new()
        } else {
            format!(", {}", count(outline.files, "file", "files"))
        };
        say(call, format_args!("\n{}{files}", count(outline.directories, "directory", "directories")))?;
    }
    Ok(status)
}

impl Outline<'_> {
    fn is_shown(&self, path: &str, Node { stat, kind, .. }: &Node) -> bool {
        let is_directory = *kind == Kind::Directory;
        let is_in = |set: &Wildcards| {
            set.matches(&stat.name) || (is_directory && set.matches(&format!("{}/", stat.name)))
        };
        let mut verdicts = self.ignore_files.iter().rev().map(|rules| rules.matched(path, is_directory));
        (self.options.has("a") || !stat.name.starts_with('.'))
            && (is_directory || (!self.options.has("d") && (self.wanted.is_empty() || is_in(&self.wanted))))
            && !is_in(&self.unwanted)
            && !verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }

    fn read(&mut self, directory: &str, depth: usize) -> Step<Vec<Node>> {
        self.call.shell.check_awaited()?;
        let (options, inherited) = (self.options, self.ignore_files.len());
        if let Some(Ok(text)) =
            options.has("gitignore").then(|| files::read(&names::join(directory, ".gitignore")))
        {
            let mut rules = GitignoreBuilder::new(directory);
            for line in String::from_utf8_lossy(&text).lines() {
                _ = rules.add_line(None, line);
            }
            self.ignore_files.push(rules.build()?);
        }
        let mut nodes = Vec::new();
        for stat in files::list(directory)? {
            let path = names::join(directory, &stat.name);
            let kind = if stat.kind == Kind::Link && facts::is_directory(&path) {
                Kind::Directory
            } else {
                stat.kind
            };
            let mut node = Node { stat, kind, children: Vec::new() };
            if !self.is_shown(&path, &node) {
                continue;
            }
            if node.stat.kind == Kind::Directory && depth > 1 {
                node.children = self.read(&path, depth - 1)?;
            }
            if !(options.has("prune")
                && !options.has("d")
                && kind == Kind::Directory
                && node.children.is_empty())
            {
                nodes.push(node);
            }
        }
        self.ignore_files.truncate(inherited);
        match options.winner(&["t", "U", "v"]) {
            Some("t") => nodes.sort_by_key(|node| node.stat.mtime.div_euclid(1000)),
            Some("v") => nodes.sort_by(|one, other| {
                ordering::version(one.stat.name.as_bytes(), other.stat.name.as_bytes())
            }),
            _ => {}
        }
        if options.has("r") {
            nodes.reverse();
        }
        if let Some(flag) = options.winner(&["dirsfirst", "filesfirst"]) {
            nodes.sort_by_key(|node| (node.kind == Kind::Directory) != (flag == "dirsfirst"));
        }
        Ok(nodes)
    }

    fn print(&mut self, directory: &str, nodes: &[Node], indent: &str) -> Step {
        for (index, node) in nodes.iter().enumerate() {
            let (is_last, name) = (index + 1 == nodes.len(), names::join(directory, &node.stat.name));
            let shown = if self.options.has("f") { &name } else { &node.stat.name };
            let label = self.label(shown, &self.call.path(&name), &node.stat)?;
            say(self.call, format_args!("{indent}{}{label}", self.lines[usize::from(is_last)]))?;
            *if node.kind == Kind::Directory { &mut self.directories } else { &mut self.files } += 1;
            let below = if is_last && !self.options.has("i") { "    " } else { self.lines[2] };
            self.print(&name, &node.children, &format!("{indent}{below}"))?;
        }
        Ok(())
    }

    fn label(&self, name: &str, path: &str, stat: &Stat) -> Step<String> {
        let has = |flag| self.options.has(flag);
        let mut details = Vec::from_iter(has("p").then(|| facts::kind_and_permissions(stat)));
        if has("h") {
            details.push(format!("{:>4}", rounded(facts::size(stat))));
        } else if has("s") {
            details.push(format!("{:>11}", facts::size(stat)));
        }
        let mut label = if details.is_empty() { String::new() } else { format!("[{}]  ", details.join(" ")) };
        self.escape(name, &mut label)?;
        let mut marked = Some(stat.clone());
        if stat.kind == Kind::Link {
            label += " -> ";
            self.escape(&files::read_link(path)?, &mut label)?;
            marked = files::stat(path).ok();
        }
        Ok(label + marked.filter(|_| has("F") && !has("d")).map_or("", |stat| facts::indicator(&stat)))
    }

    fn escape(&self, name: &str, label: &mut String) -> std::fmt::Result {
        for character in name.chars() {
            match character {
                _ if self.options.has("N") || (self.is_utf8 && !character.is_control()) => {
                    label.push(character);
                }
                ' ' | '\\' => label.extend(['\\', character]),
                '\t' | '\n' | '\r' if !self.is_utf8 => label.extend(character.escape_default()),
                '!'..='~' => label.push(character),
                _ => character.to_string().bytes().try_for_each(|byte| write!(label, "\\{byte:03o}"))?,
            }
        }
        Ok(())
    }
}

/// To the nearest, unlike the sizes of `ls`.
fn rounded(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024).min(4);
    let (unit, suffix) = (1024_u64.pow(power), ["", "K", "M", "G", "T"][power as usize]);
    let tenths = (bytes * 10 + unit / 2) / unit;
    if power > 0 && bytes / unit < 10 {
        format!("{}.{}{suffix}", tenths / 10, tenths % 10)
    } else {
        format!("{}{suffix}", (bytes + unit / 2) / unit)
    }
}
