//! A backend's options. The host has checked them and filled in their defaults.

use std::sync::Arc;
use std::time::Duration;

use workcell_protocol::{Fault, GraphLimits, Profile};
use workcell_store::Retention;

use crate::fetch::{Credentials, Direct, Policy};
use crate::packages::Packages;
use crate::permissions::Permissions;

/// Far enough off to mean never, and near enough to add to an `Instant`.
const LONGEST_MS: f64 = 100.0 * 365.0 * 86_400_000.0;

pub struct Options {
    pub id: String,
    pub root: String,
    pub modules: Vec<(String, Configured)>,
    pub packages: Option<Packages>,
    pub permissions: Permissions,
    pub egress: Egress,
    pub children: ChildPolicy,
    pub profile: Profile,
    pub allow_eval: bool,
    pub call_log: bool,
    pub node_modules: bool,
    /// Sorted.
    pub compatibility_flags: Vec<String>,
    pub limits: Limits,
    pub graph: GraphLimits,
    pub retention: Retention,
}

#[derive(Default)]
pub struct Limits {
    pub max_cpu_ms: f64,
    pub max_host_call_ms: f64,
    pub max_memory_mb: u64,
    pub max_result_bytes: u64,
    pub max_env_bytes: u64,
    pub max_stdio_bytes: u64,
    pub max_capability_bytes: u64,
    pub max_capability_calls: u64,
    pub max_concurrent_capability_calls: u64,
    pub max_capability_request_bytes: u64,
    pub max_capability_response_bytes: u64,
    pub max_directory_entries: u64,
    pub covers_files: FileCoverage,
}

impl Limits {
    pub(crate) fn max_memory_bytes(&self) -> u64 {
        self.max_memory_mb.saturating_mul(1 << 20)
    }

    /// The most that one file call may carry either way, and the option that says so.
    pub(crate) fn file_call_bound(&self) -> (u64, &'static str) {
        if self.covers_files.call_bytes {
            (self.max_capability_bytes, "maxCapabilityBytes")
        } else {
            (self.max_memory_bytes(), "maxMemoryMb")
        }
    }
}

/// Which of the limits on host calls hold for `node:fs` too.
#[derive(Default)]
#[expect(clippy::struct_excessive_bools, reason = "one for each limit")]
pub struct FileCoverage {
    pub call_bytes: bool,
    pub calls: bool,
    pub request_bytes: bool,
    pub response_bytes: bool,
}

/// One value of the `modules` option. Its functions stay with the host.
pub enum Configured {
    Source(Arc<str>),
    /// The names that it exports.
    Object(Vec<String>),
    Factory,
}

/// The `run` option.
#[derive(Clone)]
pub struct ChildPolicy {
    pub allow: Option<Vec<String>>,
    pub max_children: u64,
}

/// Where a guest's `fetch` goes.
#[derive(Debug, PartialEq, Eq)]
pub enum Egress {
    None,
    Direct(Direct),
    /// The gateway itself stays with the host.
    Gateway,
}

impl Egress {
    /// The entries are checked here, by the parser that reads a guest's URLs.
    pub fn direct(
        allow: Option<&[String]>,
        credential_urls: &[String],
        max_host_call_ms: f64,
    ) -> Result<Self, Fault> {
        let policy = allow.map(|entries| Policy::listing("the backend option egress.allow", entries));
        let credentials = Credentials::new(credential_urls, max_host_call_ms)?;
        Ok(Self::Direct(Direct { policy: policy.transpose()?.unwrap_or_default(), credentials }))
    }

    pub(crate) fn as_direct(&self) -> Option<&Direct> {
        if let Self::Direct(rules) = self { Some(rules) } else { None }
    }

    pub(crate) fn describe_credentials(&self) -> Option<String> {
        self.as_direct()?.credentials.describe()
    }
}

pub(crate) fn invalid(message: impl Into<String>) -> Fault {
    Fault::new("ERR_INVALID_OPTION", message)
}

pub(crate) fn duration(ms: f64) -> Duration {
    Duration::from_secs_f64(ms.clamp(0.0, LONGEST_MS) / 1000.0)
}
