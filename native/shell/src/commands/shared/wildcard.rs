use globset::{GlobBuilder, GlobMatcher};

/// A pattern as `fnmatch` reads it: `*` also matches `/`, braces are plain, and a malformed one is plain text.
pub enum Wildcard {
    Glob(GlobMatcher),
    Plain(String),
}

impl Wildcard {
    pub fn new(pattern: &str) -> Self {
        if !pattern.contains(['*', '?', '[', '\\']) {
            return Self::Plain(pattern.to_owned());
        }
        let mut glob = pattern.replace('{', r"\{").replace('}', r"\}");
        while glob.contains("**") {
            glob = glob.replace("**", "*");
        }
        let glob = GlobBuilder::new(&glob).backslash_escape(true).allow_unclosed_class(true).build();
        glob.map_or_else(|_| Self::Plain(pattern.to_owned()), |glob| Self::Glob(glob.compile_matcher()))
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            Self::Glob(glob) => glob.is_match(name),
            Self::Plain(text) => text == name,
        }
    }
}

pub struct Wildcards(Vec<Wildcard>);

impl Wildcards {
    pub fn new<'a>(patterns: impl Iterator<Item = &'a str>) -> Self {
        Self(patterns.map(Wildcard::new).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|wildcard| wildcard.matches(name))
    }
}
