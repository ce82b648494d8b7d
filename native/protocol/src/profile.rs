//! The rules that a backend's `profile` option chooses. The code that follows them is the same for both.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Profile {
    /// What a model writes runs as it does in Node.
    Node,
    /// The restrictions of `@cloudflare/computer`, for code that will also run there.
    Workers,
    /// Not a choice of that option: the guest is a bash script.
    Shell,
}

#[expect(clippy::struct_excessive_bools, reason = "each is a rule of its own")]
pub struct Policy {
    pub name: &'static str,
    /// Stands where a file's name would, for an entry that is given as text.
    pub entry_name: &'static str,
    pub runs_scripts: bool,
    pub allows_io_while_loading: bool,
    /// Otherwise paths are exact, every file is an ES module, and all are read before the run starts.
    pub imports_like_node: bool,
    /// Otherwise `node:fs` has no descriptors and no `/tmp`, refuses links, and drops a byte order mark.
    pub has_all_fs: bool,
    /// Otherwise only the ones that `nodejs_compat` has.
    pub has_all_builtins: bool,
    /// Whether `Atomics.wait` may block outside a worker too.
    pub waits_at_top_level: bool,
    /// Even if the guest catches the error of the call that found the total spent.
    pub fails_for_spent_total: bool,
    /// Otherwise the mark is left out where the budget has no room for it.
    pub always_marks_cut_output: bool,
    /// It ends as a command does: with 124 for a timeout, 128 plus the number of a signal, and for too much output.
    /// A write over the quota is an ordinary error.
    pub is_command: bool,
}

const NODE: Policy = Policy {
    name: "node",
    // Programs compare `import.meta.url` with `file://${process.argv[1]}`, so a URL must not escape it.
    entry_name: "__entry__",
    runs_scripts: true,
    allows_io_while_loading: true,
    imports_like_node: true,
    has_all_fs: true,
    has_all_builtins: true,
    waits_at_top_level: true,
    fails_for_spent_total: true,
    always_marks_cut_output: true,
    is_command: false,
};

const WORKERS: Policy = Policy {
    name: "workers",
    entry_name: "<entry>",
    runs_scripts: false,
    allows_io_while_loading: false,
    imports_like_node: false,
    has_all_fs: false,
    has_all_builtins: false,
    waits_at_top_level: false,
    fails_for_spent_total: false,
    always_marks_cut_output: false,
    is_command: false,
};

const SHELL: Policy = Policy { name: "shell", is_command: true, ..NODE };

impl Profile {
    pub fn policy(self) -> &'static Policy {
        match self {
            Self::Node => &NODE,
            Self::Workers => &WORKERS,
            Self::Shell => &SHELL,
        }
    }
}
