//! Which of the files in a package's directory are the package.
//!
//! An installed one holds what its author published. A linked one is a working directory, with secrets and
//! tools beside the code, so it lends about what `npm pack` would take. Case never counts, as on macOS.

use std::collections::HashMap;
use std::path::Path;

use fast_glob::glob_match;
use parking_lot::Mutex;
use serde_json::Value;

/// Gives the text of a file in the package, lent or not.
pub(super) type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(super) enum Contents {
    /// For reading the settings that decide the rest.
    Everything,
    Installed,
    Linked(WorkingCopy),
}

pub(super) struct WorkingCopy {
    /// Whether a file that no rule matches is lent.
    is_open: bool,
    /// The last that matches decides.
    rules: Vec<Rule>,
    /// What `main` and `exports` name.
    entry_points: Vec<String>,
    /// The rules of each directory below the top that has been visited.
    nested: Mutex<HashMap<String, Vec<Rule>>>,
}

struct Rule {
    glob: String,
    lends: bool,
    /// For a rule from above the package, the way from there down to it.
    descent: String,
}

impl Contents {
    pub(super) fn of(directory: &Path, manifest: &Value, read: Read) -> Self {
        if is_installed(directory) {
            Self::Installed
        } else {
            Self::Linked(WorkingCopy::new(directory, manifest, read))
        }
    }

    /// The directories on the way to `path` have passed already.
    pub(super) fn has(&self, path: &str, may_be_directory: bool, read: Read) -> bool {
        let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
        match self {
            Self::Everything => true,
            // What it depends on is lent by name, and the rest is not its own.
            _ if name == "node_modules" && !path.contains('/') => false,
            Self::Installed => !matches!(&*name, ".git" | ".npmrc" | ".env") && !name.starts_with(".env."),
            Self::Linked(copy) => {
                !name.starts_with('.')
                    && copy.top_lends(path, may_be_directory)
                    && !copy.is_ignored_below(path, read)
            }
        }
    }
}

impl WorkingCopy {
    fn new(directory: &Path, manifest: &Value, read: Read) -> Self {
        let entry_points: Vec<_> = entry_points(manifest).map(str::to_lowercase).collect();
        let files = manifest["files"].as_array();
        let mut rules = if let Some(files) = files {
            files.iter().filter_map(Value::as_str).map(|pattern| Rule::new(pattern, true)).collect()
        } else if let Some(text) = read(".npmignore") {
            ignore_rules(&text)
        } else {
            let mut rules = repository_rules(directory);
            rules.extend(ignore_rules(&read(".gitignore").unwrap_or_default()));
            spare_code(&mut rules, entry_points.iter().map(String::as_str));
            rules
        };
        rules.extend(files.is_none().then(|| Rule::new("node_modules", false)));
        let exact =
            entry_points.iter().filter(|path| !path.contains('*') && Path::new(path).extension().is_some());
        rules.extend(exact.map(String::as_str).chain(["package.json"]).map(|path| Rule::new(path, true)));
        Self {
            is_open: files.is_none() && manifest.is_object(),
            rules,
            entry_points,
            nested: Mutex::default(),
        }
    }

    fn top_lends(&self, path: &str, may_be_directory: bool) -> bool {
        let path = path.to_lowercase();
        let last = self.rules.iter().rposition(|rule| rule.matches(&path));
        let later = &self.rules[last.map_or(0, |index| index + 1)..];
        last.map_or(self.is_open, |index| self.rules[index].lends)
            || (may_be_directory && later.iter().any(|rule| rule.lends && rule.may_match_below(&path)))
    }

    fn is_ignored_below(&self, path: &str, read: Read) -> bool {
        let mut nested = self.nested.lock();
        path.match_indices('/').any(|(end, _)| {
            let (directory, rest) = path.split_at(end + 1);
            let rules = nested.entry(directory.to_lowercase()).or_insert_with_key(|lowercase| {
                let text = read(&format!("{directory}.npmignore"))
                    .or_else(|| read(&format!("{directory}.gitignore")));
                let mut rules = ignore_rules(&text.unwrap_or_default());
                spare_code(
                    &mut rules,
                    self.entry_points.iter().filter_map(|path| path.strip_prefix(lowercase)),
                );
                rules
            });
            rules.iter().rfind(|rule| rule.matches(&rest.to_lowercase())).is_some_and(|rule| !rule.lends)
        })
    }
}

fn ignore_rules(text: &str) -> Vec<Rule> {
    let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
    lines
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .map(|line| Rule::new(line, false))
        .collect()
}

/// Those of the directories above the package, from the top of its git repository down.
fn repository_rules(package: &Path) -> Vec<Rule> {
    let depth = package.ancestors().position(|directory| directory.join(".git").exists()).unwrap_or(0);
    let mut rules = Vec::new();
    for directory in package.ancestors().skip(1).take(depth) {
        let text = std::fs::read(directory.join(".gitignore")).unwrap_or_default();
        let descent =
            package.strip_prefix(directory).unwrap_or(package).join("").to_string_lossy().to_lowercase();
        let found = ignore_rules(&String::from_utf8_lossy(&text));
        rules.splice(..0, found.into_iter().map(|rule| Rule { descent: descent.clone(), ..rule }));
    }
    rules
}

/// Git is told to ignore built code, which is what the package runs.
fn spare_code<'a>(rules: &mut Vec<Rule>, entry_points: impl Iterator<Item = &'a str>) {
    for top in entry_points.filter_map(|path| path.split('/').next()) {
        if Path::new(top).extension().is_none_or(|extension| extension != "json") {
            rules.retain(|rule| rule.lends || !rule.matches(top));
        }
    }
}

impl Rule {
    /// As in `.gitignore`, a `!` turns it round. One that hides holds at any depth, unless it has a slash inside.
    fn new(pattern: &str, lends: bool) -> Self {
        let (pattern, lends) = pattern.strip_prefix('!').map_or((pattern, lends), |rest| (rest, !lends));
        let pattern = pattern.trim_end_matches('/').to_lowercase();
        let depth = if lends || pattern.contains('/') { "" } else { "**/" };
        let glob = format!("{depth}{}", pattern.trim_start_matches("./").trim_start_matches('/'));
        Self { glob, lends, descent: String::new() }
    }

    /// The path itself, or a directory of the package above it.
    fn matches(&self, path: &str) -> bool {
        let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.any(|end| glob_match(&self.glob, format!("{}{}", self.descent, &path[..end])))
    }

    fn may_match_below(&self, directory: &str) -> bool {
        let mut parts = self.glob.split('/');
        for name in self.descent.split_terminator('/').chain(directory.split('/')) {
            match parts.next() {
                Some("**") => return true,
                Some(part) if glob_match(part, name) => {}
                _ => return false,
            }
        }
        parts.next().is_some()
    }
}

fn is_installed(directory: &Path) -> bool {
    let mut above = directory.iter().rev().skip(1);
    let holder =
        above.next().filter(|name| !name.as_encoded_bytes().starts_with(b"@")).or_else(|| above.next());
    holder.is_some_and(|name| name == "node_modules")
}

fn entry_points(manifest: &Value) -> impl Iterator<Item = &str> {
    let (mut fields, mut paths) = (vec![&manifest["main"], &manifest["exports"]], Vec::new());
    while let Some(field) = fields.pop() {
        match field {
            Value::String(path) => paths.push(path.trim_start_matches("./")),
            Value::Array(items) => fields.extend(items),
            Value::Object(members) => fields.extend(members.values()),
            _ => {}
        }
    }
    paths.into_iter()
}
