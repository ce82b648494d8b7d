// What a sandbox's file system is made of.
//
// The workspace's copy is the root, and commands can write to it. So every name that bubblewrap uses there is a
// top-level mount point in every sandbox, which the kernel lets no command move or replace. Deeper mounts lie in
// read-only directories or a fresh tmpfs. Nothing that a command leaves can therefore steer a later set-up.

import { existsSync, lstatSync, mkdirSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative, resolve } from "node:path";
import { buildEtc, HOME, RESOLVER_FILES } from "./etc.js";
import type { Settings } from "./options.js";
import { SYSTEM_PATH, unavailable } from "./programs.js";

const SYSTEM = ["usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32"];
const FRESH = ["proc", "dev", "tmp", "run"];
const NODE_PREFIX = "/run/node";
/** Under /usr, but the place of applications, their settings or keys. */
const NOT_SYSTEM = ["/usr/src", "/usr/app", "/usr/home", "/usr/local/etc", "/usr/local/src"];

/** A real path on the host, shown read-only at `target`. */
interface Bind {
  source: string;
  target: string;
}

export interface Layout {
  /** The host's directory that is the sandbox's `/`. */
  root: string;
  /** The top-level names that are the sandbox's and not the workspace's. */
  reserved: string[];
  /** Bubblewrap's arguments. `size` goes before each file system in memory that commands can write to. */
  mounts(size: string[]): string[];
  /** The `PATH` of commands. */
  searchPath: string;
}

/** Prepares `directory`, a private one, to hold a sandbox's root. */
export function buildLayout(directory: string, settings: Settings, storagePath: string | undefined): Layout {
  // The storage's whole directory, because SQLite's files beside it come and go.
  const secret = [dirname(directory), ...realPaths(storagePath ? [storagePath] : []).map(dirname)];
  const personal = realPaths([homedir(), ...NOT_SYSTEM]);
  const { binds, nodeDirectory } = settings.rootfs
    ? { binds: rootfsBinds(settings.rootfs, settings.hasNetwork), nodeDirectory: undefined }
    : hostBinds(join(directory, "etc"), settings.hasNetwork, [...secret, ...personal]);
  const exposed = binds.find(({ source }) => secret.includes(source));
  if (exposed) {
    throw unavailable(
      `Commands need ${exposed.source}, so it cannot be the temporary directory or hold the storage file. Use a directory below it, or another one.`,
    );
  }

  const root = join(directory, "root");
  const reserved = [...new Set([...FRESH, ...binds.map(({ target }) => target.split("/")[1] as string)])];
  for (const name of reserved) mkdirSync(join(root, name), { recursive: true });
  const mounts = (size: string[]) => [
    ...["--bind", root, "/", "--dev", "/dev"],
    ...["/tmp", "/dev/shm"].flatMap((path) => [...size, "--perms", "1777", "--tmpfs", path]),
    // All of /proc, since root needs no capability to write to much of it, or to change its modes.
    ...["--proc", "/proc", "--remount-ro", "/proc", ...size, "--tmpfs", "/run", "--dir", HOME],
    ...binds.flatMap(({ source, target }) => ["--ro-bind", source, target]),
    ...coversOf(binds, [...secret, ...personal]).flatMap((path) => ["--tmpfs", path, "--remount-ro", path]),
  ];
  const isListed = !nodeDirectory || SYSTEM_PATH.split(":").includes(nodeDirectory);
  return { root, reserved, mounts, searchPath: isListed ? SYSTEM_PATH : `${nodeDirectory}:${SYSTEM_PATH}` };
}

function hostBinds(etc: string, hasNetwork: boolean, hidden: string[]) {
  const system = SYSTEM.flatMap((name) => bindIfPresent(`/${name}`));
  const settings = buildEtc(etc, hasNetwork).flatMap((path) => bindIfPresent(path));
  const binds = [...system, { source: etc, target: "/etc" }, ...settings];
  const node = realpathSync(process.execPath);
  const isVisible =
    system.some(({ source }) => isBelow(node, source)) &&
    !coversOf(system, hidden).some((cover) => isBelow(node, cover));
  if (isVisible) return { binds, nodeDirectory: dirname(node) };
  return { binds: [...binds, ...nodeBinds(node)], nodeDirectory: `${NODE_PREFIX}/bin` };
}

/** Node's installation, as nvm and its like make one. From a directory that holds more than Node, the program alone. */
function nodeBinds(node: string): Bind[] {
  const prefix = dirname(dirname(node));
  const isInstallation =
    node === join(prefix, "bin/node") &&
    existsSync(join(prefix, "include/node")) &&
    basename(prefix) !== ".local" &&
    !realPaths([homedir()]).includes(prefix);
  if (!isInstallation) return [{ source: node, target: `${NODE_PREFIX}/bin/node` }];
  return ["bin", "lib", "include"].flatMap((part) =>
    bindIfPresent(join(prefix, part), join(NODE_PREFIX, part)),
  );
}

function rootfsBinds(rootfs: string, hasNetwork: boolean): Bind[] {
  const [top] = realPaths([rootfs]);
  if (!top || !lstatSync(top).isDirectory()) throw unavailable(`The rootfs ${rootfs} is not a directory.`);
  if (top === "/") throw unavailable("The rootfs cannot be the host's own root. Leave the option out.");
  const binds = readdirSync(top, { withFileTypes: true })
    .filter(({ name }) => ![...FRESH, "sys", "workspace"].includes(name))
    .flatMap((entry) => {
      // A link such as /bin -> /usr/bin means the rootfs's own /usr/bin.
      const inside = entry.isSymbolicLink() ? readlinkSync(join(top, entry.name)) : entry.name;
      return bindIfPresent(join(top, resolve("/", inside)), `/${entry.name}`);
    })
    .filter(({ source }) => isBelow(source, top) && lstatSync(source).isDirectory() && !isEmpty(source));
  const etc = binds.find(({ target }) => target === "/etc");
  if (!etc || !hasNetwork) return binds;
  const resolver = RESOLVER_FILES.filter((name) =>
    lstatSync(join(etc.source, name), { throwIfNoEntry: false })?.isFile(),
  );
  return [...binds, ...resolver.flatMap((name) => bindIfPresent(`/etc/${name}`))];
}

/** The outermost places in the sandbox where `binds` would show one of the `hidden` directories. */
function coversOf(binds: Bind[], hidden: string[]): string[] {
  // A system account's home can be a directory of programs, such as /usr/sbin.
  const optional = hidden.filter((path) => !binds.some(({ source }) => source === path));
  const covers = binds.flatMap(({ source, target }) =>
    optional.filter((path) => isBelow(path, source)).map((path) => join(target, relative(source, path))),
  );
  return [...new Set(covers)].filter((path) => !covers.some((other) => isBelow(path, other)));
}

function bindIfPresent(path: string, target = path): Bind[] {
  return realPaths([path]).map((source) => ({ source, target }));
}

function realPaths(paths: string[]): string[] {
  return paths.filter((path) => existsSync(path)).map((path) => realpathSync(path));
}

function isBelow(path: string, directory: string): boolean {
  return path.startsWith(`${directory}/`);
}

/** One that the user may not list is as good as empty. */
function isEmpty(directory: string): boolean {
  try {
    return readdirSync(directory).length === 0;
  } catch {
    return true;
  }
}
