//! Message ports and broadcast channels among the agents of one run.
//!
//! A message waits in its port, which can change hands. The owner is told once for each, and takes it
//! in a turn of its own. Until then it counts against its sender's memory.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use workcell_engine::{Charge, Meter, SharedMemory};
use workcell_protocol::{AgentId, Value};

use crate::control::{Control, Event};

pub(crate) type PortId = u32;

/// What a port takes besides its name.
const PORT_BYTES: usize = 256;

/// What a place in a port's queue takes besides its payload, and also what a notice takes.
const ENTRY_BYTES: usize = 128;

/// Tells an agent that a port has deliveries. It can outlast the port, so it has a charge of its own.
pub(crate) struct Notice {
    pub(crate) port: PortId,
    pub(crate) deliveries: usize,
    _charge: Charge,
}

pub(crate) struct Parcel {
    pub(crate) parts: Vec<Value>,
    pub(crate) shared: Option<SharedMemory>,
    /// The ports inside it, which close if it is never taken.
    pub(crate) ports: Vec<PortId>,
}

pub(crate) enum Delivery {
    Message(Arc<Parcel>),
    /// The other end has closed, and nothing is left to take.
    Closed,
}

enum Link {
    To(PortId),
    Broadcast(String),
    Broken,
}

struct Port {
    link: Link,
    /// `None` while the port is inside a message.
    owner: Option<AgentId>,
    /// The owner, once it has started the port.
    listener: Option<Arc<Control>>,
    /// Its messages wait, and the listener hears only of its closing.
    is_paused: bool,
    queue: VecDeque<(Arc<Parcel>, Arc<Charge>)>,
    charge: Charge,
}

impl Port {
    fn announce(&self, port: PortId, deliveries: usize, charge: impl FnOnce() -> Charge) {
        if let Some(listener) = self.listener.as_ref().filter(|_| deliveries > 0) {
            listener.inbox.push(Event::Port(Notice { port, deliveries, _charge: charge() }));
        }
    }
}

#[derive(Default)]
struct Table {
    ports: BTreeMap<PortId, Port>,
    last_id: PortId,
}

impl Table {
    fn open(&mut self, link: Link, owner: AgentId, meter: &Arc<Meter>) -> PortId {
        let name_bytes = if let Link::Broadcast(name) = &link { name.len() } else { 0 };
        let port = Port {
            link,
            owner: Some(owner),
            listener: None,
            is_paused: false,
            queue: VecDeque::new(),
            charge: meter.charge(PORT_BYTES + name_bytes),
        };
        self.last_id = self.last_id.wrapping_add(1);
        self.ports.insert(self.last_id, port);
        self.last_id
    }

    fn owned(&mut self, id: PortId, agent: AgentId) -> Option<&mut Port> {
        self.ports.get_mut(&id).filter(|port| port.owner == Some(agent))
    }

    fn stranded_in(&self, parcel: &Parcel) -> Vec<PortId> {
        let has_no_owner = |id: &PortId| self.ports.get(id).is_some_and(|port| port.owner.is_none());
        parcel.ports.iter().copied().filter(has_no_owner).collect()
    }

    /// Closes these, and the ports inside the messages that they drop.
    fn close(&mut self, mut ids: Vec<PortId>) {
        while let Some(id) = ids.pop() {
            let Some(Port { link, queue, charge, .. }) = self.ports.remove(&id) else { continue };
            ids.extend(queue.iter().flat_map(|(parcel, _)| self.stranded_in(parcel)));
            if let Link::To(peer_id) = link
                && let Some(peer) = self.ports.get_mut(&peer_id)
            {
                peer.link = Link::Broken;
                peer.announce(peer_id, 1, || charge);
            }
        }
    }
}

/// An agent can use only the ports that it owns. For any other, each method does nothing.
#[derive(Default)]
pub(crate) struct Ports(Mutex<Table>);

impl Ports {
    pub(crate) fn open_pair(&self, agent: AgentId, meter: &Arc<Meter>) -> [PortId; 2] {
        let mut table = self.0.lock();
        let next = table.last_id.wrapping_add(2);
        let first = table.open(Link::To(next), agent, meter);
        [first, table.open(Link::To(first), agent, meter)]
    }

    pub(crate) fn open_broadcast(&self, agent: AgentId, meter: &Arc<Meter>, name: String) -> PortId {
        self.0.lock().open(Link::Broadcast(name), agent, meter)
    }

