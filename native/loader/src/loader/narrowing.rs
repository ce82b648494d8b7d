//! Spares an entry the exports of a large host module that it cannot reach. Each would cost it a function.

use super::Leaf;

/// Fewer than this cost too little to matter.
const MANY_EXPORTS: usize = 32;
/// The code is searched once for each export.
const MOST_CODE_BYTES: usize = 16 * 1024;

/// `code` is the whole program so far: it imports nothing but `leaves`. A name that it uses is somewhere in its text.
pub fn narrow(code: &str, leaves: &mut [Leaf]) {
    for leaf in leaves {
        let Leaf::Host(name, exports) = leaf else { continue };
        if exports.len() < MANY_EXPORTS || code.len() > MOST_CODE_BYTES || may_reach_unnamed(code) {
            continue;
        }
        exports.retain(|export| code.contains(export.as_str()));
        *leaf = Leaf::PartOfHost(std::mem::take(name), std::mem::take(exports));
    }
}

/// Errs toward yes: for a name in escapes or in `eval`, and for `* as` and `* from` with anything between that could
/// be blank, unless that is a namespace used only before a dot.
fn may_reach_unnamed(code: &str) -> bool {
    let is_whole_module = |star: usize| {
        let next = code[star + 1..].trim_start_matches(|c: char| c.is_whitespace() || !c.is_ascii());
        ["as", "from", "/*", "//"].iter().any(|word| next.starts_with(word))
            && !is_dotted_namespace(code, star)
    };
    ["\\u", "\\x", "eval"].iter().any(|text| code.contains(text))
        || code.match_indices('*').any(|(star, _)| is_whole_module(star))
}

/// Whether `star` is that of `import * as name `, and every use of the name is `name.member`.
fn is_dotted_namespace(code: &str, star: usize) -> bool {
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '$';
    let clause = code[star..].strip_prefix("* as ").filter(|_| code[..star].ends_with("import "));
    let Some((name, _)) = clause.and_then(|clause| clause.split_once(' ')) else { return false };
    let is_harmless = |at: usize| {
        let (before, after) = (&code[..at], &code[at + name.len()..]);
        let is_other_word = before.ends_with(is_word) || after.starts_with(is_word);
        let ends_string = after.starts_with(['"', '\'']);
        at == star + "* as ".len() || is_other_word || ends_string || after.starts_with('.')
    };
    !name.is_empty() && name.chars().all(is_word) && code.match_indices(name).all(|(at, _)| is_harmless(at))
}
