//! The process has one mask, so only the outermost shell may set it. bashkit's `umask` would have no effect.

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

use crate::commands::tree::facts::permissions;
use crate::files::{self, STORE_UMASK};
use crate::mend::OUTERMOST;

pub struct Umask;

#[async_trait]
impl Builtin for Umask {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        let (mask, args) = (files::umask(), context.args.join(" "));
        let (args, may_set) =
            args.strip_prefix(OUTERMOST).map_or((&*args, false), |rest| (rest.trim(), true));
        Ok(match (args, u32::from_str_radix(args, 8)) {
            ("", _) => ExecResult::ok(format!("{mask:04o}\n")),
            ("-p", _) => ExecResult::ok(format!("umask {mask:04o}\n")),
            ("-S", _) => {
                let letters = permissions(!mask & 0o777);
                let text = format!("u={},g={},o={}\n", &letters[..3], &letters[3..6], &letters[6..]);
                ExecResult::ok(text.replace('-', ""))
            }
            (_, Ok(new)) if new == mask || (may_set && new <= 0o77 && new & STORE_UMASK == STORE_UMASK) => {
                files::set_umask(new);
                ExecResult::default()
            }
            _ => {
                let rule = "only masks from 022 to 077 are supported, at the script's top level. Use chmod.";
                ExecResult::err(format!("bash: umask: {args}: {rule}\n"), 1)
            }
        })
    }
}
