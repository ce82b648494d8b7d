//! The messages between the gate and a helper process, as bytes.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::{AgentId, Fault, Launch, ToAgent, ToGate, Value};

/// Names a run among those of one helper.
pub type RunNumber = u64;

#[derive(Debug, Serialize, Deserialize)]
pub enum ToHelper {
    Warm { memory_mb: u64 },
    Start { run: RunNumber, memory_mb: u64, launch: Box<Launch> },
    Agent { run: RunNumber, to: AgentId, message: ToAgent },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromHelper {
    /// The first message, sent once the helper has locked itself in. It names each protection that it lacks.
    Ready {
        missing: Vec<Protection>,
    },
    Agent {
        run: RunNumber,
        from: AgentId,
        message: ToGate,
    },
    /// A thread or its memory is lost, so the helper should be replaced.
    Tainted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Protection {
    Landlock,
    Seccomp,
}

/// A few bytes could otherwise stand for a value that overflows the stack, or takes far more memory.
#[derive(Clone, Copy)]
struct Allowance {
    depth: usize,
    items: usize,
}

const UNLIMITED: Allowance = Allowance { depth: usize::MAX, items: usize::MAX };
const FROM_HELPER: Allowance = Allowance { depth: 8, items: 1 << 17 };

thread_local! {
    static LEFT: Cell<Allowance> = const { Cell::new(UNLIMITED) };
}

/// The message, behind its length in four bytes.
pub fn frame(message: &impl Serialize) -> Result<Vec<u8>, Fault> {
    let mut bytes = postcard::to_extend(message, vec![0; 4]).map_err(Fault::internal)?;
    let length = u32::try_from(bytes.len() - 4).map_err(Fault::internal)?;
    bytes[..4].copy_from_slice(&length.to_le_bytes());
    Ok(bytes)
}

impl ToHelper {
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        decode(bytes, UNLIMITED)
    }
}

impl FromHelper {
    /// A guest may have taken the helper over, so `bytes` can be anything.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        decode(bytes, FROM_HELPER)
    }
}

impl ToGate {
    /// Whether the gate would decode this.
    pub fn is_within_wire_limits(&self) -> bool {
        fn count(items: &[Value]) -> usize {
            items.iter().map(|item| if let Value::List(inner) = item { 1 + count(inner) } else { 1 }).sum()
        }
        match self {
            Self::Call { args, .. } | Self::Request { args, .. } => count(args) <= FROM_HELPER.items,
            _ => true,
        }
    }
}

fn decode<T: DeserializeOwned>(bytes: &[u8], allowance: Allowance) -> Option<T> {
    LEFT.set(allowance);
    postcard::take_from_bytes(bytes).ok().filter(|(_, rest)| rest.is_empty()).map(|(message, _)| message)
}

/// Reads a list of values, within what is left of the message's allowance.
pub(crate) fn list<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Value>, D::Error> {
    struct Items;

    impl<'de> Visitor<'de> for Items {
        type Value = Vec<Value>;

        fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
            formatter.write_str("a list of values")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Vec<Value>, A::Error> {
            let spend = |count: usize| count.checked_sub(1).ok_or_else(|| de::Error::custom("too large"));
            let depth = LEFT.get().depth;
            LEFT.set(Allowance { depth: spend(depth)?, ..LEFT.get() });
            let mut items = Vec::new();
            while let Some(item) = source.next_element()? {
                LEFT.set(Allowance { items: spend(LEFT.get().items)?, ..LEFT.get() });
                items.push(item);
            }
            LEFT.set(Allowance { depth, ..LEFT.get() });
            Ok(items)
        }
    }

    deserializer.deserialize_seq(Items)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(args: Vec<Value>) -> Vec<u8> {
        let message = ToGate::Request { id: 1, service: "import".into(), args };
        frame(&FromHelper::Agent { run: 2, from: 0, message }).unwrap().split_off(4)
    }

    #[test]
    fn values_survive_the_wire() {
        let args =
            vec![Value::Bytes(vec![0, 255]), Value::List(vec!["é".into(), (-0.5).into()]), Value::Null];
        let Some(FromHelper::Agent { run: 2, message: ToGate::Request { args: read, .. }, .. }) =
            FromHelper::decode(&request(args.clone()))
        else {
            panic!("not the message that was sent");
        };
        assert_eq!(read, args);
    }

    #[test]
    fn a_cut_or_padded_message_is_refused() {
        let bytes = request(vec!["text".into()]);
        assert!((0..bytes.len()).all(|length| FromHelper::decode(&bytes[..length]).is_none()));
        assert!(FromHelper::decode(&[bytes, vec![0]].concat()).is_none());
    }

    #[test]
    fn deep_nesting_is_refused_without_recursing() {
        let mut bytes = request(vec![Value::List(Vec::new())]);
        let list_tag = bytes[bytes.len() - 2];
        bytes.truncate(bytes.len() - 2);
        bytes.extend([list_tag, 1].repeat(1_000_000));
        assert!(FromHelper::decode(&bytes).is_none());
    }

    #[test]
    fn too_many_items_are_refused() {
        assert!(FromHelper::decode(&request(vec![Value::Null; FROM_HELPER.items])).is_some());
        assert!(FromHelper::decode(&request(vec![Value::Null; FROM_HELPER.items + 1])).is_none());
    }
}
