//! A run's standard input: bytes that came with `exec`, or a stream that is pulled as the guest reads.
//!
//! | Service | Arguments | Answer |
//! | --- | --- | --- |
//! | `stdin.read` | The most bytes, and whether to wait for some | Bytes, none at the end, or nothing if it would wait |
//! | `stdin.wait` | | Nothing, once a read would not wait |
//! | `stdin.whole` | | All the bytes, wherever the position is, or nothing for a stream |

use std::sync::Arc;

use workcell_protocol::{Args, Fault, TOP_AGENT, Value};

use super::{Asker, Attempt};
use crate::Notice;
use crate::run::log::Ending;

#[derive(Default)]
pub(super) struct Stdin {
    bytes: Vec<u8>,
    position: usize,
    is_stream: bool,
    /// Whether the application's stream may have more.
    is_open: bool,
    is_pulling: bool,
    reader: Option<(Asker, usize)>,
    waiter: Option<Asker>,
}

impl Stdin {
    /// `None` for a stream.
    pub(super) fn new(whole: Option<Vec<u8>>) -> Self {
        let is_stream = whole.is_none();
        Self { is_stream, is_open: is_stream, bytes: whole.unwrap_or_default(), ..Self::default() }
    }

    fn is_ready(&self) -> bool {
        self.position < self.bytes.len() || !self.is_open
    }

    fn take(&mut self, max_bytes: usize) -> Vec<u8> {
        let rest = &self.bytes[self.position..];
        let taken = rest[..max_bytes.min(rest.len())].to_vec();
        self.position += taken.len();
        taken
    }
}

impl Attempt {
    pub(super) fn read_stdin(&self, asker: Asker, mut args: Args) -> Result<(), Fault> {
        let (max_bytes, may_wait) = (args.integer()?, args.flag());
        let stdin = &mut self.state.lock().stdin;
        if asker.agent != TOP_AGENT {
            self.reply(asker, Ok(Value::Bytes(Vec::new())));
        } else if may_wait || stdin.is_ready() {
            stdin.reader = Some((asker, max_bytes));
            self.advance_stdin(stdin);
        } else {
            self.reply(asker, Ok(Value::Undefined));
        }
        Ok(())
    }

    pub(super) fn await_stdin(&self, asker: Asker) {
        if asker.agent != TOP_AGENT {
            return self.reply(asker, Ok(Value::Undefined));
        }
        let stdin = &mut self.state.lock().stdin;
        stdin.waiter = Some(asker);
        self.advance_stdin(stdin);
    }

    pub(super) fn whole_stdin(&self, asker: Asker) {
        let stdin = &self.state.lock().stdin;
        let bytes = if asker.agent == TOP_AGENT {
            (!stdin.is_stream).then(|| stdin.bytes.clone())
        } else {
            Some(Vec::new())
        };
        self.reply(asker, Ok(bytes.into()));
    }

    /// A stream that breaks fails the run, so that no guest takes a part of its input for the whole.
    pub(crate) fn feed_stdin(self: &Arc<Self>, chunk: Result<Vec<u8>, Fault>) {
        let bytes = match chunk {
            Ok(bytes) => bytes,
            Err(fault) => return self.end(Ending::Failed(fault)),
        };
        let stdin = &mut self.state.lock().stdin;
        (stdin.is_open, stdin.is_pulling) = (!bytes.is_empty(), false);
        (stdin.bytes, stdin.position) = (bytes, 0);
        self.advance_stdin(stdin);
    }

    fn advance_stdin(&self, stdin: &mut Stdin) {
        if !stdin.is_ready() {
            if !std::mem::replace(&mut stdin.is_pulling, true) {
                self.run.notify(Notice::StdinPull);
            }
            return;
        }
        if let Some((asker, max_bytes)) = stdin.reader.take() {
            self.reply(asker, Ok(stdin.take(max_bytes).into()));
        }
        if let Some(asker) = stdin.waiter.take() {
            self.reply(asker, Ok(Value::Undefined));
        }
    }
}
