// The sandbox's /etc: what programs need from the host's, and nothing that names its users or holds a secret.

import { copyFileSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const HOME = "/run/home";
export const HOSTNAME = "workcell";
export const RESOLVER_FILES = ["resolv.conf", "hosts"];

const ORDINARY_ID = 1000;
const SHARED = [
  ...["ld.so.cache", "ld.so.conf", "ld.so.conf.d", "alternatives", "os-release", "debian_version"],
  ...["localtime", "timezone", "locale.alias", "mime.types", "protocols", "services", "fonts"],
  ...["ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates/extracted", "crypto-policies"],
  ...["pki/ca-trust", "pki/tls/cert.pem", "pki/tls/certs", "pki/tls/openssl.cnf"],
];
/** Debian keeps parts of these runtimes in /etc, and links to them from /usr. */
const RUNTIMES = /^(java(-\d+-openjdk)?|python3\.\d+|ld-musl-.*\.path)$/;

/** The ids that commands see as theirs. Never root's, or `tar` and its like would try to change owners, and fail. */
export function account(): { uid: number; gid: number } {
  return { uid: process.getuid?.() || ORDINARY_ID, gid: process.getgid?.() || ORDINARY_ID };
}

/**
 * Fills `directory`, and gives the host's directories that are to be mounted in it.
 * Files are copied, since each mount slows every command.
 */
export function buildEtc(directory: string, hasNetwork: boolean): string[] {
  const { uid, gid } = account();
  const written = {
    passwd: `user:x:${uid}:${gid}::${HOME}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n`,
    group: `user:x:${gid}:\nnogroup:x:65534:\n`,
    hostname: `${HOSTNAME}\n`,
    hosts: `127.0.0.1 localhost ${HOSTNAME}\n::1 localhost\n`,
    "nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
  };
  mkdirSync(directory);
  for (const [name, text] of Object.entries(written)) writeFileSync(join(directory, name), text);

  const runtimes = readdirSync("/etc").filter((name) => RUNTIMES.test(name));
  const mounted: string[] = [];
  for (const name of [...SHARED, ...runtimes, ...(hasNetwork ? RESOLVER_FILES : [])]) {
    const [source, target] = [join("/etc", name), join(directory, name)];
    const stats = statSync(source, { throwIfNoEntry: false });
    if (!stats || (stats.mode & 0o004) === 0) continue;
    mkdirSync(stats.isDirectory() ? target : dirname(target), { recursive: true });
    if (stats.isDirectory()) mounted.push(source);
    else copyFileSync(source, target);
  }
  return mounted;
}
