//! A command that `getline` reads while it runs.

use std::io::{self, Cursor, ErrorKind, Read, Write};

use bashkit::ExecOptions;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use workcell_protocol::Stream;

use crate::call::{Call, Output, Shell};
use crate::commands::shared::child;
use crate::input;

const BROKEN_PIPE_STATUS: i32 = 141;
const SYNTAX_ERROR_STATUS: i32 = 2;

/// A command's stdout. Reading it passes its stderr on, and dropping it ends the command at its next write.
pub struct Pipe {
    chunks: mpsc::Receiver<(Stream, Vec<u8>)>,
    chunk: Cursor<Vec<u8>>,
    stderr: Output,
    shell: Shell,
}

pub struct Child(JoinHandle<i32>);

pub fn start(call: &Call, script: &str) -> io::Result<(Child, Pipe)> {
    let mut bash = child::shell(call, &call.cwd)?;
    let ((sender, chunks), shell) = (mpsc::channel(1), call.shell.clone());
    let options = input::give(ExecOptions::new().positional([script]), Vec::new());
    let work = move || {
        let sink = |stream| {
            let sender = sender.clone();
            move |bytes| {
                let sender = sender.clone();
                async move {
                    sender
                        .send((stream, bytes))
                        .await
                        .map_err(|_| io::Error::from(ErrorKind::BrokenPipe).into())
                }
            }
        };
        let execution = bash.execute(r#"sh -c "$1""#).options(options);
        match shell
            .wait_for(execution.stdout_fn(sink(Stream::Stdout)).stderr_fn(sink(Stream::Stderr)).into_future())
        {
            Ok(result) => result.exit_code,
            Err(error) => match sender.blocking_send((Stream::Stderr, format!("sh: {error}\n").into())) {
                Ok(()) => SYNTAX_ERROR_STATUS,
                Err(_) => BROKEN_PIPE_STATUS,
            },
        }
    };
    let pipe =
        Pipe { chunks, chunk: Cursor::default(), stderr: call.stderr.clone(), shell: call.shell.clone() };
    Ok((Child(call.shell.spawn(work)), pipe))
}

impl Child {
    pub fn wait(self, call: &Call) -> io::Result<i32> {
        call.shell.wait_for(async { Ok(self.0.await.map_err(io::Error::other)?) })
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let length @ 1.. = self.chunk.read(buffer)? {
                return Ok(length);
            }
            match self.shell.wait_for(async { Ok(self.chunks.recv().await) })? {
                Some((Stream::Stdout, bytes)) => self.chunk = Cursor::new(bytes),
                Some((_, bytes)) => self.stderr.write_all(&bytes)?,
                None => return Ok(0),
            }
        }
    }
}
