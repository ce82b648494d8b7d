//! The guest's library refuses these first, so only an isolate that writes its own messages can ask the gate.
#![cfg(test)]

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use workcell_gate::{Connection, Host, Launcher, Notice, Options, Prepare, RunRequest};
use workcell_protocol::{AgentId, Fault, Outcome, RunLink, TOP_AGENT, ToAgent, ToGate, Usage, Value};
use workcell_store::{Durability, Store};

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
fn ask(held: &str, service: &str, args: Vec<Value>) -> Result<Value, Fault> {
    let options = Arc::new(Options::parse(r#"{ "permissions": ["run", "env", "signals"] }"#).unwrap());
    let store = Arc::new(Store::open(None, Durability::Normal).unwrap());
    let ((launcher, prepared), (link, answers)) = (channel::<Prepare>(), channel());
    let connection = Connection::new(options, store, Arc::new(Relay(launcher)), "[]").unwrap();
    let request = RunRequest {
        id: "run".into(),
        source: "export default 1".into(),
        cwd: None,
        input: "null".into(),
        env: None,
        stdin: Vec::new(),
        timeout_ms: None,
        language: None,
        permissions: Some(held.into()),
        host_env: Some("{}".into()),
    };
    connection.exec(request, Arc::new(Deaf)).unwrap();
    let (_, gate) = prepared.recv_timeout(PATIENCE).unwrap()(Ok(Arc::new(Relay(link)))).unwrap();
    gate.send(TOP_AGENT, ToGate::Loaded);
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
    let spawn = |held| {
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
    assert_needs(spawn(r#"["run"]"#), "env");
    assert_needs(spawn(r#"["env"]"#), "run");
    assert_eq!(spawn(r#"["run", "env"]"#).unwrap_err().code.as_deref(), Some("ERR_NOT_FOUND"));
}

#[test]
fn hearing_signals_needs_signals() {
    let watch = |held| ask(held, "signal.watch", vec![Value::List(vec!["SIGTERM".into()])]);
    assert_needs(watch("[]"), "signals");
    assert_needs(ask("[]", "signal.next", Vec::new()), "signals");
    assert_eq!(watch(r#"["signals"]"#).unwrap(), Value::Undefined);
}
