//! An agent's side of its ports.

use std::sync::Arc;

use workcell_engine::SharedMemory;
use workcell_protocol::{Args, Fault, Value};

use super::{Agent, State};
use crate::ports::{Delivery, Parcel, PortId};

impl State {
    pub(super) fn port_op(&self, name: &str, mut args: Args) -> Result<Value, Fault> {
        let job = self.job()?;
        let (ports, agent, meter) = (&job.family.ports, job.id, &self.control.meter);
        match name {
            "pair" => return Ok(Value::List(ports.open_pair(agent, meter).map(Value::from).into())),
            "broadcast" => return Ok(ports.open_broadcast(agent, meter, args.text()?).into()),
            "backlog" => return Ok(Value::count(ports.backlog(agent, args.integer()?) as u64)),
            "post" if self.control.has_ended() => {}
            "post" => {
                let (from, shared) = (args.integer()?, SharedMemory::take_exported());
                let inside = args.optional(|args| args.list()?.each(Args::integer))?.unwrap_or_default();
                ports.post(agent, meter, from, Parcel { parts: args.rest(), shared, ports: inside });
                // The guest lets go of what it transferred, and then asks for a check.
                return Ok(meter.is_over().into());
            }
            "receive" => {
                return Ok(ports.receive(agent, args.integer()?).map(open).map(Value::List).into());
            }
            "start" => ports.listen(agent, args.integer()?, &self.control, false),
            "pause" => ports.listen(agent, args.integer()?, &self.control, true),
            "release" => ports.release(agent, args.integer()?),
            "adopt" => ports.adopt(agent, args.integer()?),
            "close" => ports.close(agent, args.integer()?),
            _ => return Err(workcell_ops::unknown(name)),
        }
        Ok(Value::Undefined)
    }
}

impl Agent {
    /// The arguments of the hook that hands a port's next message over, or says that it has closed.
    pub(super) fn take_delivery(&self, port: PortId) -> Option<Vec<Value>> {
        let job = self.state.job().ok()?;
        let parts = match job.family.ports.take(job.id, port)? {
            Delivery::Closed => Vec::new(),
            Delivery::Message(parcel) => open(parcel),
        };
        Some([port.into()].into_iter().chain(parts).collect())
    }
}

/// Gives its parts, and leaves its shared memory for the guest to import.
fn open(parcel: Arc<Parcel>) -> Vec<Value> {
    parcel.shared.iter().for_each(SharedMemory::offer);
    // Only a broadcast has other takers.
    Arc::try_unwrap(parcel).map_or_else(|parcel| parcel.parts.clone(), |parcel| parcel.parts)
}
