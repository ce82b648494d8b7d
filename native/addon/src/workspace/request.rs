use serde::Deserialize;
use workcell_gate::background::epoch_ms;
use workcell_store::{Grep, Page, Selection, WriteOptions};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Operation {
    ReadFile,
    WriteFile,
    Mkdir,
    Rm,
    Rename,
    Chmod,
    Symlink,
    Readlink,
    Stat,
    Lstat,
    Readdir,
    Ls,
    Find,
    Grep,
    OpenReader,
    Read,
    OpenWriter,
    Write,
    FinishWriter,
    CloseStream,
    MountVersion,
    SetMountVersion,
    Release,
}

#[derive(Deserialize)]
pub struct Request {
    pub op: Operation,
    #[serde(flatten)]
    pub arguments: Arguments,
}

/// Every argument of any operation. Each operation reads its own.
#[allow(clippy::struct_excessive_bools)]
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Arguments {
    pub path: String,
    pub to: String,
    pub target: String,
    pub unrestricted: bool,
    pub refuses_links: bool,
    pub mode: Option<u32>,
    pub recursive: bool,
    pub force: bool,
    pub max_bytes: u64,
    pub stream: u64,
    pub version: Option<String>,
    now: Option<i64>,
    exclusive: bool,
    offset: u64,
    limit: Option<u64>,
    include: Option<String>,
    exclude: Vec<String>,
    pattern: String,
    regex: bool,
    ignore_case: bool,
    context: u64,
}

impl Arguments {
    /// The application's clock if it has one, and otherwise the system's.
    pub fn now(&self) -> i64 {
        self.now.unwrap_or_else(epoch_ms)
    }

    pub fn page(&self) -> Page {
        Page { offset: self.offset, limit: self.limit }
    }

    pub fn write_options(&self) -> WriteOptions {
        WriteOptions { mode: self.mode, keeps_mode: false, exclusive: self.exclusive }
    }

    pub fn selection(&self) -> Selection {
        Selection { include: self.include.clone(), exclude: self.exclude.clone(), page: self.page() }
    }

    pub fn grep(&self) -> Grep {
        Grep {
            pattern: self.pattern.clone(),
            is_regex: self.regex,
            ignore_case: self.ignore_case,
            context: self.context,
        }
    }
}
