//! What a guest asks to run, checked.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::sync::Arc;

use workcell_protocol::{Args, Fault};

use crate::permissions::{Permission, Permissions};

/// The application's `process.env`, which in a test runner or a worker thread is not that of the process.
pub(crate) type HostEnv = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Null,
    Piped,
    Inherit,
}

pub(crate) struct Command {
    pub(super) program: String,
    /// The program as it was given comes first.
    pub(super) argv: Vec<CString>,
    pub(super) cwd: Option<String>,
    /// Each is `name=value`.
    pub(super) env: Vec<CString>,
    pub(super) has_input: bool,
    pub(super) outputs: [Output; 2],
    /// Its `PATH` is where the program is looked for.
    pub(super) host_env: Arc<HostEnv>,
}

fn invalid(message: &str) -> Fault {
    Fault::type_error("ERR_INVALID_ARG_VALUE", message)
}

pub(super) fn c_string(bytes: impl Into<Vec<u8>>) -> Result<CString, Fault> {
    CString::new(bytes).map_err(|_| invalid("A command cannot contain a NUL character."))
}

fn output(args: &mut Args) -> Result<Output, Fault> {
    match args.text()?.as_str() {
        "null" => Ok(Output::Null),
        "piped" => Ok(Output::Piped),
        "inherit" => Ok(Output::Inherit),
        _ => Err(invalid("A child's output must be \"piped\", \"null\" or \"inherit\".")),
    }
}

fn environment(mut variables: HostEnv, changes: Args) -> Result<Vec<CString>, Fault> {
    for mut change in changes.each(Args::list)? {
        let name = change.text()?;
        if name.is_empty() || name.contains('=') {
            return Err(invalid("The name of a variable cannot be empty or contain \"=\"."));
        }
        match change.optional(Args::text)? {
            Some(value) => variables.insert(name, value),
            None => variables.remove(&name),
        };
    }
    variables.iter().map(|(name, value)| c_string(format!("{name}={value}"))).collect()
}

impl Command {
    /// Reads `[program, args, cwd, inheritEnv, env, hasInput, stdout, stderr]`.
    pub(crate) fn read(mut args: Args, held: Permissions, host_env: &Arc<HostEnv>) -> Result<Self, Fault> {
        let program = args.text()?;
        let given = args.list()?.each(Args::text)?;
        let words = [program.clone()].into_iter().chain(given).map(c_string).collect::<Result<_, _>>()?;
        let cwd = args.optional(Args::text)?;
        let inherited = if args.flag() {
            held.require(Permission::Env, "inheritEnv")?;
            HostEnv::clone(host_env)
        } else {
            HostEnv::new()
        };
        Ok(Self {
            program,
            argv: words,
            cwd,
            env: environment(inherited, args.list()?)?,
            has_input: args.flag(),
            outputs: [output(&mut args)?, output(&mut args)?],
            host_env: Arc::clone(host_env),
        })
    }

    /// Roughly the memory that it takes.
    pub(super) fn footprint(&self) -> usize {
        let texts = self.argv.iter().chain(&self.env).map(|text| size_of::<CString>() + text.count_bytes());
        texts.sum::<usize>() + self.program.len() + self.cwd.as_ref().map_or(0, String::len)
    }
}
