//! The options of a backend and of a run, as `js/host/backends/javascript` has checked them.

use napi::bindgen_prelude::Uint8ArraySlice;
use napi_derive::napi;
use workcell_gate::{
    ChildPolicy, Configured, Egress, FileCoverage, Limits, Options, Packages, Permissions, RunRequest,
};
use workcell_protocol::{Entry, Fault, GraphLimits};
use workcell_store::Retention;

#[napi(object, object_to_js = false)]
pub struct BackendOptions {
    pub id: String,
    pub root: String,
    pub modules: Vec<(String, ModuleOption)>,
    pub packages: Option<PackagesOption>,
    /// With those that `access` and `egress` imply.
    pub permissions: Vec<String>,
    pub egress: EgressOption,
    pub allowed_programs: Option<Vec<String>>,
    pub max_children: i64,
    pub profile: Profile,
    pub allow_eval: bool,
    pub call_log: bool,
    pub node_modules: bool,
    /// Sorted.
    pub compatibility_flags: Vec<String>,
    pub max_cpu_ms: f64,
    pub max_host_call_ms: f64,
    pub max_memory_mb: i64,
    pub max_modules: i64,
    pub max_import_depth: i64,
    pub max_source_bytes: i64,
    pub max_result_bytes: i64,
    pub max_env_bytes: i64,
    pub max_stdio_bytes: i64,
    pub max_capability_bytes: i64,
    pub max_capability_calls: i64,
    pub max_concurrent_capability_calls: i64,
    pub max_capability_request_bytes: i64,
    pub max_capability_response_bytes: i64,
    pub max_directory_entries: i64,
    pub covers_files: CoversFiles,
    pub retention_ms: i64,
    pub max_retained_executions: i64,
}

#[napi(object, object_to_js = false)]
pub struct PackagesOption {
    pub names: Vec<String>,
    /// An absolute path.
    pub from: String,
}

/// Which of the limits on host calls hold for `node:fs` too.
#[napi(object, object_to_js = false)]
#[expect(clippy::struct_excessive_bools, reason = "one for each limit")]
pub struct CoversFiles {
    pub call_bytes: bool,
    pub calls: bool,
    pub request_bytes: bool,
    pub response_bytes: bool,
}

#[napi(string_enum = "lowercase")]
pub enum Profile {
    Node,
    Workers,
    Shell,
}

#[napi(discriminant = "kind", discriminant_case = "camelCase", object_to_js = false)]
pub enum ModuleOption {
    Source { text: String },
    Object { exports: Vec<String> },
    Factory,
}

#[napi(discriminant = "mode", discriminant_case = "kebab-case", object_to_js = false)]
pub enum EgressOption {
    None,
    Direct { allow: Option<Vec<String>>, credential_urls: Option<Vec<String>> },
    HttpGateway,
}

impl TryFrom<BackendOptions> for Options {
    type Error = Fault;

    fn try_from(given: BackendOptions) -> Result<Self, Fault> {
        let configured = |module| match module {
            ModuleOption::Source { text } => Configured::Source(text.into()),
            ModuleOption::Object { exports } => Configured::Object(exports),
            ModuleOption::Factory => Configured::Factory,
        };
        let CoversFiles { call_bytes, calls, request_bytes, response_bytes } = given.covers_files;
        Ok(Self {
            id: given.id,
            compatibility_flags: given.compatibility_flags,
            root: given.root,
            modules: given.modules.into_iter().map(|(key, module)| (key, configured(module))).collect(),
            packages: given
                .packages
                .map(|PackagesOption { names, from }| Packages::new(names, from.as_ref()))
                .transpose()?,
            permissions: Permissions::parse(&given.permissions)?,
            egress: match given.egress {
                EgressOption::None => Egress::None,
                EgressOption::Direct { allow, credential_urls } => Egress::direct(
                    allow.as_deref(),
                    &credential_urls.unwrap_or_default(),
                    given.max_host_call_ms,
                )?,
                EgressOption::HttpGateway => Egress::Gateway,
            },
            children: ChildPolicy {
                allow: given.allowed_programs,
                max_children: given.max_children.unsigned_abs(),
            },
            profile: match given.profile {
                Profile::Node => workcell_protocol::Profile::Node,
                Profile::Workers => workcell_protocol::Profile::Workers,
                Profile::Shell => workcell_protocol::Profile::Shell,
            },
            allow_eval: given.allow_eval,
            call_log: given.call_log,
            node_modules: given.node_modules,
            limits: Limits {
                max_cpu_ms: given.max_cpu_ms,
                max_host_call_ms: given.max_host_call_ms,
                max_memory_mb: given.max_memory_mb.unsigned_abs(),
                max_result_bytes: given.max_result_bytes.unsigned_abs(),
                max_env_bytes: given.max_env_bytes.unsigned_abs(),
                max_stdio_bytes: given.max_stdio_bytes.unsigned_abs(),
                max_capability_bytes: given.max_capability_bytes.unsigned_abs(),
                max_capability_calls: given.max_capability_calls.unsigned_abs(),
                max_concurrent_capability_calls: given.max_concurrent_capability_calls.unsigned_abs(),
                max_capability_request_bytes: given.max_capability_request_bytes.unsigned_abs(),
                max_capability_response_bytes: given.max_capability_response_bytes.unsigned_abs(),
                max_directory_entries: given.max_directory_entries.unsigned_abs(),
                covers_files: FileCoverage { call_bytes, calls, request_bytes, response_bytes },
            },
            graph: GraphLimits {
                max_modules: given.max_modules.unsigned_abs(),
                max_import_depth: given.max_import_depth.unsigned_abs(),
                max_source_bytes: given.max_source_bytes.unsigned_abs(),
            },
            retention: Retention {
                max_age_ms: given.retention_ms,
                max_count: given.max_retained_executions.unsigned_abs(),
            },
        })
    }
}

