//! What an agent may do. A set can be narrowed, and never widened.

use serde_json::json;
use workcell_protocol::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Permission {
    Read,
    Write,
    Imports,
    Net,
    Listen,
    Env,
    Run,
    Signals,
    Workers,
}

const ALL: [(Permission, &str); 9] = [
    (Permission::Read, "read"),
    (Permission::Write, "write"),
    (Permission::Imports, "imports"),
    (Permission::Net, "net"),
    (Permission::Listen, "listen"),
    (Permission::Env, "env"),
    (Permission::Run, "run"),
    (Permission::Signals, "signals"),
    (Permission::Workers, "workers"),
];

impl Permission {
    fn name(self) -> &'static str {
        ALL[self as usize].1
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Permissions(u16);

impl Permissions {
    pub fn parse(names: &[String]) -> Result<Self, Fault> {
        names.iter().try_fold(Self::default(), |set, name| {
            let (permission, _) = ALL.iter().find(|(_, known)| known == name).ok_or_else(|| {
                let (name, valid) = (json!(name), ALL.map(|(_, name)| name).join(", "));
                let message =
                    format!("permissions has an unknown name, {name}. The permissions are: {valid}.");
                Fault::type_error("ERR_INVALID_OPTION", message)
            })?;
            Ok(Self(set.0 | 1 << *permission as u16))
        })
    }

    pub(crate) fn has(self, permission: Permission) -> bool {
        self.0 & (1 << permission as u16) != 0
    }

    pub(crate) fn names(self) -> Vec<String> {
        ALL.iter()
            .filter(|(permission, _)| self.has(*permission))
            .map(|(_, name)| (*name).to_owned())
            .collect()
    }

    /// Those of `wanted` that this set holds.
    pub(crate) fn narrow(self, wanted: Self) -> Self {
        Self(self.0 & wanted.0)
    }

    pub(crate) fn require(self, permission: Permission, action: &str) -> Result<(), Fault> {
        if self.has(permission) {
            return Ok(());
        }
        let name = permission.name();
        Err(denial(format!("{action} needs the \"{name}\" permission, which the permissions option grants.")))
    }
}

pub(crate) fn denial(message: String) -> Fault {
    Fault::new("ERR_CAPABILITY_DENIED", message).named("NotAllowedError")
}
