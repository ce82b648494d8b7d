//! The application's side, against a shell script that says whatever a helper that was taken over might.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use workcell_protocol::wire::{self, FromHelper, RunNumber, ToHelper};
use workcell_protocol::{
    AgentId, Catalog, Entry, Fault, GateLink, GraphLimits, Launch, Outcome, Profile, RunLink, Stream,
    TOP_AGENT, ToAgent, ToGate, Usage,
};

use crate::helper::{Helper, HelperCommand};
use crate::remote_run::RemoteRun;

/// Writes its first argument to the socket, waits for a run, writes its second, and then stays.
const SCRIPT: &str = r#"PATH=/usr/bin:/bin
printf "$1" >&0; head -c 1 >/dev/null; printf "$2" >&0; exec sleep 60"#;

struct Recorder(Sender<ToGate>);

impl GateLink for Recorder {
    fn send(&self, _: AgentId, message: ToGate) {
        _ = self.0.send(message);
    }
}

fn escaped(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut text, byte| {
        write!(text, "\\{byte:03o}").unwrap();
        text
    })
}

fn start(greeting: &[u8], answer: &[u8]) -> (Arc<Helper>, RunNumber) {
    let args = vec!["-c".into(), SCRIPT.into(), "sh".into(), escaped(greeting), escaped(answer)];
    Helper::start(HelperCommand { program: "/bin/sh".into(), args, is_shell: false }).unwrap()
}

/// What the gate of run 0 hears from a helper that gives this answer, until the helper lets go of it.
fn heard(answer: &[u8]) -> Vec<String> {
    let (helper, run) = start(&wire::frame(&FromHelper::Ready { missing: Vec::new() }).unwrap(), answer);
    helper.wait_until_ready().unwrap();
    let (sender, messages) = channel();
    helper.launch(run, 16, launch(), Arc::new(Recorder(sender)));
    let heard = summaries(&messages);
    helper.retire();
    heard
}

fn summaries(messages: &Receiver<ToGate>) -> Vec<String> {
    std::iter::from_fn(|| messages.recv_timeout(Duration::from_secs(20)).ok())
        .map(|message| match message {
            ToGate::Output(_, bytes) => String::from_utf8(bytes).unwrap(),
            ToGate::Ended(Outcome::Returned(value), _) => format!("returned {value}"),
            ToGate::Ended(Outcome::Failed(fault), _) => fault.code.clone().unwrap(),
            other => format!("{other:?}"),
        })
        .collect()
}

fn launch() -> Launch {
    Launch {
        host_env: None,
        permissions: Vec::new(),
        worker: None,
        journaling: None,
        entry: Entry::File("main.js".into()),
        catalog: Arc::new(Catalog {
            is_internal: false,
            asks_for_sources: false,
            packages: Vec::new(),
            profile: Profile::Node,
            node_modules: false,
            sources: BTreeMap::new(),
            hosts: BTreeMap::new(),
            limits: GraphLimits { max_modules: 1, max_import_depth: 1, max_source_bytes: 1 },
        }),
        profile: Profile::Node,
        input: "null".into(),
        env: None,
        args: Vec::new(),
        region: None,
        cwd: "/".into(),
        allow_eval: false,
        node_modules: false,
        cpu_budget: None,
        max_result_bytes: 1024,
        max_call_bytes: 1024,
        max_file_call_bytes: 1024,
        max_stdio_bytes: 1024,
    }
}

fn from_run(run: RunNumber, message: ToGate) -> Vec<u8> {
    wire::frame(&FromHelper::Agent { run, from: TOP_AGENT, message }).unwrap()
}

fn output(run: RunNumber, text: &str) -> Vec<u8> {
    from_run(run, ToGate::Output(Stream::Stdout, text.into()))
}

fn returned(run: RunNumber, value: &str) -> Vec<u8> {
    from_run(run, ToGate::Ended(Outcome::Returned(value.into()), Usage::default()))
}

