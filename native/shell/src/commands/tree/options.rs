//! What these commands ask of their command lines.

use super::Step;
pub use crate::commands::shared::options::Options;

impl Options {
    /// Of flags that override each other, the one in force.
    pub fn winner(&self, names: &[&str]) -> Option<&'static str> {
        self.last_of(names).map(|(name, _)| name)
    }

    pub fn some_operands(&self) -> Step<&[String]> {
        if self.operands.is_empty() { Err("missing operand".into()) } else { Ok(&self.operands) }
    }

    pub fn operands_or_here(&self) -> Vec<&str> {
        if self.operands.is_empty() { vec!["."] } else { self.operands.iter().map(String::as_str).collect() }
    }

    /// What ends a line of output: `-z` asks for NUL.
    pub fn line_end(&self) -> &'static str {
        if self.has("z") { "\0" } else { "\n" }
    }
}

pub fn unsupported<T>(flag: &str, value: &str) -> Step<T> {
    Err(format!("unsupported argument '{value}' for '{flag}'").into())
}
