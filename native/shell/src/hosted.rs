//! Commands that the application serves: `git`, `node` and its own. `js/host/backends/shell/hosted.ts` is the
//! other end, and describes the calls.

use std::sync::atomic::{AtomicU32, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use bashkit::hooks::{HookAction, ToolEvent};
use bashkit::{BashBuilder, Command, CommandContext, CommandStatus, async_trait};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::task::spawn_blocking;
use workcell_protocol::{Fault, Value};

use crate::input::{self, Stdin};
use crate::{files, link};

const MODULE: &str = "ws:shell";
const ALIAS: &str = "hosted/";

static LAST_ID: AtomicU32 = AtomicU32::new(0);

struct Hosted;

pub fn add(builder: BashBuilder, name: &str) -> BashBuilder {
    if !matches!(name, "bash" | "sh") {
        return builder.builtin(name, input::streaming(name, Hosted));
    }
    // bashkit runs these two by itself, so the application's command becomes their script.
    let (alias, name) = (format!("{ALIAS}{name}"), name.to_owned());
    add(builder, &alias).before_tool(Box::new(move |mut event: ToolEvent| {
        if event.name == name {
            event.args.splice(0..0, ["-c".to_owned(), format!("{alias} \"$@\""), name.clone()]);
        }
        HookAction::Continue(event)
    }))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum News {
    Stdout(String),
    Stderr(String),
    WantsStdin(()),
    WantsFile(String),
    Exit(i32),
}

/// The call is sent at once, so that a `stop` cannot overtake its `start`. It need not be awaited.
fn ask<Answer: DeserializeOwned>(
    function: &str,
    args: &serde_json::Value,
) -> impl Future<Output = Result<Answer, Fault>> + use<Answer> {
    let request = link::send_call(MODULE, function, vec![args.to_string().into()]);
    let answer = spawn_blocking(move || link::answer_to(request));
    async move {
        match answer.await.map_err(Fault::internal)?? {
            Value::Json(text) => serde_json::from_str(&text).map_err(Fault::internal),
            _ => Err(Fault::internal("a command's answer was not JSON")),
        }
    }
}

/// Aborts the command if the interpreter stops waiting for it.
struct Running(Option<u32>);

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(id) = self.0 {
            drop(ask::<()>("stop", &json!([id])));
        }
    }
}

async fn feed(id: u32, stdin: Stdin) {
    loop {
        let chunk = stdin.read_chunk().await.ok().flatten().map(|bytes| BASE64_STANDARD.encode(bytes));
        if ask("feed", &json!([id, chunk])).await != Ok(true) {
            return;
        }
    }
}

#[async_trait]
impl Command for Hosted {
    async fn execute(&self, context: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let stdin = Stdin::new(context.stdin.clone());
        let id = LAST_ID.fetch_add(1, Ordering::Relaxed);
        let name = context.name.trim_start_matches(ALIAS);
        // A program's directory has no link in it, and `resolvePath` passes none.
        let cwd = context.cwd.to_string_lossy();
        let cwd = files::real_path(&cwd).unwrap_or_else(|_| cwd.into_owned());
        let mut running = Running(Some(id));
        // Dropping it ends the feeding, so that what the command has not asked for stays unread.
        let mut feeder = tokio::task::JoinSet::new();
        let mut news = ask("start", &json!([id, name, context.args, cwd, context.env])).await;
        let decode = |digits| BASE64_STANDARD.decode(digits).map_err(std::io::Error::other);
        loop {
            let mut file = None;
            match news {
                Ok(News::Stdout(digits)) => context.stdout.write_all(&decode(digits)?).await?,
                Ok(News::Stderr(digits)) => context.stderr.write_all(&decode(digits)?).await?,
                Ok(News::WantsStdin(())) => _ = feeder.spawn(feed(id, stdin.clone())),
                Ok(News::WantsFile(path)) => {
                    file = context
                        .fs
                        .read_file(path.as_ref())
                        .await
                        .ok()
                        .map(|bytes| BASE64_STANDARD.encode(bytes));
                }
                Ok(News::Exit(status)) => {
                    running.0 = None;
                    return Ok(CommandStatus::with_code(status));
                }
                Err(fault) => {
                    context.stderr.write_all(format!("{name}: {fault}\n").as_bytes()).await?;
                    return Ok(CommandStatus::with_code(1));
                }
            }
            news = ask("next", &json!([id, file])).await;
        }
    }
}
