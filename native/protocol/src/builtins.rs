//! The names of the modules that an isolate has of its own. Each is a unit of `js/guest`.

/// Present under any options.
pub const CORE: &[&str] = &["fs", "fs/promises", "process"];

pub const RUNTIME: &[&str] = &["runtime:process", "runtime:system"];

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
    "module",
    "os",
    "perf_hooks",
    "punycode",
    "readline",
    "readline/promises",
    "test",
    "tty",
];

/// Without `node:`, these are the names of packages.
pub const ONLY_WITH_PREFIX: &[&str] = &["test"];

/// The Node modules that a guest can import, without `node:`.
pub fn of(profile: crate::Profile, node_modules: bool) -> impl Iterator<Item = &'static str> {
    let compatible = if node_modules { COMPATIBLE } else { &[] };
    let further = if node_modules && profile.policy().has_all_builtins { FURTHER } else { &[] };
    [CORE, compatible, further].into_iter().flatten().copied()
}
