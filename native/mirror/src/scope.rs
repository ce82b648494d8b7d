//! Which paths move.

use workcell_store::Glob;

use crate::{Options, Result};

pub struct Scope {
    reserved: Vec<String>,
    /// Each with whether it ignores. The last that matches decides.
    rules: Vec<(Glob, bool)>,
}

impl Scope {
    pub fn new(options: &Options) -> Result<Self> {
        let mut rules = Vec::new();
        for pattern in options.ignore.iter().map(|pattern| pattern.trim()) {
            let (body, ignores) = pattern.strip_prefix('!').map_or((pattern, true), |body| (body, false));
            let body = body.trim_end_matches('/');
            let glob =
                if body.starts_with('/') { format!("{{/workspace,}}{body}") } else { format!("**/{body}") };
            rules.push((Glob::new(&glob)?, ignores));
        }
        Ok(Self { reserved: options.reserved.clone(), rules })
    }

    /// For an entry of a directory that moves.
    pub fn leaves_out(&self, parent: &str, name: &str) -> bool {
        if parent.is_empty() && self.reserved.iter().any(|reserved| reserved == name) {
            return true;
        }
        !self.rules.is_empty() && {
            let path = format!("{parent}/{name}");
            self.rules.iter().rfind(|(glob, _)| glob.matches(&path)).is_some_and(|(_, ignores)| *ignores)
        }
    }
}
