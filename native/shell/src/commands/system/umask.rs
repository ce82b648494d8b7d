//! The workspace gives new files their modes, so the mask is fixed. bashkit's `umask` would take another, to no effect.

use bashkit::{Builtin, BuiltinContext, ExecResult, Result, async_trait};

pub struct Umask;

#[async_trait]
impl Builtin for Umask {
    async fn execute(&self, context: BuiltinContext<'_>) -> Result<ExecResult> {
        Ok(match context.args.join(" ").as_str() {
            "" => ExecResult::ok("0022\n"),
            "-p" => ExecResult::ok("umask 0022\n"),
            "-S" => ExecResult::ok("u=rwx,g=rx,o=rx\n"),
            "22" | "022" | "0022" => ExecResult::default(),
            other => ExecResult::err(format!("bash: umask: {other}: only 022 is supported. Use chmod.\n"), 1),
        })
    }
}
