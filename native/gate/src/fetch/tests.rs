//! What a guest that ignored the protocol would meet. Requests go to a gateway that never answers.

use std::net::TcpListener;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use super::*;
use crate::Notice;

const PATIENCE: Duration = Duration::from_secs(20);

struct Listener(Sender<Notice>);

impl Host for Listener {
    fn notify(&self, notice: Notice) {
        _ = self.0.send(notice);
    }

    fn now(&self) -> Result<i64, Fault> {
        Ok(0)
    }
}

type Answer = Receiver<Result<Value, Fault>>;

fn reply() -> (Reply, Answer) {
    let (sender, answer) = channel();
    (Reply::new(move |result| drop(sender.send(result))), answer)
}

struct Bench {
    fetches: Fetches,
    host: Arc<Listener>,
    notices: Receiver<Notice>,
    /// What the URLs name, so that a request that went astray would go nowhere else.
    server: TcpListener,
}

impl Bench {
    fn new() -> Self {
        let (sender, notices) = channel();
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        Self { fetches: Fetches::default(), host: Arc::new(Listener(sender)), notices, server }
    }

    fn open(&mut self, agent: AgentId, id: u32, method: &str, fields: &[&str], body: Value) -> Answer {
        let fields = Value::List(fields.iter().map(|field| Value::from(*field)).collect());
        let head =
            vec![method.into(), format!("http://{}/", self.server.local_addr().unwrap()).into(), fields];
        let (reply, answer) = reply();
        self.fetches.open(
            agent,
            Route::Gateway(self.host.clone()),
            vec![id.into(), head.into(), body].into(),
            reply,
        );
        answer
    }

    fn serve(&mut self, agent: AgentId, service: &str, id: u32, chunk: Value) -> Answer {
        let (reply, answer) = reply();
        self.fetches.serve(agent, service, vec![id.into(), chunk].into(), reply);
        answer
    }
}

fn fails_with(answer: &Answer, code: &str) -> bool {
    answer.recv_timeout(PATIENCE).unwrap().unwrap_err().is(code)
}

#[test]
fn a_request_that_could_break_out_of_its_message_is_refused() {
    let mut bench = Bench::new();
    let requests: [(&str, &[&str]); 5] = [
        ("connect", &[]),
        ("GET /", &[]),
        ("GET", &["a", "1\r\nb: 2"]),
        ("GET", &["a b", "1"]),
        ("GET", &["Transfer-Encoding", "chunked"]),
    ];
    for (method, fields) in requests {
        assert!(fails_with(&bench.open(0, 1, method, fields, Value::Null), "ERR_FETCH_REQUEST"), "{method}");
    }
}

#[test]
fn waiting_requests_hold_a_bounded_amount() {
    let mut bench = Bench::new();
    let count = u32::try_from(MAX_HELD_BYTES / MAX_CHUNK_BYTES).unwrap();
    let answers: Vec<_> =
        (0..=count).map(|id| bench.open(0, id, "POST", &[], vec![0; MAX_CHUNK_BYTES].into())).collect();
    assert!(fails_with(answers.last().unwrap(), "ERR_FETCH_LIMIT"));
    for _ in 0..MAX_ACTIVE {
        bench.notices.recv_timeout(PATIENCE).unwrap();
    }
    assert!(bench.notices.recv_timeout(Duration::from_millis(50)).is_err());
}

#[test]
fn chunks_are_small_and_come_one_at_a_time() {
    let mut bench = Bench::new();
    let mut write = {
        bench.open(0, 1, "POST", &[], Value::List(Vec::new()));
        |size| bench.serve(0, "fetch.write", 1, vec![0; size].into())
    };
    assert!(fails_with(&write(MAX_CHUNK_BYTES + 1), "ERR_FETCH_REQUEST"));
    assert!(write(1).try_recv().is_err());
    assert!(fails_with(&write(1), "ECONNABORTED"));
}

#[test]
fn an_exchange_belongs_to_its_agent() {
    let mut bench = Bench::new();
    let [first, second] = [1, 2].map(|agent| bench.open(agent, 7, "GET", &[], Value::Null));
    assert!(fails_with(&bench.serve(3, "fetch.read", 7, Value::Null), "ECONNABORTED"));
    bench.fetches.drop_agent(2);
    assert!(fails_with(&second, "ECONNABORTED"));
    assert!(first.try_recv().is_err());
}
