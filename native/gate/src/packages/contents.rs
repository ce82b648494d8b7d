//! Which of the files in a package's directory are the package.
//!
//! An installed one holds what its author published. A linked one is a working directory, with secrets and
//! tools beside the code, so it lends about what `npm pack` would take. Case never counts, as on macOS.

use std::path::Path;

use fast_glob::glob_match;
use serde_json::Value;

pub(super) enum Contents {
    /// For reading the settings that decide the rest.
    Everything,
    Installed,
    Linked {
        /// Whether a file that no rule matches is lent.
        is_open: bool,
        /// The last that matches decides.
        rules: Vec<Rule>,
    },
}

pub(super) struct Rule {
    glob: String,
    lends: bool,
}

impl Contents {
    pub(super) fn of(directory: &Path, manifest: &Value, read: impl Fn(&str) -> Option<String>) -> Self {
        if is_installed(directory) {
            return Self::Installed;
        }
        let files = manifest["files"].as_array();
        let mut rules = Vec::new();
        if let Some(files) = files {
            rules.extend(files.iter().filter_map(Value::as_str).map(|pattern| Rule::new(pattern, true)));
        } else {
            rules.push(Rule::new("node_modules", false));
            let own = read(".npmignore");
            let is_for_git = own.is_none();
            let ignored = own.or_else(|| read(".gitignore")).unwrap_or_default();
            let lines =
                ignored.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
            rules.extend(lines.map(|pattern| Rule::new(pattern, false)));
            if is_for_git {
                // Git is told to ignore built code, which is what the package runs.
                let tops: Vec<_> = entry_points(manifest).filter_map(|path| path.split('/').next()).collect();
                rules.retain(|rule| rule.lends || !tops.iter().any(|top| rule.matches(&top.to_lowercase())));
            }
        }
        let needed = entry_points(manifest)
            .filter(|path| !path.contains('*') && Path::new(path).extension().is_some());
        rules.extend(needed.chain(["package.json"]).map(|path| Rule::new(&format!("/{path}"), true)));
        Self::Linked { is_open: files.is_none() && manifest.is_object(), rules }
    }

    /// The directories on the way to `path` have passed already.
    pub(super) fn has(&self, path: &str, may_be_directory: bool) -> bool {
        let path = path.to_lowercase();
        let name = path.rsplit('/').next().unwrap_or_default();
        match self {
            Self::Everything => true,
            // What it depends on is lent by name, and the rest is not its own.
            _ if path == "node_modules" => false,
            Self::Installed => !matches!(name, ".git" | ".npmrc" | ".env") && !name.starts_with(".env."),
            Self::Linked { .. } if name.starts_with('.') => false,
            Self::Linked { is_open, rules } => {
                let last = rules.iter().rposition(|rule| rule.matches(&path));
                let later = &rules[last.map_or(0, |index| index + 1)..];
                last.map_or(*is_open, |index| rules[index].lends)
                    || (may_be_directory
                        && later.iter().any(|rule| rule.lends && rule.may_match_below(&path)))
            }
        }
    }
}

impl Rule {
    /// As in `.gitignore`, a `!` turns it round. There, a pattern with no slash inside holds at any depth.
    fn new(pattern: &str, lends: bool) -> Self {
        let (pattern, lends) = pattern.strip_prefix('!').map_or((pattern, lends), |rest| (rest, !lends));
        let pattern = pattern.trim_end_matches('/').to_lowercase();
        let depth = if lends || pattern.contains('/') { "" } else { "**/" };
        Self { glob: format!("{depth}{}", pattern.trim_start_matches("./").trim_start_matches('/')), lends }
    }

    /// The path itself, or a directory above it.
    fn matches(&self, path: &str) -> bool {
        let mut ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        ends.any(|end| glob_match(&self.glob, &path[..end]))
    }

    fn may_match_below(&self, directory: &str) -> bool {
        let mut parts = self.glob.split('/');
        for name in directory.split('/') {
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
    let shelf =
        above.next().filter(|name| !name.as_encoded_bytes().starts_with(b"@")).or_else(|| above.next());
    shelf.is_some_and(|name| name == "node_modules")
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
