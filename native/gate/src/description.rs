//! Tells a model how to write code for a backend.

use workcell_protocol::builtins;

use crate::options::{Configured, Egress, Options};
use crate::permissions::Permission;

const ENTRY: &str = "\
`command` is ECMAScript module source, in JavaScript or TypeScript. Relative imports start at `cwd`.
Put the work in `export default async function (input) { ... }` and return plain JSON data, because the top \
level of a module cannot do I/O. To run a file, use `export { default } from \"./main.js\"`.";

const FILES: &str = "- `node:fs/promises`: the workspace's files (also `node:fs`), async only: readFile, writeFile, \
appendFile, copyFile, rename, unlink, rm, rmdir, mkdir, readdir, stat, lstat, access, chmod, symlink, readlink.";

const CHILDREN: &str = "- `runtime:system`: `new Command(program, { args })` runs a program on the host, with no \
shell. Call its `output()` or `spawn()`.";

const WORKERS: &str = "- `Worker`: a global. `new Worker(new URL(\"./job.js\", import.meta.url), { permissions })` \
runs a workspace file in parallel, with only the permissions that it is given.";

/// `factory_texts` has what each factory says of itself now, in the order of the `modules` option.
pub fn describe(options: &Options, factory_texts: Vec<Option<String>>) -> String {
    let has = |permission| options.permissions.has(permission);
    let line_if = |condition: bool, line: &str| condition.then(|| line.to_owned());
    let mut factory_texts = factory_texts.into_iter();

    let mut lines = vec![ENTRY.to_owned()];
    lines.extend(line_if(options.egress == Egress::None, "Code has no direct network access."));
    lines.extend(line_if(!has(Permission::Write), "The workspace is read-only."));
    lines.extend(["\nModules code can import:".to_owned(), FILES.to_owned()]);
    lines.extend(options.modules.iter().map(|(key, module)| {
        let text = match module {
            Configured::Object(members) => {
                format!("exports {}.", quoted("", members.iter()))
            }
            Configured::Factory => {
                factory_texts.next().flatten().unwrap_or_else(|| "a host module.".to_owned())
            }
            Configured::Source(_) => "a bundled library.".to_owned(),
        };
        format!("- `{key}`: {text}")
    }));
    lines.extend(line_if(has(Permission::Run), CHILDREN));
    lines.extend(line_if(has(Permission::Workers) && has(Permission::Imports), WORKERS));
    if options.node_modules {
        let names = quoted("node:", builtins::COMPATIBLE.iter().filter(|name| !name.contains('/')));
        lines.push(format!("- Node.js built-ins: {names}. Their subpaths and bare names work too."));
    }
    lines.join("\n")
}

fn quoted(prefix: &str, names: impl Iterator<Item = impl std::fmt::Display>) -> String {
    names.map(|name| format!("`{prefix}{name}`")).collect::<Vec<_>>().join(", ")
}
