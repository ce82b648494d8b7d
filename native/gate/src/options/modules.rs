//! The `modules` option: source text, objects of host functions, and factories of those.

use std::sync::Arc;

use serde::Deserialize;
use workcell_protocol::Fault;

use super::fields::invalid;

/// What the host found under one key. Its functions stay with the host.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Configured {
    Source(Arc<str>),
    /// Each key, and whether its value is a function.
    Object(Vec<(String, bool)>),
    Factory,
    /// Anything else, described.
    Other(String),
}

impl Configured {
    pub(crate) fn check(&self, key: &str) -> Result<(), Fault> {
        let refuse = |problem: &str| Err(invalid(format!("The modules entry \"{key}\" {problem}.")));
        match self {
            Self::Other(found) => {
                refuse(&format!("must be source text, an object of functions or a factory, not {found}"))
            }
            Self::Source(_)
                if matches!(key, "node:fs" | "node:fs/promises") || key.starts_with("runtime:") =>
            {
                refuse("is built in, and cannot be replaced")
            }
            Self::Source(_) if key.starts_with("ws:") => {
                refuse("is source text, but ws: names are for host modules")
            }
            Self::Source(_) if key.is_empty() || key.starts_with(['.', '/']) || key.starts_with("node:") => {
                refuse("has a reserved name: one that is empty or starts with \".\", \"/\" or \"node:\"")
            }
            Self::Factory | Self::Object(_) if !is_host_module_name(key) => {
                refuse("is a host module, so it needs a ws:* name of letters, digits, \".\", \"_\" and \"-\"")
            }
            Self::Object(members) if members.is_empty() => refuse("must export a function"),
            Self::Object(_) => self.exports(key).map(drop),
            Self::Source(_) | Self::Factory => Ok(()),
        }
    }

    /// The names that a host module's object exports.
    pub(crate) fn exports(&self, key: &str) -> Result<Vec<String>, Fault> {
        let refuse = |problem: String| invalid(format!("The host module \"{key}\" {problem}."));
        let members = match self {
            Self::Object(members) => members,
            Self::Other(found) => return Err(refuse(format!("must be an object of functions, not {found}"))),
            Self::Source(_) | Self::Factory => return Err(refuse("must be an object of functions".into())),
        };
        let check = |(name, is_function): &(String, bool)| {
            if !is_export_name(name) {
                let rule = "an identifier other than \"default\" and \"then\"";
                return Err(refuse(format!("cannot export \"{name}\": an export's name must be {rule}")));
            }
            if !is_function {
                return Err(refuse(format!("cannot export \"{name}\": every export must be a function")));
            }
            Ok(name.clone())
        };
        members.iter().map(check).collect()
    }
}

/// A module that exported `then` would be mistaken for a promise by `import()`.
fn is_export_name(name: &str) -> bool {
    !matches!(name, "" | "default" | "then")
        && !name.starts_with(|first: char| first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_$".contains(letter))
}

fn is_host_module_name(key: &str) -> bool {
    key.strip_prefix("ws:").is_some_and(|name| {
        name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-".contains(letter))
    })
}
