//! Spares a long module the trip to a helper that has had it before.
//!
//! Each end of the socket has a `Scripts`. Both see the same launches in the same order, so they agree.

use std::collections::HashMap;
use std::sync::Arc;

use workcell_protocol::{Body, Module, Script};

const MIN_SCRIPT_BYTES: usize = 16 << 10;
const MAX_KEPT_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(crate) struct Scripts {
    by_digest: HashMap<[u8; 32], Arc<Script>>,
    bytes: usize,
}

impl Scripts {
    /// Leaves only the digest of each script that the helper has.
    pub(crate) fn abridge(&mut self, modules: &mut [Module]) {
        self.replace_known(modules, |known| {
            Arc::new(Script { code: String::new(), line_map: None, digest: known.digest })
        });
    }

    pub(crate) fn restore(&mut self, modules: &mut [Module]) {
        self.replace_known(modules, Arc::clone);
    }

    fn replace_known(&mut self, modules: &mut [Module], replacement: fn(&Arc<Script>) -> Arc<Script>) {
        for module in modules {
            let Body::Script(script) = &mut module.body else { continue };
            // The digest does not cover a line map.
            let Some(digest) = script.digest.filter(|_| script.line_map.is_none()) else { continue };
            match self.by_digest.get(&digest) {
                Some(known) => *script = replacement(known),
                None => self.keep(digest, script),
            }
        }
    }

    fn keep(&mut self, digest: [u8; 32], script: &Arc<Script>) {
        let bytes = script.code.len();
        if !(MIN_SCRIPT_BYTES..=MAX_KEPT_BYTES).contains(&bytes) {
            return;
        }
        if self.bytes + bytes > MAX_KEPT_BYTES {
            *self = Self::default();
        }
        self.bytes += bytes;
        self.by_digest.insert(digest, Arc::clone(script));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code_of(module: &Module) -> &str {
        let Body::Script(script) = &module.body else { panic!("not a script") };
        &script.code
    }

    #[test]
    fn both_ends_forget_together() {
        let (mut ours, mut theirs) = (Scripts::default(), Scripts::default());
        let was_sent = [b'a', b'a', b'b', b'a', b'c', b'c', b'a'].map(|letter| {
            let code = char::from(letter).to_string().repeat(MAX_KEPT_BYTES / 2);
            let script = Script { code: code.clone(), line_map: None, digest: Some([letter; 32]) };
            let mut modules =
                [Module { name: "m".into(), body: Body::Script(script.into()), imports: vec![] }];
            ours.abridge(&mut modules);
            let was_sent = !code_of(&modules[0]).is_empty();
            theirs.restore(&mut modules);
            assert!(code_of(&modules[0]) == code);
            was_sent
        });
        assert_eq!(was_sent, [true, false, true, false, true, false, true]);
    }
}
