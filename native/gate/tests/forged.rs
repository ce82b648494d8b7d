//! The guest's library refuses these first, so only an isolate that writes its own messages can ask the gate.
#![cfg(test)]

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use workcell_gate::{
    Arrival, ChildPolicy, Connection, Egress, Host, Launcher, Limits, Notice, Options, Permissions, Prepare,
    RunRequest,
};
use workcell_protocol::{
    AgentId, Entry, Fault, GraphLimits, Outcome, Profile, RunLink, TOP_AGENT, ToAgent, ToGate, Usage, Value,
};
use workcell_store::{Durability, Retention, Store};

const PATIENCE: Duration = Duration::from_mins(1);

/// Hands the test what the gate meant for an isolate.
struct Relay<T>(Sender<T>);

impl Launcher for Relay<Prepare> {
    fn warm(&self, _: u64) {}

    fn launch(&self, _: u64, prepare: Prepare) {
        self.0.send(prepare).unwrap();
    }
}

impl RunLink for Relay<Result<Value, Fault>> {
    fn send(&self, _: AgentId, message: ToAgent) {
        if let ToAgent::Reply(_, answer) = message {
            self.0.send(answer).ok();
        }
    }
}

struct Deaf;

impl Host for Deaf {
    fn notify(&self, _: Notice) {}

    fn now(&self) -> Result<i64, Fault> {
        Ok(0)
    }
}

/// The gate's answer to one request from a run that keeps only `held` of its backend's permissions.
fn ask(held: &[&str], service: &str, args: Vec<Value>) -> Result<Value, Fault> {
    let permissions = |names: &[&str]| {
        Permissions::parse(&names.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap()
    };
    let options = Arc::new(Options {
        packages: None,
        id: "backend".into(),
        root: "/workspace".into(),
        modules: Vec::new(),
        permissions: permissions(&["run", "env", "signals"]),
        egress: Egress::None,
        children: ChildPolicy { allow: None, max_children: 1 },
        profile: Profile::Node,
        allow_eval: false,
        call_log: true,
        node_modules: false,
        compatibility_flags: Vec::new(),
        limits: Limits::default(),
        graph: GraphLimits { max_modules: 1, max_import_depth: 1, max_source_bytes: 1024 },
        retention: Retention { max_age_ms: 1, max_count: 1 },
    });
    let store = Arc::new(Store::open(None, Durability::Normal).unwrap());
    let ((launcher, prepared), (link, answers)) = (channel::<Prepare>(), channel());
    let connection = Connection::new(options, store, Arc::new(Relay(launcher)), Vec::new(), None).unwrap();
    let request = RunRequest {
        id: "run".into(),
        commit: workcell_gate::Commit::Always,
        on_interrupt: workcell_gate::OnInterrupt::Fail,
        arrival: Arrival::Direct,
        entry: Entry::File("main.js".into()),
        cwd: None,
        env: None,
        stdin: None,
        args: Vec::new(),
        region: None,
        input: "null".into(),
        timeout_ms: PATIENCE.as_secs_f64() * 1000.0,
        permissions: Some(permissions(held)),
        host_env: BTreeMap::new(),
    };
    connection.exec(request, Arc::new(Deaf)).unwrap();
    let (_, gate) = prepared.recv_timeout(PATIENCE).unwrap()(Ok(Arc::new(Relay(link)))).unwrap();
    gate.send(TOP_AGENT, ToGate::Request { id: 0, service: "module.linked".into(), args: vec!["".into()] });
    answers.recv_timeout(PATIENCE).unwrap().unwrap();
    gate.send(TOP_AGENT, ToGate::Request { id: 1, service: service.into(), args });
    let answer = answers.recv_timeout(PATIENCE).unwrap();
    gate.send(TOP_AGENT, ToGate::Ended(Outcome::Exited(0), Usage::default()));
    answer
}

fn assert_needs(answer: Result<Value, Fault>, permission: &str) {
    let fault = answer.unwrap_err();
    assert_eq!(fault.code.as_deref(), Some("ERR_CAPABILITY_DENIED"));
    assert!(fault.message.contains(&format!("\"{permission}\"")), "{}", fault.message);
}

#[test]
fn inheriting_the_environment_needs_run_and_env() {
    let spawn = |held: &[&str]| {
        let command = vec![
            "/no/such/program".into(),
            Value::List(Vec::new()),
            Value::Undefined,
            Value::Bool(true),
            Value::List(Vec::new()),
            Value::Bool(false),
            "null".into(),
            "null".into(),
        ];
        ask(held, "child.spawn", vec![Value::Bool(false), 1.0.into(), Value::List(command)])
    };
    assert_needs(spawn(&["run"]), "env");
    assert_needs(spawn(&["env"]), "run");
    assert_eq!(spawn(&["run", "env"]).unwrap_err().code.as_deref(), Some("ERR_NOT_FOUND"));
}

#[test]
fn hearing_signals_needs_signals() {
    let watch = |held: &[&str]| ask(held, "signal.watch", vec![Value::List(vec!["SIGTERM".into()])]);
    assert_needs(watch(&[]), "signals");
    assert_needs(ask(&[], "signal.next", Vec::new()), "signals");
    assert_eq!(watch(&["signals"]).unwrap(), Value::Undefined);
}
