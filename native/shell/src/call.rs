//! One call of a command of ours. It has a thread of its own, so it is plain blocking code, and the other stages
//! of its pipeline go on meanwhile.

use std::collections::HashMap;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bashkit::{Command, CommandContext, CommandOutput, CommandStatus, FileSystem, async_trait};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::files::{self, CHUNK_BYTES, File};
use crate::input::Stdin;
use crate::system_files;

const BROKEN_PIPE_STATUS: i32 = 141;
const OUTPUT_BUFFER_BYTES: usize = 32 << 10;

/// A system's pipe takes this much at once, even if its reader never wants it. bashkit's takes far less, which with
/// `pipefail` would fail `sort | head`.
const PIPE_BYTES: usize = 64 << 10;
const AT_ONCE: Duration = Duration::from_millis(250);

/// The exit code, or why the command gave up.
pub type Status = Result<i32, Failure>;

pub enum Failure {
    /// It is printed after the command's name.
    Said(String),
    /// Its reader has gone, or the shell has stopped it.
    BrokenPipe,
}

impl<Cause: Display + 'static> From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        match (&cause as &dyn std::any::Any).downcast_ref::<io::Error>() {
            Some(error) if error.kind() == ErrorKind::BrokenPipe => Self::BrokenPipe,
            _ => Self::Said(cause.to_string()),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Utility {
    pub name: &'static str,
    pub run: fn(&mut Call) -> Status,
    /// The exit code for a [`Failure`].
    pub failure_status: i32,
}

pub struct Call {
    pub name: &'static str,
    pub args: Vec<String>,
    /// The exported variables.
    pub env: HashMap<String, String>,
    pub cwd: String,
    pub stdout: Output,
    pub stderr: Output,
    /// It also has the paths that only the interpreter knows, such as those of `<( )`.
    pub interpreter_fs: Arc<dyn FileSystem>,
    pub shell: Shell,
    /// If stdin is a file.
    pub stdin_size: Option<usize>,
    stdin: Stdin,
}

/// The way from a command's thread to the interpreter's.
#[derive(Clone)]
pub struct Shell {
    runtime: Handle,
    /// Its sender is dropped when the interpreter stops waiting for the command, as for `timeout` or `kill`.
    awaited: watch::Receiver<()>,
}

impl Shell {
    /// Fails as a broken pipe does once the command has been stopped.
    pub fn wait_for<T>(&self, work: impl Future<Output = bashkit::Result<T>>) -> io::Result<T> {
        let mut awaited = self.awaited.clone();
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                _ = awaited.changed() => Err(ErrorKind::BrokenPipe.into()),
                outcome = work => outcome.map_err(|error| match error {
                    bashkit::Error::Io(error) => error,
                    other => io::Error::other(other.to_string()),
                }),
            }
        })
    }

    /// Starts blocking work on another thread.
    pub fn spawn<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
        self.runtime.spawn_blocking(work)
    }

    /// For work that never yields, but looks at a flag.
    pub fn raise_when_stopped(&self, flag: Arc<AtomicBool>) {
        let mut awaited = self.awaited.clone();
        self.runtime.spawn(async move {
            _ = awaited.changed().await;
            flag.store(true, Ordering::Relaxed);
        });
    }

    /// For a command that can work for long without reading or writing its streams.
    pub fn check_awaited(&self) -> io::Result<()> {
        self.awaited.has_changed().map(drop).map_err(|_| ErrorKind::BrokenPipe.into())
    }
}

impl Call {
    /// Its `Arg::unexpected` is the error for a flag that the command lacks.
    pub fn flags(&self) -> lexopt::Parser {
        let mut parser = lexopt::Parser::from_args(&self.args);
        parser.set_short_equals(false);
        parser
    }

    /// An operand as an absolute path. The gate resolves its `..` and links.
    pub fn path(&self, operand: &str) -> String {
        if operand.is_empty() || operand.starts_with('/') {
            operand.to_owned()
        } else {
            format!("{}/{operand}", self.cwd.trim_end_matches('/'))
        }
    }

    /// Before it waits, the output so far is passed on.
    pub fn stdin(&self) -> Box<dyn BufRead + Send> {
        Box::new(Input { source: self.stdin.clone(), chunk: Cursor::default(), stdout: self.stdout.clone() })
    }

    /// Whether anything was connected to it, even if that is empty.
    pub fn has_stdin(&self) -> bool {
        !matches!(self.stdin, Stdin::Absent)
    }

    /// `-` is stdin.
    pub fn open(&self, operand: &str) -> io::Result<Box<dyn BufRead + Send>> {
        let path = self.path(operand);
        if operand == "-" || matches!(&*path, "/dev/stdin" | "/dev/fd/0") {
            Ok(self.stdin())
        } else if let Some(device) = system_files::device(&path) {
            Ok(Box::new(BufReader::new(Endless { device, shell: self.shell.clone() })))
        } else if is_device(&path) {
            Ok(Box::new(Cursor::new(self.shell.wait_for(self.interpreter_fs.read_file(Path::new(&path)))?)))
        } else {
            self.shell.check_awaited()?;
            Ok(Box::new(BufReader::with_capacity(CHUNK_BYTES, File::open(&path)?)))
        }
    }

