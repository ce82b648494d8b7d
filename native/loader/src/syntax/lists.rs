//! Counts the names and other short items that a text lists, token by token, and gives up on a flood of them.
//!
//! After its last token the parser records each export, searches the imports for it, and words a
//! diagnostic for each mistake. Nothing can stop it then, and `a,` is enough to cost a kilobyte.

use oxc_parser::Kind;

use super::Problem;
use super::stack::abandon;

/// Minified code lists a name every 50 to 150 bytes.
const BYTES_PER_NAME: usize = 8;
const SPARE_NAMES: usize = 30_000;
/// An export takes the memory of this many other names.
const EXPORT_WEIGHT: usize = 4;
/// Allows some 15,000 names in `import` and `export` clauses.
const SPARE_COMPARISONS: usize = 250_000_000;
const COMPARISONS_PER_BYTE: usize = 64;

#[expect(clippy::struct_excessive_bools, reason = "each is independent of the others")]
pub struct Lists {
    is_typescript: bool,
    names_left: usize,
    max_comparisons: usize,
    /// Bytes that lay ahead of the furthest token. The parser reads some tokens several times.
    unread: usize,
    previous: [Kind; 2],
    in_clause: bool,
    /// In an array that has held only plain values so far. Real ones can be of any length.
    in_data: bool,
    /// Tokens do not show where `export let` ends, so any later name may be an export.
    after_exported_variable: bool,
    clause_names: usize,
    possible_exports: usize,
}

impl Lists {
    pub const fn new(text_bytes: usize, is_typescript: bool) -> Self {
        Self {
            is_typescript,
            names_left: text_bytes / BYTES_PER_NAME + SPARE_NAMES,
            max_comparisons: text_bytes
                .saturating_mul(COMPARISONS_PER_BYTE)
                .saturating_add(SPARE_COMPARISONS),
            unread: text_bytes,
            previous: [Kind::Eof; 2],
            in_clause: false,
            in_data: false,
            after_exported_variable: false,
            clause_names: 0,
            possible_exports: 0,
        }
    }

    /// `unread` is the number of bytes after `token`.
    pub fn count(&mut self, token: Kind, unread: usize) {
        if token == Kind::Skip || unread >= self.unread {
            return;
        }
        let [before, last] = self.previous;
        (self.previous, self.unread) = ([last, token], unread);
        let opens_clause = matches!(token, Kind::Import | Kind::Export);
        self.in_clause = opens_clause || (self.in_clause && continues_clause(token));
        self.in_data = token == Kind::LBrack || (self.in_data && continues_data(token));
        self.after_exported_variable |= matches!(last, Kind::Export | Kind::Declare)
            && matches!(token, Kind::Var | Kind::Let | Kind::Const | Kind::Using | Kind::Await)
            && self.in_clause;
        if self.in_clause && (opens_clause || token == Kind::Comma) {
            self.clause_names += usize::from(token != Kind::Export);
            self.add_export();
        } else if is_listed([before, last, token]) {
            if self.after_exported_variable { self.add_export() } else { self.spend(1) }
        } else if self.may_be_short_mistake([before, last, token]) {
            self.spend(1);
        }
    }

    /// The parser reads on after `extends 1,1`, `[1?,1]`, `const [],[]`, `const a:1,a:1` and `f(@a@a`.
    fn may_be_short_mistake(&self, tokens: [Kind; 3]) -> bool {
        use Kind::{At, Colon, Comma, LBrack, LCurly, Question, RBrack, RCurly};
        match tokens {
            [Comma, _, Comma] => !self.in_data,
            [Comma, _, Colon] => self.is_typescript && self.after_exported_variable,
            [_, Question, Comma] | [Comma, LBrack, RBrack] | [Comma, LCurly, RCurly] | [.., At] => true,
            _ => false,
        }
    }

    fn add_export(&mut self) {
        self.spend(EXPORT_WEIGHT);
        self.possible_exports += 1;
        if self.clause_names.saturating_mul(self.possible_exports) > self.max_comparisons {
            abandon(Problem::TooManyNames);
        }
    }

    fn spend(&mut self, names: usize) {
        self.names_left =
            self.names_left.checked_sub(names).unwrap_or_else(|| abandon(Problem::TooManyNames));
    }
}

fn continues_clause(token: Kind) -> bool {
    token.is_identifier_name() || matches!(token, Kind::Str | Kind::Comma | Kind::LCurly | Kind::Star)
}

fn continues_data(token: Kind) -> bool {
    token.is_literal() || matches!(token, Kind::Comma | Kind::Minus | Kind::Bang | Kind::Ident | Kind::Void)
}

/// Whether the middle token stands where a declaration or a pattern would bind it.
fn is_listed([before, name, after]: [Kind; 3]) -> bool {
    use Kind::{Bang, Colon, Comma, Dot3, Eq, LBrack, LCurly, Question, RBrack, RCurly};
    name.is_binding_identifier()
        && matches!(before, Comma | LBrack | LCurly | Colon | Dot3)
        && matches!(after, Comma | RBrack | RCurly | Eq | Question | Bang)
}
