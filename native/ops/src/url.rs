//! WHATWG URLs, on the parser that Node uses.

use ada_url::{Idna, Url};
use workcell_protocol::{Args, Fault, Value};

use crate::{Context, unknown};

/// Escaping triples the text, which is then held by the parser, in `href` and in its parts.
const GROWTH: usize = 12;

/// `parse` and `set` give the parts of the URL, or `undefined` if there is no such URL.
pub(crate) fn run(member: &str, mut args: Args, context: &Context<'_>) -> Result<Value, Fault> {
    let (text, other) = (args.text()?, args.optional(Args::text)?);
    let size = text.len() + other.as_ref().map_or(0, String::len);
    let _work = context.budget.reserve(size.saturating_mul(GROWTH))?;
    Ok(match member {
        "parse" => Url::parse(&text, other.as_deref()).ok().as_ref().map(parts).into(),
        "set" => {
            let (value, part) = (other.unwrap_or_default(), args.text()?);
            let Ok(mut url) = Url::parse(&text, None) else { return Ok(Value::Undefined) };
            set(&mut url, &part, &value)?;
            parts(&url)
        }
        "toAscii" => Idna::ascii(&text).into(),
        "toUnicode" => Idna::unicode(&text).into(),
        _ => return Err(unknown(member)),
    })
}

/// In the order of `PARTS` in `web/url.ts`.
fn parts(url: &Url) -> Value {
    let parts = [
        url.href(),
        &url.origin(),
        url.protocol(),
        url.username(),
        url.password(),
        url.host(),
        url.hostname(),
        url.port(),
        url.pathname(),
        url.search(),
        url.hash(),
    ];
    Value::List(parts.map(Value::from).into())
}

fn set(url: &mut Url, part: &str, value: &str) -> Result<(), Fault> {
    // The standard has a setter ignore a value that it cannot use.
    match part {
        "protocol" => _ = url.set_protocol(value),
        "username" => _ = url.set_username(Some(value)),
        "password" => _ = url.set_password(Some(value)),
        "host" => _ = url.set_host(Some(value)),
        "hostname" => _ = url.set_hostname(Some(value)),
        "port" => _ = url.set_port(Some(value)),
        "pathname" => _ = url.set_pathname(Some(value)),
        "search" => url.set_search(Some(value)),
        "hash" => url.set_hash(Some(value)),
        _ => return Err(unknown(part)),
    }
    Ok(())
}