    /// The same, whole. For a file that is a single call.
    pub fn read(&self, operand: &str) -> io::Result<Vec<u8>> {
        let path = self.path(operand);
        if operand != "-" && !is_device(&path) {
            return self.shell.check_awaited().and_then(|()| files::read(&path));
        }
        let mut bytes = Vec::new();
        self.open(operand)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Empties the file, unless it `appends`. Only `flush` reports an error of the last bytes.
    pub fn create(&self, operand: &str, appends: bool) -> io::Result<Box<dyn Write + Send>> {
        let path = self.path(operand);
        Ok(match &*path {
            "/dev/null" => Box::new(io::sink()),
            "/dev/stdout" | "/dev/fd/1" => Box::new(self.stdout.clone()),
            "/dev/stderr" | "/dev/fd/2" => Box::new(self.stderr.clone()),
            _ if is_device(&path) => {
                Box::new(Device { path, fs: Arc::clone(&self.interpreter_fs), shell: self.shell.clone() })
            }
            _ => Box::new(io::BufWriter::with_capacity(CHUNK_BYTES, File::create(&path, appends)?)),
        })
    }

    /// Prints `name: message`, for a problem after which the command goes on.
    pub fn complain(&self, message: impl Display) {
        _ = self.stdout.clone().flush();
        _ = self.stderr.clone().write_all(format!("{}: {message}\n", self.name).as_bytes());
    }
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/")
}

struct Endless {
    device: Box<dyn Read + Send>,
    shell: Shell,
}

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.shell.check_awaited().and_then(|()| self.device.read(buffer))
    }
}

struct Device {
    path: String,
    fs: Arc<dyn FileSystem>,
    shell: Shell,
}

impl Write for Device {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.shell.wait_for(self.fs.append_file(Path::new(&self.path), bytes)).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Input {
    source: Stdin,
    chunk: Cursor<Vec<u8>>,
    stdout: Output,
}

impl BufRead for Input {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.chunk.fill_buf()?.is_empty() {
            self.stdout.flush()?;
            self.chunk =
                Cursor::new(self.stdout.shell.wait_for(self.source.read_chunk())?.unwrap_or_default());
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.chunk.consume(count);
    }
}

impl Drop for Input {
    fn drop(&mut self) {
        self.source.give_back(self.chunk.fill_buf().unwrap_or_default());
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.chunk.read(buffer)
    }
}

/// Its clones share one buffer, which is flushed when the command ends.
#[derive(Clone)]
pub struct Output {
    pub destination: CommandOutput,
    shell: Shell,
    pending: Arc<Mutex<Vec<u8>>>,
    capacity: usize,
    /// When the first bytes were passed on, and how many have been.
    sent: Arc<Mutex<Option<(Instant, usize)>>>,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let bytes = &bytes[..bytes.len().min(OUTPUT_BUFFER_BYTES)];
        let mut pending = self.pending.lock();
        pending.extend_from_slice(bytes);
        let is_full = pending.len() >= self.capacity;
        drop(pending);
        if is_full {
            self.flush()?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let mut pending = self.pending.lock();
        if pending.is_empty() {
            return Ok(());
        }
        let mut sent = self.sent.lock();
        let (since, count) = sent.get_or_insert((Instant::now(), 0));
        *count += pending.len();
        let fits = *count <= PIPE_BYTES && since.elapsed() < AT_ONCE;
        match self.shell.wait_for(self.destination.write_all(&std::mem::take(&mut *pending))) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe && fits => self.shell.check_awaited(),
            outcome => outcome,
        }
    }
}

#[async_trait]
impl Command for Utility {
    async fn execute(&self, context: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let (_awaiting, awaited) = watch::channel(());
        let shell = Shell { runtime: Handle::current(), awaited };
        let output = |destination, capacity| Output {
            destination,
            shell: shell.clone(),
            pending: Arc::default(),
            capacity,
            sent: Arc::default(),
        };
        let mut call = Call {
            name: self.name,
            args: context.args.to_vec(),
            env: context.env.clone(),
            cwd: context.cwd.to_string_lossy().into_owned(),
            stdout: output(context.stdout, OUTPUT_BUFFER_BYTES),
            stderr: output(context.stderr, 0),
            interpreter_fs: context.fs,
            stdin_size: crate::input::redirected_size(),
            stdin: Stdin::new(context.stdin),
            shell,
        };
        let Self { run, failure_status, .. } = *self;
        let work = move || match run(&mut call).and_then(|status| Ok(call.stdout.flush().map(|()| status)?)) {
            Ok(status) => status,
            Err(Failure::BrokenPipe) => BROKEN_PIPE_STATUS,
            Err(Failure::Said(message)) if message.contains("'--help'") => {
                call.complain("there is no help here. The flags are those of the GNU or usual tool.");
                failure_status
            }
            Err(Failure::Said(message)) => {
                call.complain(message);
                failure_status
            }
        };
        let status = tokio::task::spawn_blocking(work).await;
        status.map(CommandStatus::with_code).map_err(|error| bashkit::Error::Internal(error.to_string()))
    }
}
