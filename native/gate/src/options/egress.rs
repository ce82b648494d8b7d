//! The `egress` and `globalOutbound` options.

use serde_json::Value as Json;
use workcell_protocol::Fault;

use super::fields::{Fields, invalid};
use crate::fetch::{AllowEntry, Policy};

/// Where a guest's `fetch` goes.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Egress {
    None,
    Direct(Policy),
    /// The gateway itself stays with the host.
    Gateway,
}

const GATEWAY_RULE: &str = "an object with a fetch function";

/// The host writes a gateway as `{ "fetch": true }`.
fn is_gateway(value: &Json) -> bool {
    value["fetch"] == true
}

fn parse_allow(entries: &[String]) -> Result<Vec<AllowEntry>, Fault> {
    let refuse = |entry| {
        let rule = "host, host:port or *.domain, with an IPv6 address in brackets";
        invalid(format!("Each entry of the backend option egress.allow must be {rule}, not {entry:?}."))
    };
    entries.iter().map(|entry| AllowEntry::parse(entry).ok_or_else(|| refuse(entry))).collect()
}

/// `None` when neither option is given.
pub(super) fn parse(options: &mut Fields) -> Result<Option<Egress>, Fault> {
    let outbound =
        options.read("globalOutbound", &format!("null or {GATEWAY_RULE}"), |value| match value {
            Json::Null => Some(Egress::None),
            _ => is_gateway(value).then_some(Egress::Gateway),
        })?;
    let Some(mut fields) = options.object("egress")? else { return Ok(outbound) };
    if outbound.is_some() {
        return Err(invalid("The backend options egress and globalOutbound cannot both be given."));
    }
    let modes = ["none", "direct", "http-gateway"].map(|mode| (mode, mode));
    let egress = match fields.choice("mode", &modes)? {
        Some("none") => Egress::None,
        Some("direct") => {
            Egress::Direct(Policy { allow: fields.texts("allow")?.as_deref().map(parse_allow).transpose()? })
        }
        Some(_) => {
            fields.take("revision");
            let gateway =
                fields.read("gateway", GATEWAY_RULE, |value| is_gateway(value).then_some(Egress::Gateway))?;
            gateway.ok_or_else(|| {
                invalid(format!("The backend option egress.gateway must be {GATEWAY_RULE}."))
            })?
        }
        None => {
            return Err(invalid(
                "The backend option egress needs a mode: \"none\", \"direct\" or \"http-gateway\".",
            ));
        }
    };
    fields.finish()?;
    Ok(Some(egress))
}