#[napi(string_enum = "lowercase")]
pub enum Language {
    Js,
    Ts,
}

/// The time zone and locale that a run has to be given, because the engine's own are others.
#[napi(object, object_to_js = false)]
pub struct Region {
    pub time_zone: String,
    pub sets_locale: bool,
}

#[napi(string_enum = "camelCase")]
pub enum Arrival {
    Direct,
    Queued,
    CancelledInQueue,
}

#[napi(string_enum = "kebab-case")]
pub enum Commit {
    Always,
    OnSuccess,
    Never,
}

#[napi(string_enum = "camelCase")]
pub enum OnInterrupt {
    Fail,
    Restart,
    Replay,
}

/// What a run that resumes takes from this process.
#[napi(object, object_to_js = false)]
pub struct Surroundings {
    pub arrival: Arrival,
    pub host_env: Option<Vec<(String, String)>>,
    /// As for a run with no time zone of its own.
    pub region: Option<Region>,
}

impl From<Region> for workcell_protocol::Region {
    fn from(Region { time_zone, sets_locale }: Region) -> Self {
        Self { time_zone, sets_locale }
    }
}

impl From<Arrival> for workcell_gate::Arrival {
    fn from(arrival: Arrival) -> Self {
        match arrival {
            Arrival::Direct => Self::Direct,
            Arrival::Queued => Self::Queued,
            Arrival::CancelledInQueue => Self::CancelledInQueue,
        }
    }
}

#[napi(object, object_to_js = false)]
pub struct ExecRequest<'scope> {
    pub id: String,
    pub source: String,
    /// A workspace file to run in place of `source`.
    pub file: Option<String>,
    pub args: Option<Vec<String>>,
    pub cwd: Option<String>,
    /// JSON text.
    pub input: String,
    /// JSON text.
    pub env: Option<String>,
    pub stdin: Option<Uint8ArraySlice<'scope>>,
    pub streams_stdin: bool,
    pub region: Option<Region>,
    pub timeout_ms: f64,
    pub language: Option<Language>,
    pub permissions: Option<Vec<String>>,
    pub host_env: Option<Vec<(String, String)>>,
    pub commit: Commit,
    pub on_interrupt: OnInterrupt,
    pub arrival: Arrival,
}

impl TryFrom<ExecRequest<'_>> for RunRequest {
    type Error = Fault;

    fn try_from(request: ExecRequest<'_>) -> Result<Self, Fault> {
        // Taken apart by name, so that a new field cannot go unused.
        let ExecRequest {
            id,
            source,
            file,
            args,
            cwd,
            input,
            env,
            stdin,
            streams_stdin,
            region,
            timeout_ms,
            language,
            permissions,
            host_env,
            commit,
            on_interrupt,
            arrival,
        } = request;
        let language = language.map(|language| match language {
            Language::Js => workcell_protocol::Language::JavaScript,
            Language::Ts => workcell_protocol::Language::TypeScript,
        });
        Ok(Self {
            id,
            entry: file.map_or(Entry::Text { source, language }, Entry::File),
            args: args.unwrap_or_default(),
            cwd,
            input,
            env,
            stdin: (!streams_stdin).then(|| stdin.map(|bytes| bytes.to_vec()).unwrap_or_default()),
            region: region.map(Into::into),
            timeout_ms,
            permissions: permissions.as_deref().map(Permissions::parse).transpose()?,
            host_env: host_env.into_iter().flatten().collect(),
            commit: match commit {
                Commit::Always => workcell_gate::Commit::Always,
                Commit::OnSuccess => workcell_gate::Commit::OnSuccess,
                Commit::Never => workcell_gate::Commit::Never,
            },
            on_interrupt: match on_interrupt {
                OnInterrupt::Fail => workcell_gate::OnInterrupt::Fail,
                OnInterrupt::Restart => workcell_gate::OnInterrupt::Restart,
                OnInterrupt::Replay => workcell_gate::OnInterrupt::Replay,
            },
            arrival: arrival.into(),
        })
    }
}
