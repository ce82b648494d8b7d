//! A backend's options, validated.

mod egress;
mod fields;
mod modules;

use serde_json::Value as Json;
use workcell_protocol::Fault;
use workcell_store::Retention;

pub(crate) use egress::Egress;
use fields::{Fields, whole};
pub(crate) use fields::{duration, invalid};
pub(crate) use modules::Configured;

use crate::permissions::{Permission, Permissions};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;

/// Leaves room for an error that says something.
const MIN_CAPABILITY_BYTES: u64 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Isolation {
    Thread,
    Process,
}

pub struct Options {
    pub id: String,
    pub isolation: Isolation,
    pub limits: Limits,
    pub(crate) root: String,
    pub(crate) modules: Vec<(String, Configured)>,
    pub(crate) permissions: Permissions,
    pub(crate) egress: Egress,
    pub(crate) children: ChildPolicy,
    pub(crate) allow_eval: bool,
    pub(crate) node_modules: bool,
    pub(crate) graph: workcell_graph::Limits,
    pub(crate) retention: Retention,
}

pub struct Limits {
    pub max_timeout_ms: f64,
    pub default_timeout_ms: f64,
    pub max_cpu_ms: f64,
    pub max_host_call_ms: f64,
    pub max_memory_mb: u64,
    pub max_input_bytes: u64,
    pub max_result_bytes: u64,
    pub max_stdin_bytes: u64,
    pub max_env_bytes: u64,
    pub max_stdio_bytes: u64,
    pub max_capability_bytes: u64,
    pub max_capability_calls: u64,
    pub max_concurrent_capability_calls: u64,
    pub max_capability_request_bytes: u64,
    pub max_capability_response_bytes: u64,
    pub max_directory_entries: u64,
    pub max_execution_subscribers: u64,
}

/// The `run` option.
#[derive(Clone)]
pub(crate) struct ChildPolicy {
    pub(crate) allow: Option<Vec<String>>,
    pub(crate) max_children: u64,
}

impl Options {
    /// Whether a run can have any use for the application's environment.
    pub fn needs_host_env(&self) -> bool {
        self.permissions.has(Permission::Env) || self.permissions.has(Permission::Run)
    }

    /// Reads the JSON that the host makes of the constructor's argument.
    pub fn parse(json: &str) -> Result<Self, Fault> {
        let json = serde_json::from_str(json)
            .map_err(|error| invalid(format!("Unreadable backend options: {error}")))?;
        let mut fields = Fields::of(json)?;
        let isolations = [("thread", Isolation::Thread), ("process", Isolation::Process)];
        let flags = fields.texts("compatibilityFlags")?;
        let (permissions, egress) = parse_authority(&mut fields)?;
        let options = Self {
            id: fields.text("id")?.unwrap_or_else(|| "worker-javascript".into()),
            isolation: fields.choice("isolation", &isolations)?.unwrap_or(Isolation::Thread),
            limits: parse_limits(&mut fields)?,
            root: fields
                .read("root", "a string", |root| root.as_str().map(str::to_owned))?
                .unwrap_or_else(|| "/workspace".into()),
            modules: parse_modules(&mut fields)?,
            permissions,
            egress,
            children: parse_child_policy(&mut fields)?,
            allow_eval: fields.read("allowEval", "a boolean", Json::as_bool)?.unwrap_or(false),
            node_modules: flags.is_none_or(|flags| {
                flags.iter().any(|flag| flag == "nodejs_compat" || flag == "nodejs_compat_v2")
            }),
            graph: workcell_graph::Limits {
                max_modules: fields.count("maxModules", 128)?,
                max_import_depth: fields.count("maxImportDepth", 32)?,
                max_source_bytes: fields.bytes("maxSourceBytes", MIB)?,
            },
            retention: Retention {
                max_age_ms: fields
                    .number("retentionMs")?
                    .map_or(3_600_000, |ms| whole(ms.ceil()).cast_signed()),
                max_count: fields.count("maxRetainedExecutions", 100)?,
            },
        };
        check_inert_options(&mut fields)?;
        fields.finish()?;
        Ok(options)
    }
}

