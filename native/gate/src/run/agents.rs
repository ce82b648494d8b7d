//! The gate's record of a run's agents, and of what each may do.

use std::collections::BTreeMap;

use workcell_protocol::{AgentId, TOP_AGENT, ToAgent};

use super::{Asker, Run, State};
use crate::permissions::Permissions;

pub(super) struct Worker {
    /// Its parent's request, which is answered when the worker ends.
    pub(super) owner: Asker,
    /// How the parent knows it.
    pub(super) port: u32,
    pub(super) permissions: Permissions,
    pub(super) memory_mb: u64,
}

#[derive(Default)]
pub(super) struct Workers {
    /// Ids only rise, so a parent comes before its workers.
    pub(super) live: BTreeMap<AgentId, Worker>,
    pub(super) last_id: AgentId,
}

impl State {
    /// False for a worker that has ended, and for every agent once the run is ending.
    pub(super) fn has_agent(&self, agent: AgentId) -> bool {
        self.is_live() && (agent == TOP_AGENT || self.workers.live.contains_key(&agent))
    }
}

impl Run {
    /// `None` for an agent that the gate does not know, or no longer does.
    pub(super) fn permissions_of(&self, agent: AgentId) -> Option<Permissions> {
        if agent == TOP_AGENT {
            return Some(self.permissions);
        }
        self.state.lock().workers.live.get(&agent).map(|worker| worker.permissions)
    }

    /// Ends all that an agent has, and all its workers with theirs. Gives its record if it is a worker.
    pub(super) fn dismiss(&self, state: &mut State, agent: AgentId) -> Option<Worker> {
        let mut gone = vec![agent];
        for (&id, worker) in state.workers.live.range(agent..) {
            if gone.contains(&worker.owner.agent) {
                gone.push(id);
            }
        }
        let record = state.workers.live.remove(&agent);
        for id in gone {
            state.workers.live.remove(&id);
            if id != TOP_AGENT {
                self.tell(id, ToAgent::Abandon);
            }
            if let Some(children) = &mut state.children {
                children.drop_agent(id);
            }
            if let Some(fetches) = &mut state.fetches {
                fetches.drop_agent(id);
            }
        }
        record
    }
}