#[test]
fn garbage_kills_the_helper_and_nothing_after_it_is_heard() {
    for garbage in [&[3, 0, 0, 0, 255, 255, 255][..], &[0; 4]] {
        let answer = [&output(0, "before"), garbage, &returned(0, "1")].concat();
        assert_eq!(heard(&answer), ["before", "ERR_HELPER_DIED"]);
    }
}

#[test]
fn an_oversized_frame_is_refused_by_its_header_alone() {
    assert_eq!(heard(&u32::MAX.to_le_bytes()), ["ERR_HELPER_DIED"]);
}

#[test]
fn messages_for_runs_that_the_helper_was_not_given_are_dropped() {
    let answer = [output(1, "stray"), returned(u64::MAX, "1"), output(0, "own"), returned(0, "2")].concat();
    assert_eq!(heard(&answer), ["own", "returned 2"]);
}

#[test]
fn a_run_ends_once() {
    assert_eq!(heard(&[returned(0, "1"), output(0, "late"), returned(0, "2")].concat()), ["returned 1"]);
}

#[test]
fn a_helper_that_greets_with_garbage_is_unavailable_and_takes_no_runs() {
    let (helper, _) = start(b"Welcome to some other program\n", &[]);
    assert!(helper.wait_until_ready().unwrap_err().is("ERR_HELPER_UNAVAILABLE"));
    assert_eq!(helper.reserve(usize::MAX), None);
}

#[test]
fn a_program_that_is_missing_is_unavailable() {
    let command = HelperCommand { program: "/absent/node".into(), args: Vec::new(), is_shell: false };
    let fault = Helper::start(command).unwrap().0.wait_until_ready().unwrap_err();
    assert!(fault.is("ERR_HELPER_UNAVAILABLE") && fault.message.contains("No such file"), "{fault:?}");
}

#[test]
fn what_the_gate_says_during_a_launch_keeps_its_order() {
    const EARLY: AgentId = 20_000;
    let copy = std::env::temp_dir().join(format!("workcell-frames-{}", std::process::id()));
    let ready = escaped(&wire::frame(&FromHelper::Ready { missing: Vec::new() }).unwrap());
    let to_agent = |to| wire::frame(&ToHelper::Agent { run: 0, to, message: ToAgent::Stop }).unwrap();
    let mut expected =
        wire::frame(&ToHelper::Start { run: 0, memory_mb: 16, launch: launch().into() }).unwrap();
    let first_bytes = expected.len();
    expected.extend((0..=EARLY).flat_map(to_agent));
    // It speaks once the early messages have begun to arrive, and ends when it has them all.
    let script = format!(
        r#"PATH=/usr/bin:/bin; printf "$1" >&0; dd bs=1 count={} >"$3"; printf "$2" >&0; head -c {} >>"$3""#,
        first_bytes + 1,
        expected.len() - first_bytes - 1,
    );
    let args = ["-c", &script, "sh", &ready, &escaped(&output(0, "")), copy.to_str().unwrap()];
    let command =
        HelperCommand { program: "/bin/sh".into(), args: args.map(String::from).into(), is_shell: false };
    let (helper, run) = Helper::start(command).unwrap();

    let (sender, messages) = channel();
    let (give_link, links) = channel::<Arc<dyn RunLink>>();
    let answering = std::thread::spawn(move || {
        let link = links.recv().unwrap();
        messages.recv().unwrap();
        link.send(EARLY, ToAgent::Stop);
        summaries(&messages)
    });
    let prepare = move |link: Result<Arc<dyn RunLink>, Fault>| {
        let link = link.unwrap();
        (0..EARLY).for_each(|to| link.send(to, ToAgent::Stop));
        give_link.send(link).unwrap();
        Some((launch(), Arc::new(Recorder(sender)) as Arc<dyn GateLink>))
    };
    RemoteRun::start(helper, run, 16, Box::new(prepare));
    assert_eq!(answering.join().unwrap(), ["ERR_HELPER_DIED"]);
    let received = std::fs::read(&copy).unwrap();
    std::fs::remove_file(copy).unwrap();
    assert!(received == expected, "The helper got the messages in another order.");
}
