//! Spares an entry the exports of a large host module that it cannot reach. Each would cost it a function.

use super::Leaf;

/// Fewer than this cost too little to matter.
const MANY_EXPORTS: usize = 32;
/// The code is searched once for each export.
const MOST_CODE_BYTES: usize = 16 * 1024;

/// `code` is the whole program so far: it imports nothing but `leaves`. A name that it imports is somewhere in its text.
pub fn narrow(code: &str, leaves: &mut [Leaf]) {
    for leaf in leaves {
        let Leaf::Host(name, exports) = leaf else { continue };
        if exports.len() < MANY_EXPORTS || code.len() > MOST_CODE_BYTES || may_import_unnamed(code) {
            continue;
        }
        exports.retain(|export| code.contains(export.as_str()));
        *leaf = Leaf::PartOfHost(std::mem::take(name), std::mem::take(exports));
    }
}

/// Errs toward yes: for `* as` and `* from`, with anything between that could be blank, and for a name in escapes.
fn may_import_unnamed(code: &str) -> bool {
    let is_namespace = |after_star: &str| {
        let next = after_star.trim_start_matches(|c: char| c.is_whitespace() || !c.is_ascii());
        ["as", "from", "/*", "//"].iter().any(|word| next.starts_with(word))
    };
    let has_escaped_name = code.contains("\\u") || code.contains("\\x");
    has_escaped_name || code.match_indices('*').any(|(at, _)| is_namespace(&code[at + 1..]))
}
