//! The calls that `node:fs` is built on, by the permission that each needs.

use workcell_protocol::Policy;

#[derive(Clone, Copy)]
pub(crate) enum Function {
    Read(Read),
    Write(Write),
    /// Only for workcell's own programs.
    CreateMany,
    Close,
}

#[derive(Clone, Copy)]
pub(crate) enum Read {
    File,
    Directory,
    Names,
    Stats,
    Stat,
    Lstat,
    Link,
    Access,
    RealPath,
    Open,
    Part,
}

#[derive(Clone, Copy)]
pub(crate) enum Write {
    File,
    Append,
    Copy,
    Rename,
    Unlink,
    Rmdir,
    Mkdir,
    Rm,
    Chmod,
    Symlink,
    Utimes,
    Open,
    Part,
    Truncate,
}

impl Function {
    pub(crate) fn named(name: &str, policy: &Policy, is_internal: bool) -> Option<Self> {
        Some(match (name, policy.has_all_fs) {
            ("readFile", _) => Self::Read(Read::File),
            ("stat", _) => Self::Read(Read::Stat),
            ("lstat", _) => Self::Read(Read::Lstat),
            ("readlink", _) => Self::Read(Read::Link),
            ("access", _) => Self::Read(Read::Access),
            ("writeFile", _) => Self::Write(Write::File),
            ("appendFile", _) => Self::Write(Write::Append),
            ("copyFile", _) => Self::Write(Write::Copy),
            ("rename", _) => Self::Write(Write::Rename),
            ("unlink", _) => Self::Write(Write::Unlink),
            ("rmdir", _) => Self::Write(Write::Rmdir),
            ("mkdir", _) => Self::Write(Write::Mkdir),
            ("rm", _) => Self::Write(Write::Rm),
            ("chmod", _) => Self::Write(Write::Chmod),
            ("symlink", _) => Self::Write(Write::Symlink),
            ("readdir", false) => Self::Read(Read::Directory),
            ("readdir", true) => Self::Read(Read::Names),
            ("stats", _) if is_internal || policy.is_command => Self::Read(Read::Stats),
            ("realpath", true) => Self::Read(Read::RealPath),
            ("open", true) => Self::Read(Read::Open),
            ("read", true) => Self::Read(Read::Part),
            ("utimes", true) => Self::Write(Write::Utimes),
            ("openForWriting", true) => Self::Write(Write::Open),
            ("write", true) => Self::Write(Write::Part),
            ("truncate", true) => Self::Write(Write::Truncate),
            ("createFiles", _) if is_internal => Self::CreateMany,
            ("close", true) => Self::Close,
            _ => return None,
        })
    }
}
