//! Which files of a tree rg searches.

use std::path::Path;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use ignore::overrides::{Override, OverrideBuilder};
use ignore::types::{Types, TypesBuilder};

use crate::call::{Call, Failure};
use crate::commands::search::walk::{self, Entry};
use crate::commands::shared::options::{self, Options};
use crate::files;

/// The first has the last word. The two of git count only inside a repository.
const IGNORE_FILES: [&str; 4] = [".rgignore", ".ignore", ".gitignore", ".git/info/exclude"];
const FIRST_OF_GIT: usize = 2;

/// The rules of one directory, by ignore file.
struct Level {
    rules: [Option<Gitignore>; 4],
    is_repository: bool,
}

pub struct Filter {
    globs: Override,
    pub types: Types,
    /// Those of `--ignore-file`.
    extra: Gitignore,
    obeys: [bool; 4],
    obeys_parents: bool,
    needs_repository: bool,
    shows_hidden: bool,
    most_bytes: u64,
    levels: Vec<Level>,
}

impl Filter {
    pub fn new(call: &Call, options: &Options) -> Result<Self, Failure> {
        let (mut globs, mut types) = (OverrideBuilder::new(&call.cwd), TypesBuilder::new());
        let mut extra = GitignoreBuilder::new(&call.cwd);
        types.add_defaults();
        for (name, value) in &options.given {
            match *name {
                "g" | "iglob" => {
                    globs
                        .case_insensitive(*name == "iglob" || options.has("glob-case-insensitive"))?
                        .add(value)?;
                }
                "t" => _ = types.select(value),
                "T" => _ = types.negate(value),
                "type-add" => types.add_def(value)?,
                "ignore-file" => {
                    add_lines(&mut extra, &call.read(value).map_err(|error| format!("{value}: {error}"))?);
                }
                _ => {}
            }
        }
        let freedom = options.values("u").count();
        let obeys_any = freedom == 0 && !options.has("no-ignore");
        let [dot, git] = ["no-ignore-dot", "no-ignore-vcs"].map(|flag| obeys_any && !options.has(flag));
        Ok(Self {
            globs: globs.build()?,
            types: types.build()?,
            extra: extra.build()?,
            obeys: [dot, dot, git, git && !options.has("no-ignore-exclude")],
            obeys_parents: obeys_any && !options.has("no-ignore-parent"),
            needs_repository: !options.has("no-require-git"),
            shows_hidden: options
                .last_of(&["hidden", "no-hidden"])
                .map_or(freedom > 1, |(flag, _)| flag == "hidden"),
            most_bytes: options.value("max-filesize").map_or(Ok(usize::MAX), options::size)? as u64,
            levels: Vec::new(),
        })
    }

    /// Takes the rules of the directories above an operand, given as a path without links.
    pub fn start_at(&mut self, root: &str) {
        self.levels.clear();
        let parents = root.match_indices('/').filter(|_| root != "/").map(|(at, _)| &root[..at.max(1)]);
        for parent in parents {
            self.enter(parent, |name| files::lstat(&walk::join(parent, name)).is_ok());
        }
        if !self.obeys_parents {
            self.levels.iter_mut().for_each(|level| level.rules = Default::default());
        }
    }

    pub fn enter(&mut self, directory: &str, has: impl Fn(&str) -> bool) {
        let rules = std::array::from_fn(|index| {
            let name = IGNORE_FILES[index];
            (self.obeys[index] && has(name.split('/').next()?)).then_some(())?;
            let mut builder = GitignoreBuilder::new(directory);
            add_lines(&mut builder, &files::read(&walk::join(directory, name)).ok()?);
            builder.build().ok()
        });
        self.levels.push(Level { rules, is_repository: has(".git") });
    }

    pub fn leave(&mut self) {
        self.levels.pop();
    }

    pub fn admits(&self, entry: &Entry, real_path: &str) -> bool {
        let (path, is_directory) = (Path::new(&entry.path), entry.is_directory());
        if !is_directory && entry.stat.size > self.most_bytes {
            return false;
        }
        if let Some(admits) = verdict(&self.globs.matched(path, is_directory)) {
            return admits;
        }
        let repository = self.levels.iter().rposition(|level| level.is_repository);
        let start_of_git = repository.unwrap_or(if self.needs_repository { self.levels.len() } else { 0 });
        let by_rules = (0..IGNORE_FILES.len()).find_map(|index| {
            let levels = self.levels[if index < FIRST_OF_GIT { 0 } else { start_of_git }..].iter();
            levels
                .rev()
                .find_map(|level| verdict(&level.rules[index].as_ref()?.matched(real_path, is_directory)))
        });
        let by_rules = by_rules.or_else(|| verdict(&self.extra.matched(path, is_directory)));
        match (by_rules, verdict(&self.types.matched(path, is_directory))) {
            (Some(false), _) | (_, Some(false)) => false,
            (None, None) => self.shows_hidden || !entry.name().starts_with('.'),
            _ => true,
        }
    }
}

fn verdict<Rule>(outcome: &Match<Rule>) -> Option<bool> {
    (!outcome.is_none()).then(|| outcome.is_whitelist())
}

/// As git does, it passes over a line that is no glob.
fn add_lines(builder: &mut GitignoreBuilder, text: &[u8]) {
    for line in String::from_utf8_lossy(text).trim_start_matches('\u{feff}').lines() {
        _ = builder.add_line(None, line);
    }
}
