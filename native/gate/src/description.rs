//! Tells a model how to write code for a backend.

use workcell_protocol::builtins;

use crate::options::{Egress, Options};
use crate::permissions::Permission;

const SCRIPT: &str = "\
`command` is a Node.js program: an ES module or CommonJS, in JavaScript or TypeScript. Write it as you would for \
`node main.js`; `WebAssembly` works too. Relative paths and imports start at `cwd`, and only files last from one run to the next.
Print with `console.log`, or hand back JSON data with a top-level `return`. To receive `input`, write \
`export default async function (input) { ... }`, which returns the data instead.";

const ALL_OF_FS: &str = "- `node:fs`, `node:fs/promises`: the workspace's files, with Node's synchronous, promise, \
callback and stream forms. `/tmp` is scratch space.";

const PACKAGES: &str =
    "- The workspace's own files, and packages in its `node_modules`. Nothing can be installed.";

const DEFAULT_EXPORT: &str = "\
`command` is ECMAScript module source, in JavaScript or TypeScript. Relative imports start at `cwd`.
Put the work in `export default async function (input) { ... }` and return plain JSON data, because the top \
level of a module cannot do I/O. To run a file, use `export { default } from \"./main.js\"`.";

const ASYNC_FS: &str = "- `node:fs/promises`: the workspace's files (also `node:fs`), async only: readFile, writeFile, \
appendFile, copyFile, rename, unlink, rm, rmdir, mkdir, readdir, stat, lstat, access, chmod, symlink, readlink.";

const CHILDREN: &str = "- `runtime:system`: `new Command(program, { args })` runs a program on the host, with no \
shell. Call its `output()` or `spawn()`.";

const WORKERS: &str = "- `Worker`: a global. `new Worker(new URL(\"./job.js\", import.meta.url), { permissions })` \
runs a workspace file in parallel, with only the permissions that it is given.";

/// `module_lines` tell of the `modules` option, whose functions only the application can see. `shell` is the id of
/// the backend behind `node:child_process`.
pub fn describe(options: &Options, module_lines: Vec<String>, shell: Option<&str>) -> String {
    let has = |permission| options.permissions.has(permission);
    let line_if = |condition: bool, line: &str| condition.then(|| line.to_owned());
    let policy = options.profile.policy();

    let mut lines = vec![if policy.runs_scripts { SCRIPT } else { DEFAULT_EXPORT }.to_owned()];
    lines.extend(line_if(policy.runs_scripts, &bounds(options)));
    lines.extend(line_if(options.egress == Egress::None, "Code has no direct network access."));
    lines.extend(options.egress.describe_credentials());
    lines.extend(line_if(!has(Permission::Write), "The workspace is read-only."));
    lines.push("\nModules code can import:".to_owned());
    lines.push(if policy.has_all_fs { ALL_OF_FS } else { ASYNC_FS }.to_owned());
    lines.extend(line_if(policy.imports_like_node, PACKAGES));
    lines.extend(options.packages.iter().map(|packages| {
        format!("- Installed npm packages, to import or require by name: {}.", quoted("", packages.names()))
    }));
    lines.extend(shell.map(|id| {
        format!(
            "- `node:child_process`: `exec`, `execFile`, `spawn` and their `Sync` forms run the commands of the \
             `{id}` shell, on the same files and `/tmp`. There is no `fork`."
        )
    }));
    lines.extend(module_lines);
    lines.extend(line_if(has(Permission::Run), CHILDREN));
    let has_workers = has(Permission::Workers) && has(Permission::Imports);
    lines.extend(line_if(has_workers, WORKERS));
    if options.node_modules {
        let is_listed = |name: &&str| match *name {
            "http" | "https" => options.egress != Egress::None,
            "worker_threads" => has_workers,
            _ => !name.contains('/') && !builtins::CORE.contains(name),
        };
        let names = quoted("node:", builtins::offered(options.profile, true).filter(is_listed));
        lines.push(format!("- Node.js built-ins: {names}. Their subpaths and bare names work too."));
    }
    lines.join("\n")
}

/// Where a script differs from one that has the machine to itself.
fn bounds(options: &Options) -> String {
    format!(
        "Files outside `{}` are out of reach, a run has {} MB of memory, and `node:child_process` cannot start the \
         machine's programs.",
        options.root, options.limits.max_memory_mb
    )
}

fn quoted(prefix: &str, names: impl Iterator<Item = impl std::fmt::Display>) -> String {
    names.map(|name| format!("`{prefix}{name}`")).collect::<Vec<_>>().join(", ")
}
