//! Checks a regular expression literal, whose parser the meter cannot see into.

use oxc::allocator::Allocator;
use oxc::ast::ast::{RegExpFlags, RegExpLiteral};
use oxc::regular_expression::{LiteralParser, Options};

use super::Mistake;
use super::bounds::Bounds;

/// Stack for one level of groups or classes.
const GROUP_FRAME: usize = 2048;
/// oxc compares named groups in pairs, each along its whole path. V8 alone checks a costlier pattern.
const MAX_NAMED_GROUP_WORK: usize = 4096;
const MAX_FLAGS: usize = 10_000;

/// The parser words a diagnostic for each wrong flag, and then stops without calling the meter.
/// If anything in `text` could be a flood of flags, this is a copy to try first. The letter that
/// ends the flags there is harmless in a string, a comment, a pattern or a name.
pub fn with_flags_cut_short(text: &str) -> Option<String> {
    const NOT_A_FLAG: &str = "é";
    let is_flag = |byte: &u8| byte.is_ascii_alphanumeric() || b"$_".contains(byte);
    let mut copy = None;
    for (slash, _) in text.match_indices('/') {
        let flags = text.as_bytes()[slash + 1..].first_chunk::<MAX_FLAGS>();
        if flags.is_some_and(|flags| flags.iter().all(is_flag)) {
            let end = slash + 1 + MAX_FLAGS;
            copy.get_or_insert_with(|| text.to_owned())
                .replace_range(end - NOT_A_FLAG.len()..end, NOT_A_FLAG);
        }
    }
    copy
}

pub fn check(literal: &RegExpLiteral, bounds: &Bounds) -> Option<Mistake> {
    let pattern = literal.regex.pattern.text.as_str();
    let depth = nesting_depth(pattern, literal.regex.flags.contains(RegExpFlags::V));
    bounds.require_stack(depth * GROUP_FRAME);
    let named_groups = pattern.matches("(?<").count();
    if named_groups.saturating_pow(2).saturating_mul(depth) > MAX_NAMED_GROUP_WORK {
        return None;
    }
    let flags = literal.regex.flags.to_string();
    let options =
        Options { pattern_span_offset: literal.span.start + 1, flags_span_offset: literal.span.start };
    let error = LiteralParser::new(&Allocator::new(), pattern, Some(&flags), options).parse().err()?;
    Mistake::first([&error])
}

fn nesting_depth(pattern: &str, classes_nest: bool) -> usize {
    let (mut groups, mut classes, mut deepest) = (0_usize, 0_usize, 0);
    let mut bytes = pattern.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            b'[' if classes == 0 || classes_nest => classes += 1,
            b']' => classes = classes.saturating_sub(1),
            b'(' if classes == 0 => groups += 1,
            b')' if classes == 0 => groups = groups.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(groups + classes);
    }
    deepest
}
