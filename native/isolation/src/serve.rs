//! The helper's side: take runs from the socket and give them to this process's isolates.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use workcell_gate::{Launcher, background};
use workcell_protocol::wire::{self, FromHelper, RunNumber, ToHelper};
use workcell_protocol::{
    AgentId, Fault, GateLink, Launch, Line, Listener, Outcome, RunLink, TOP_AGENT, ToAgent, ToGate, Usage,
};

use crate::flood::Flood;
use crate::receiver::{Handled, Handler, Receiver};
use crate::sender::{Sender, max_frame_bytes};
use workcell_sandbox as sandbox;

/// A guest that writes faster than the application reads waits once it is this far ahead.
const MAX_BACKLOG_BYTES: usize = 1 << 20;

enum Slot {
    /// It has no thread yet, and these messages wait for one.
    Waiting(Vec<(AgentId, ToAgent)>),
    Started(Arc<dyn RunLink>),
}

static SENDER: OnceLock<Arc<Sender>> = OnceLock::new();
static SIDE: OnceLock<Arc<HelperSide>> = OnceLock::new();
static RUNS: Mutex<BTreeMap<RunNumber, Slot>> = Mutex::new(BTreeMap::new());

/// Locks this process in and serves the socket that is its stdin. The process ends when the socket does.
pub fn serve(launcher: &'static dyn Launcher) -> io::Result<Infallible> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let receiver = Receiver::new(socket.try_clone()?)?;
    SENDER.get_or_init(|| Sender::new(socket));
    // Landlock may reach only this thread and its descendants, so ours all start after it.
    let mut missing = Vec::from_iter(sandbox::give_up_files().err());
    background::runtime().map_err(io::Error::other)?;
    missing.extend(sandbox::give_up_system_calls().err());
    send(&FromHelper::Ready { missing });

    let side = SIDE.get_or_init(|| Arc::new(HelperSide { receiver, launcher }));
    side.receiver.serve(&**side);
    sandbox::exit_now()
}

struct HelperSide {
    receiver: Receiver,
    launcher: &'static dyn Launcher,
}

impl Handler for HelperSide {
    fn allows(&self, _: u64) -> bool {
        true
    }

    fn handle(&self, frame: &[u8]) -> Handled {
        match ToHelper::decode(frame) {
            Some(ToHelper::Warm { memory_mb }) => self.launcher.warm(memory_mb),
            Some(ToHelper::Start { run, memory_mb, launch }) => start(self.launcher, run, memory_mb, *launch),
            Some(ToHelper::Agent { run, to, message }) => deliver(run, to, message),
            None => return Handled::Senseless,
        }
        Handled::Passed
    }
}

impl Line for HelperSide {
    fn lend(&self, wait: &mut dyn FnMut(&mut dyn Listener)) {
        self.receiver.lend(self, true, wait);
    }

    fn ring(&self) {
        self.receiver.ring();
    }
}

/// Asks for this helper to be replaced. False if this process is not a helper.
pub fn report_taint() -> bool {
    send(&FromHelper::Tainted);
    SENDER.get().is_some()
}

fn send(message: &FromHelper) {
    if let (Some(sender), Ok(frame)) = (SENDER.get(), wire::frame(message)) {
        sender.send(frame);
    }
}

fn start(launcher: &dyn Launcher, run: RunNumber, memory_mb: u64, launch: Launch) {
    let Some(sender) = SENDER.get() else { return };
    let flood = Flood::new(run, Arc::clone(sender), launch.max_stdio_bytes);
    RUNS.lock().insert(run, Slot::Waiting(Vec::new()));
    let gate = Arc::new(RemoteGate { run, max_frame_bytes: max_frame_bytes(&launch), flood });
    let prepare = move |link: Result<Arc<dyn RunLink>, Fault>| {
        let refuse = |fault| gate.send(TOP_AGENT, ToGate::Ended(Outcome::Refused(fault), Usage::default()));
        let link = link.map_err(refuse).ok()?;
        let before = RUNS.lock().insert(run, Slot::Started(Arc::clone(&link)));
        if let Some(Slot::Waiting(early)) = before {
            for (to, message) in early {
                link.send(to, message);
            }
        }
        Some((launch, gate as Arc<dyn GateLink>))
    };
    launcher.launch(memory_mb, Box::new(prepare));
}

fn deliver(run: RunNumber, to: AgentId, message: ToAgent) {
    let link = match RUNS.lock().get_mut(&run) {
        Some(Slot::Started(link)) => Arc::clone(link),
        Some(Slot::Waiting(early)) => return early.push((to, message)),
        None => return,
    };
    link.send(to, message);
}

struct RemoteGate {
    run: RunNumber,
    max_frame_bytes: u64,
    flood: Arc<Flood>,
}

impl GateLink for RemoteGate {
    fn line(&self) -> Option<Arc<dyn Line>> {
        Some(Arc::clone(SIDE.get()?) as Arc<dyn Line>)
    }

    fn send(&self, from: AgentId, message: ToGate) {
        let Some(sender) = SENDER.get() else { return };
        if let Some(message) = self.flood.hold(from, message) {
            self.send_now(sender, from, message);
        }
        if background::may_block() {
            sender.wait_until_backlog_is_under(MAX_BACKLOG_BYTES);
        }
    }
}

impl RemoteGate {
    fn fail(&self, agent: AgentId, fault: Fault) {
        self.send(agent, ToGate::Ended(Outcome::Failed(fault), Usage::default()));
    }

    fn send_now(&self, sender: &Arc<Sender>, from: AgentId, message: ToGate) {
        let request = match &message {
            ToGate::Call { id, .. } | ToGate::Request { id, .. } => Some(*id),
            _ => None,
        };
        if from == TOP_AGENT && matches!(message, ToGate::Ended(..)) {
            let _slot = { RUNS.lock().remove(&self.run) };
        }
        // The application would take such a message for an attack, and kill us with every other run.
        let is_sane = message.is_within_wire_limits();
        let frame = wire::frame(&FromHelper::Agent { run: self.run, from, message }).ok();
        let Some(frame) = frame.filter(|frame| is_sane && frame.len() as u64 <= self.max_frame_bytes) else {
            let fault = Fault::range_error(
                "ERR_MESSAGE_TOO_LARGE",
                "A message is too large to leave the helper process.",
            );
            return match request {
                Some(id) => deliver(self.run, from, ToAgent::Reply(id, Err(fault))),
                None => self.fail(from, fault),
            };
        };
        sender.send(frame);
    }
}
