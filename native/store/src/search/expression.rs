//! A JavaScript regular expression without the `u` flag, reduced to what matching needs.
//!
//! Such an expression sees UTF-16 code units. Rust's `char` cannot hold a surrogate, so both the
//! pattern and the text use a stand-in for each, from a plane that is then free of real characters.

use std::borrow::Cow;
use std::ops::Range;

use oxc_allocator::Allocator;
use oxc_regular_expression::ast::{
    BoundaryAssertionKind, CharacterClassContents, CharacterClassEscapeKind, Disjunction,
    LookAroundAssertionKind, Term,
};
use oxc_regular_expression::{LiteralParser, Options};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange, Look};

use super::invalid_pattern;
use crate::error::Result;

/// Parsing, compiling and lookarounds recurse once for each level.
const MAX_NESTING: usize = 64;
const MAX_PATTERN_BYTES: usize = 64 * 1024;
const STAND_IN_PLANE: u32 = 0x10_0000;

const DIGITS: &[(u32, u32)] = &[(0x30, 0x39)];
const WORD: &[(u32, u32)] = &[(0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)];
const LINE_BREAKS: &[(u32, u32)] = &[(0x0A, 0x0A), (0x0D, 0x0D), (0x2028, 0x2029)];
const SPACES: &[(u32, u32)] = &[
    (0x09, 0x0D),
    (0x20, 0x20),
    (0xA0, 0xA0),
    (0x1680, 0x1680),
    (0x2000, 0x200A),
    (0x2028, 0x2029),
    (0x202F, 0x202F),
    (0x205F, 0x205F),
    (0x3000, 0x3000),
    (0xFEFF, 0xFEFF),
];

pub enum Expression {
    Class(ClassUnicode),
    Sequence(Vec<Self>),
    Choice(Vec<Self>),
    /// `groups` are those inside the body, which each round starts without.
    Repeat {
        body: Box<Self>,
        min: u64,
        max: Option<u64>,
        greedy: bool,
        groups: Range<usize>,
    },
    Group {
        index: usize,
        body: Box<Self>,
    },
    Assert(Look),
    Around {
        body: Box<Self>,
        behind: bool,
        negated: bool,
    },
    Reference(Reference),
}

pub enum Reference {
    Index(usize),
    Name(String),
}

pub struct Parsed {
    pub expression: Expression,
    /// One for each capturing group, in order.
    pub group_names: Vec<Option<String>>,
}

pub fn parse(pattern: &str, ignore_case: bool) -> Result<Parsed> {
    let invalid = |reason: String| invalid_pattern("regular expression", pattern, reason);
    if pattern.len() > MAX_PATTERN_BYTES {
        return Err(invalid(format!("it is longer than {MAX_PATTERN_BYTES} bytes")));
    }
    if nesting(pattern) > MAX_NESTING {
        return Err(invalid(format!("its groups nest more than {MAX_NESTING} deep")));
    }
    let allocator = Allocator::default();
    let tree = LiteralParser::new(&allocator, pattern, None, Options::default())
        .parse()
        .map_err(|error| invalid(error.to_string().replace("Invalid regular expression: ", "")))?;
    let mut reducer = Reducer { ignore_case, group_names: Vec::new() };
    let expression = reducer.choice(&tree.body).map_err(|reason| invalid(reason.to_owned()))?;
    Ok(Parsed { expression, group_names: reducer.group_names })
}

/// The text as an expression sees it.
pub fn code_units(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || text.chars().all(|character| character.len_utf16() == 1) {
        return Cow::Borrowed(text);
    }
    text.encode_utf16().map(|unit| stand_in(unit.into())).collect()
}

fn stand_in(unit: u32) -> char {
    char::from_u32(unit).or(char::from_u32(STAND_IN_PLANE + unit)).unwrap_or(char::REPLACEMENT_CHARACTER)
}

