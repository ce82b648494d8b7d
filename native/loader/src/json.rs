//! Checks the text of a JSON module.

use serde::de::IgnoredAny;

use crate::syntax::Mistake;

/// Skipping a value builds no tree and does not recurse, so any depth is fine.
pub fn validate(text: &str) -> Result<(), Mistake> {
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else { return Ok(()) };
    let line_start: usize =
        text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let offset = if error.is_eof() { text.len() } else { (line_start + error.column()).saturating_sub(1) };
    let description = error.to_string();
    let cause = description.split(" at line ").next().unwrap_or_default();
    Err(Mistake::new(offset, format!("Invalid JSON: {cause}"))
        .with_help("JSON has double-quoted keys and strings, and no comments or trailing commas."))
}
