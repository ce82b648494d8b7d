//! Decides whether a line matches, in linear time wherever the pattern allows.

use regex_syntax::hir::{Class, Dot, Hir, Look, Repetition};

use super::Cancellation;
use super::automaton::Automaton;
use super::backtrack::Backtracker;
use super::expression::{self, Expression};
use crate::error::Result;

/// A pattern such as `(a{999}){999}` needs more, and is left to the backtracker.
const MAX_AUTOMATON_BYTES: usize = 512 * 1024;

pub enum Matcher {
    Text(String),
    Linear(Box<Automaton>),
    /// `candidates` accepts at least the lines that match, which spares the backtracker the rest.
    Backtracking {
        candidates: Option<Box<Automaton>>,
        backtracker: Backtracker,
    },
}

impl Matcher {
    pub fn new(
        pattern: &str,
        is_regex: bool,
        ignore_case: bool,
        cancellation: &Cancellation,
    ) -> Result<Self> {
        let parsed = match (is_regex, ignore_case) {
            (false, false) => return Ok(Self::Text(pattern.to_owned())),
            (false, true) => expression::parse(&regex_syntax::escape(pattern), true)?,
            (true, _) => expression::parse(pattern, ignore_case)?,
        };
        let mut is_exact = true;
        let mut language = loosen(&parsed.expression, &mut is_exact);
        if language.properties().look_set().contains(Look::WordAsciiNegate) {
            // `\B` holds between the bytes of a character too, so advance by whole characters.
            language = Hir::concat(vec![Hir::look(Look::Start), any_text(), language]);
        }
        let automaton = Automaton::new(&language, MAX_AUTOMATON_BYTES, cancellation);
        Ok(match automaton {
            Some(automaton) if is_exact => Self::Linear(automaton),
            candidates => {
                Self::Backtracking { candidates, backtracker: Backtracker::new(&parsed, ignore_case) }
            }
        })
    }

    pub fn is_match(&mut self, line: &str) -> Result<bool> {
        match self {
            Self::Text(text) => Ok(line.contains(text.as_str())),
            Self::Linear(automaton) => automaton.is_match(&expression::code_units(line)),
            Self::Backtracking { candidates, backtracker } => {
                let line = expression::code_units(line);
                Ok(candidates.as_mut().map_or(Ok(true), |automaton| automaton.is_match(&line))?
                    && backtracker.is_match(&line)?)
            }
        }
    }
}

/// A regular language that contains the expression's. Clears `is_exact` if it may contain more.
fn loosen(expression: &Expression, is_exact: &mut bool) -> Hir {
    // No line is long enough to tell a larger count from this one.
    let clamp = |count: u64| u32::try_from(count).unwrap_or(u32::MAX);
    match expression {
        Expression::Class(class) => Hir::class(Class::Unicode(class.clone())),
        Expression::Sequence(parts) => Hir::concat(parts.iter().map(|part| loosen(part, is_exact)).collect()),
        Expression::Choice(parts) => {
            Hir::alternation(parts.iter().map(|part| loosen(part, is_exact)).collect())
        }
        Expression::Repeat { body, min, max, .. } => {
            repeat(loosen(body, is_exact), clamp(*min), max.map(clamp))
        }
        Expression::Group { body, .. } => loosen(body, is_exact),
        Expression::Assert(look) => Hir::look(*look),
        Expression::Around { .. } => {
            *is_exact = false;
            Hir::empty()
        }
        Expression::Reference(_) => {
            *is_exact = false;
            any_text()
        }
    }
}

fn repeat(body: Hir, min: u32, max: Option<u32>) -> Hir {
    Hir::repetition(Repetition { min, max, greedy: true, sub: Box::new(body) })
}

fn any_text() -> Hir {
    repeat(Hir::dot(Dot::AnyChar), 0, None)
}