fn nesting(pattern: &str) -> usize {
    let (mut depth, mut deepest, mut in_class) = (0_usize, 0, false);
    let mut bytes = pattern.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'[' | b']' => in_class = byte == b'[',
            b'(' if !in_class => depth += 1,
            b')' if !in_class => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

struct Reducer {
    ignore_case: bool,
    group_names: Vec<Option<String>>,
}

type Reduced<T> = std::result::Result<T, &'static str>;

const NEEDS_FLAG: &str = "it needs the u or v flag";

impl Reducer {
    fn choice(&mut self, choice: &Disjunction<'_>) -> Reduced<Expression> {
        let alternatives = choice.body.iter().map(|alternative| {
            alternative
                .body
                .iter()
                .map(|term| self.term(term))
                .collect::<Reduced<_>>()
                .map(Expression::Sequence)
        });
        alternatives.collect::<Reduced<_>>().map(Expression::Choice)
    }

    fn term(&mut self, term: &Term<'_>) -> Reduced<Expression> {
        Ok(match term {
            Term::Character(character) => Expression::Class(self.range(character.value, character.value)),
            Term::Dot(_) => Expression::Class(class(LINE_BREAKS, true)),
            Term::CharacterClassEscape(escape) => Expression::Class(escape_class(escape.kind)),
            Term::CharacterClass(set) => Expression::Class(self.set(&set.body, set.negative)?),
            Term::BoundaryAssertion(boundary) => Expression::Assert(match boundary.kind {
                BoundaryAssertionKind::Start => Look::Start,
                BoundaryAssertionKind::End => Look::End,
                BoundaryAssertionKind::Boundary => Look::WordAscii,
                BoundaryAssertionKind::NegativeBoundary => Look::WordAsciiNegate,
            }),
            Term::LookAroundAssertion(around) => {
                use LookAroundAssertionKind::{Lookbehind, NegativeLookahead, NegativeLookbehind};
                Expression::Around {
                    body: Box::new(self.choice(&around.body)?),
                    behind: matches!(around.kind, Lookbehind | NegativeLookbehind),
                    negated: matches!(around.kind, NegativeLookahead | NegativeLookbehind),
                }
            }
            Term::Quantifier(repeat) => {
                let first_group = self.group_names.len();
                let body = Box::new(self.term(&repeat.body)?);
                let groups = first_group..self.group_names.len();
                Expression::Repeat { body, min: repeat.min, max: repeat.max, greedy: repeat.greedy, groups }
            }
            Term::CapturingGroup(group) => {
                let index = self.group_names.len();
                self.group_names.push(group.name.map(|name| name.to_string()));
                Expression::Group { index, body: Box::new(self.choice(&group.body)?) }
            }
            Term::IgnoreGroup(group) if group.modifiers.is_some() => {
                return Err("flags inside a pattern are not supported: use the ignoreCase option");
            }
            Term::IgnoreGroup(group) => self.choice(&group.body)?,
            Term::IndexedReference(to) => {
                Expression::Reference(Reference::Index((to.index as usize).wrapping_sub(1)))
            }
            Term::NamedReference(to) => Expression::Reference(Reference::Name(to.name.to_string())),
            Term::UnicodePropertyEscape(_) => return Err(NEEDS_FLAG),
        })
    }

    fn set(&self, members: &[CharacterClassContents<'_>], negated: bool) -> Reduced<ClassUnicode> {
        let mut ranges = Vec::new();
        for member in members {
            let member = match member {
                CharacterClassContents::Character(character) => self.range(character.value, character.value),
                CharacterClassContents::CharacterClassRange(range) => {
                    self.range(range.min.value, range.max.value)
                }
                CharacterClassContents::CharacterClassEscape(escape) => escape_class(escape.kind),
                _ => return Err(NEEDS_FLAG),
            };
            ranges.extend_from_slice(member.ranges());
        }
        let mut set = ClassUnicode::new(ranges);
        if negated {
            set.negate();
        }
        Ok(set)
    }

    fn range(&self, first: u32, last: u32) -> ClassUnicode {
        if !self.ignore_case {
            return class(&[(first, last)], false);
        }
        // Case never leads into or out of ASCII: the Kelvin sign is not a `k`.
        let [mut ascii, others] = [(0, 0x7F), (0x80, 0xFFFF)].map(|(low, high)| {
            let mut part = class(&[(first.max(low), last.min(high))], false);
            part.case_fold_simple();
            part.intersect(&class(&[(low, high)], false));
            part
        });
        ascii.union(&others);
        ascii
    }
}

fn escape_class(kind: CharacterClassEscapeKind) -> ClassUnicode {
    use CharacterClassEscapeKind::{D, NegativeD, NegativeS, NegativeW, S, W};
    match kind {
        D | NegativeD => class(DIGITS, kind == NegativeD),
        S | NegativeS => class(SPACES, kind == NegativeS),
        W | NegativeW => class(WORD, kind == NegativeW),
    }
}

/// A class from inclusive ranges of code units.
fn class(ranges: &[(u32, u32)], negated: bool) -> ClassUnicode {
    let parts = ranges.iter().flat_map(|&(first, last)| {
        [(0, 0xD7FF), (0xD800, 0xDFFF), (0xE000, 0xFFFF)].map(|(low, high)| (first.max(low), last.min(high)))
    });
    let mut class = ClassUnicode::new(
        parts
            .filter(|(first, last)| first <= last)
            .map(|(first, last)| ClassUnicodeRange::new(stand_in(first), stand_in(last))),
    );
    if negated {
        class.negate();
    }
    class
}
