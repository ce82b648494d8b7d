//! What a command that does not exist prints.

use std::sync::Arc;

use bashkit::{Builtin, BuiltinContext, CommandResolver, ExecResult, Result, async_trait};

use crate::system_files::is_program;

const NOT_FOUND_STATUS: i32 = 127;

/// Programs that scripts often expect, and the commands that may do in their place.
const STAND_INS: [(&str, &str); 6] = [
    ("python pip pipx uv perl ruby php lua deno bun tsx ts-node", "node awk jq sed"),
    ("npm npx yarn pnpm tsc jest pytest", "node"),
    ("wget nc ssh scp ping", "curl git"),
    ("vi vim nano emacs ed", "sed patch tee"),
    ("rsync", "cp tar"),
    (
        "apt apt-get apk yum dnf brew conda gem make cmake docker podman gcc g++ cc clang go cargo rustc java",
        "bash node",
    ),
];

pub struct Absent;

impl CommandResolver for Absent {
    fn resolve(&self, name: &str) -> Option<Arc<dyn Builtin>> {
        Some(Arc::new(NotFound(format!(
            "bash: {name}: command not found\n{}",
            advice(name).unwrap_or_default()
        ))))
    }
}

fn advice(name: &str) -> Option<String> {
    let family = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match family {
        "curl" => {
            return Some("This shell has no network. The backend's egress option allows hosts.\n".to_owned());
        }
        "node" | "js" => return Some("This shell has no JavaScript backend to run that on.\n".to_owned()),
        "sudo" | "su" => return Some("There are no users here. Run the command without it.\n".to_owned()),
        _ => {}
    }
    let (_, stand_ins) = STAND_INS.iter().find(|(names, _)| names.split(' ').any(|it| it == family))?;
    let present: Vec<_> = stand_ins.split(' ').filter(|it| is_program(it)).collect();
    let instead =
        if present.is_empty() { "the shell's own commands".to_owned() } else { present.join(" or ") };
    Some(format!("Programs cannot be installed here. Use {instead} instead.\n"))
}

struct NotFound(String);

#[async_trait]
impl Builtin for NotFound {
    async fn execute(&self, _: BuiltinContext<'_>) -> Result<ExecResult> {
        Ok(ExecResult::err(self.0.clone(), NOT_FOUND_STATUS))
    }
}
