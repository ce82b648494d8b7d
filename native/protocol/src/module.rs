//! What an agent's loader is told, and what it hands to V8.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Profile, builtins};

/// The BLAKE3 hash of a text.
pub type Digest = [u8; 32];

#[derive(Debug, Serialize, Deserialize)]
pub enum Entry {
    /// With no language, it is JavaScript if it parses as that, and otherwise TypeScript.
    Text { source: String, language: Option<Language> },
    /// A workspace path, which may be relative to the run's `cwd`.
    File(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Language {
    JavaScript,
    TypeScript,
}

/// Where guests see lent packages. Its `node_modules` has those that they can import by name.
pub const LENT_ROOT: &str = "/.packages";

/// What the runs of one backend can import by name, and how much in all.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Catalog {
    pub profile: Profile,
    pub node_modules: bool,
    /// An agent asks for a text only if its process has not seen that digest.
    pub sources: BTreeMap<String, Digest>,
    /// The exports of each `ws:*` module.
    pub hosts: BTreeMap<String, Vec<String>>,
    /// The names that the `packages` option lends.
    pub packages: Vec<String>,
    pub limits: GraphLimits,
    pub is_internal: bool,
    /// The gate may have other texts for this run than the digests in `sources` say.
    pub asks_for_sources: bool,
}

/// Built-in and host modules count toward none of these, and source modules not toward the bytes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GraphLimits {
    pub max_modules: u64,
    pub max_import_depth: u64,
    pub max_source_bytes: u64,
}

impl Catalog {
    /// Without `node:`.
    pub fn node_builtins(&self) -> impl Iterator<Item = &'static str> {
        builtins::of(self.profile, self.node_modules)
    }

    /// Whether `specifier` is a lent package, or a path in one.
    pub fn lends(&self, specifier: &str) -> bool {
        let mut rests = self.packages.iter().filter_map(|name| specifier.strip_prefix(name.as_str()));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// The canonical name of the built-in module that `specifier` means, if it means one.
    pub fn builtin(&self, specifier: &str) -> Option<String> {
        if builtins::RUNTIME.contains(&specifier) || (self.is_internal && specifier == builtins::INTERNAL) {
            return Some(specifier.to_owned());
        }
        let bare = match specifier.strip_prefix("node:") {
            Some(bare) => bare,
            None if self.sources.contains_key(specifier) => return None,
            None if builtins::ONLY_WITH_PREFIX.contains(&specifier) => return None,
            None => specifier,
        };
        self.node_builtins().any(|name| name == bare).then(|| format!("node:{bare}"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Module,
    CommonJs,
}

/// JavaScript text, ready for V8.
#[derive(Debug)]
pub struct Script {
    pub code: String,
    pub format: Format,
    /// Lines at the start that the author did not write, and that V8 is to leave out of its count.
    pub added_lines: u8,
    /// Present when `code` was made from another language.
    pub line_map: Option<LineMap>,
    /// Stands for `code`. Present when that is likely to be run again, so that V8's code cache pays.
    pub digest: Option<Digest>,
}

impl Script {
    /// Where the author wrote what V8 reports at this line and column.
    pub fn original(&self, place: (u32, u32)) -> (u32, u32) {
        self.line_map.as_ref().map_or(place, |map| map.original(place))
    }

    /// The line of `code` that V8 gives this number.
    pub fn line(&self, number: usize) -> Option<&str> {
        self.code.lines().nth(number.checked_sub(1)?.saturating_add(self.added_lines.into()))
    }

    pub fn footprint(&self) -> usize {
        self.code.len() + self.line_map.as_ref().map_or(0, |map| size_of_val(map.0.as_slice()))
    }
}

/// Why V8 did not compile a script.
#[derive(Debug)]
pub enum Rejection {
    Syntax {
        message: String,
        line: u32,
        column: u32,
    },
    /// Its parser ran out of stack.
    TooDeep,
}

/// Leads from a place in transformed code back to the author's. Sorted by `generated`.
#[derive(Clone, Debug)]
pub struct LineMap(pub Vec<Mapping>);

impl LineMap {
    /// The author's place for the nearest mapping at or before `generated`.
    pub fn original(&self, generated: (u32, u32)) -> (u32, u32) {
        let after = self.0.partition_point(|mapping| mapping.generated <= generated);
        self.0.get(after.saturating_sub(1)).map_or(generated, |mapping| mapping.original)
    }
}

/// Both places are a line and a column as V8 prints them: from 1, in UTF-16 units.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    pub generated: (u32, u32),
    pub original: (u32, u32),
}
