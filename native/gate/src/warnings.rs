//! Things that the application should know, and that belong to no one run. The next run to start or
//! end carries them to Node, so that an idle process holds nothing open for them.

use parking_lot::Mutex;

/// A code, and a message.
pub type Warning = (&'static str, String);

struct Warnings {
    undelivered: Vec<Warning>,
    raised_once: Vec<&'static str>,
}

static WARNINGS: Mutex<Warnings> = Mutex::new(Warnings { undelivered: Vec::new(), raised_once: Vec::new() });

pub fn raise(code: &'static str, message: String) {
    tracing::warn!(code, message);
    WARNINGS.lock().undelivered.push((code, message));
}

/// For something that will be as true the next time.
pub fn raise_once(code: &'static str, message: String) {
    let mut warnings = WARNINGS.lock();
    if !warnings.raised_once.contains(&code) {
        warnings.raised_once.push(code);
        drop(warnings);
        raise(code, message);
    }
}

pub fn take() -> Vec<Warning> {
    std::mem::take(&mut WARNINGS.lock().undelivered)
}
