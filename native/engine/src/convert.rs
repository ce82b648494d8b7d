//! Copies values between V8 and Rust.

use workcell_protocol::{Fault, Value};

use crate::bridge::{self, Kind, Local};

const MAX_LIST_DEPTH: usize = 4;
const LONG_TEXT: usize = 64 << 10;

pub(crate) enum Failure {
    Fault(Fault),
    /// V8 already has an exception to throw.
    Thrown,
}

fn checked(local: Local) -> Result<Local, Failure> {
    if local.slot == 0 { Err(Failure::Thrown) } else { Ok(local) }
}

/// Reads one call's arguments, and stops when the copies would be larger than the isolate may be.
pub(crate) struct Reader {
    pub(crate) bytes_left: usize,
}

impl Reader {
    /// # Safety
    /// Only inside a callback from V8, with one of its handles.
    pub(crate) unsafe fn read(&mut self, local: Local, depth: usize) -> Result<Value, Failure> {
        // SAFETY: the caller vouches for the handle, and each accessor is used on its own kind.
        unsafe {
            Ok(match bridge::kind_of(local) {
                Kind::Undefined => Value::Undefined,
                Kind::Null => Value::Null,
                Kind::True => Value::Bool(true),
                Kind::False => Value::Bool(false),
                Kind::Number => Value::Number(bridge::number_of(local)),
                Kind::Text => {
                    let length = self.spend(bridge::length_of(local))?;
                    Value::Text(long_ascii(local, length).unwrap_or_else(|| bridge::text_of(local)))
                }
                Kind::Bytes => {
                    let mut bytes = vec![0; self.spend(bridge::length_of(local))?];
                    let copied = bridge::copy_bytes(local, &mut bytes);
                    bytes.truncate(copied);
                    Value::Bytes(bytes)
                }
                Kind::List if depth < MAX_LIST_DEPTH => {
                    let length = bridge::length_of(local);
                    self.spend(length.saturating_mul(size_of::<Value>()))?;
                    let item = |index| self.read(checked(bridge::item_of(local, index))?, depth + 1);
                    Value::List((0..).take(length).map(item).collect::<Result<_, _>>()?)
                }
                _ => {
                    let message = "An argument must be a primitive, bytes or an array of them";
                    return Err(Failure::Fault(Fault::type_error("ERR_INVALID_ARG_TYPE", message)));
                }
            })
        }
    }

    fn spend(&mut self, bytes: usize) -> Result<usize, Failure> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(|| {
            let message = "An argument is larger than the memory limit (maxMemoryMb)";
            Failure::Fault(Fault::range_error("ERR_MEMORY_LIMIT", message))
        })?;
        Ok(bytes)
    }
}

/// Spares a long text its second copy, whose fresh pages cost more than the copying.
///
/// # Safety
/// Only inside a callback from V8, with the handle of a string.
unsafe fn long_ascii(local: Local, length: usize) -> Option<String> {
    let mut bytes = (length >= LONG_TEXT).then(|| vec![0; length])?;
    // SAFETY: the caller vouches for the handle.
    let is_ascii = unsafe { bridge::copy_bytes(local, &mut bytes) } == length && bytes.is_ascii();
    is_ascii.then(|| String::from_utf8(bytes).ok())?
}

/// # Safety
/// Only inside a callback from V8.
pub(crate) unsafe fn write(value: &Value) -> Result<Local, Failure> {
    // SAFETY: the callback has a handle scope, and no empty handle is passed on.
    checked(unsafe {
        match value {
            Value::Undefined => bridge::new_constant(Kind::Undefined),
            Value::Null => bridge::new_constant(Kind::Null),
            Value::Bool(flag) => bridge::new_constant(if *flag { Kind::True } else { Kind::False }),
            Value::Number(number) => bridge::new_number(*number),
            Value::Text(text) => bridge::new_text(text),
            Value::Bytes(bytes) => bridge::new_bytes(bytes),
            Value::Json(text) => bridge::parse_json(text),
            Value::List(items) => {
                bridge::new_list(&items.iter().map(|item| write(item)).collect::<Result<Vec<_>, _>>()?)
            }
        }
    })
}