    pub(crate) fn post(&self, agent: AgentId, meter: &Arc<Meter>, from: PortId, parcel: Parcel) {
        let mut table = self.0.lock();
        let sender = table.ports.get(&from).filter(|port| port.owner == Some(agent));
        let receivers: Vec<PortId> = match sender.map(|port| &port.link) {
            Some(Link::To(peer)) => vec![*peer],
            Some(Link::Broadcast(name)) => {
                let listens = |id: PortId, port: &Port| {
                    id != from && matches!(&port.link, Link::Broadcast(other) if other == name)
                };
                table.ports.iter().filter(|(id, port)| listens(**id, port)).map(|(id, _)| *id).collect()
            }
            Some(Link::Broken) | None => {
                let stranded = table.stranded_in(&parcel);
                return table.close(stranded);
            }
        };
        let bytes = parcel.parts.iter().map(Value::footprint).sum::<usize>() + receivers.len() * ENTRY_BYTES;
        let entry = (Arc::new(parcel), Arc::new(meter.charge(bytes)));
        let places = std::iter::repeat_n(entry, receivers.len());
        for (id, entry) in receivers.into_iter().zip(places) {
            if let Some(port) = table.ports.get_mut(&id) {
                port.queue.push_back(entry);
                port.announce(id, 1, || meter.charge(ENTRY_BYTES));
            }
        }
    }

    /// Has the owner told of all that waits in the port, and of all that comes.
    pub(crate) fn listen(&self, agent: AgentId, id: PortId, control: &Arc<Control>, is_paused: bool) {
        let mut table = self.0.lock();
        let Some(port) = table.owned(id, agent) else { return };
        let was_flowing = port.listener.replace(Arc::clone(control)).is_some() && !port.is_paused;
        port.is_paused = is_paused;
        if !was_flowing {
            let deliveries = port.queue.len() + usize::from(matches!(port.link, Link::Broken));
            port.announce(id, deliveries, || control.meter.charge(ENTRY_BYTES));
        }
    }

    /// The next message, whether or not the owner listens.
    pub(crate) fn receive(&self, agent: AgentId, id: PortId) -> Option<Arc<Parcel>> {
        self.0.lock().owned(id, agent)?.queue.pop_front().map(|(parcel, _)| parcel)
    }

    pub(crate) fn take(&self, agent: AgentId, id: PortId) -> Option<Delivery> {
        let mut table = self.0.lock();
        let is_due = |port: &&mut Port| port.listener.is_some() && (!port.is_paused || port.queue.is_empty());
        let port = table.owned(id, agent).filter(is_due)?;
        if let Some((parcel, _)) = port.queue.pop_front() {
            return Some(Delivery::Message(parcel));
        }
        matches!(port.link, Link::Broken).then(|| {
            table.close(vec![id]);
            Delivery::Closed
        })
    }

    /// Messages that were posted from this port and have not been taken.
    pub(crate) fn backlog(&self, agent: AgentId, id: PortId) -> usize {
        let mut table = self.0.lock();
        let Some(Link::To(peer)) = table.owned(id, agent).map(|port| &port.link) else { return 0 };
        let peer = *peer;
        table.ports.get(&peer).map_or(0, |peer| peer.queue.len())
    }

    /// Gives the port up, with its messages, for another agent to adopt.
    pub(crate) fn release(&self, agent: AgentId, id: PortId) {
        if let Some(port) = self.0.lock().owned(id, agent) {
            (port.owner, port.listener) = (None, None);
        }
    }

    pub(crate) fn adopt(&self, agent: AgentId, id: PortId) {
        if let Some(port) = self.0.lock().ports.get_mut(&id) {
            port.owner.get_or_insert(agent);
        }
    }

    pub(crate) fn close(&self, agent: AgentId, id: PortId) {
        let mut table = self.0.lock();
        if table.owned(id, agent).is_some() {
            table.close(vec![id]);
        }
    }

    pub(crate) fn close_all_of(&self, agent: AgentId) {
        let mut table = self.0.lock();
        let owned: Vec<_> =
            table.ports.iter().filter(|(_, port)| port.owner == Some(agent)).map(|(id, _)| *id).collect();
        table.close(owned);
    }

    pub(crate) fn clear(&self) {
        self.0.lock().ports.clear();
    }
}
