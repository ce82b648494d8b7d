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

/// What a port, or a place in one's queue, takes besides its payload.
const ENTRY_BYTES: usize = 256;

pub(crate) struct Parcel {
    pub(crate) parts: Vec<Value>,
    pub(crate) shared: Option<SharedMemory>,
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
    queue: VecDeque<(Arc<Parcel>, Arc<Charge>)>,
    _charge: Charge,
}

impl Port {
    fn announce(&self, id: PortId) {
        if let Some(listener) = &self.listener {
            listener.inbox.push(Event::Port(id));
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
            queue: VecDeque::new(),
            _charge: meter.charge(ENTRY_BYTES + name_bytes),
        };
        self.last_id = self.last_id.wrapping_add(1);
        self.ports.insert(self.last_id, port);
        self.last_id
    }

    fn owned(&mut self, id: PortId, agent: AgentId) -> Option<&mut Port> {
        self.ports.get_mut(&id).filter(|port| port.owner == Some(agent))
    }

    fn close(&mut self, id: PortId) {
        if let Some(Port { link: Link::To(peer_id), .. }) = self.ports.remove(&id)
            && let Some(peer) = self.ports.get_mut(&peer_id)
        {
            peer.link = Link::Broken;
            peer.announce(peer_id);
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
        let Some(sender) = table.ports.get(&from).filter(|port| port.owner == Some(agent)) else { return };
        let receivers: Vec<PortId> = match &sender.link {
            Link::To(peer) => vec![*peer],
            Link::Broadcast(name) => {
                let listens = |id: PortId, port: &Port| {
                    id != from && matches!(&port.link, Link::Broadcast(other) if other == name)
                };
                table.ports.iter().filter(|(id, port)| listens(**id, port)).map(|(id, _)| *id).collect()
            }
            Link::Broken => return,
        };
        let bytes = parcel.parts.iter().map(Value::footprint).sum::<usize>() + receivers.len() * ENTRY_BYTES;
        let entry = (Arc::new(parcel), Arc::new(meter.charge(bytes)));
        let places = std::iter::repeat_n(entry, receivers.len());
        for (id, entry) in receivers.into_iter().zip(places) {
            if let Some(port) = table.ports.get_mut(&id) {
                port.queue.push_back(entry);
                port.announce(id);
            }
        }
    }

    /// Has the owner told of all that waits in the port, and of all that comes.
    pub(crate) fn start(&self, agent: AgentId, id: PortId, control: &Arc<Control>) {
        let mut table = self.0.lock();
        let Some(port) = table.owned(id, agent).filter(|port| port.listener.is_none()) else { return };
        port.listener = Some(Arc::clone(control));
        let deliveries = port.queue.len() + usize::from(matches!(port.link, Link::Broken));
        (0..deliveries).for_each(|_| port.announce(id));
    }

    pub(crate) fn take(&self, agent: AgentId, id: PortId) -> Option<Delivery> {
        let mut table = self.0.lock();
        let port = table.owned(id, agent).filter(|port| port.listener.is_some())?;
        if let Some((parcel, _)) = port.queue.pop_front() {
            return Some(Delivery::Message(parcel));
        }
        matches!(port.link, Link::Broken).then(|| {
            table.close(id);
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
            table.close(id);
        }
    }

    pub(crate) fn close_all_of(&self, agent: AgentId) {
        let mut table = self.0.lock();
        let owned: Vec<_> =
            table.ports.iter().filter(|(_, port)| port.owner == Some(agent)).map(|(id, _)| *id).collect();
        owned.into_iter().for_each(|id| table.close(id));
    }

    pub(crate) fn clear(&self) {
        self.0.lock().ports.clear();
    }
}
