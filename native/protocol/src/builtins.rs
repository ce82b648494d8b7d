//! The names of the modules that an isolate has of its own. Each is a unit of `js/guest`.

/// Present under any options.
pub const CORE: &[&str] = &["fs", "fs/promises", "process"];

pub const RUNTIME: &[&str] = &["runtime:process", "runtime:system"];

/// Only for workcell's own programs.
pub const INTERNAL: &str = "runtime:internal";

/// What `nodejs_compat` enables.
pub const COMPATIBLE: &[&str] = &[
    "assert",
    "assert/strict",
    "async_hooks",
    "buffer",
    "crypto",
    "diagnostics_channel",
    "events",
    "path",
    "path/posix",
    "path/win32",
    "querystring",
    "stream",
    "stream/consumers",
    "stream/promises",
    "stream/web",
    "string_decoder",
    "timers",
    "timers/promises",
    "url",
    "util",
    "util/types",
    "zlib",
];

/// What it enables besides, under [`Policy::has_all_builtins`](crate::Policy).
pub const FURTHER: &[&str] = &[
    "console",
    "constants",
    "http",
    "https",
    "module",
    "os",
    "perf_hooks",
    "punycode",
    "readline",
    "readline/promises",
    "test",
    "tty",
    "vm",
    "worker_threads",
];

/// The rest of Node's, which load wherever [`FURTHER`] does, because packages import what they never call.
/// Nothing offers them to a guest. They share the unit `node/stand-ins`.
pub const STAND_INS: &[&str] = &[
    "_http_agent",
    "_http_client",
    "_http_common",
    "_http_incoming",
    "_http_outgoing",
    "_http_server",
    "_stream_duplex",
    "_stream_passthrough",
    "_stream_readable",
    "_stream_transform",
    "_stream_wrap",
    "_stream_writable",
    "_tls_common",
    "_tls_wrap",
    "child_process",
    "cluster",
    "dgram",
    "dns",
    "dns/promises",
    "domain",
    "http2",
    "inspector",
    "inspector/promises",
    "net",
    "repl",
    "sea",
    "sqlite",
    "sys",
    "test/reporters",
    "tls",
    "trace_events",
    "v8",
    "wasi",
];

/// Without `node:`, these are the names of packages.
pub const ONLY_WITH_PREFIX: &[&str] = &["sea", "sqlite", "test", "test/reporters"];

/// The Node modules that work, without `node:`.
pub fn offered(profile: crate::Profile, node_modules: bool) -> impl Iterator<Item = &'static str> {
    let compatible = if node_modules { COMPATIBLE } else { &[] };
    let further = if node_modules && profile.policy().has_all_builtins { FURTHER } else { &[] };
    [CORE, compatible, further].into_iter().flatten().copied()
}

/// The Node modules that a guest can import, without `node:`.
pub fn of(profile: crate::Profile, node_modules: bool) -> impl Iterator<Item = &'static str> {
    let stand_ins = if node_modules && profile.policy().has_all_builtins { STAND_INS } else { &[] };
    offered(profile, node_modules).chain(stand_ins.iter().copied())
}