fn parse_limits(fields: &mut Fields) -> Result<Limits, Fault> {
    let max_timeout_ms = fields.number("maxTimeoutMs")?.unwrap_or(180_000.0);
    let limits = Limits {
        max_timeout_ms,
        default_timeout_ms: fields.number("defaultTimeoutMs")?.unwrap_or(max_timeout_ms.min(60_000.0)),
        max_cpu_ms: fields.number("maxCpuMs")?.unwrap_or(max_timeout_ms),
        max_host_call_ms: fields.number("maxHostCallMs")?.unwrap_or(max_timeout_ms),
        max_memory_mb: fields.count("maxMemoryMb", 128)?,
        max_input_bytes: fields.bytes("maxInputBytes", MIB)?,
        max_result_bytes: fields.bytes("maxResultBytes", MIB)?,
        max_stdin_bytes: fields.bytes("maxStdinBytes", 256 * KIB)?,
        max_env_bytes: fields.bytes("maxEnvBytes", MIB)?,
        max_stdio_bytes: fields.bytes("maxStdioBytes", MIB)?,
        max_capability_bytes: fields.bytes("maxCapabilityBytes", MIB)?,
        max_capability_calls: fields.count("maxCapabilityCalls", 256)?,
        max_concurrent_capability_calls: fields.count("maxConcurrentCapabilityCalls", 32)?,
        max_capability_request_bytes: fields.bytes("maxCapabilityRequestBytes", 8 * MIB)?,
        max_capability_response_bytes: fields.bytes("maxCapabilityResponseBytes", 8 * MIB)?,
        max_directory_entries: fields.count("maxDirectoryEntries", 1024)?,
        max_execution_subscribers: fields.count("maxExecutionSubscribers", 8)?,
    };
    if limits.default_timeout_ms > max_timeout_ms {
        return Err(invalid(format!(
            "The backend option defaultTimeoutMs cannot exceed maxTimeoutMs, {max_timeout_ms}."
        )));
    }
    if limits.max_capability_bytes < MIN_CAPABILITY_BYTES {
        return Err(invalid(format!(
            "The backend option maxCapabilityBytes must be at least {MIN_CAPABILITY_BYTES}."
        )));
    }
    Ok(limits)
}

fn parse_modules(fields: &mut Fields) -> Result<Vec<(String, Configured)>, Fault> {
    // The host lists them under "entries", because a JSON object would lose their order.
    let read = |value: &Json| {
        serde_json::from_value::<Vec<(String, Configured)>>(value.get("entries")?.clone()).ok()
    };
    let modules = fields.read("modules", "an object", read)?.unwrap_or_default();
    modules.iter().try_for_each(|(key, module)| module.check(key))?;
    Ok(modules)
}

/// What the backend's runs may do: the named permissions, and those that `access` and egress imply.
fn parse_authority(fields: &mut Fields) -> Result<(Permissions, Egress), Fault> {
    let named =
        fields.take("permissions").map(|names| Permissions::parse(&names)).transpose()?.unwrap_or_default();
    let can_write = fields.choice("access", &[("read-write", true), ("read", false)])?.unwrap_or(true);
    if named.has(Permission::Write) && !can_write {
        return Err(invalid("The backend option permissions names \"write\", but access is \"read\"."));
    }
    let egress = match (egress::parse(fields)?, named.has(Permission::Net)) {
        (Some(Egress::None), true) => {
            return Err(invalid(
                "The backend option permissions names \"net\", but egress or globalOutbound is off.",
            ));
        }
        (Some(egress), _) => egress,
        (None, true) => Egress::Direct(crate::fetch::Policy::default()),
        (None, false) => Egress::None,
    };
    let permissions = named
        .with(Permission::Read, true)
        .with(Permission::Write, can_write)
        .with(Permission::Net, egress != Egress::None)
        .with(Permission::Listen, false);
    Ok((permissions, egress))
}

fn parse_child_policy(fields: &mut Fields) -> Result<ChildPolicy, Fault> {
    let Some(mut run) = fields.object("run")? else {
        return Ok(ChildPolicy { allow: None, max_children: u64::MAX });
    };
    let policy =
        ChildPolicy { allow: run.texts("allow")?, max_children: run.count("maxChildren", u64::MAX)? };
    run.finish()?;
    Ok(policy)
}

/// Options that change nothing here, and are accepted so that programs for Cloudflare load.
fn check_inert_options(fields: &mut Fields) -> Result<(), Fault> {
    let is_date = |date: &&str| {
        date.len() == 10
            && date.bytes().zip("0000-00-00".bytes()).all(|(byte, shape)| match shape {
                b'-' => byte == b'-',
                _ => byte.is_ascii_digit(),
            })
    };
    fields.take("loader");
    fields.choice("onInterrupt", &[("fail", ())])?;
    fields.read("compatibilityDate", "a date as YYYY-MM-DD", |value| {
        value.as_str().filter(is_date).map(drop)
    })?;
    fields.read("keepAliveIntervalMs", "at least 0 and below 900000", |value| {
        value.as_f64().filter(|ms| (0.0..900_000.0).contains(ms))
    })?;
    Ok(())
}
