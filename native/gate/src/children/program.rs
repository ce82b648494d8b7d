//! Which file a program's name means, and whether the backend lets it run.

use std::ffi::CString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use workcell_protocol::Fault;

use super::command::{Command, c_string};
use crate::options::ChildPolicy;

/// A command's files, by their real paths.
pub(super) struct Located {
    pub(super) program: CString,
    pub(super) cwd: Option<CString>,
}

/// The `run` option at work on one connection.
pub(crate) struct Admission {
    policy: ChildPolicy,
    /// The real paths of `run.allow`. Until they are known, a list admits nothing.
    allowed: OnceLock<Vec<PathBuf>>,
    slots: Arc<Semaphore>,
}

impl Admission {
    pub(crate) fn new(policy: &ChildPolicy) -> Self {
        let slots = usize::try_from(policy.max_children).unwrap_or(usize::MAX).min(Semaphore::MAX_PERMITS);
        Self { policy: policy.clone(), allowed: OnceLock::new(), slots: Arc::new(Semaphore::new(slots)) }
    }

    /// Only the first call counts. It blocks.
    pub(crate) fn resolve_allowed(&self, search_path: &str) {
        let entries = self.policy.allow.iter().flatten();
        self.allowed.get_or_init(|| entries.filter_map(|entry| find(entry, None, search_path)).collect());
    }

    /// It blocks.
    pub(super) fn locate(&self, command: &Command) -> Result<Located, Fault> {
        let name = &command.program;
        refuse_batch_file(name, Path::new(name))?;
        let cwd = command.cwd.as_deref().map(directory).transpose()?;
        let search_path = command.host_env.get("PATH").map_or("", String::as_str);
        let program = find(name, cwd.as_deref(), search_path).ok_or_else(|| {
            let place = if name.contains('/') { "the host" } else { "the host's PATH" };
            Fault::new(
                "ERR_NOT_FOUND",
                format!("The program {name:?} was not found: no executable file on {place} has that name."),
            )
        })?;
        refuse_batch_file(name, &program)?;
        if let Some(names) = &self.policy.allow
            && !self.allowed.get().is_some_and(|allowed| allowed.contains(&program))
        {
            let message =
                format!("The program {name:?} is not allowed. The backend's run.allow is {names:?}.");
            return Err(Fault::new("ERR_PERMISSION_DENIED", message));
        }
        let c_path = |path: PathBuf| c_string(path.as_os_str().as_bytes());
        Ok(Located { program: c_path(program)?, cwd: cwd.map(c_path).transpose()? })
    }

    pub(super) fn take_slot(&self) -> Result<OwnedSemaphorePermit, Fault> {
        Arc::clone(&self.slots).try_acquire_owned().map_err(|_| {
            let max = self.policy.max_children;
            let message =
                format!("There are too many child processes: run.maxChildren allows {max} at once.");
            Fault::new("ERR_CHILD_LIMIT", message)
        })
    }
}

fn directory(cwd: &str) -> Result<PathBuf, Fault> {
    Path::new(cwd).canonicalize().ok().filter(|path| path.is_dir()).ok_or_else(|| {
        let message = format!(
            "The cwd {cwd:?} was not found. It must be a directory of the host, not of the workspace."
        );
        Fault::new("ERR_NOT_FOUND", message)
    })
}

/// The real path of an executable file.
fn find(name: &str, cwd: Option<&Path>, search_path: &str) -> Option<PathBuf> {
    let real = |path: PathBuf| path.canonicalize().ok().filter(|path| is_executable(path));
    if name.contains('/') {
        return real(cwd.unwrap_or(Path::new(".")).join(name));
    }
    search_path
        .split(':')
        .filter(|entry| !entry.is_empty())
        .find_map(|entry| real(Path::new(entry).join(name)))
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

fn refuse_batch_file(name: &str, path: &Path) -> Result<(), Fault> {
    let ending = path.as_os_str().as_bytes().last_chunk::<4>();
    if ending.is_some_and(|end| end.eq_ignore_ascii_case(b".bat") || end.eq_ignore_ascii_case(b".cmd")) {
        let message = format!("The program {name:?} is a batch file, which only a shell can run.");
        return Err(Fault::new("ERR_PERMISSION_DENIED", message));
    }
    Ok(())
}
