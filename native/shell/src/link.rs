//! The socket to the gate. Any thread may ask, and one of those that wait reads the answers for all.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use parking_lot::{Condvar, Mutex, MutexGuard};
use workcell_protocol::wire::{self, FromHelper, ToHelper};
use workcell_protocol::{
    Callee, Fault, Launch, Outcome, RequestId, Stream, TOP_AGENT, ToAgent, ToGate, Value,
};

use crate::limits;

const READ_BUFFER_BYTES: usize = 64 << 10;

struct Inbox {
    /// Taken by the thread that is reading.
    reader: Option<BufReader<UnixStream>>,
    answers: BTreeMap<RequestId, Result<Value, Fault>>,
}

static SOCKET: OnceLock<UnixStream> = OnceLock::new();
static INBOX: Mutex<Inbox> = Mutex::new(Inbox { reader: None, answers: BTreeMap::new() });
static NEWS: Condvar = Condvar::new();
static SENDING: Mutex<()> = Mutex::new(());
static RUN: AtomicU64 = AtomicU64::new(0);
static LAST_REQUEST: AtomicU32 = AtomicU32::new(0);

/// Locks this process in, and greets the gate.
pub fn open() -> io::Result<()> {
    workcell_sandbox::close_inherited();
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    socket.local_addr()?;
    INBOX.lock().reader = Some(BufReader::with_capacity(READ_BUFFER_BYTES, socket.try_clone()?));
    SOCKET.get_or_init(|| socket);
    let lacks = [workcell_sandbox::give_up_files(), workcell_sandbox::give_up_system_calls()];
    write(&FromHelper::Ready { missing: lacks.into_iter().filter_map(Result::err).collect() });
    Ok(())
}

pub fn socket() -> Option<&'static UnixStream> {
    SOCKET.get()
}

/// Gives the memory ceiling too.
pub fn await_launch() -> (u64, Launch) {
    let message = INBOX.lock().reader.as_mut().and_then(read);
    let Some(ToHelper::Start { run, memory_mb, launch }) = message else { workcell_sandbox::exit_now() };
    RUN.store(run, Ordering::Relaxed);
    (memory_mb, *launch)
}

pub fn output(stream: Stream, bytes: Vec<u8>) {
    send(ToGate::Output(stream, bytes));
}

/// Makes a host call, and blocks until it is answered.
pub fn call(module: &str, function: &str, args: Vec<Value>) -> Result<Value, Fault> {
    answer_to(send_call(module, function, args))
}

/// Its first half, for when the order of messages matters. Some thread must wait for the [`answer_to`] it.
pub fn send_call(module: &str, function: &str, args: Vec<Value>) -> RequestId {
    let callee = Callee { module: module.to_owned(), function: function.to_owned() };
    ask(|id| ToGate::Call { id, callee, args })
}

/// The same for one of the gate's services.
pub fn request(service: &str, args: Vec<Value>) -> Result<Value, Fault> {
    answer_to(send_request(service, args))
}

pub fn send_request(service: &str, args: Vec<Value>) -> RequestId {
    ask(|id| ToGate::Request { id, service: service.to_owned(), args })
}

/// Ends the run and the process, with its background jobs.
pub fn end(outcome: Outcome) -> ! {
    let usage = limits::lift();
    send(ToGate::Ended(outcome, usage));
    workcell_sandbox::exit_now()
}

fn ask(message: impl FnOnce(RequestId) -> ToGate) -> RequestId {
    let id = LAST_REQUEST.fetch_add(1, Ordering::Relaxed).wrapping_add(1);
    send(message(id));
    id
}

pub fn answer_to(id: RequestId) -> Result<Value, Fault> {
    let mut inbox = INBOX.lock();
    loop {
        if let Some(answer) = inbox.answers.remove(&id) {
            return answer;
        }
        let Some(mut reader) = inbox.reader.take() else {
            NEWS.wait(&mut inbox);
            continue;
        };
        let message = MutexGuard::unlocked(&mut inbox, || read(&mut reader));
        let Some(ToHelper::Agent { message: ToAgent::Reply(answered, answer), .. }) = message else {
            end(Outcome::Stopped(None))
        };
        inbox.answers.insert(answered, answer);
        inbox.reader = Some(reader);
        NEWS.notify_all();
    }
}

fn send(message: ToGate) {
    write(&FromHelper::Agent { run: RUN.load(Ordering::Relaxed), from: TOP_AGENT, message });
}

/// A failure means that the application has gone, which the watching thread finds too.
fn write(message: &FromHelper) {
    if let (Some(mut socket), Ok(frame)) = (SOCKET.get(), wire::frame(message)) {
        let _turn = SENDING.lock();
        _ = socket.write_all(&frame);
    }
}

fn read(reader: &mut BufReader<UnixStream>) -> Option<ToHelper> {
    let mut header = [0; 4];
    reader.read_exact(&mut header).ok()?;
    let mut frame = vec![0; u32::from_le_bytes(header) as usize];
    reader.read_exact(&mut frame).ok()?;
    ToHelper::decode(&frame)
}
