//! Commands that run beside the program, for `| getline` and `print |`.

use std::io::{self, Cursor, ErrorKind, Read, Write};

use bashkit::{BashBuilder, Command, CommandContext, CommandOutput, CommandStatus, ExecOptions, async_trait};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;

use crate::call::{Call, Shell};
use crate::commands::shared::child;
use crate::input;
use crate::mend::{Role, mend};

const FEED: &str = "_awk_output";
const BROKEN_PIPE_STATUS: i32 = 141;
const SYNTAX_ERROR_STATUS: i32 = 2;

/// Awk's end of a pipe. Dropping it ends the command's input, or the command at its next write.
pub struct Pipe<End> {
    end: End,
    shell: Shell,
}

pub type Source = Pipe<(mpsc::Receiver<Vec<u8>>, Cursor<Vec<u8>>)>;
pub type Sink = Pipe<mpsc::Sender<Vec<u8>>>;

pub struct Child(JoinHandle<i32>);

pub fn from(call: &Call, command: &str) -> io::Result<(Source, Child)> {
    let (sender, chunks) = mpsc::channel(1);
    let child = start(call, child::shell(call, &call.cwd)?, "", command, Stdout::Awk(sender));
    Ok((Pipe { end: (chunks, Cursor::default()), shell: call.shell.clone() }, child))
}

pub fn to(call: &Call, command: &str) -> io::Result<(Sink, Child)> {
    let (sender, chunks) = mpsc::channel(1);
    let builder =
        child::shell(call, &call.cwd)?.builtin(FEED, input::streaming(FEED, Feed(Some(chunks).into())));
    let child =
        start(call, builder, &format!("{FEED} |"), command, Stdout::Shared(call.stdout.destination.clone()));
    Ok((Pipe { end: sender, shell: call.shell.clone() }, child))
}

#[derive(Clone)]
enum Stdout {
    Awk(mpsc::Sender<Vec<u8>>),
    Shared(CommandOutput),
}

impl Stdout {
    async fn write(self, bytes: Vec<u8>) -> bashkit::Result<()> {
        match self {
            Self::Awk(sender) => {
                Ok(sender.send(bytes).await.map_err(|_| io::Error::from(ErrorKind::BrokenPipe))?)
            }
            Self::Shared(output) => output.write_all(&bytes).await,
        }
    }
}

fn start(call: &Call, builder: BashBuilder, prefix: &str, command: &str, stdout: Stdout) -> Child {
    let (shell, stderr) = (call.shell.clone(), Stdout::Shared(call.stderr.destination.clone()));
    // As a later stage, `sh -c` would wait for all of its input.
    let script = mend(&format!("{prefix} ( {command}\n)"), Role::Child).text;
    let mut complaints = call.stderr.clone();
    let options = input::give(ExecOptions::new().arg0("sh"), Vec::new());
    Child(call.shell.spawn(move || {
        let mut bash = child::build(builder, &shell);
        let sink = |output: Stdout| move |bytes| output.clone().write(bytes);
        let execution =
            bash.execute(&script).options(options).stdout_fn(sink(stdout)).stderr_fn(sink(stderr));
        match shell.wait_for(execution.into_future()) {
            Ok(result) => result.exit_code,
            Err(error) if error.kind() == ErrorKind::BrokenPipe => BROKEN_PIPE_STATUS,
            Err(error) => {
                _ = writeln!(complaints, "sh: {error}");
                SYNTAX_ERROR_STATUS
            }
        }
    }))
}

impl Child {
    pub fn wait(self, call: &Call) -> io::Result<i32> {
        call.shell.wait_for(async { Ok(self.0.await.map_err(io::Error::other)?) })
    }
}

/// bashkit takes a script's stdin only whole, so what awk prints comes from a first stage.
struct Feed(Mutex<Option<mpsc::Receiver<Vec<u8>>>>);

#[async_trait]
impl Command for Feed {
    async fn execute(&self, context: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        if let Some(mut chunks) = self.0.lock().await.take() {
            while let Some(chunk) = chunks.recv().await
                && context.stdout.write_all(&chunk).await.is_ok()
            {}
        }
        Ok(CommandStatus::with_code(0))
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (chunks, chunk) = &mut self.end;
        loop {
            if let length @ 1.. = chunk.read(buffer)? {
                return Ok(length);
            }
            let Some(bytes) = self.shell.wait_for(async { Ok(chunks.recv().await) })? else { return Ok(0) };
            *chunk = Cursor::new(bytes);
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let sent = self.shell.wait_for(async { Ok(self.end.send(bytes.into()).await) })?;
        sent.map(|()| bytes.len()).map_err(|_| io::Error::other("print to a command failed: Broken pipe"))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
