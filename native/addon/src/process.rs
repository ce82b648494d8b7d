//! What concerns the whole process: its V8, logging, its exit, and serving as a helper.

use napi::Env;
use napi::bindgen_prelude::{JsObjectValue, Object, Unknown};
use napi_derive::napi;
use tracing_subscriber::EnvFilter;
use workcell_gate::warnings;
use workcell_runtime::{ThreadLauncher, Trouble};

/// Fails the load of a binary that was made for another V8, whatever its file is called.
#[napi(module_exports)]
pub fn refuse_other_v8(_exports: Object) -> napi::Result<()> {
    workcell_runtime::check_v8_version().map_err(napi::Error::from_reason)
}

#[napi(catch_unwind)]
pub fn start_logging(filter: String) {
    let subscriber =
        tracing_subscriber::fmt().with_env_filter(EnvFilter::new(filter)).with_writer(std::io::stderr);
    // It fails only when another Node thread has started it already.
    _ = subscriber.try_init();
}

/// Readies this Node thread for isolates. The first call gives Node's own `process` object, which a test
/// runner's sandbox hides behind a copy.
#[napi(catch_unwind, ts_return_type = "NodeJS.Process | null")]
pub fn attach_to_node(env: &Env) -> napi::Result<Option<Unknown<'_>>> {
    workcell_runtime::on_trouble(report);
    workcell_runtime::attach_to_node().then(|| env.get_global()?.get_named_property("process")).transpose()
}

#[napi(catch_unwind)]
pub fn note_exit_code(code: i32) {
    workcell_runtime::note_exit_code(code);
}

/// Returns only if the helper could not start.
#[napi(catch_unwind)]
#[allow(clippy::needless_pass_by_value, reason = "napi hands arguments over by value")]
pub fn serve_as_helper(locale: String, icu_major: u32) -> napi::Result<()> {
    workcell_isolation::set_default_locale(&locale, icu_major);
    workcell_runtime::on_trouble(report);
    workcell_runtime::attach_to_node();
    workcell_isolation::serve(&ThreadLauncher)
        .map(drop)
        .map_err(|error| napi::Error::from_reason(error.to_string()))
}

fn report(trouble: Trouble) {
    if workcell_isolation::report_taint() {
        return;
    }
    let (code, what) = match trouble {
        Trouble::Quarantined => (
            "WORKCELL_QUARANTINE",
            "A guest made V8 fail. Its thread and memory are quarantined until this process ends.",
        ),
        Trouble::Stuck => (
            "WORKCELL_STUCK_THREAD",
            "A guest's run has ended, but its thread is still inside a built-in that cannot be interrupted.",
        ),
    };
    warnings::raise(
        code,
        format!("{what} New runs go to helper processes, as they all do with isolation: \"process\"."),
    );
}
