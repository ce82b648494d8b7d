//! The bridge inlines the layout of V8's objects, which holds only within one major and minor version.

use crate::bridge;

/// # Errors
/// Names both versions, if this process's V8 is not the one that the bridge was compiled for.
pub fn check_v8_version() -> Result<(), String> {
    let (compiled, running) = (bridge::compiled_version(), bridge::running_version());
    if compiled.split('.').take(2).eq(running.split('.').take(2)) {
        return Ok(());
    }
    Err(format!("It was built for V8 {compiled}, and this process has V8 {running}."))
}
