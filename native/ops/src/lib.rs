//! Computation that Rust does for a guest, within the guest's memory and time.
//!
//! An op runs on the isolate's thread, perhaps in a helper process, so it touches nothing outside itself.

mod codec;
mod context;
mod text;
mod url;
mod wasm;
mod zlib;

use workcell_protocol::{Args, Fault, Value};

pub use context::{Budget, Context, Reservation, Resources};

/// Runs the op with this name, which is a family and a member, such as `resource.close`.
pub fn run(name: &str, mut args: Args, context: &mut Context<'_>) -> Result<Value, Fault> {
    match name.split_once('.') {
        Some(("codec", member)) => codec::run(member, args, context),
        Some(("resource", "close")) => Ok(context.close(args.integer()?).into()),
        Some(("text", member)) => text::run(member, args, context),
        Some(("url", member)) => url::run(member, args, context),
        Some(("wasm", member)) => wasm::run(member, args, context),
        Some(("zlib", member)) => zlib::run(member, args, context),
        _ => Err(unknown(name)),
    }
}

pub fn unknown(name: &str) -> Fault {
    Fault::internal(format!("there is no operation {name}"))
}
