//! The task that starts one child, serves its agent's requests, and reaps it.

use std::ffi::c_int;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::Arc;

use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use workcell_protocol::{Fault, Stream, Value};

use super::command::{Command, Output};
use super::process::Process;
use super::program::{Admission, Located};
use super::{Parent, Tie, exec, pipes, signals};
use crate::reply::Reply;

pub(super) struct Requests {
    pub(super) waits: mpsc::Receiver<Reply>,
    pub(super) kills: mpsc::Receiver<(c_int, Reply)>,
    pub(super) writes: mpsc::Receiver<(Vec<u8>, Reply)>,
    pub(super) reads: [mpsc::Receiver<Reply>; 2],
}

pub(super) struct Life {
    pub(super) admission: Arc<Admission>,
    pub(super) turn: Arc<Semaphore>,
    /// Settles when the child's agent ends.
    pub(super) dismissal: oneshot::Receiver<()>,
    pub(super) tie: Tie,
    pub(super) _held: OwnedSemaphorePermit,
}

/// The gate's ends of a child's pipes.
struct Ends {
    input: Option<Sender>,
    outputs: [Option<Receiver>; 2],
}

impl Life {
    /// `held` stands for the memory of the command.
    pub(super) async fn run(
        mut self,
        command: Command,
        held: OwnedSemaphorePermit,
        requests: Requests,
        reply: Reply,
    ) {
        let modes = command.outputs;
        let started = self.start(command).await;
        drop(held);
        let (mut process, mut ends) = match started {
            Ok(started) => started,
            Err(fault) => return reply.send(Err(fault)),
        };
        reply.send(Ok(process.pid.into()));

        let inherited = [(0, Stream::Stdout), (1, Stream::Stderr)].map(|(index, stream)| Inherited {
            pipe: ends.outputs[index].take_if(|_| modes[index] == Output::Inherit),
            stream,
            parent: Arc::clone(&self.tie.parent),
        });
        tokio::select! {
            biased;
            _ = &mut self.dismissal => {}
            () = serve(&mut process, ends, &inherited, requests) => {}
        }
        if process.signal(libc::SIGKILL).is_ok() {
            process.wait().await;
        } else {
            // It has become another user's, and the run cannot wait for it.
            tokio::spawn(async move { process.wait().await });
        }
        inherited.iter().for_each(Inherited::flush);
    }

    async fn start(&mut self, command: Command) -> Result<(Process, Ends), Fault> {
        let (admission, turn) = (Arc::clone(&self.admission), &self.turn);
        let locating = async {
            let turn = turn.acquire().await;
            let found = crate::background::awaited(move || (admission.locate(&command), command)).await;
            found.map(|found| (turn, found)).map_err(Fault::internal)
        };
        let (_turn, (located, command)) = tokio::select! {
            biased;
            _ = &mut self.dismissal => return Err(Fault::internal("the child's agent has ended")),
            found = locating => found?,
        };
        let located = located?;
        let slot = self.admission.take_slot()?;
        launch(&command, &located, slot).await.map_err(|error| refusal(&command.program, &error))
    }
}

async fn launch(
    command: &Command,
    located: &Located,
    slot: OwnedSemaphorePermit,
) -> io::Result<(Process, Ends)> {
    let (input, stdin) = pipes::input(command.has_input)?;
    let [stdout, stderr] = command.outputs.map(|mode| pipes::output(mode != Output::Null));
    let (stdout, stderr) = (stdout?, stderr?);
    let (reports, report) = io::pipe()?;
    let reports = Receiver::from_owned_fd(reports.into())?;
    let streams = [stdin, stdout.1, stderr.1];
    let mut process = Process::start(slot, move || exec::start(command, located, &streams, report.as_fd()))?;

    let Some(report) = pipes::next_chunk(&reports).await else {
        return Ok((process, Ends { input, outputs: [stdout.0, stderr.0] }));
    };
    process.wait().await;
    let errno = report.first_chunk().map_or(libc::EIO, |bytes| c_int::from_ne_bytes(*bytes));
    Err(io::Error::from_raw_os_error(errno))
}

fn refusal(program: &str, error: &io::Error) -> Fault {
    let (code, cause) = match error.raw_os_error().unwrap_or_default() {
        libc::ENOENT | libc::ENOTDIR => ("ERR_NOT_FOUND", "it or its interpreter was not found".to_owned()),
        libc::ENOEXEC => {
            ("ERR_PERMISSION_DENIED", "it is neither a binary nor a script that begins with #!".to_owned())
        }
        libc::EACCES | libc::EPERM => ("ERR_PERMISSION_DENIED", error.to_string()),
        _ => ("ERR_SPAWN_FAILED", error.to_string()),
    };
    Fault::new(code, format!("The program {program:?} could not start: {cause}."))
}

/// Until the child has been reaped, its status given and its pipes closed.
async fn serve(process: &mut Process, ends: Ends, inherited: &[Inherited; 2], requests: Requests) {
    let Requests { mut waits, kills, writes, reads: [stdout_reads, stderr_reads] } = requests;
    let Ends { input, outputs: [stdout, stderr] } = ends;
    let until_exit = async {
        let feeding = async {
            pipes::serve_writes(input, writes).await;
            std::future::pending().await
        };
        let status = tokio::select! {
            status = serve_kills(process, kills) => status,
            never = feeding => never,
        };
        // So that what the child wrote comes before what the guest writes next.
        inherited.iter().for_each(Inherited::flush);
        if let Some(reply) = waits.recv().await {
            let code = status.and_then(|status| status.code());
            let signal = status.and_then(|status| status.signal()).map(signals::name);
            reply.send(Ok(Value::List(vec![code.into(), signal.into()])));
        }
    };
    tokio::join!(
        until_exit,
        pipes::serve_reads(stdout, stdout_reads),
        pipes::serve_reads(stderr, stderr_reads),
        inherited[0].relay(),
        inherited[1].relay(),
    );
}

async fn serve_kills(process: &mut Process, mut kills: mpsc::Receiver<(c_int, Reply)>) -> Option<ExitStatus> {
    loop {
        tokio::select! {
            status = process.wait() => return status,
            Some((signal, reply)) = kills.recv() => {
                let refused = |error| format!("The child could not be signalled: {error}.");
                let sent = process.signal(signal).map(Value::from);
                reply.send(sent.map_err(|error| Fault::new("ERR_PERMISSION_DENIED", refused(error))));
            }
        }
    }
}

/// An output of the child's, with a pipe if it goes to the run's own.
struct Inherited {
    pipe: Option<Receiver>,
    stream: Stream,
    parent: Arc<dyn Parent>,
}

impl Inherited {
    async fn relay(&self) {
        let Some(pipe) = &self.pipe else { return };
        while let Some(chunk) = pipes::next_chunk(pipe).await {
            Arc::clone(&self.parent).inherit_output(self.stream, chunk);
            // A child that floods its pipe must not keep the thread from deadlines.
            tokio::task::yield_now().await;
        }
    }

    fn flush(&self) {
        if let Some(pipe) = &self.pipe {
            Arc::clone(&self.parent).inherit_output(self.stream, pipes::take_waiting(pipe));
        }
    }
}
