//! What an agent may do. A set can be narrowed, and never widened.

use serde_json::Value as Json;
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Permissions(u16);

impl Permissions {
    pub(crate) fn parse(names: &Json) -> Result<Self, Fault> {
        let refuse = |problem: String| {
            let valid = ALL.map(|(_, name)| name).join(", ");
            Fault::type_error("ERR_INVALID_OPTION", format!("{problem}. The permissions are: {valid}."))
        };
        let list =
            names.as_array().ok_or_else(|| refuse(format!("permissions must be an array, not {names}")))?;
        list.iter().try_fold(Self::default(), |set, name| {
            let known = ALL.iter().find(|(_, known)| name.as_str() == Some(known));
            let (permission, _) =
                known.ok_or_else(|| refuse(format!("permissions has an unknown name, {name}")))?;
            Ok(set.with(*permission, true))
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

    pub(crate) fn with(self, permission: Permission, is_held: bool) -> Self {
        let bit = 1 << permission as u16;
        Self(if is_held { self.0 | bit } else { self.0 & !bit })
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
