//! The synchronous operations behind `op()` in the guest runtime. Nothing here grants anything:
//! whatever touches the world is passed on to the gate.

use std::time::Duration;

use workcell_ops::{Budget, Context, Reservation};
use workcell_protocol::{
    Args, BLOCKING_REQUEST, Callee, Fault, Launch, Outcome, RequestId, Stream, ToGate, Value,
};

use super::State;

/// Lets the gate see that a write passes the budget, and where its last character ends.
const OUTPUT_SLACK_BYTES: u64 = 4;

impl State {
    pub(super) fn run_op(&self, name: &str, mut args: Args) -> Result<Value, Fault> {
        match name {
            "call" => {
                let (id, callee) = (args.integer()?, Callee { module: args.text()?, function: args.text()? });
                return self.ask(id, ToGate::Call { id, callee, args: args.rest() });
            }
            "request" => {
                let id = args.integer()?;
                return self.ask(id, ToGate::Request { id, service: args.text()?, args: args.rest() });
            }
            "write" => {
                self.write(if args.flag() { Stream::Stderr } else { Stream::Stdout }, args.bytes()?)?;
            }

            "run.loaded" if self.launch()?.profile.policy().allows_io_while_loading => {}
            "run.loaded" => self.control.tell_gate(ToGate::Loaded),
            "run.return" => self.returned.set(Some(args.text()?)),
            "run.fail" => self.control.end(Outcome::Failed(read_fault(args)?)),
            "run.exit" => self.control.end(Outcome::Exited(args.integer()?)),
            "run.cwd" => return Ok(self.launch()?.cwd.as_str().into()),
            "run.cores" => return Ok(Value::count(*crate::cores::COUNT as u64)),
            "run.env" => return Ok(self.launch()?.env.clone().map(Value::Json).into()),
            "run.hostEnv" => return Ok(self.launch()?.host_env.clone().map(Value::Json).into()),
            "run.permissions" => {
                return Ok(Value::List(
                    self.launch()?.permissions.iter().cloned().map(Value::from).collect(),
                ));
            }
            "run.stdin" => return Ok(self.launch()?.stdin.clone().into()),

            "memory.check" => self.control.check_memory_soon(),
            "memory.reclaim" => {
                if self.job()?.family.needs_collection() {
                    workcell_engine::collect_garbage();
                }
            }
            "memory.refuse" => return Err(self.memory_fault()),

            "loop.now" => return Ok((self.origin.get().elapsed().as_secs_f64() * 1000.0).into()),
            "loop.idle" => self.awaits_idle.set(true),
            "loop.workers" => self.live_workers.set(args.integer()?),
            "loop.ticks" => self.has_ticks.set(true),
            "loop.timer" => {
                let due =
                    args.optional(Args::number)?.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
                self.next_timer.set(due.and_then(|due| self.origin.get().checked_add(due)));
            }
            _ => return self.compute(name, args),
        }
        Ok(Value::Undefined)
    }

    fn compute(&self, name: &str, args: Args) -> Result<Value, Fault> {
        if let Some(name) = name.strip_prefix("port.") {
            return self.port_op(name, args);
        }
        if let Some(name) = name.strip_prefix("module.") {
            return self.module_op(name, args);
        }
        let mut resources = self.resources.try_borrow_mut().map_err(Fault::internal)?;
        let context = &mut Context { budget: self, resources: &mut resources };
        match name.strip_prefix("crypto.") {
            Some(member) => workcell_crypto::run(member, args, context),
            None => workcell_ops::run(name, args, context),
        }
    }

    fn launch(&self) -> Result<&Launch, Fault> {
        self.job().map(|job| &job.launch)
    }

    /// Gives the answer to a blocking request. Any other's comes through the event loop.
    fn ask(&self, id: RequestId, message: ToGate) -> Result<Value, Fault> {
        if id == BLOCKING_REQUEST {
            return self.control.ask_and_wait(message);
        }
        self.unanswered.update(|count| count.saturating_add(1));
        self.control.tell_gate(message);
        Ok(Value::Undefined)
    }

    fn write(&self, stream: Stream, mut bytes: Vec<u8>) -> Result<(), Fault> {
        let room =
            (self.launch()?.max_stdio_bytes + OUTPUT_SLACK_BYTES).saturating_sub(self.output_bytes.get());
        bytes.truncate(usize::try_from(room).unwrap_or(usize::MAX));
        if !bytes.is_empty() {
            self.output_bytes.update(|sent| sent + bytes.len() as u64);
            self.control.tell_gate(ToGate::Output(stream, bytes));
        }
        Ok(())
    }
}

impl Budget for State {
    fn reserve(&self, bytes: usize) -> Result<Reservation, Fault> {
        let meter = &self.control.meter;
        let charge = meter.try_charge(bytes).or_else(|| {
            workcell_engine::collect_garbage();
            meter.try_charge(bytes)
        });
        Ok(Box::new(charge.ok_or_else(|| self.memory_fault())?))
    }

    fn checkpoint(&self) -> Result<(), Fault> {
        self.control.checkpoint()
    }
}

fn read_fault(mut args: Args) -> Result<Fault, Fault> {
    let name = args.text()?;
    let mut fault = Fault::uncoded(args.text()?).named(&name);
    fault.code = args.optional(Args::text)?;
    fault.stack = args.optional(Args::text)?;
    Ok(fault)
}
